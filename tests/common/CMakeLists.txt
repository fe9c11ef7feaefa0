slipway_test(common_test SOURCES group_test.cc text_test.cc DEPS common_spec)
