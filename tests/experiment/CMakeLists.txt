slipway_test(experiment_test CONCURRENT
  SOURCES lifecycle_test.cc limits_test.cc reconciler_test.cc replicas_test.cc retention_test.cc
          scratch_store.cc store_test.cc
  DEPS experiment_postgres)

slipway_test(templates_test
  SOURCES filling_test.cc shell_command_test.cc
  DEPS experiment_templates)
