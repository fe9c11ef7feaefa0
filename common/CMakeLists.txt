slipway_library(common_base
  SOURCES base/directory.cc base/disk.cc base/files.cc base/host_claim.cc base/log.cc
          base/replace_file.cc base/request_id.cc base/retention.cc base/spawn.cc base/text.cc
          base/trace_context.cc base/wording.cc
  DEPS absl::cleanup absl::status absl::statusor absl::strings absl::time
       nlohmann_json::nlohmann_json protobuf::libprotobuf spdlog::spdlog Threads::Threads
       ZLIB::ZLIB)

slipway_library(common_event
  SOURCES event/directory_watcher.cc event/event_loop.cc
  DEPS common_base Boost::headers)

slipway_library(common_yaml
  SOURCES yaml/documents.cc yaml/emit.cc yaml/json_reader.cc yaml/node.cc yaml/parse.cc
          yaml/tree_builder.cc yaml/yaml_reader.cc
  DEPS common_base yaml-cpp "${LIBYAML}")

slipway_library(common_shell
  SOURCES shell/outline.cc shell/programs.cc shell/word_reader.cc
  DEPS absl::strings)

slipway_library(common_spec
  SOURCES spec/frameworks/framework.cc spec/frameworks/generic.cc spec/frameworks/group.cc
          spec/frameworks/jax.cc spec/frameworks/pytorch.cc spec/frameworks/tensorflow.cc
          spec/frameworks/xgboost.cc spec/amounts.cc spec/credentials.cc spec/filter.cc
          spec/filter_parser.cc spec/names.cc
          spec/node_matching.cc spec/pod_options.cc spec/process_settings.cc
          spec/quantity.cc spec/resources.cc spec/slurm_options.cc spec/violations.cc
  DEPS common_base common_shell slipway_messages absl::int128)

slipway_library(common_sqlite
  SOURCES sqlite/database.cc sqlite/reserve.cc
  DEPS common_base SQLiteCpp)

# Addresses, and what a client needs to find a server on this machine.
slipway_library(common_net
  SOURCES net/endpoints.cc net/listen.cc net/listen_address.cc
  DEPS common_base)

slipway_library(common_certificates
  SOURCES net/certificates.cc
  DEPS common_base OpenSSL::SSL)

slipway_library(common_http_messages
  SOURCES http/message.cc http/request_parser.cc
  DEPS common_base Boost::headers)

slipway_library(common_http_server
  SOURCES http/connection.cc http/listener.cc http/server.cc http/tls_session.cc
  DEPS common_certificates common_event common_http_messages common_net)

slipway_library(common_http_client
  SOURCES http/client.cc http/curl_options.cc http/origin.cc
  DEPS common_event common_net CURL::libcurl)

slipway_library(common_websocket
  SOURCES http/websocket.cc
  DEPS common_http_client Boost::headers)
# Beast is slow to optimise, and this carries only a person's commands.
target_compile_options(common_websocket PRIVATE -O0)

slipway_library(common_auth
  SOURCES auth/authenticator.cc auth/rules.cc auth/token_file.cc
  DEPS common_base)

# The tokens file, which the CLI makes entries for.
slipway_library(common_grants
  SOURCES auth/grants.cc
  DEPS common_auth common_yaml OpenSSL::Crypto)

slipway_library(common_identities
  SOURCES auth/discovery.cc auth/identities.cc auth/jwt.cc auth/key_set.cc auth/provider_keys.cc
  DEPS common_grants common_http_client common_net ${LIBJOSE} ${LIBJANSSON})

slipway_library(common_rpc
  SOURCES rpc/call_rules.cc rpc/caller.cc rpc/link.cc rpc/queue_thread.cc rpc/status.cc
          rpc/stream_keeper.cc
  DEPS common_auth slipway_stubs)

slipway_library(common_gate
  SOURCES server/audit_entry.cc server/gate.cc
  DEPS common_identities common_rpc)

slipway_library(common_server
  SOURCES server/flags.cc server/grpc_tls.cc server/host.cc server/host_options.cc
          server/metrics_server.cc server/rpc_metrics.cc server/security.cc
  DEPS common_gate common_http_server absl::synchronization CLI11::CLI11 gRPC::grpc++_reflection
       prometheus-cpp::core)
set_source_files_properties(server/flags.cc
  PROPERTIES COMPILE_DEFINITIONS "SLIPWAY_VERSION=\"${PROJECT_VERSION}\"")
