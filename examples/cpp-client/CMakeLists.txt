cmake_minimum_required(VERSION 3.25)
project(submit_and_watch LANGUAGES C CXX)

find_package(slipway 0.2 REQUIRED)

add_executable(submit_and_watch submit_and_watch.cc)
target_link_libraries(submit_and_watch PRIVATE slipway::client)
