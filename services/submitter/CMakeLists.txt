slipway_library(submitter_events
  SOURCES events/directory_watcher.cc events/event_loop.cc
  DEPS common_base)

slipway_library(submitter_logs
  SOURCES curves/curve_recorder.cc curves/curves.cc
          attempt_key.cc files/directory.cc logs/log_feeds.cc logs/log_format.cc
          logs/log_reader.cc logs/log_store.cc logs/log_writer.cc
  DEPS slipway_messages submitter_events)

# All that a backend builds against.
slipway_library(submitter_backend
  SOURCES code_fetch.cc command/accelerate.cc command/notes.cc command/shell_call.cc job.cc
  DEPS common_spec submitter_logs prometheus-cpp::core)

slipway_library(submitter_core
  SOURCES core/attempt.cc core/board.cc core/cause.cc core/core.cc core/core_metrics.cc
          core/crash_report.cc core/ledger.cc core/log_expiry.cc core/summary.cc core/verdict.cc
          submitter.cc
  DEPS common_sqlite submitter_backend)

# What the local backend and its supervisor share.
set(supervision
    supervisor/command.cc supervisor/fields.cc supervisor/kernel_files.cc
    supervisor/meeting_watch.cc supervisor/memory_cgroup.cc supervisor/process_settings.cc
    supervisor/processes.cc supervisor/protocol.cc)
slipway_library(submitter_supervision SOURCES ${supervision} DEPS submitter_backend)

# One starts with every replica, and loading thirty shared libraries would take most of its time and
# memory. So it names its few sources itself, and links Abseil and the C++ library statically.
get_target_property(absl_library absl::status LOCATION)
cmake_path(GET absl_library PARENT_PATH absl_directory)
file(GLOB absl_archives "${absl_directory}/libabsl_*.a")
slipway_program(slipway-supervisor
  SOURCES supervisor/graceful_stop.cc supervisor/main.cc supervisor/process_tree.cc
          supervisor/program_watch.cc supervisor/supervisor.cc ${supervision}
          command/notes.cc curves/curve_recorder.cc curves/curves.cc files/directory.cc
          logs/log_format.cc logs/log_writer.cc "${PROJECT_SOURCE_DIR}/common/base/files.cc"
          "${PROJECT_SOURCE_DIR}/common/shell/programs.cc"
  DEPS -Wl,--start-group ${absl_archives} -Wl,--end-group -static-libgcc -static-libstdc++)

slipway_library(submitter_local
  SOURCES local/admission.cc local/allocation.cc local/cgroup_home.cc local/executor.cc
          local/inheritance.cc
          local/fit.cc local/local_backend.cc local/local_metrics.cc local/machine.cc
          local/replica_process.cc local/supervisor_handle.cc local/wiring.cc
  DEPS submitter_backend submitter_supervision yaml-cpp)

add_subdirectory(kubernetes)
add_subdirectory(kubeflow)

# What any backend is given: storage, code and default images.
slipway_library(submitter_provisioning
  SOURCES provisioning/areas.cc provisioning/catalog.cc provisioning/directories.cc
          provisioning/checkouts.cc provisioning/code_files.cc provisioning/job_files.cc
          provisioning/provisioner.cc
          provisioning/snapshots.cc
  DEPS submitter_backend yaml-cpp)

# Every backend, and the flags that choose one.
slipway_library(submitter_backends
  SOURCES backends.cc kubernetes/options.cc local/options.cc provisioning/options.cc
  DEPS common_host kubeflow_render kubernetes_backend submitter_local)

slipway_library(submitter_component
  SOURCES component.cc curves/metrics_source.cc provisioning/sources.cc service.cc
  DEPS submitter_backends submitter_core submitter_provisioning)
add_dependencies(submitter_component slipway-supervisor)

slipway_program(slipway-submitter SOURCES main.cc DEPS submitter_component)
slipway_confine(slipway-submitter services/submitter)
