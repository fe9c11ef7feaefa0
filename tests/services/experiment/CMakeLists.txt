slipway_test(experiment_test CONCURRENT
  SOURCES lifecycle/lifecycle_test.cc reconciler/reconciler_test.cc retention/retention_test.cc
          scheduler/quota_test.cc scheduler/scheduler_test.cc scratch_store.cc
          store/attempts_test.cc store/election_test.cc
          store/keyring_test.cc store/listing_test.cc store/store_test.cc
  DEPS experiment_postgres experiment_scheduler)

slipway_test(policy_test
  SOURCES scheduler/policy_test.cc scheduler/simulation_test.cc
  DEPS experiment_scheduler)

slipway_test(experiment_api_test CONCURRENT
  SOURCES api/experiments_test.cc scratch_store.cc sweeps/sweep_test.cc
          targets/remote_target_test.cc
  DEPS experiment_component)

slipway_test(webhooks_test
  SOURCES webhooks/webhooks_test.cc
  DEPS experiment_webhooks)

slipway_test(templates_test
  SOURCES templates/filling_test.cc templates/shell_command_test.cc
  DEPS experiment_templates)
