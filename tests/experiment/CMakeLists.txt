slipway_test(experiment_test CONCURRENT
  SOURCES lifecycle_test.cc reconciler_test.cc store_test.cc
  DEPS experiment_core)
