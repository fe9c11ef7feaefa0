add_subdirectory(cli)
add_subdirectory(fuzz)
add_subdirectory(validator)
