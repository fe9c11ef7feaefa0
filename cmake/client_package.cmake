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
install(FILES cmake/slipway-config.cmake "${PROJECT_BINARY_DIR}/slipway-config-version.cmake"
        DESTINATION "${package}" COMPONENT dev)

# client/connect.h and all that it includes go under slipway/, so that "common/..." cannot be taken
# for a header of the program that uses them.
set(pending client/connect.h)
while(pending)
  list(POP_FRONT pending header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  string(REGEX MATCHALL "#include \"(client|common)/[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "^#include \"" "")
  list(APPEND pending ${included})
  string(REGEX REPLACE "#include \"(client|common)/" "#include \"slipway/\\1/" text "${text}")
  file(CONFIGURE OUTPUT "include/slipway/${header}" CONTENT "@text@" @ONLY)
endwhile()
install(DIRECTORY "${PROJECT_BINARY_DIR}/include/slipway/" "${SLIPWAY_GENERATED_DIR}/slipway/"
        DESTINATION "${headers}" COMPONENT dev FILES_MATCHING PATTERN *.h)
install(DIRECTORY "${SLIPWAY_GENERATED_DIR}/google"
        DESTINATION "${headers}/googleapis" COMPONENT dev FILES_MATCHING PATTERN *.h)
