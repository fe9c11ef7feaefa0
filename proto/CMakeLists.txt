slipway_proto_library(google_protos ROOT "${GOOGLE_PROTOS_DIR}" SOURCES ${GOOGLE_PROTOS})

set(services
    slipway/v1/definition_service.proto
    slipway/v1/environment_service.proto
    slipway/v1/event_log_service.proto
    slipway/v1/experiment_service.proto
    slipway/v1/metrics_service.proto
    slipway/v1/output_service.proto
    slipway/v1/snapshot_service.proto
    slipway/v1/submitter_service.proto
    slipway/v1/target_service.proto
    slipway/v1/template_service.proto
    slipway/v1/validation_service.proto
    slipway/v1/watcher_service.proto)
set(messages
    slipway/v1/attempt.proto
    slipway/v1/event.proto
    slipway/v1/experiment.proto
    slipway/v1/logs.proto
    slipway/v1/spec.proto
    slipway/v1/template.proto)

# Logic links the messages alone, and stays clear of gRPC's headers.
slipway_proto_library(slipway_messages
  ROOT "${CMAKE_CURRENT_SOURCE_DIR}"
  SOURCES ${messages} ${services}
  DEPS google_protos)

slipway_proto_library(slipway_stubs GRPC
  ROOT "${CMAKE_CURRENT_SOURCE_DIR}"
  SOURCES ${services}
  DEPS slipway_messages gRPC::grpc++)
