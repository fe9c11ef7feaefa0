# Third-party libraries, all from Debian 12's packages (tools/packages/).

find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL 14 REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(SQLiteCpp CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
# These two ship no CMake package.
find_library(LIBYAML yaml REQUIRED)
find_library(RE2 re2 REQUIRED)
find_package(ZLIB REQUIRED)
# libjose takes its arguments as Jansson's values.
find_library(LIBJOSE jose REQUIRED)
find_library(LIBJANSSON jansson REQUIRED)
# Statically, to read tar and gzip: the shared library would load XML and ICU at every start.
find_library(LIBARCHIVE libarchive.a REQUIRED)

if(SLIPWAY_BUILD_TESTS)
  find_package(GTest CONFIG REQUIRED)
  find_package(rapidcheck CONFIG REQUIRED)
endif()

# Debian ships Google's API protos only inside a jar, which needs no Java to unpack.
find_file(GOOGLE_PROTOS_JAR proto-google-common-protos.jar PATHS /usr/share/java REQUIRED)
set(GOOGLE_PROTOS_DIR "${PROJECT_BINARY_DIR}/googleapis")
set(GOOGLE_PROTOS
    google/api/annotations.proto
    google/api/http.proto
    google/api/httpbody.proto
    google/rpc/error_details.proto
    google/rpc/status.proto)
file(ARCHIVE_EXTRACT INPUT "${GOOGLE_PROTOS_JAR}" DESTINATION "${GOOGLE_PROTOS_DIR}"
     PATTERNS ${GOOGLE_PROTOS})
