slipway_library(common_base
  SOURCES base/files.cc base/log.cc base/request_id.cc base/retention.cc base/spawn.cc base/text.cc
  DEPS absl::cleanup absl::status absl::statusor absl::strings absl::time
       nlohmann_json::nlohmann_json protobuf::libprotobuf spdlog::spdlog Threads::Threads)

slipway_library(common_documents
  SOURCES base/documents.cc
  DEPS common_base yaml-cpp)

slipway_library(common_shell
  SOURCES shell/outline.cc shell/programs.cc shell/word_reader.cc
  DEPS absl::strings)

slipway_library(common_spec
  SOURCES frameworks/framework.cc frameworks/generic.cc frameworks/group.cc frameworks/jax.cc
          frameworks/pytorch.cc frameworks/tensorflow.cc frameworks/xgboost.cc
          spec/credentials.cc spec/names.cc spec/process_settings.cc spec/quantity.cc
          spec/resources.cc spec/violations.cc
  DEPS common_base common_shell slipway_messages absl::int128)

slipway_library(common_sqlite
  SOURCES sqlite/database.cc
  DEPS common_base SQLiteCpp)

slipway_library(common_auth
  SOURCES auth/authenticator.cc auth/rules.cc auth/token_file.cc
  DEPS common_base)

# The tokens file, which the CLI makes entries for.
slipway_library(common_grants
  SOURCES auth/grants.cc
  DEPS common_auth OpenSSL::Crypto yaml-cpp)

slipway_library(common_identities
  SOURCES auth/certificates.cc auth/identities.cc auth/jwt.cc auth/key_set.cc auth/provider_keys.cc
  DEPS common_endpoints common_grants CURL::libcurl OpenSSL::SSL)

slipway_library(common_rpc
  SOURCES rpc/caller.cc rpc/link.cc rpc/status.cc rpc/stream_keeper.cc
  DEPS common_auth slipway_stubs)

# What a client needs to find a server on this machine.
slipway_library(common_endpoints
  SOURCES host/endpoints.cc host/listen.cc host/listen_address.cc
  DEPS common_base)

slipway_library(common_gate
  SOURCES host/audit_entry.cc host/gate.cc
  DEPS common_identities common_rpc)

slipway_library(common_host
  SOURCES host/flags.cc host/grpc_tls.cc host/host.cc host/host_options.cc host/rpc_metrics.cc
          host/security.cc host/tls_exposer.cc
  DEPS common_gate absl::synchronization CLI11::CLI11 gRPC::grpc++_reflection
       prometheus-cpp::pull yaml-cpp)
set_source_files_properties(host/flags.cc
  PROPERTIES COMPILE_DEFINITIONS "SLIPWAY_VERSION=\"${PROJECT_VERSION}\"")
