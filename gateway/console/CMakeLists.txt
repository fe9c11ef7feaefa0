# The web console: TypeScript, bundled into a source file of the gateway. Its sources are copied into
# the build directory, so that npm writes nothing into the checkout.

find_program(NODE_PROGRAM node REQUIRED)
find_program(NPM_PROGRAM npm REQUIRED)

set(copy "${CMAKE_CURRENT_BINARY_DIR}")
set(package_files .npmrc package.json package-lock.json)
add_custom_command(
  OUTPUT node_modules/.package-lock.json
  COMMAND "${CMAKE_COMMAND}" -E copy ${package_files} "${copy}"
  COMMAND "${CMAKE_COMMAND}" -E chdir "${copy}"
          "${NPM_PROGRAM}" ci --include=dev --prefer-offline --loglevel=error
  DEPENDS ${package_files}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/* test/*)
set(settings api_types.js biome.json bundle.js tsconfig.json unit_tests.js)
set(assets "${SLIPWAY_GENERATED_DIR}/console_assets.cc")
add_custom_command(
  OUTPUT "${assets}"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${copy}/src" "${copy}/static" "${copy}/test"
  COMMAND cp -R src static test ${settings} "${copy}"
  COMMAND "${CMAKE_COMMAND}" -E chdir "${copy}" "${NODE_PROGRAM}" bundle.js "${assets}"
  DEPENDS ${sources} ${settings} "${copy}/node_modules/.package-lock.json"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

slipway_library(gateway_console SOURCES routes.cc "${assets}" DEPS common_http_client slipway_messages gateway_http)
