# NAME_fuzzer.cc defines LLVMFuzzerTestOneInput, and corpus/NAME holds its seeds and the inputs that
# once broke it. For tools/fuzz it is linked with libFuzzer, and otherwise into a test that replays
# the corpus. Further arguments are the libraries under test.
function(slipway_fuzzer name)
  if(SLIPWAY_SANITIZE MATCHES "fuzzer")
    add_executable(${name}_fuzzer)
    _slipway_configure(${name}_fuzzer PRIVATE SOURCES ${name}_fuzzer.cc DEPS ${ARGN})
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    foreach(library IN LISTS ARGN)
      target_compile_options(${library} PRIVATE -O1)
    endforeach()
  else()
    slipway_test(${name}_corpus_test SOURCES ${name}_fuzzer.cc replay.cc DEPS common_base ${ARGN})
    target_compile_definitions(${name}_corpus_test
      PRIVATE "SLIPWAY_CORPUS=\"${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}\"")
  endif()
endfunction()

slipway_fuzzer(quantity common_spec)
slipway_fuzzer(route gateway_http)
slipway_fuzzer(spec validator_core)
