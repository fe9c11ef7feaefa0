# What the local backend and its supervisor share.
set(supervision
    supervisor/command.cc supervisor/fields.cc supervisor/kernel_files.cc
    supervisor/meeting_watch.cc supervisor/memory_cgroup.cc supervisor/process_settings.cc
    supervisor/processes.cc supervisor/protocol.cc)
slipway_library(submitter_supervision SOURCES ${supervision} DEPS submitter_backend)

# A supervisor starts with every replica, and loading thirty shared libraries would take most of its
# time and memory. So it names its few sources itself, and links Abseil and libstdc++ statically.
get_target_property(absl_library absl::status LOCATION)
cmake_path(GET absl_library PARENT_PATH absl_directory)
file(GLOB absl_archives "${absl_directory}/libabsl_*.a")
set(borrowed
    services/submitter/backend/command/notes.cc services/submitter/logs/curve_recorder.cc
    services/submitter/logs/curves.cc common/base/directory.cc common/base/disk.cc
    services/submitter/logs/log_format.cc services/submitter/logs/log_writer.cc
    common/base/files.cc common/shell/programs.cc)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/")
slipway_program(slipway-supervisor
  SOURCES supervisor/graceful_stop.cc supervisor/main.cc supervisor/process_tree.cc
          supervisor/program_watch.cc supervisor/supervisor.cc ${supervision} ${borrowed}
  DEPS -Wl,--start-group ${absl_archives} -Wl,--end-group -static-libgcc -static-libstdc++)

slipway_library(submitter_local
  SOURCES allocation.cc cgroup_home.cc confined_run.cc executor.cc fit.cc inheritance.cc
          local_backend.cc local_metrics.cc machine.cc replica_process.cc quantities.cc supervisor_handle.cc
          wiring.cc
  DEPS submitter_backend submitter_supervision)
