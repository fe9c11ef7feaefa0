slipway_program(slipwayd
  SOURCES main.cc
  DEPS experiment_component gateway_component submitter_component validator_component
       watcher_component)
add_dependencies(slipwayd slipway-supervisor)
