#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "parquet/write/batches.h"

namespace inlay::test {
namespace {

using parquet::FileWriter;

template <class T>
Buffer buffer_of(const std::vector<T>& values) {
  return Buffer::copy_of({reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T)});
}

/// Values that no builder would accept.
template <class T>
Array unchecked(const DataType& type, const std::vector<T>& values) {
  return Array({.type = type, .length = values.size(), .buffers = {buffer_of(values)}});
}

Array list_of(const Array& items, const std::vector<std::int32_t>& offsets, const Buffer& validity = {}) {
  return Array({.type = DataType::list({"element", items.type()}),
                .length = offsets.size() - 1,
                .validity = validity,
                .buffers = {buffer_of(offsets)},
                .children = {items}});
}

/// A copy in the caller's memory, right before a page that cannot be read.
Buffer at_the_edge(const Buffer& buffer) {
  const std::size_t page = ::sysconf(_SC_PAGESIZE);
  const std::size_t size = (buffer.size() / page + 1) * page;
  auto* start = static_cast<std::uint8_t*>(
      ::mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(::mprotect(start + size, page, PROT_NONE) == 0);
  std::ranges::copy(buffer.bytes(), start + size - buffer.size());
  return Buffer({start + size - buffer.size(), buffer.size()},
                std::shared_ptr<void>(start, [=](void* mapping) { ::munmap(mapping, size + page); }));
}

std::vector<Encoding> data_encodings(const Buffer& file) {
  std::vector<Encoding> encodings;
  for (const EncodingCount& count : ParquetReader(file).metadata().column_chunk(0, 0).encoding_counts) {
    if (count.kind != PageKind::dictionary) encodings.push_back(count.encoding);
  }
  return encodings;
}

Statistics statistics_of(const Array& array, const WriteOptions& options = {}) {
  return ParquetReader(written(batch_of(array), options)).metadata().column_chunk(0, 0).statistics;
}

TEST_CASE("a batch with a bad value is refused whole, and the writer goes on") {
  const Buffer bad_text = Buffer::copy_of(bytes_of("ab\xFF"));
  const Array strings({.type = TypeId::string, .length = 2, .buffers = {buffer_of<int>({0, 2, 3}), bad_text}});
  const Array decimals = unchecked<std::int64_t>(DataType::decimal(3, 0, 64), {999, -999, 5, -1000});
  const Array entries = spelled(TypeId::string, {"a"});
  const std::pair<Array, std::string> cases[] = {
      {strings, "not valid UTF-8"},
      {list_of(strings, {0, 1, 2}), "not valid UTF-8"},
      {list_of(decimals, {0, 3, 4}), "more digits"},
      {list_of(spelled(TypeId::int8, {"1", "2"}), {0, 2, 1, 2}), "ends before it starts"},
      {unchecked<std::int64_t>(TypeId::date64, {86'400'000, 1}), "whole day"},
      {unchecked<std::int64_t>(DataType::timestamp(TimeUnit::seconds), {0, INT64_MAX / 999}), "out of range"},
      {unchecked<std::int32_t>(DataType::time(TimeUnit::seconds), {86'399, 86'400}), "out of range"},
      {unchecked<std::int64_t>(DataType::time(TimeUnit::nanoseconds), {0, -1}), "out of range"},
      {Array({.type = DataType::dictionary(TypeId::int8, TypeId::string),
              .length = 2,
              .buffers = {buffer_of<std::int8_t>({0, 1})},
              .children = {entries}}),
       "outside a dictionary"},
      {spelled(TypeId::int32, {"1", "null"}), "is null"}};
  for (const auto& [array, words] : cases) {
    CAPTURE(words);
    const Schema schema{{"id", TypeId::int64}, {"x", array.type(), false}};
    const RecordBatch bad(Schema{schema[0], {"x", array.type()}}, {numbered_rows(0, array.length()).column(0), array});
    const auto output = std::make_shared<MemoryOutput>();
    FileWriter writer(output, schema, {.row_group_rows = 1});
    writer.write(bad.slice(0, 1));
    const Error error = error_of([&] { writer.write(bad); });
    CHECK(mentions(error, words));
    CHECK(error.place().row == 2);
    CHECK(error.place().column.starts_with("x"));
    writer.write(bad.slice(0, 1));
    writer.close();
    CHECK(ParquetReader(output->finish()).read().num_rows() == 2);
  }
  // What lies below a null is not written, and so not judged.
  const Array hidden = list_of(decimals, {0, 3, 4}, buffer_of<std::uint8_t>({0b01}));
  CHECK(ParquetReader(written(batch_of(hidden))).read().to_tsv() == "x\n[999,-999,5]\n\\N\n");
}

TEST_CASE("a batch whose values would read back as others is refused") {
  const Array item = spelled(TypeId::int8, {"1"});
  const std::pair<DataType, Array> cases[] = {
      {DataType::duration(TimeUnit::seconds), unchecked<std::int64_t>(DataType::duration(TimeUnit::milliseconds), {1})},
      {TypeId::int64, unchecked<std::int64_t>(DataType::duration(TimeUnit::milliseconds), {1})},
      {DataType::timestamp(TimeUnit::seconds),
       unchecked<std::int64_t>(DataType::timestamp(TimeUnit::milliseconds), {1})},
      {DataType::fixed_list({"element", TypeId::int8}, 2), list_of(item, {0, 1})}};
  for (const auto& refused : cases) {
    CHECK(mentions(error_of([&] { written(Schema{{"x", refused.first}}, batch_of(refused.second)); }), "in place of"));
  }
  CHECK(error_of([] { written(numbered_rows(0, 9), {.limits = {.max_record_bytes = 8}}); }).kind() == ErrorKind::limit);
}

TEST_CASE("no byte past the end of the caller's buffers is read") {
  for (const DataType& type : {DataType(TypeId::string), DataType(TypeId::large_binary), DataType(TypeId::string_view),
                               DataType::fixed_binary(1), DataType(TypeId::float16), DataType(TypeId::int8),
                               DataType(TypeId::boolean), DataType::decimal(30, 0)}) {
    for (const std::size_t null_period : {3, 100'000}) {
      std::vector<std::string> rows;
      for (std::size_t row = 1; row <= 4999; ++row) {
        const std::size_t size = type.is_string() ? row % 20 : 1;
        rows.push_back(row % null_period == 0         ? "null"
                       : type.id() == TypeId::boolean ? "true"
                                                      : std::string(size, '0' + row % 10));
      }
      ArrayParts parts = spelled(type, rows).parts();
      parts.validity = at_the_edge(parts.validity);
      for (Buffer& buffer : parts.buffers) buffer = at_the_edge(buffer);
      const RecordBatch batch = batch_of(Array(parts));
      CHECK(ParquetReader(written(batch, {.page_rows = 4500})).read() == Table(batch));
    }
  }
}

TEST_CASE("bad options are refused before anything is created") {
  const std::pair<WriteOptions, std::string> cases[] = {
      {{.compression_level = 99}, "level"},
      {{.row_group_rows = 0}, "row_group_rows"},
      {{.bloom_filters = {"nam"}}, "did you mean \"name\""},
      {{.bloom_false_positive_rate = 1}, "bloom_false_positive_rate"},
      {{.columns = {{.column = "name", .encoding = Encoding::byte_stream_split}}}, "BYTE_STREAM_SPLIT"},
      {{.sorting_columns = {{"age"}}}, "sorting_columns"},
      {{.memory_budget = 64}, "in bytes"}};
  for (auto [options, words] : cases) {
    options.file_system = memory_file_system();
    const WriteOptions& given = options;
    CHECK(mentions(error_of([&] { FileWriter("d/t.parquet", numbered_rows(0, 0).schema(), given); }), words));
    CHECK(options.file_system->staged_paths("d").empty());
  }
}

TEST_CASE("a Parquet schema's own physical types are kept") {
  const std::pair<std::string, Array> cases[] = {
      {"int96 x",
       spelled(DataType::timestamp(TimeUnit::nanoseconds), {"1969-12-31 23:59:59.999999999", "null", "2030-01-01"})},
      {"binary x (DECIMAL(20,1))", spelled(DataType::decimal(20, 1), {"0", "-12.8", "12.8", "-9999999999999999999.9"})},
      {"fixed_len_byte_array(20) x (DECIMAL(4,1))", spelled(DataType::decimal(4, 1), {"-0.1", "999.9"})}};
  for (const auto& [declaration, array] : cases) {
    const MessageType schema = parse_schema("message m { optional " + declaration + "; }");
    const ParquetReader reader(written(schema, batch_of(array)));
    CHECK(reader.message_type() == schema);
    CHECK(reader.read({.int96_unit = TimeUnit::nanoseconds}) == Table(batch_of(array)));
  }
}

TEST_CASE("each chunk takes the encoding that measures smallest") {
  using enum Encoding;
  constexpr std::size_t rows = 120'000;
  const auto integers = [](const std::function<std::uint64_t(std::size_t)>& at) {
    return array_from(TypeId::uint64, rows, at);
  };
  const Array unique = integers(scrambled);
  const Array rising = integers([](std::size_t row) { return row * 1000 + scrambled(row) % 100; });
  // Few values repeat within the first page, and yet a dictionary wins.
  const Array slow_to_pay = integers([](std::size_t row) { return scrambled(scrambled(row) % 30'000); });
  const Array urls =
      array_from(TypeId::string, rows, [](std::size_t row) { return "https://host/" + std::to_string(row); });
  const Array turning = integers([](std::size_t row) { return row < 40'000 ? row % 7 : scrambled(row); });
  const WriteOptions compact{.encodings = Encodings::compact};
  const std::tuple<Array, WriteOptions, std::vector<Encoding>> cases[] = {
      {unique, {}, {plain}},
      {rising, {}, {plain}},
      {rising, compact, {delta_binary_packed}},
      {urls, compact, {delta_byte_array}},
      {slow_to_pay, {}, {rle_dictionary}},
      {slow_to_pay.slice(0, 10'000), {}, {plain}},
      {slow_to_pay, {.dictionary = false}, {plain}},
      {turning, {.dictionary_bytes = 50'000}, {rle_dictionary, plain}},
      {unique, {.columns = {{.column = "x", .encoding = rle_dictionary}}}, {rle_dictionary}},
      {unique, {.columns = {{.column = "x", .encoding = byte_stream_split}}}, {byte_stream_split}}};
  for (const auto& [array, options, expected] : cases) {
    const Buffer file = written(batch_of(array), options);
    CHECK(data_encodings(file) == expected);
    CHECK(ParquetReader(file).read() == Table(batch_of(array)));
  }
}

TEST_CASE("strings give the same file in every layout, as their sizes change from page to page") {
  // Stretches of short, empty, longer and short strings again, with a few nulls.
  const auto text_at = [](std::size_t row) -> std::string {
    constexpr std::size_t longest[] = {7, 7, 7, 0, 0, 20, 7};
    if (row % 1000 == 999) return "null";
    return std::to_string(scrambled(row % 300)).substr(0, scrambled(row) % (longest[row / 5000] + 1));
  };
  std::vector<std::string> texts(35'000);
  for (std::size_t row = 0; row < texts.size(); ++row) texts[row] = text_at(row);
  for (const Encoding encoding : {Encoding::rle_dictionary, Encoding::delta_length_byte_array}) {
    const WriteOptions options{
        .page_rows = 2500, .columns = {{.column = "x", .encoding = encoding}}, .arrow_schema = false};
    const Buffer file = written(batch_of(spelled(TypeId::large_string, texts)), options);
    CHECK(ParquetReader(file).read() == Table(batch_of(spelled(TypeId::string, texts))));
    for (const TypeId type : {TypeId::string, TypeId::string_view}) {
      CHECK((written(batch_of(spelled(type, texts)), options).text() == file.text()));
    }
  }
}

TEST_CASE("of several bad strings, the first is reported on any number of threads") {
  const std::size_t rows = 100'000;
  std::string bytes(rows, 'a');
  bytes[40'000] = bytes[70'000] = '\xFF';
  std::vector<std::int32_t> offsets(rows + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Array strings(
      {.type = TypeId::string, .length = rows, .buffers = {buffer_of(offsets), Buffer(bytes_of(bytes))}});
  for (const int threads : {1, 4}) {
    CHECK(error_of([&] { written(batch_of(strings), {.threads = threads}); }).place().row == 40'000);
  }
}

TEST_CASE("the bytes do not depend on the number of threads") {
  const RecordBatch two_columns = numbered_rows(0, 100'000);
  for (const RecordBatch& batch : {two_columns, batch_of(two_columns.column(1))}) {
    for (WriteOptions options :
         {WriteOptions{.row_group_rows = 20'000, .page_rows = 5000}, WriteOptions{.row_group_bytes = 150'000},
          WriteOptions{.row_group_rows = 70'000, .memory_budget = 32 << 20}}) {
      options.threads = 1;
      const Buffer alone = written(batch, options);
      options.threads = 4;
      CHECK((written(batch, options).text() == alone.text()));
    }
  }
}

TEST_CASE("nor do they for small batches, whose pages are compressed while the next ones come") {
  const RecordBatch rows = numbered_rows(0, 200'000);
  const auto written_in_pieces = [&](int threads) {
    const auto output = std::make_shared<MemoryOutput>();
    parquet::FileWriter writer(output, rows.schema(),
                               {.row_group_bytes = 400'000, .page_rows = 5000, .threads = threads});
    for (std::size_t first = 0; first < rows.num_rows(); first += 1000) writer.write(rows.slice(first, 1000));
    writer.close();
    return output->finish();
  };
  const Buffer alone = written_in_pieces(1);
  CHECK(ParquetReader(alone).metadata().num_row_groups() > 1);
  CHECK((written_in_pieces(4).text() == alone.text()));
}

TEST_CASE("the nulls of a sparse column take no memory while their page is open") {
  const std::size_t rows = 150'000;
  ArrayBuilder values(DataType{TypeId::int32});
  for (std::size_t row = 0; row < rows; ++row) row % 70'001 < 2 ? values.append(row) : values.append_null();
  const RecordBatch sparse = batch_of(values.finish());
  const auto output = std::make_shared<MemoryOutput>();
  const AllocatorPtr allocator = Allocator::create("writer");
  parquet::FileWriter writer(output, sparse.schema(), {.page_rows = rows + 1, .allocator = allocator});
  for (std::size_t first = 0; first < rows; first += 1000) writer.write(sparse.slice(first, 1000));
  CHECK(allocator->live_bytes() < rows / 10);
  writer.close();
  CHECK(Table(*ParquetReader(output->finish()).scan()) == Table(sparse));
}

TEST_CASE("row groups and pages end near their sizes") {
  const Array blobs = array_from(TypeId::binary, 3000, [](std::size_t row) {
    std::string blob;
    for (std::size_t i = 0; i < (row < 2000 ? 2 : 100); ++i) blob += std::to_string(scrambled(row * 100 + i));
    return blob;
  });
  const ParquetMetadata file =
      ParquetReader(written(batch_of(blobs), {.row_group_bytes = 400'000, .page_bytes = 20'000})).metadata();
  REQUIRE(file.num_row_groups() >= 5);
  for (std::size_t group = 0; group + 1 < file.num_row_groups(); ++group) {
    CHECK(std::abs(file.column_chunk(group, 0).compressed_size - 400'000) < 40'000);
    for (const PageMetadata& page : file.pages(group, 0)) CHECK(page.uncompressed_size < 32'000);
  }
}

TEST_CASE("bounds follow the format's rules") {
  const Statistics zeros = statistics_of(spelled(TypeId::float32, {"0", "null"}));
  CHECK((zeros.min == std::string("\0\0\0\x80", 4) && zeros.max == std::string(4, '\0') && zeros.null_count == 1));
  const Statistics halves = statistics_of(spelled(TypeId::float16, {"-2", "-1", "-0.5"}));
  CHECK((halves.min == std::string("\0\xC0", 2) && halves.max == std::string("\0\xB8", 2)));
  const Statistics nans = statistics_of(spelled(TypeId::float64, {"1", "NaN", "NaN"}));
  CHECK((!nans.min && !nans.max && nans.nan_count == 2));

  const std::tuple<TypeId, std::string, std::string, std::string> cases[] = {
      {TypeId::string, "abc", "abc", "abc"},
      {TypeId::string, "abcdef", "abcd", "abce"},
      {TypeId::string, "abc\u00E9", "abc", "abd"},
      {TypeId::string, "a\u00FF\x7Fz", "a\u00FF\x7F", "b"},
      {TypeId::string, "\U0010FFFFz", "\U0010FFFF", "\U0010FFFFz"},
      {TypeId::binary, "a\xFF\xFF\xFFz", "a\xFF\xFF\xFF", "b"}};
  for (const auto& [type, value, min, max] : cases) {
    const Statistics cut =
        statistics_of(array_from(type, 1, [text = value](std::size_t) { return text; }), {.statistics_bytes = 4});
    CHECK((cut.min == min && cut.is_min_exact == (min == value)));
    CHECK((cut.max == max && cut.is_max_exact == (max == value)));
  }
}

TEST_CASE("pages of dictionary indices have their own bounds, with or without the dictionary's extremes") {
  constexpr std::size_t page_rows = 500;
  // The extremes move outwards as the dictionary grows, and every third page lacks the greatest.
  const auto name_at = [](std::size_t row) {
    const std::size_t page = row / page_rows;
    return std::to_string(500 - page + scrambled(row) % (page % 3 == 2 ? 5 : 10 + 2 * page));
  };
  const Buffer file = written(batch_of(array_from(TypeId::string, 20 * page_rows, name_at)), {.page_rows = page_rows});
  const PageIndex index = ParquetReader(file).metadata().page_index(0, 0).value();
  REQUIRE(index.pages.size() == 20);
  for (const PageIndex::Page& page : index.pages) {
    std::set<std::string> names;
    for (std::size_t row = 0; row < page_rows; ++row) names.insert(name_at(page.first_row + row));
    CHECK(page.statistics.min == *names.begin());
    CHECK(page.statistics.max == *names.rbegin());
  }
}

TEST_CASE("a claimed order is checked across batches, within each row group") {
  const auto output = std::make_shared<MemoryOutput>();
  const auto rows = [](const std::vector<std::string>& cells) { return batch_of(spelled(TypeId::string, cells)); };
  FileWriter writer(output, rows({"a"}).schema(), {.sorting_columns = {{"x", true}}});
  writer.write(rows({"z", "x"}));
  CHECK(error_of([&] { writer.write(rows({"y"})); }).place().row == 2);
  writer.write(rows({"x", "null"}));
  writer.end_row_group();
  writer.write(rows({"z"}));
  writer.close();
  const ParquetMetadata file = ParquetReader(output->finish()).metadata();
  CHECK(file.num_rows() == 5);
  CHECK(file.row_group(1).sorting_columns.at(0).descending);
}

TEST_CASE("the page index and metadata describe the file") {
  const auto output = std::make_shared<MemoryOutput>();
  const RecordBatch batch = batch_of(spelled(TypeId::string, {"z", "x", "null", "null", "x", "b", "a"}));
  FileWriter writer(output, batch.schema(), {.page_rows = 2, .metadata = {{"a", "1"}}, .arrow_schema = false});
  writer.write(batch);
  writer.set_metadata("a", "2");
  writer.close();
  CHECK(error_of([&] { writer.write(batch); }).kind() == ErrorKind::misuse);

  const ParquetMetadata file = ParquetReader(output->finish()).metadata();
  CHECK(file.key_values() == Metadata{{"a", "2"}});
  const PageIndex index = file.page_index(0, 0).value();
  std::string pages;
  for (const PageIndex::Page& page : index.pages) {
    pages +=
        std::to_string(page.first_row) + page.statistics.min.value_or("-") + page.statistics.max.value_or("-") + " ";
  }
  CHECK(pages == "0xz 2-- 4bx 6aa ");
  CHECK(index.order == PageIndex::Order::descending);
}

TEST_CASE("writers keep to a budget, alone or shared, whatever their columns' dictionaries want") {
  std::vector<Field> fields;
  std::vector<Array> columns;
  for (std::size_t column = 0; column < 12; ++column) {
    fields.push_back({"c" + std::to_string(column), TypeId::uint32});
    columns.push_back(
        array_from(TypeId::uint32, 40'000, [&](std::size_t row) { return scrambled(row) >> (62 - 2 * column); }));
  }
  const RecordBatch batch(Schema(fields), columns);
  for (const std::size_t writer_count : {1, 6}) {
    const AllocatorPtr shared = Allocator::create("shared", 4 << 20);
    std::vector<std::shared_ptr<MemoryOutput>> outputs;
    std::vector<std::unique_ptr<FileWriter>> writers;
    while (writers.size() < writer_count) {
      outputs.push_back(std::make_shared<MemoryOutput>());
      writers.push_back(
          std::make_unique<FileWriter>(outputs.back(), batch.schema(), WriteOptions{.allocator = shared}));
    }
    for (std::size_t turn = 0; turn < 12; ++turn) writers[turn % writer_count]->write(batch);
    for (const auto& writer : writers) writer->close();
    const ParquetReader reader(outputs[0]->finish());
    CHECK(reader.metadata().num_row_groups() > 1);
    CHECK(reader.read().slice(batch.num_rows(), batch.num_rows()) == Table(batch));
    writers.clear();
    shared->check_no_leaks();
  }
}

TEST_CASE("a dictionary in memory that the caller reuses is checked again") {
  constexpr std::size_t entries = 5000;
  std::vector<std::int32_t> offsets(entries + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  std::string letters(entries, 'a');
  const Array values(
      {.type = TypeId::string, .length = entries, .buffers = {buffer_of(offsets), Buffer(bytes_of(letters))}});
  const DataType type = DataType::dictionary(TypeId::int32, TypeId::string);
  const Buffer index = buffer_of<std::int32_t>({0});
  const RecordBatch batch(Schema{{"word", type}},
                          {Array({.type = type, .length = 1, .buffers = {index}, .children = {values}})});
  FileWriter writer(std::make_shared<MemoryOutput>(), batch.schema(), {});
  writer.write(batch);
  letters[0] = '\xFF';
  CHECK(mentions(error_of([&] { writer.write(batch); }), "UTF-8"));
}

TEST_CASE("a writer between row groups holds little more than its footer") {
  const AllocatorPtr allocator = Allocator::create("counted");
  const RecordBatch batch = numbered_rows(0, 50'000);
  FileWriter writer(std::make_shared<MemoryOutput>(), batch.schema(), {.allocator = allocator});
  writer.write(batch.slice(0, 10));
  CHECK(allocator->live_bytes() < 1024);
  writer.write(batch);
  writer.end_row_group();
  CHECK(allocator->live_bytes() < 4096);
}

}  // namespace
}  // namespace inlay::test
