set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/parquet_types.cpp ${generated}/parquet_types.h ${generated}/parquet_types.tcc
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${INLAY_THRIFT_COMPILER} --gen cpp:templates,moveable_types,no_skeleton -out ${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/format/parquet.thrift
  DEPENDS format/parquet.thrift)
set_source_files_properties(${generated}/parquet_types.cpp PROPERTIES COMPILE_OPTIONS "-w;-O2")

inlay_add_layer(parquet USES avro base columnar compression compute encoding io ipc metadata schema source
                LIBRARIES PkgConfig::inlay_thrift GENERATED ${generated}/parquet_types.cpp)
target_include_directories(inlay_parquet SYSTEM PUBLIC ${generated})

file(GLOB cold encryption/file_*.cpp
               inspect/*json*.cpp inspect/verify.cpp journal/file_template.cpp journal/journal_recovery.cpp
               journal/journal_key.cpp inspect/column_summary.cpp records/matching.cpp
               read/parquet_metadata.cpp read/schema_file.cpp read/variant_projection.cpp
               format/geospatial_statistics.cpp format/parquet_schema.cpp format/schema_thrift.cpp
               write/category_types.cpp write/chunk_rewriter.cpp write/kept_secrets.cpp write/merge.cpp write/recover.cpp
               write/schema_match.cpp write/chunk_copier.cpp write/copied_statistics.cpp write/footer_metadata.cpp
               write/reshredding.cpp write/source_file.cpp write/staging_format.cpp write/variant_columns.cpp)
inlay_optimise_for_size(${cold})
