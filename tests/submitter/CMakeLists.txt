slipway_test(submitter_test
  SOURCES attempt_test.cc crash_report_test.cc local_test.cc log_test.cc
  DEPS submitter_core submitter_local)

slipway_test(submitter_core_test CONCURRENT
  SOURCES core_test.cc snapshots_test.cc
  DEPS submitter_core submitter_provisioning)
