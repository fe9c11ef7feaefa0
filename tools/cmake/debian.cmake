# `cpack` makes the Debian packages slipway and libslipway-dev, in packages/ of the build directory.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "Slipway maintainers" CACHE STRING "The Maintainer field of the packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs distributed ML training jobs")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME slipway)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION science)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The command line, the servers, the protos and the examples.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "adduser, ca-certificates")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS "bubblewrap, git, openssh-client")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "python3-sklearn, python3-torch, python3-xgboost")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA
    "${PROJECT_SOURCE_DIR}/deploy/debian/postinst"
    "${PROJECT_SOURCE_DIR}/deploy/debian/prerm"
    "${PROJECT_SOURCE_DIR}/deploy/debian/postrm")

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libslipway-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION "The C++ client library, for find_package(slipway).")
# What slipway-config.cmake looks for. gRPC's own CMake package insists on its protoc plugins.
set(dev_depends libabsl-dev libgrpc++-dev libprotobuf-dev libspdlog-dev libssl-dev
                nlohmann-json3-dev protobuf-compiler-grpc)
list(JOIN dev_depends ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS)

include(CPack)
