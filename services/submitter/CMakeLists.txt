slipway_library(submitter_logs
  SOURCES base/attempt_key.cc logs/curve_recorder.cc logs/curves.cc logs/log_feeds.cc
          logs/log_format.cc logs/log_reader.cc logs/log_store.cc logs/log_writer.cc
  DEPS common_event slipway_messages)

# All that a backend builds against.
slipway_library(submitter_backend
  SOURCES backend/capacity_cache.cc
          backend/code_fetch.cc backend/command/accelerate.cc backend/command/notes.cc
          backend/command/shell_call.cc backend/job.cc backend/resource_use.cc backend/sandbox.cc
  DEPS common_spec submitter_logs prometheus-cpp::core)

slipway_library(submitter_core
  SOURCES core/attempt.cc core/cause.cc core/core.cc core/core_metrics.cc core/crash_report.cc
          core/diagnosis.cc core/ledger.cc core/log_expiry.cc core/log_tail.cc core/monitor.cc
          core/observation_cache.cc core/stacks.cc core/submitter.cc core/summary.cc core/verdict.cc
  DEPS common_sqlite submitter_backend)

slipway_proto_library(tensorboard_events
  ROOT "${PROJECT_SOURCE_DIR}"
  SOURCES services/submitter/provisioning/tensorboard.proto)

# What any backend is given: storage, code and default images.
slipway_library(submitter_provisioning
  SOURCES provisioning/areas.cc provisioning/target_config.cc provisioning/checkouts.cc
          provisioning/code_files.cc provisioning/confinement.cc
          provisioning/directories.cc provisioning/event_files.cc provisioning/inputs.cc
          provisioning/job_files.cc
          provisioning/provisioner.cc provisioning/snapshots.cc
  DEPS submitter_backend common_yaml tensorboard_events Boost::headers)

add_subdirectory(supervisor)
add_subdirectory(backends/kubernetes)
add_subdirectory(backends/local)

slipway_library(submitter_render
  SOURCES public/render.cc
  DEPS kubeflow_render submitter_local)

# Every backend, and the flags that choose one.
slipway_library(submitter_backends
  SOURCES backends/kubernetes/options.cc backends/local/options.cc backends/registry.cc
          provisioning/options.cc
  DEPS common_server kubeflow_render kubernetes_backend submitter_local)

slipway_library(submitter_component
  SOURCES api/curve_reader.cc api/inspection_source.cc api/metrics_source.cc api/service.cc
          api/sources.cc component.cc
  DEPS submitter_backends submitter_core submitter_provisioning)
add_dependencies(submitter_component slipway-supervisor)

slipway_program(slipway-submitter SOURCES main.cc DEPS submitter_component)
