# Installation, the CMake and pkg-config descriptions of the installed library, and the Debian package.

include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/inlay)
set_target_properties(${inlay_libraries} ${inlay_connectors} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON
                                                    BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${inlay_libraries} EXPORT inlay-targets)
if(inlay_connectors)
  install(TARGETS ${inlay_connectors} LIBRARY NAMELINK_SKIP)
endif()
install(DIRECTORY include/inlay TYPE INCLUDE)

# Builds what `cmake --install` and `cpack` need, without the tests and samples.
add_custom_target(inlay_installable)
add_dependencies(inlay_installable ${inlay_libraries} ${inlay_connectors})
if(TARGET inlay_manual)
  add_dependencies(inlay_installable inlay_manual)
endif()

install(EXPORT inlay-targets NAMESPACE inlay:: DESTINATION ${config_folder})

if(TARGET inlay_program)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  # The second entry serves the build folder. CMake would pad a path of its own for that with an empty entry, which
  # makes the program load libraries from the folder that it runs in.
  set_target_properties(inlay_program PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/../lib"
                                                 INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS inlay_program)
endif()

configure_package_config_file(cmake/inlay-config.cmake.in inlay-config.cmake INSTALL_DESTINATION ${config_folder})
write_basic_package_version_file(inlay-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/inlay-config.cmake ${PROJECT_BINARY_DIR}/inlay-config-version.cmake
              cmake/Libraries.cmake DESTINATION ${config_folder})

file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
if(INLAY_USE_ISAL)
  set(isal_flag -lisal)
endif()
configure_file(cmake/inlay.pc.in inlay.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/inlay.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  # Installing and packing both write this file. If `sudo cmake --install` created it, `cpack` would fail without sudo.
  file(TOUCH ${PROJECT_BINARY_DIR}/install_manifest.txt)
  set(CPACK_PACKAGE_CONTACT "The inlay maintainers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
