# Language, compiler and linker settings.

option(SLIPWAY_BUILD_TESTS "Define the test targets" ON)
set(SLIPWAY_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Most of a file's compile time goes into the headers of gRPC and protobuf, so a target's files are
# compiled a dozen at a time. Names in their unnamed namespaces must therefore differ.
option(CMAKE_UNITY_BUILD "Compile the files of a target in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")

if(SLIPWAY_SANITIZE)
  # NDEBUG stays: it changes the layout of classes in the system's gRPC and protobuf.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -DNDEBUG")
  add_compile_options(-fsanitize=${SLIPWAY_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SLIPWAY_SANITIZE})
else()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${CCACHE}")
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
# Each shared library that is loaded adds to the start-up time of a process.
add_link_options(LINKER:--as-needed)

set(SLIPWAY_WARNINGS -Wall -Wextra -Werror -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 reports these falsely inside std::string, and differently as its inlining changes.
  list(APPEND SLIPWAY_WARNINGS -Wno-restrict -Wno-error=array-bounds -Wno-error=maybe-uninitialized
       -Wno-error=stringop-overflow -Wno-error=stringop-overread)
  if(SLIPWAY_SANITIZE STREQUAL thread)
    # TSan does not see Asio's fences, which only add to what its locks order.
    list(APPEND SLIPWAY_WARNINGS -Wno-tsan)
    # With this macro, protobuf's headers lay out messages otherwise than Debian's library does.
    add_compile_options(-U__SANITIZE_THREAD__)
  endif()
endif()
