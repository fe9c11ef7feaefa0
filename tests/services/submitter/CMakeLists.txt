slipway_test(submitter_test
  SOURCES backends/local/local_test.cc core/attempt_test.cc core/crash_report_test.cc
          core/stacks_test.cc logs/log_test.cc
  DEPS submitter_core submitter_local)

slipway_test(submitter_core_test CONCURRENT
  SOURCES core/core_test.cc provisioning/provisioner_test.cc provisioning/snapshots_test.cc
  DEPS submitter_core submitter_provisioning)
