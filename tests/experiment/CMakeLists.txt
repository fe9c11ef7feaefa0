slipway_test(experiment_test CONCURRENT
  SOURCES lifecycle_test.cc limits_test.cc reconciler_test.cc retention_test.cc store_test.cc
  DEPS experiment_core)

slipway_test(templates_test
  SOURCES filling_test.cc shell_command_test.cc
  DEPS experiment_templates)
