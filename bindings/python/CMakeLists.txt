find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED)

pybind11_add_module(inlay_python NO_EXTRAS module.cpp calls.cpp keys.cpp query.cpp scan.cpp)
inlay_configure_target(inlay_python)
target_link_libraries(inlay_python PRIVATE inlay::inlay)
# The search path's second entry serves the build folder, for the reason that cmake/Install.cmake gives for the program.
set_target_properties(inlay_python PROPERTIES OUTPUT_NAME _inlay INSTALL_RPATH "$ORIGIN;$ORIGIN/../../lib"
                                              BUILD_WITH_INSTALL_RPATH ON
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/inlay)

# With the sources linked in beside the module, PYTHONPATH=build/python imports the package without installing it.
file(GLOB sources CONFIGURE_DEPENDS inlay/*)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/inlay)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/python/inlay/${name} SYMBOLIC)
endforeach()

install(TARGETS inlay_python ${inlay_libraries} ${inlay_connectors}
        LIBRARY DESTINATION inlay COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
