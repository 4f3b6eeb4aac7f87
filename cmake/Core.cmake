# The core library. Each of its folders uses only those listed before it.
foreach(layer base schema encoding compression io columnar metadata compute source formats/ipc formats/text formats/avro parquet dataset rolling bindings/c)
  add_subdirectory(${layer})
endforeach()

get_property(layers GLOBAL PROPERTY INLAY_LAYERS)
get_property(libraries GLOBAL PROPERTY INLAY_LIBRARIES)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

add_library(inlay ${objects})
add_library(inlay::inlay ALIAS inlay)
inlay_configure_library(inlay)
target_include_directories(inlay PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(inlay PRIVATE ${libraries})
if(BUILD_SHARED_LIBS)
  target_sources(inlay PRIVATE cmake/thrift_runtime.cpp)
  target_include_directories(inlay SYSTEM PRIVATE ${inlay_system_includes})
endif()
# Snappy's builds differ: a host such as conda's Python loads a libsnappy.so.1 that takes half as long again to
# decompress, and Debian's static one is as much slower to compress. So the decompressor alone is linked in, with its
# calls of memmove bound to snappy_move.cpp.
if(BUILD_SHARED_LIBS AND TARGET Snappy::snappy-static AND CMAKE_OBJCOPY)
  set(snappy ${PROJECT_BINARY_DIR}/libsnappy_rebound.a)
  add_custom_command(
    OUTPUT ${snappy}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym memmove=snappy_move $<TARGET_FILE:Snappy::snappy-static> ${snappy}
    DEPENDS $<TARGET_FILE:Snappy::snappy-static>)
  target_sources(inlay PRIVATE cmake/snappy_move.cpp ${snappy})
  set_source_files_properties(cmake/snappy_move.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_options(inlay PRIVATE LINKER:--undefined=_ZN6snappy13RawUncompressEPKcmPc ${snappy})
endif()

# The same code with its private headers and symbols in reach, for tests and kernel benchmarks.
add_library(inlay_internal STATIC EXCLUDE_FROM_ALL ${objects})
inlay_configure_target(inlay_internal)
target_link_libraries(inlay_internal INTERFACE ${layers})
