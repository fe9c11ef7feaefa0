slipway_library(submitter_local
  SOURCES allocation.cc cgroup_home.cc executor.cc fit.cc fork_client.cc inspection.cc
          local_backend.cc local_metrics.cc machine.cc replica_process.cc quantities.cc
          supervisor_handle.cc wiring.cc
  DEPS submitter_backend submitter_supervision)
