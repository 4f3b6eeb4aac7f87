find_path(INLAY_DUCKDB_HEADERS duckdb.h HINTS ${DUCKDB_ROOT} PATH_SUFFIXES include DOC "The folder of DuckDB's C header")
find_library(INLAY_DUCKDB_LIBRARY duckdb HINTS ${DUCKDB_ROOT} PATH_SUFFIXES lib)
if(NOT INLAY_DUCKDB_HEADERS OR NOT INLAY_DUCKDB_LIBRARY)
  message(STATUS "inlay: no connector for duckdb, as DuckDB 1.5 is not found; DUCKDB_ROOT names its folder")
  return()
endif()

inlay_add_connector(duckdb
  HEADERS ${INLAY_DUCKDB_HEADERS}
  LIBRARIES inlay fmt::fmt simdjson::simdjson Threads::Threads ${CMAKE_DL_LIBS} ${INLAY_DUCKDB_LIBRARY})
