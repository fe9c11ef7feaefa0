slipway_test(validator_test
  SOURCES dialects_test.cc edits_test.cc manifests_test.cc rules_test.cc text_test.cc verdict.cc
  DEPS validator_core)
