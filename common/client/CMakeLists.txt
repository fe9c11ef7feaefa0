# The parts that need no gRPC.
slipway_library(client_core
  SOURCES own_server.cc retry_policy.cc route.cc
  DEPS common_auth common_net google_protos)

slipway_library(client
  SOURCES client.cc connect.cc
  DEPS client_core common_rpc common_spec)
