slipway_proto_library(experiment_record
  ROOT "${PROJECT_SOURCE_DIR}"
  SOURCES services/experiment/record.proto
  DEPS slipway_messages)

# All that needs no transport.
slipway_library(experiment_core
  SOURCES api/list_request.cc api/log_request.cc
          lifecycle/duties.cc lifecycle/explanation.cc lifecycle/lifecycle.cc
          lifecycle/memory_growth.cc lifecycle/retry_policy.cc lifecycle/transition.cc
          reconciler/event_loop.cc reconciler/reconciler.cc
          store/sqlite_store.cc store/sqlite_tables.cc store/store.cc
  DEPS common_auth common_spec common_sqlite experiment_record ZLIB::ZLIB)

slipway_library(experiment_component
  SOURCES api/admission.cc api/event_log_service.cc api/experiment_service.cc api/experiments.cc
          api/metrics_service.cc api/output_service.cc component.cc reconciler/remote_target.cc telemetry.cc
  DEPS common_host experiment_core absl::str_format)

slipway_program(slipway-experiment SOURCES main.cc DEPS experiment_component)
slipway_confine(slipway-experiment services/experiment)
