slipway_test(common_test
  SOURCES base/backoff_test.cc base/replace_file_test.cc base/text_test.cc
          base/trace_context_test.cc
          client/route_test.cc shell/shell_test.cc spec/amounts_test.cc spec/filter_test.cc
          spec/group_test.cc spec/quantity_test.cc yaml/yaml_test.cc
  DEPS client_core common_spec common_yaml)

slipway_test(common_event_test CONCURRENT
  SOURCES event/event_loop_test.cc http/server_test.cc
  DEPS common_http_server)

slipway_test(common_auth_test
  SOURCES auth/grants_test.cc auth/jwt_test.cc
  DEPS common_identities)

slipway_test(common_server_test CONCURRENT
  SOURCES rpc/queue_thread_test.cc server/gate_test.cc
  DEPS common_gate absl::synchronization)
