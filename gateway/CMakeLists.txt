# Routing: no sockets, no protobuf reflection.
slipway_library(gateway_http
  SOURCES http/browser_guard.cc http/path_template.cc http/router.cc http/url.cc json/members.cc
  DEPS common_http_messages common_net)

# The OpenAPI document takes its descriptions from the comments of the .proto files.
file(GLOB api_protos CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/slipway/v1/*.proto")
set(descriptors "${SLIPWAY_GENERATED_DIR}/api_descriptors")
add_custom_command(
  OUTPUT "${descriptors}.cc"
  COMMAND protobuf::protoc --include_source_info "--descriptor_set_out=${descriptors}.binpb"
          -I "${PROJECT_SOURCE_DIR}/proto" -I "${GOOGLE_PROTOS_DIR}" ${api_protos}
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=${descriptors}.binpb" "-DOUTPUT=${descriptors}.cc"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/openapi/embed_descriptors.cmake"
  DEPENDS ${api_protos} openapi/embed_descriptors.cmake
  VERBATIM)

add_subdirectory(console)

# All that the gateway answers, with neither sockets nor gRPC.
slipway_library(gateway_site
  SOURCES health.cc site.cc json/printer.cc
          openapi/comments.cc openapi/document.cc "${descriptors}.cc"
          rpc/call_headers.cc rpc/calls.cc
          submarine/artifacts.cc
          submarine/definition_routes.cc submarine/definition_view.cc
          submarine/envelope.cc submarine/experiment_view.cc submarine/listing.cc
          submarine/log_lines.cc submarine/logs.cc submarine/long_result.cc submarine/routes.cc
          transcoder/binding.cc transcoder/fields.cc transcoder/request_reader.cc
          transcoder/responses.cc transcoder/stream_cursor.cc transcoder/stream_relay.cc
          transcoder/download.cc transcoder/transcoder.cc
  DEPS common_spec gateway_console gateway_http common_yaml)
# It runs once in a process, and the optimiser would take long over it.
set_source_files_properties(openapi/document.cc PROPERTIES COMPILE_OPTIONS -O0)

slipway_library(gateway_component
  SOURCES component.cc rpc/grpc_services.cc
  DEPS common_server gateway_site)

slipway_program(slipway-gateway SOURCES main.cc DEPS gateway_component)
