slipway_proto_library(gateway_test_protos
  ROOT "${PROJECT_SOURCE_DIR}"
  SOURCES tests/gateway/library.proto
  DEPS google_protos)

slipway_test(gateway_test
  SOURCES http_test.cc json_test.cc submarine_test.cc transcoder_test.cc
  DEPS gateway_site gateway_test_protos)
