slipway_library(watcher_core
  SOURCES hub.cc subscription.cc
  DEPS common_spec)

slipway_library(watcher_component
  SOURCES component.cc watcher_service.cc
  DEPS common_server watcher_core)

slipway_program(slipway-watcher SOURCES main.cc DEPS watcher_component)
