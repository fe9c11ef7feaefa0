# Apart from the rest, since the CLI links it to render.
slipway_library(slurm_render
  SOURCES checks.cc request.cc script.cc task/run_directory.cc
  DEPS submitter_supervision)

slipway_library(slurm_backend
  SOURCES answers.cc assessment.cc client.cc diagnosis.cc inspection.cc orders.cc programs.cc
          queue_watch.cc slurm_backend.cc task/environment.cc task/order.cc task/probe_exchange.cc
          tracked_attempt.cc tracker.cc
  DEPS slurm_render)

# It runs on nodes and in images that have none of our libraries, so it is linked as the supervisor.
set(borrowed
    backend/sandbox.cc supervisor/confined_run.cc supervisor/fields.cc supervisor/host.cc
    supervisor/kernel_files.cc supervisor/memory_cgroup.cc supervisor/nvml.cc supervisor/probes.cc
    supervisor/process_settings.cc supervisor/processes.cc supervisor/protocol.cc
    supervisor/launch.cc supervisor/stack_hook.cc)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/services/submitter/")
set(borrowed_common
    base/directory.cc base/disk.cc base/files.cc base/host_claim.cc base/replace_file.cc
    base/spawn.cc shell/programs.cc)
list(TRANSFORM borrowed_common PREPEND "${PROJECT_SOURCE_DIR}/common/")
slipway_program(slipway-slurm-task
  SOURCES ${borrowed} ${borrowed_common} task/batch_steps.cc task/environment.cc
          task/interruptions.cc task/main.cc task/order.cc task/probe_exchange.cc task/relay.cc
          task/rendezvous.cc task/replica_task.cc task/run_directory.cc
  DEPS ${SLIPWAY_STATIC_ABSEIL} -static-libgcc -static-libstdc++ ${CMAKE_DL_LIBS})
