slipway_proto_library(google_protos ROOT "${GOOGLE_PROTOS_DIR}" SOURCES ${GOOGLE_PROTOS})

file(GLOB_RECURSE protos RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS slipway/*.proto)
set(services ${protos})
list(FILTER services INCLUDE REGEX "_service.proto$")

# Logic links the messages alone, and stays clear of gRPC's headers.
slipway_proto_library(slipway_messages
  ROOT "${CMAKE_CURRENT_SOURCE_DIR}"
  SOURCES ${protos}
  DEPS google_protos)

slipway_proto_library(slipway_stubs GRPC
  ROOT "${CMAKE_CURRENT_SOURCE_DIR}"
  SOURCES ${services}
  DEPS slipway_messages gRPC::grpc++)

# Defines ServiceFiles() for common/rpc/call_rules.cc. A static library gives up only what is named,
# so each file is reached through its descriptor table. Each holds one service.
foreach(proto IN LISTS services)
  string(REGEX REPLACE "proto$" "pb.h" header "${proto}")
  string(APPEND includes "#include \"${header}\"\n")
  string(REPLACE "_" "_5f" table "${proto}")
  string(REPLACE "/" "_2f" table "${table}")
  string(REPLACE "." "_2e" table "${table}")
  string(APPEND tables "      Find(descriptor_table_${table}),\n")
endforeach()
configure_file(service_files.cc.in "${SLIPWAY_GENERATED_DIR}/service_files.cc" @ONLY)
target_sources(slipway_messages PRIVATE "${SLIPWAY_GENERATED_DIR}/service_files.cc")
