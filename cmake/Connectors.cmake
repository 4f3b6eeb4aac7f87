# The database connectors. Each is a library of its own, which is built if its client library is found.

file(GLOB sources CONFIGURE_DEPENDS connectors/database/*.cpp)
add_library(inlay_database_objects OBJECT EXCLUDE_FROM_ALL ${sources})
inlay_configure_target(inlay_database_objects)
target_include_directories(inlay_database_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(inlay_database_objects PUBLIC fmt::fmt Threads::Threads)

# inlay_add_database(<name> <pkg-config module>...)
function(inlay_add_database name)
  pkg_check_modules(inlay_${name}_client QUIET IMPORTED_TARGET ${ARGN})
  if(NOT inlay_${name}_client_FOUND)
    message(STATUS "inlay: no connector for ${name}, as pkg-config does not find ${ARGN}")
    return()
  endif()
  inlay_add_connector(${name} LIBRARIES inlay inlay_database_objects PkgConfig::inlay_${name}_client)
endfunction()

inlay_add_database(sqlite sqlite3)
inlay_add_database(postgresql libpq>=12)
inlay_add_database(mysql libmariadb)
inlay_add_database(clickhouse libcurl)
inlay_add_database(hive thrift openssl)
inlay_add_database(odbc odbc)

if(TARGET inlay_hive)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/connectors/hive/generated)
  set(generated_sources ${generated}/hive_types.cpp ${generated}/Server.cpp)
  add_custom_command(
    OUTPUT ${generated_sources}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND ${INLAY_THRIFT_COMPILER} --gen cpp:moveable_types,no_skeleton -out ${generated}
            ${PROJECT_SOURCE_DIR}/connectors/hive/hive.thrift
    DEPENDS connectors/hive/hive.thrift)
  set_source_files_properties(${generated_sources} PROPERTIES COMPILE_OPTIONS "-w;-O1" SKIP_UNITY_BUILD_INCLUSION ON)
  add_custom_target(inlay_hive_generated DEPENDS ${generated_sources})
  add_dependencies(inlay_generated inlay_hive_generated)
  add_dependencies(inlay_hive inlay_hive_generated)
  target_sources(inlay_hive PRIVATE ${generated_sources})
  target_include_directories(inlay_hive SYSTEM PRIVATE ${generated} ${inlay_system_includes})
endif()

add_subdirectory(connectors/duckdb)
