find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(inlay_program ${sources})
inlay_configure_target(inlay_program)
target_include_directories(inlay_program PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(inlay_program PRIVATE inlay::inlay CLI11::CLI11 fmt::fmt)
set_target_properties(inlay_program PROPERTIES OUTPUT_NAME inlay UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Nothing here is hot, and CLI11 takes long to compile.
set_source_files_properties(parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(inlay_program PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)

# The program describes itself, so the manual page and the completion scripts need it to run.
if(NOT CMAKE_CROSSCOMPILING)
  set(generated ${CMAKE_CURRENT_BINARY_DIR})
  add_custom_command(
    OUTPUT ${generated}/inlay.1 ${generated}/inlay.bash ${generated}/_inlay
    COMMAND inlay_program manual > ${generated}/inlay.1
    COMMAND inlay_program completion bash > ${generated}/inlay.bash
    COMMAND inlay_program completion zsh > ${generated}/_inlay
    DEPENDS inlay_program)
  add_custom_target(inlay_manual ALL DEPENDS ${generated}/inlay.1)
  install(FILES ${generated}/inlay.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${generated}/inlay.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME inlay)
  install(FILES ${generated}/_inlay DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
