cmake_minimum_required(VERSION 3.25)
project(slipway VERSION 0.2.0 LANGUAGES C CXX)

include(tools/cmake/toolchain.cmake)
include(tools/cmake/dependencies.cmake)
include(tools/cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(services/validator)
add_subdirectory(common/client)
add_subdirectory(tools/benchmarks)
add_subdirectory(tools/cli)
add_subdirectory(services/experiment)
add_subdirectory(services/watcher)
add_subdirectory(services/slipwayd)
add_subdirectory(services/submitter)
add_subdirectory(gateway)

include(tools/cmake/install.cmake)

if(SLIPWAY_BUILD_TESTS)
  add_subdirectory(tests)
endif()
