# The kinds of target that the project defines. Each takes SOURCES and DEPS.

function(_slipway_configure name visibility)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEPS" ${ARGN})
  target_sources(${name} PRIVATE ${ARG_SOURCES})
  target_include_directories(${name} ${visibility} "${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE ${SLIPWAY_WARNINGS})
  target_link_libraries(${name} ${visibility} ${ARG_DEPS})
endfunction()

function(slipway_library name)
  add_library(${name} STATIC)
  _slipway_configure(${name} PUBLIC ${ARGN})
endfunction()

# A program that users run. The target `programs` builds them all.
add_custom_target(programs)
function(slipway_program name)
  add_executable(${name})
  _slipway_configure(${name} PRIVATE ${ARGN})
  add_dependencies(programs ${name})
endfunction()

# A GoogleTest executable, left in tests/ of the build directory. The target `unit_tests` builds
# them all. With CONCURRENT it also runs under the sanitizers, through `concurrent_tests`.
add_custom_target(unit_tests)
add_custom_target(concurrent_tests)
function(slipway_test name)
  cmake_parse_arguments(TEST "CONCURRENT" "" "" ${ARGN})
  add_executable(${name})
  _slipway_configure(${name} PRIVATE ${TEST_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE GTest::gmock_main rapidcheck)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_dependencies(unit_tests ${name})
  if(TEST_CONCURRENT)
    add_dependencies(concurrent_tests ${name})
  endif()
endfunction()

# C++ code for .proto files under ROOT. With GRPC it holds their services instead of their messages.
set(SLIPWAY_GENERATED_DIR "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${SLIPWAY_GENERATED_DIR}")
function(slipway_proto_library name)
  cmake_parse_arguments(ARG "GRPC" "ROOT" "SOURCES;DEPS" ${ARGN})
  if(ARG_GRPC)
    set(suffix grpc.pb)
    set(generator "--grpc_out=${SLIPWAY_GENERATED_DIR}"
        "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  else()
    set(suffix pb)
    set(generator "--cpp_out=${SLIPWAY_GENERATED_DIR}")
  endif()
  add_library(${name} STATIC)
  if(NOT ARG_GRPC)
    # protoc gives the static tables of every file the same names.
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  endif()
  foreach(proto IN LISTS ARG_SOURCES)
    string(REGEX REPLACE "proto$" "${suffix}" stem "${SLIPWAY_GENERATED_DIR}/${proto}")
    add_custom_command(
      OUTPUT "${stem}.cc" "${stem}.h"
      COMMAND protobuf::protoc ${generator} -I "${ARG_ROOT}" -I "${PROJECT_SOURCE_DIR}/proto"
              -I "${GOOGLE_PROTOS_DIR}" "${ARG_ROOT}/${proto}"
      DEPENDS "${ARG_ROOT}/${proto}"
      VERBATIM)
    target_sources(${name} PRIVATE "${stem}.cc")
  endforeach()
  # As system headers, generated code is spared the warnings and the linter.
  target_include_directories(${name} SYSTEM PUBLIC "${SLIPWAY_GENERATED_DIR}")
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf ${ARG_DEPS})
endfunction()

# Sets `result` to `name` and the targets that it links, however indirectly. An imported target is
# listed, but not followed.
function(slipway_linked_targets name result)
  set(pending ${name})
  set(seen "")
  while(pending)
    list(POP_FRONT pending target)
    if(NOT TARGET ${target} OR target IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${target})
    get_target_property(links ${target} LINK_LIBRARIES)
    if(links)
      list(APPEND pending ${links})
    endif()
  endwhile()
  set(${result} ${seen} PARENT_SCOPE)
endfunction()
