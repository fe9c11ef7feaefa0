slipway_test(common_test CONCURRENT
  SOURCES gate_test.cc grants_test.cc group_test.cc shell_test.cc text_test.cc
  DEPS common_gate common_spec absl::synchronization)
