add_executable(benchmark_rows rows.cpp)
inlay_configure_target(benchmark_rows)
target_link_libraries(benchmark_rows PRIVATE inlay::inlay)

set(peers $ENV{XDG_CACHE_HOME}/inlay/peers $ENV{HOME}/.cache/inlay/peers)
find_path(INLAY_ARROW_INCLUDE_DIR parquet/stream_writer.h HINTS ${peers} PATH_SUFFIXES include)
find_library(INLAY_ARROW_LIBRARY arrow HINTS ${peers} PATH_SUFFIXES lib)
find_library(INLAY_ARROW_PARQUET_LIBRARY parquet HINTS ${peers} PATH_SUFFIXES lib)
if(NOT INLAY_ARROW_INCLUDE_DIR OR NOT INLAY_ARROW_LIBRARY OR NOT INLAY_ARROW_PARQUET_LIBRARY)
  message(STATUS "Arrow C++ was not found: benchmark_structs is left out")
  return()
endif()

# Arrow C++ brings its own Thrift and Snappy, so it runs in a program of its own, which benchmark_structs starts.
add_executable(benchmark_structs_arrow structs_arrow.cpp)
target_include_directories(benchmark_structs_arrow PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(benchmark_structs_arrow SYSTEM PRIVATE ${INLAY_ARROW_INCLUDE_DIR})
target_link_libraries(benchmark_structs_arrow PRIVATE ${INLAY_ARROW_PARQUET_LIBRARY} ${INLAY_ARROW_LIBRARY})
target_link_options(benchmark_structs_arrow PRIVATE LINKER:--allow-shlib-undefined)

add_executable(benchmark_structs structs.cpp)
target_link_libraries(benchmark_structs PRIVATE inlay::inlay)
add_dependencies(benchmark_structs benchmark_structs_arrow)
target_compile_definitions(benchmark_structs PRIVATE INLAY_ARROW_STRUCTS="$<TARGET_FILE:benchmark_structs_arrow>")

foreach(program benchmark_structs benchmark_structs_arrow)
  inlay_configure_target(${program})
  target_compile_options(${program} PRIVATE -O2)  # The record templates are compiled by users, most of whom use this.
endforeach()
