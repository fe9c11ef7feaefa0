slipway_test(common_test
  SOURCES base/text_test.cc client/route_test.cc shell/shell_test.cc spec/group_test.cc
          spec/quantity_test.cc
  DEPS client_core common_spec)

slipway_test(common_server_test CONCURRENT
  SOURCES auth/grants_test.cc server/gate_test.cc
  DEPS common_gate absl::synchronization)
