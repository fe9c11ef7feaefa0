# What `cmake --install` copies. The component `runtime` is for running Slipway, and `dev` for
# building C++ programs against it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
set(shared "${CMAKE_INSTALL_DATADIR}/slipway")

# Side by side, which is how they find each other.
get_target_property(programs programs MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${programs})

install(DIRECTORY proto/slipway "${GOOGLE_PROTOS_DIR}/google" DESTINATION "${shared}/proto")
install(DIRECTORY examples DESTINATION "${shared}" USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES deploy/helm/slipway/files/alerts.yaml deploy/helm/slipway/files/dashboard.json
        DESTINATION "${shared}/monitoring")
install(DIRECTORY docs TYPE DOC)
install(FILES CHANGELOG.md README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES deploy/completion/slipway.bash RENAME slipway
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES deploy/completion/slipway.zsh RENAME _slipway
        DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
install(FILES deploy/systemd/slipwayd.service deploy/systemd/slipway-jobs.service
        DESTINATION lib/systemd/system)
install(FILES deploy/systemd/slipwayd.yaml DESTINATION "${shared}")

include("${CMAKE_CURRENT_LIST_DIR}/client_package.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/debian.cmake")
