slipway_test(kubernetes_test
  SOURCES diagnosis_test.cc log_cursor_test.cc node_facts_test.cc render_test.cc
  DEPS kubeflow_render kubernetes_backend)

slipway_test(kubernetes_client_test CONCURRENT
  SOURCES client_test.cc fake_api_server.cc tracked_attempt_test.cc
  DEPS kubernetes_backend)
