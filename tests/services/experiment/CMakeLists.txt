slipway_test(experiment_test CONCURRENT
  SOURCES lifecycle/lifecycle_test.cc scheduler/limits_test.cc reconciler/reconciler_test.cc store/replicas_test.cc retention/retention_test.cc
          scratch_store.cc store/store_test.cc
  DEPS experiment_postgres)

slipway_test(templates_test
  SOURCES templates/filling_test.cc templates/shell_command_test.cc
  DEPS experiment_templates)
