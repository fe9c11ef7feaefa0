# Not among `programs`: tools/bench builds it when it is wanted.
add_executable(slipway-bench EXCLUDE_FROM_ALL)
_slipway_configure(slipway-bench PRIVATE
  SOURCES api_scenarios.cc child.cc event_scenarios.cc job_scenarios.cc log_scenarios.cc main.cc
          measuring.cc queue_scenarios.cc simulated_target.cc
          rest_scenarios.cc scratch_server.cc server_scenarios.cc size_scenarios.cc
          subscribers.cc
  DEPS client common_http_client experiment_core absl::synchronization)
