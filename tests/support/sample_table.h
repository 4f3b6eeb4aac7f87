#pragma once

#include <fmt/format.h>
#include <inlay/parquet_schema.h>
#include <inlay/parquet_writer.h>
#include <inlay/table.h>
#include <inlay/text_reader.h>

#include <string>
#include <string_view>
#include <vector>

// A table with a column of each kind, for tests and fuzzers whose subject is not its values.

namespace inlay::test {

constexpr std::string_view sample_schema_text = R"(message sample {
  required int64 id = 1;
  optional boolean flag;
  optional int32 tiny (INTEGER(8,true));
  optional int64 huge (INTEGER(64,false));
  optional float ratio;
  optional double score;
  optional fixed_len_byte_array(2) half (FLOAT16);
  optional int32 price (DECIMAL(9,2));
  optional fixed_len_byte_array(11) total (DECIMAL(25,4));
  optional int32 day (DATE);
  optional int64 clock (TIME(MICROS,false));
  optional int64 seen (TIMESTAMP(MILLIS,true));
  optional fixed_len_byte_array(16) key (UUID);
  optional binary city (STRING);
  required binary note (STRING);
  optional group tags (LIST) { repeated group list { optional binary element (STRING); } }
  optional group counts (MAP) { repeated group key_value { required binary key (STRING); optional int32 value; } }
  optional group home {
    required int32 zip;
    optional group grid (LIST) {
      repeated group list { optional group element (LIST) { repeated group list { required double element; } } }
    }
  }
})";

/// JSON Lines. `id` counts from 0, and every seventh row has only the required fields.
inline std::string sample_json(int rows) {
  std::string text;
  for (int row = 0; row < rows; ++row) {
    text += fmt::format(R"({{"id":{0},"note":"a long note, \"number\" {0} é")", row);
    if (row % 7 != 3) {
      text += fmt::format(R"(,"flag":{},"tiny":{},"huge":1844674407370955{:04},"ratio":{}.5,"score":-{}e-3,"half":0.25)"
                          R"(,"price":{}.75,"total":-12345678901234567{}.0001,"day":"2019-01-{:02}")",
                          row % 3 == 0, row % 200 - 100, row % 1000, row % 5, row, row, row % 1000, row % 28 + 1);
      text += fmt::format(R"(,"clock":"12:{0:02}:00.5","seen":"2020-02-29T23:{0:02}:59.001Z","city":"city {1}")"
                          R"(,"key":"123e4567-e89b-12d3-a456-4266141740{0:02}","tags":[{2}],"counts":{{"a":{1}}})"
                          R"(,"home":{{"zip":{1},"grid":[[1.5,{0}],null,[]]}})",
                          row % 50 + 10, row % 4, row % 2 == 0 ? R"("x",null,"yz")" : "");
    }
    text += "}\n";
  }
  return text;
}

inline std::vector<TextInput> text_input(Bytes text) {
  return {TextInput(stream_of(memory_file(Buffer::copy_of(text))))};
}

inline Table sample_table(int rows) {
  const Schema schema = to_arrow_schema(parse_schema(sample_schema_text));
  return Table(*read_json(text_input(bytes_of(sample_json(rows))), {.schema = schema, .threads = 1}));
}

inline Buffer parquet_bytes(const Table& table, const WriteOptions& options = {}) {
  MemoryOutput output;
  write_parquet(table, output, options);
  return output.finish();
}

}  // namespace inlay::test
