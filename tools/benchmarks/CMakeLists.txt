# Not among `programs`: tools/bench builds it when it is wanted.
add_executable(slipway-bench EXCLUDE_FROM_ALL)
_slipway_configure(slipway-bench PRIVATE
  SOURCES api_scenarios.cc job_scenarios.cc main.cc measuring.cc rest_scenarios.cc
          scratch_server.cc server_scenarios.cc
  DEPS client absl::synchronization)
