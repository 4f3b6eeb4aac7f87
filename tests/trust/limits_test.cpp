#include "support/catch.h"
#include "support/sample_table.h"
#include "trust/workloads.h"

namespace inlay::test {
namespace {

/// Each reads an input under the given limits.
using Readers = std::vector<std::pair<std::string, std::function<void(const Limits&)>>>;

std::string times(std::size_t count, std::string_view text) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

Buffer ipc_bytes(const Table& table, const IpcWriteOptions& options = {}) {
  const auto output = std::make_shared<MemoryOutput>();
  const auto writer = create_ipc_writer(output, table.schema(), options);
  for (const RecordBatch& batch : table.batches()) writer->write(batch);
  writer->close();
  return output->finish();
}

Table json_table(const std::string& text, const Limits& limits = {}) {
  return Table(*read_json(text_input(bytes_of(text)), {.limits = limits}));
}

Readers::value_type json_reader(const std::string& text) {
  return {"JSON", [=](const Limits& limits) { json_table(text, limits); }};
}

Readers::value_type csv_reader(const std::string& text) {
  return {"CSV", [=](const Limits& limits) { Table(*read_csv(text_input(bytes_of(text)), {.limits = limits})); }};
}

Readers::value_type schema_reader(const std::string& text) {
  return {"schema text", [=](const Limits& limits) { parse_schema(text, "schema", limits); }};
}

Readers::value_type parquet_reader(const Table& table) {
  return {"Parquet", [file = parquet_bytes(table)](const Limits& limits) {
            std::ignore = ParquetReader(file, {.limits = limits}).read();
          }};
}

Readers::value_type ipc_reader(const Table& table, IpcFormat format) {
  return {"IPC", [file = ipc_bytes(table, {.format = format})](const Limits& limits) {
            Table(*read_ipc(memory_file(file), {.limits = limits}));
          }};
}

Readers::value_type parquet_writer(const Table& table) {
  return {"writing", [=](const Limits& limits) { parquet_bytes(table, {.limits = limits}); }};
}

/// The inputs pass the default limits, and are refused, by name, under the low one.
void check_limit(std::string_view name, const Limits& low, const Readers& readers) {
  for (const auto& reader : readers) {
    CAPTURE(name, reader.first);
    CHECK_NOTHROW(reader.second({}));
    const Error error = error_of([&] { reader.second(low); });
    CHECK(error.kind() == ErrorKind::limit);
    CHECK(mentions(error, name));
  }
}

std::string nested_json(std::size_t depth) { return times(depth, R"({"a":)") + "1" + times(depth, "}"); }
std::string nested_schema(std::size_t depth) {
  return "message m {" + times(depth, "group g {") + "int32 a;" + times(depth + 1, "}");
}
Readers::value_type filter_reader(const std::string& text) {
  return {"filter", [=](const Limits& limits) { parse_filter(text, limits); }};
}

TEST_CASE("max_nesting") {
  const Table table = json_table(nested_json(150));
  check_limit("max_nesting", {.max_nesting = 100},
              {json_reader(nested_json(150)), schema_reader(nested_schema(150)), parquet_reader(table),
               parquet_writer(table), ipc_reader(table, IpcFormat::file), ipc_reader(table, IpcFormat::stream),
               filter_reader(times(150, "(") + "a" + times(150, ")")), filter_reader(times(150, "NOT ") + "a"),
               filter_reader(times(150, "a.") + "a")});
}

TEST_CASE("no max_nesting is so high that input can overflow the stack") {
  constexpr std::size_t depth = 200'000;
  for (const auto& reader :
       {json_reader(nested_json(depth)), json_reader(R"({"a":)" + times(depth, "[") + times(depth, "]") + "}"),
        schema_reader(nested_schema(depth)), filter_reader(times(depth, "(") + "a" + times(depth, ")")),
        filter_reader(times(depth, "NOT ") + "a")}) {
    CAPTURE(reader.first);
    CHECK(error_of([&] { reader.second({.max_nesting = INT_MAX}); }).kind() == ErrorKind::limit);
  }
}

TEST_CASE("max_columns") {
  const std::string json = R"({"a":1,"b":{"c":2,"d":3},"e":4})";
  const Table table = json_table(json);
  check_limit("max_columns", {.max_columns = 3},
              {json_reader(json), csv_reader("a,b,c,d\n1,2,3,4\n"), parquet_reader(table), parquet_writer(table),
               schema_reader("message m { int32 a; int32 b; int32 c; int32 d; }"), ipc_reader(table, IpcFormat::file)});
  const auto import = [&](const Limits& limits) {
    ArrowSchema exported;
    export_schema(table.schema(), &exported);
    import_schema(&exported, limits);
  };
  check_limit("max_columns", {.max_columns = 3}, {{"the C interface", import}});
}

TEST_CASE("max_footer_bytes") {
  const Table table = small_table(4);
  check_limit("max_footer_bytes", {.max_footer_bytes = 100},
              {parquet_reader(table), ipc_reader(table, IpcFormat::file), ipc_reader(table, IpcFormat::stream)});
}

TEST_CASE("max_page_bytes and max_record_bytes") {
  const std::string json = R"({"a":")" + times(5000, "x") + "\"}\n";
  const std::string long_list = R"({"a":[)" + times(100'000, "0,") + "0]}\n";
  const auto write_row = [](const Limits& limits) {
    MemoryOutput output;
    ParquetWriter(output, parse_schema("message m { string a; }"), {.limits = limits}).write_row(times(5000, "x"));
  };
  check_limit("max_page_bytes", {.max_page_bytes = 1000}, {parquet_reader(json_table(json))});
  check_limit("max_record_bytes", {.max_record_bytes = 1000},
              {json_reader(json),
               csv_reader("a\n" + times(5000, "x") + "\n"),
               parquet_writer(json_table(json)),
               {"rows", write_row},
               parquet_reader(json_table(long_list))});
}

TEST_CASE("a small file that expands hugely stops at the allocator's limit") {
  constexpr std::size_t rows = 64;
  constexpr std::size_t limit = 2 << 20;
  ArrayBuilder texts(TypeId::string);
  for (std::size_t row = 0; row < rows; ++row) texts.append(std::string(128 << 10, 'x'));
  const Table table(RecordBatch({{"text", TypeId::string}}, {texts.finish()}));

  const FileSystemPtr files = memory_file_system();
  const DatasetWriteOptions zstd{.compression = Compression::zstd, .file_system = files};
  write_dataset(table, "batch.arrow", zstd);
  write_dataset(table, "rows.csv.zst", {.file_system = files});
  write_dataset(table, "rows.jsonl.zst", {.file_system = files});
  for (const Encoding encoding : {Encoding::plain, Encoding::rle_dictionary, Encoding::delta_byte_array}) {
    write_parquet(table, std::string(to_string(encoding)),
                  {.compression = Compression::zstd,
                   .page_bytes = 1 << 30,
                   .columns = {{.column = "text", .encoding = encoding}},
                   .file_system = files});
  }
  for (const char* path :
       {"batch.arrow", "rows.csv.zst", "rows.jsonl.zst", "PLAIN", "RLE_DICTIONARY", "DELTA_BYTE_ARRAY"}) {
    CAPTURE(path);
    CHECK(files->stat(path)->size < 16 << 10);
    const AllocatorPtr allocator = Allocator::create("uploads", limit);
    const Error error = error_of(
        [&] { std::ignore = Dataset::open(path, {.file_system = files, .allocator = allocator}).scan().to_table(); });
    CHECK(error.kind() == ErrorKind::limit);
    CHECK(mentions(error, "uploads"));
    CHECK(allocator->live_bytes() == 0);
  }
}

TEST_CASE("the manual's example of lower limits") {
  const Buffer upload = parquet_bytes(small_table(10));
  const inlay::Limits limits{.max_nesting = 20, .max_columns = 2'000, .max_footer_bytes = 16 << 20};
  const inlay::AllocatorPtr memory = inlay::Allocator::create("uploads", 256 << 20);
  const inlay::ParquetReader reader(upload, {.allocator = memory, .limits = limits});
  const inlay::Table table = reader.read({.limit = 1'000'000});
  CHECK(table.num_rows() == 10);
}

}  // namespace
}  // namespace inlay::test
