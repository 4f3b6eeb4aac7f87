#include <inlay/parquet_files.h>

#include <deque>
#include <filesystem>
#include <random>
#include <sstream>

#include "parquet/records/rows.h"
#include "support/temp_folder.h"

namespace inlay::test {
namespace {

const std::string users = "required int64 id; required binary username; required boolean active;";

/// How a lone optional column of this declaration prints a value, or the error that refuses it.
template <class T>
std::string stored(const std::string& field, const T& value) {
  Sheet sheet(field + ";");
  try {
    sheet.writer.write_row(value);
  } catch (const Error& error) {
    const bool is_clean =
        error.kind() == ErrorKind::invalid_input && error.place().column == "a" && sheet.rows().empty();
    return is_clean ? "refused" : error.what();
  }
  const std::string rows = sheet.rows();
  return rows.substr(0, rows.size() - 1);
}

}  // namespace

TEST_CASE("values, text, events and batches go to one file in order") {
  Sheet first(users);
  first.writer.write_text_row({"1", "Name1", "true"});
  first.writer.write_text_row(std::vector<std::string>{"2", "Name2", "false"});
  const Table table = first.file().read();

  Sheet sheet(users, {.dictionary = GENERATE(true, false)});
  sheet.writer.write_row(0, "Name0", false);
  sheet.writer.write(table);
  sheet.writer.write_record([](RecordConsumer& record) { record.value(3).value("Name3").value(true); });
  CHECK(sheet.writer.rows_written() == 4);
  const ParquetReader file = sheet.file();
  CHECK(file.message_type() == message_with(users));
  CHECK(rows_of(file.read()) == "0|Name0|false;1|Name1|true;2|Name2|false;3|Name3|true;");
}

TEST_CASE("a value is stored exactly or refused") {
  using namespace std::chrono;
  CHECK(stored("int32 a (INT_8)", -128) == "-128");
  CHECK(stored("int32 a (INT_8)", 128) == "refused");
  CHECK(stored("int32 a (UINT_32)", 4294967295U) == "4294967295");
  CHECK(stored("int64 a (UINT_64)", UINT64_MAX) == "18446744073709551615");
  CHECK(stored("int64 a (UINT_64)", -1) == "refused");
  CHECK(stored("int64 a", UINT64_MAX) == "refused");
  CHECK(stored("int64 a", 1.0) == "refused");
  CHECK(stored("int64 a", true) == "refused");
  CHECK(stored("int64 a", "1") == "refused");
  CHECK(stored("boolean a", 1) == "refused");
  CHECK(stored("double a", (std::int64_t{1} << 53) + 1) == "refused");
  CHECK(stored("float a", 0.5) == "0.5");
  CHECK(stored("float a", 0.1) == "refused");
  CHECK(stored("fixed_len_byte_array(2) a (FLOAT16)", -1.5F) == "-1.5");
  CHECK(stored("fixed_len_byte_array(2) a (FLOAT16)", 2049) == "refused");
  CHECK(stored("int32 a (DECIMAL(4,2))", 99) == "99.00");
  CHECK(stored("int32 a (DECIMAL(4,2))", 100) == "refused");
  CHECK(stored("int32 a (DECIMAL(4,2))", Decimal<9, 2>{10000}) == "refused");
  CHECK(stored("int32 a (DECIMAL(4,2))", Decimal<9, 3>{1001}) == "refused");
  CHECK(stored("binary a (DECIMAL(60,3))", Decimal<9, 1>{-15}) == "-1.500");
  CHECK(stored("string a", "\xC3") == "refused");
  CHECK(stored("string a", static_cast<const char*>(nullptr)) == "null");
  CHECK(stored("required string a", std::nullopt) == "refused");
  CHECK(stored("fixed_len_byte_array(2) a", "abc") == "refused");
  CHECK(stored("int32 a (DATE)", 2024y / February / 29) == "2024-02-29");
  CHECK(stored("int32 a (DATE)", 2023y / February / 29) == "refused");
  CHECK(stored("int32 a (TIME(MILLIS,false))", 90min) == stored("int32 a (TIME(MILLIS,false))", 5'400'000));
  CHECK(stored("int32 a (TIME(MILLIS,false))", 24h) == "refused");
  CHECK(stored("int64 a (TIMESTAMP_MICROS)", sys_seconds(2s)) == stored("int64 a (TIMESTAMP_MICROS)", 2'000'000));
  CHECK(stored("int64 a (TIMESTAMP_MICROS)", sys_time<nanoseconds>(1ns)) == "refused");
  CHECK(stored("int64 a (TIMESTAMP(NANOS,true))", sys_days(3000y / 1 / 1)) == "refused");
  CHECK(stored("int64 a (TIMESTAMP(MICROS,false))", sys_seconds(2s)) == "refused");
  CHECK(stored("int96 a", sys_seconds(2s)) == stored("int64 a (TIMESTAMP(NANOS,false))", local_seconds(2s)));
  CHECK(stored("int64 a", 2min) == "refused");
  CHECK(stored("int32 a", std::vector{1}) == "refused");
  CHECK(stored("repeated int32 a", std::vector{1, 2}) == "[1,2]");
}

TEST_CASE("an Arrow schema's other layouts and units take rows too") {
  Sheet sheet(Schema{{"a", DataType::dictionary(TypeId::int8, TypeId::string_view)},
                     {"b", DataType::fixed_list({"item", TypeId::int16}, 2)},
                     {"c", DataType::timestamp(TimeUnit::seconds)},
                     {"d", TypeId::date64},
                     {"e", DataType::decimal(5, 1, 32)}});
  const auto write = [&](const std::vector<int>& b, std::int64_t c, std::int64_t d) {
    sheet.writer.write_row("x", b, c, d, 7);
  };
  CHECK(error_of([&] { write({1}, 0, 0); }).place().column == "b");
  CHECK(error_of([&] { write({1, 2}, INT64_MAX, 0); }).place().column == "c");
  CHECK(error_of([&] { write({1, 2}, 0, 1); }).place().column == "d");
  write({3, 4}, 60, 86'400'000);
  CHECK(sheet.rows() == "x|[3,4]|1970-01-01T00:01:00|1970-01-02|7.0;");
}

TEST_CASE("text rows are converted by the schema, and errors name the row and the column") {
  Sheet sheet("required int64 id; string name; int32 day (DATE);");
  sheet.writer.write_text_row({" 1 ", "", ""});
  CHECK(mentions(error_of([&] { sheet.writer.write_text_row({"x7", "a", ""}); }),
                 "row 1: column id: \"x7\" is not an int64"));
  CHECK(mentions(error_of([&] { sheet.writer.write_text_row({"", "a", ""}); }), "required value is missing"));
  CHECK(mentions(error_of([&] { sheet.writer.write_text_row({"2", "a"}); }), "has 2 values"));
  sheet.writer.write_text_row({"3", std::nullopt, "2024-02-29"});
  CHECK(sheet.rows() == "1||null;3|null|2024-02-29;");
}

TEST_CASE("events build nested records, and a bad one is dropped whole") {
  Sheet sheet(R"(required int64 id; repeated group links { required string url; optional int32 rank; }
                 group tags (LIST) { repeated group list { optional string element; } }
                 group scores (MAP) { repeated group key_value { required string key; optional double value; } })");
  sheet.writer.write_record([](RecordConsumer& r) {
    r.field("scores").begin_map().value("a").value(1.5).value("b").null().end_map();
    r.field("tags").begin_list().null().end_list();
    r.field("links").begin_list().begin_group().field("url", "u").end_group().end_list();
    r.field(0).text("1");
  });
  using Events = void (*)(RecordConsumer&);
  const auto [events, words] = GENERATE(table<Events, std::string>({
      {+[](RecordConsumer& r) { r.field("tags").begin_list().value("t").end_list(); },
       "column id: a required value is missing"},
      {+[](RecordConsumer& r) { r.field("id", 2).field("id", 3); }, "already has a value"},
      {+[](RecordConsumer& r) { r.field("tgas"); }, "did you mean \"tags\""},
      {+[](RecordConsumer& r) { r.value(2).begin_list().begin_group().value("u").value("x"); }, "column links.rank"},
      {+[](RecordConsumer& r) { r.value(2).begin_list().null(); }, "required value is null"},
      {+[](RecordConsumer& r) { r.value(2).field("tags").begin_list().value("t"); }, "inside an open list"},
      {+[](RecordConsumer& r) { r.value(2).field("tags").begin_map(); }, "a map does not fit"},
      {+[](RecordConsumer& r) { r.value(2).field("tags").begin_list().field("x"); }, "only a group has fields"},
      {+[](RecordConsumer& r) { r.field("scores").begin_map().value("k").end_map(); }, "has no value"},
      {+[](RecordConsumer& r) { r.field("scores").begin_map().null(); }, "column scores.key"},
      {+[](RecordConsumer& r) { r.field("scores").null().value(1); }, "no field after the last"},
      {+[](RecordConsumer& r) { r.value(2).end_group(); }, "does not match"},
  }));
  CHECK(mentions(error_of([&, events = events] { sheet.writer.write_record(events); }), words));
  CHECK_THROWS_AS(
      sheet.writer.write_record([](RecordConsumer& r) { r.value(2).begin_list(), throw std::range_error("own"); }),
      std::range_error);
  CHECK(error_of([&] { sheet.writer.write_record([&](RecordConsumer&) { sheet.writer.close(); }); }).kind() ==
        ErrorKind::misuse);
  sheet.writer.write_record([](RecordConsumer& r) {
    CHECK_THROWS_AS(r.field("tags", std::vector<std::string>{"kept?", "\xFF"}), Error);
    r.field("tags", std::vector<std::string>()).field("id", 4);
  });
  CHECK(sheet.rows() == R"(1|[{"url":"u","rank":null}]|[null]|{"a":1.5,"b":null};4|[]|[]|null;)");
}

TEST_CASE("bad rows among many good ones leave exactly the good ones, in exact row groups") {
  std::mt19937 random(3);
  Sheet sheet("required int64 id; repeated string words; optional int32 last (INT_8);", {.row_group_rows = 7000});
  std::vector<std::pair<std::int64_t, std::vector<std::string>>> kept;
  for (std::int64_t id = 0; id < 30'000; ++id) {
    std::vector<std::string> words(random() % 3);
    for (std::string& word : words)
      word = std::string(random() % 80, static_cast<char>('a' + id % 26)) + (id % 9 == 0 ? "é" : "");
    if (random() % 50 == 0) {
      REQUIRE_THROWS_AS(sheet.writer.write_row(id, words, 1000), Error);
    } else {
      sheet.writer.write_row(id, words, std::nullopt);
      kept.emplace_back(id, words);
    }
  }
  const ParquetReader file = sheet.file();
  CHECK(file.read({.row_groups = std::vector<std::size_t>{2}}).num_rows() == 7000);
  decltype(kept) found;
  for (const Row row : RowReader(file.scan({.batch_rows = 999}))) {
    auto& words = found.emplace_back(row["id"].as_int64(), 0).second;
    for (std::size_t i = 0; i < row[1].size(); ++i) words.emplace_back(row[1][i].as_string());
  }
  CHECK((found == kept));
}

TEST_CASE("rows keep to the memory budget and the record limit") {
  const AllocatorPtr allocator = Allocator::create("test");
  {
    Sheet sheet("string a;",
                {.memory_budget = 8 << 20, .allocator = allocator, .limits = {.max_record_bytes = 100'000}});
    std::mt19937 random(5);
    std::string text(50'000, ' ');
    for (char& c : text) c = static_cast<char>('0' + random() % 64);
    for (int i = 0; i < 3000; ++i) sheet.writer.write_row(i < 2500 ? "small" : std::to_string(i) + text);
    CHECK(error_of([&] { sheet.writer.write_row(text + text + text); }).kind() == ErrorKind::limit);
    sheet.writer.write_row("last");
    CHECK(sheet.file().read().num_rows() == 3001);
  }
  CHECK(allocator->peak_bytes() <= 8 << 20);
  CHECK(allocator->live_bytes() == 0);
}

TEST_CASE("many writers of large rows share one budget") {
  const AllocatorPtr budget = Allocator::create("shared", 32 << 20);
  std::deque<Sheet> sheets;
  for (int i = 0; i < 50; ++i) sheets.emplace_back("string a;", WriteOptions{.allocator = budget});
  for (int row = 0; row < 200; ++row) {
    for (Sheet& sheet : sheets) sheet.writer.write_row(std::to_string(row) + std::string(10'000, 'x'));
  }
  for (Sheet& sheet : sheets) CHECK(sheet.file().read({.no_columns = true}).num_rows() == 200);
}

TEST_CASE("only close publishes") {
  const TempFolder folder;
  const std::filesystem::path path = folder / "a.parquet";
  ParquetWriter writer(path, message_with("int32 a;"));
  writer.write_row(1);
  SECTION("close") {
    writer.flush();
    CHECK_FALSE(exists(path));
    writer.close();
    writer.close();
    CHECK(error_of([&] { writer.write_row(2); }).kind() == ErrorKind::misuse);
    writer.discard();
    CHECK(rows_of(read_parquet(path)) == "1;");
  }
  SECTION("discard") {
    writer.discard();
    CHECK(error_of([&] { writer.close(); }).kind() == ErrorKind::misuse);
    CHECK(is_empty(path.parent_path()));
  }
  SECTION("neither") {
    std::ostringstream stream;
    writer = ParquetWriter(stream, message_with("int32 a;"));
    CHECK_FALSE(exists(path));
    REQUIRE(recover(path).size() == 1);
    CHECK(rows_of(read_parquet(path)) == "1;");

    writer.write_row(2);
    writer.close();
    CHECK(rows_of(ParquetReader(Buffer(bytes_of(stream.view()))).read()) == "2;");
  }
}

TEST_CASE("after a failed write, no row is accepted and close fails") {
  std::ostringstream stream;
  ParquetWriter writer(stream, message_with("int32 a;"));
  writer.write_row(1);
  stream.setstate(std::ios::badbit);
  CHECK(error_of([&] { writer.flush(); }).kind() == ErrorKind::io);
  stream.clear();
  CHECK(error_of([&] { writer.write_row(2); }).kind() == ErrorKind::io);
  CHECK(error_of([&] { writer.close(); }).kind() == ErrorKind::io);
}

}  // namespace inlay::test
