inlay_add_layer(text USES base columnar compression io metadata source)
inlay_optimise_for_size(
  file_format.cpp csv/binding.cpp csv/csv_reader.cpp csv/layout.cpp csv/sample.cpp csv/table_guess.cpp
  csv/table_match.cpp json/json_chunker.cpp json/json_column.cpp json/json_format.cpp read/block_source.cpp
  csv/doubts.cpp json/json_header.cpp read/column_decisions.cpp read/column_options.cpp read/pipeline.cpp)
