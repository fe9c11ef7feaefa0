# The web console: TypeScript, bundled into a source file of the gateway.

find_program(NODE_PROGRAM node REQUIRED)
find_program(NPM_PROGRAM npm REQUIRED)

# Beside the sources, where tsc and editors look for them.
set(packages "${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json")
add_custom_command(
  OUTPUT "${packages}"
  COMMAND "${NPM_PROGRAM}" ci --include=dev --prefer-offline --loglevel=error
  DEPENDS package.json package-lock.json
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)
add_custom_target(console_packages DEPENDS "${packages}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/*)
set(assets "${SLIPWAY_GENERATED_DIR}/console_assets.cc")
add_custom_command(
  OUTPUT "${assets}"
  COMMAND "${NODE_PROGRAM}" bundle.js "${assets}"
  DEPENDS ${sources} bundle.js tsconfig.json package-lock.json console_packages
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

slipway_library(gateway_console SOURCES routes.cc "${assets}" DEPS gateway_http)
