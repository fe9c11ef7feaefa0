# The package that `find_package(slipway)` finds: `slipway::client`, and its headers.

# One archive holds the client and every library of the project that it links.
add_library(slipway_client STATIC)
add_dependencies(programs slipway_client)
slipway_linked_targets(client linked)
foreach(target IN LISTS linked)
  get_target_property(imported ${target} IMPORTED)
  if(imported)
    target_link_libraries(slipway_client PRIVATE ${target})
  else()
    target_sources(slipway_client PRIVATE $<TARGET_OBJECTS:${target}>)
  endif()
endforeach()
set_target_properties(slipway_client PROPERTIES
  EXPORT_NAME client LINKER_LANGUAGE CXX OUTPUT_NAME slipway-client)
target_compile_features(slipway_client INTERFACE cxx_std_20)
target_link_libraries(slipway_client INTERFACE absl::statusor absl::time protobuf::libprotobuf)

set(headers "${CMAKE_INSTALL_INCLUDEDIR}/slipway")
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/slipway")
install(TARGETS slipway_client EXPORT slipway-targets
        ARCHIVE COMPONENT dev
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" "${headers}/googleapis")
install(EXPORT slipway-targets NAMESPACE slipway:: DESTINATION "${package}" COMPONENT dev)
write_basic_package_version_file(slipway-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES tools/cmake/slipway-config.cmake "${PROJECT_BINARY_DIR}/slipway-config-version.cmake"
        DESTINATION "${package}" COMPONENT dev)

# Sets `text` to itself with each path of a header as it is installed. All go under slipway/, so
# that "common/..." cannot be taken for a header of the program that uses them.
macro(use_installed_paths text)
  string(REPLACE "\"common/client/" "\"slipway/client/" ${text} "${${text}}")
  string(REPLACE "\"common/net/" "\"slipway/common/host/" ${text} "${${text}}")
  string(REPLACE "\"common/" "\"slipway/common/" ${text} "${${text}}")
endmacro()

# connect.h, and all that it includes.
set(pending common/client/connect.h)
while(pending)
  list(POP_FRONT pending header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" content)
  string(REGEX MATCHALL "#include \"common/[^\"]+" included "${content}")
  list(TRANSFORM included REPLACE "^#include \"" "")
  list(APPEND pending ${included})
  use_installed_paths(content)
  set(quoted "\"${header}")
  use_installed_paths(quoted)
  string(SUBSTRING "${quoted}" 1 -1 installed)
  file(CONFIGURE OUTPUT "include/${installed}" CONTENT "@content@" @ONLY)
endwhile()
install(DIRECTORY "${PROJECT_BINARY_DIR}/include/slipway/" "${SLIPWAY_GENERATED_DIR}/slipway/"
        DESTINATION "${headers}" COMPONENT dev FILES_MATCHING PATTERN *.h)
install(DIRECTORY "${SLIPWAY_GENERATED_DIR}/google"
        DESTINATION "${headers}/googleapis" COMPONENT dev FILES_MATCHING PATTERN *.h)
