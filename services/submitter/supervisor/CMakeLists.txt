# What the backends that start supervisors share with them.
set(supervision
    command.cc descriptor_passing.cc fields.cc kernel_files.cc meeting_watch.cc memory_cgroup.cc
    process_settings.cc processes.cc protocol.cc)
slipway_library(submitter_supervision
  SOURCES ${supervision} confined_run.cc exec_client.cc inheritance.cc nvml.cc probes.cc
          host.cc launch.cc process_checks.cc replica_report.cc stack_hook.cc wiring.cc
  DEPS submitter_backend ${CMAKE_DL_LIBS})

# A supervisor starts with every replica, and loading thirty shared libraries would take most of its
# time and memory. So it names its few sources itself, and is linked statically.
get_target_property(absl_library absl::status LOCATION)
cmake_path(GET absl_library PARENT_PATH absl_directory)
file(GLOB absl_archives "${absl_directory}/libabsl_*.a")
set(SLIPWAY_STATIC_ABSEIL -Wl,--start-group ${absl_archives} -Wl,--end-group)
set(SLIPWAY_STATIC_ABSEIL ${SLIPWAY_STATIC_ABSEIL} PARENT_SCOPE)
set(borrowed
    services/submitter/backend/command/notes.cc services/submitter/logs/curve_recorder.cc
    services/submitter/logs/curves.cc common/base/directory.cc common/base/disk.cc
    services/submitter/logs/log_format.cc services/submitter/logs/log_writer.cc
    common/base/files.cc common/shell/programs.cc)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/")
slipway_program(slipway-supervisor
  SOURCES exec_server.cc fork_server.cc graceful_stop.cc main.cc process_tree.cc program_watch.cc
          supervisor.cc ${supervision} ${borrowed}
  DEPS ${SLIPWAY_STATIC_ABSEIL})
# The sanitizers cannot be linked so.
if(NOT SLIPWAY_SANITIZE)
  target_link_options(slipway-supervisor PRIVATE -static-pie LINKER:--gc-sections)
endif()
