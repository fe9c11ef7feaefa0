# Defines slipway::client. It is a static library, so all that it links must be found too.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Protobuf)
find_dependency(gRPC CONFIG)
find_dependency(absl CONFIG)
find_dependency(nlohmann_json CONFIG)
find_dependency(OpenSSL)
find_dependency(spdlog CONFIG)

include("${CMAKE_CURRENT_LIST_DIR}/slipway-targets.cmake")
