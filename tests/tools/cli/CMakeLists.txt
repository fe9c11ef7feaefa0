slipway_test(cli_test
  SOURCES output_test.cc
  DEPS cli_output)
