slipway_test(watcher_test CONCURRENT SOURCES hub_test.cc DEPS watcher_core)
