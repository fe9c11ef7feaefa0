slipway_library(common_base
  SOURCES base/directory.cc base/files.cc base/log.cc base/request_id.cc base/retention.cc base/spawn.cc base/text.cc
  DEPS absl::cleanup absl::status absl::statusor absl::strings absl::time
       nlohmann_json::nlohmann_json protobuf::libprotobuf spdlog::spdlog Threads::Threads)

slipway_library(common_documents
  SOURCES yaml/documents.cc
  DEPS common_base yaml-cpp)

slipway_library(common_shell
  SOURCES shell/outline.cc shell/programs.cc shell/word_reader.cc
  DEPS absl::strings)

slipway_library(common_spec
  SOURCES spec/frameworks/framework.cc spec/frameworks/generic.cc spec/frameworks/group.cc spec/frameworks/jax.cc
          spec/frameworks/pytorch.cc spec/frameworks/tensorflow.cc spec/frameworks/xgboost.cc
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
  SOURCES net/certificates.cc auth/identities.cc auth/jwt.cc auth/key_set.cc auth/provider_keys.cc
  DEPS common_net common_grants CURL::libcurl OpenSSL::SSL)

slipway_library(common_rpc
  SOURCES rpc/caller.cc rpc/link.cc rpc/status.cc rpc/stream_keeper.cc
  DEPS common_auth slipway_stubs)

# What a client needs to find a server on this machine.
slipway_library(common_net
  SOURCES net/endpoints.cc net/listen.cc net/listen_address.cc
  DEPS common_base)

slipway_library(common_gate
  SOURCES server/audit_entry.cc server/gate.cc
  DEPS common_identities common_rpc)

slipway_library(common_server
  SOURCES server/flags.cc server/grpc_tls.cc server/host.cc server/host_options.cc server/rpc_metrics.cc
          server/security.cc server/tls_exposer.cc
  DEPS common_gate absl::synchronization CLI11::CLI11 gRPC::grpc++_reflection
       prometheus-cpp::pull yaml-cpp)
set_source_files_properties(server/flags.cc
  PROPERTIES COMPILE_DEFINITIONS "SLIPWAY_VERSION=\"${PROJECT_VERSION}\"")
