# The objects stand apart so that tests can link them with the core's private parts.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(dependencies CURL::libcurl pugixml::pugixml fmt::fmt Threads::Threads)
add_library(inlay_remote_objects OBJECT ${sources})
inlay_configure_target(inlay_remote_objects)
target_include_directories(inlay_remote_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(inlay_remote_objects PRIVATE INLAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(inlay_remote_objects PUBLIC ${dependencies})

add_library(inlay_remote $<TARGET_OBJECTS:inlay_remote_objects>)
add_library(inlay::remote ALIAS inlay_remote)
inlay_configure_target(inlay_remote)
target_link_libraries(inlay_remote PUBLIC inlay PRIVATE ${dependencies})
# Its network thread runs its code, so it is never unloaded. The core refers to its entry only weakly, which would not
# draw that out of a static library.
target_link_options(inlay_remote PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,nodelete
                                 INTERFACE LINKER:--undefined=inlay_remote_file_system)
target_link_options(inlay_remote PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
set_target_properties(inlay_remote PROPERTIES EXPORT_NAME remote
                                              SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
