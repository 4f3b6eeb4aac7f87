// make_seeds FOLDER OTHERS: writes each fuzzer's first inputs to FOLDER/<fuzzer>/, with inlay's own writers. Small
// Parquet, Avro and IPC files below OTHERS, if that exists, add what only other writers produce.

#include <inlay/dataset_writer.h>
#include <inlay/ipc.h>
#include <inlay/text_writer.h>
#include <inlay/variant.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/bits.h"
#include "columnar/geometry/wkt.h"
#include "compression/codec.h"
#include "decoders.h"
#include "encoding/rle_encoder.h"
#include "encoding/value_encoder.h"
#include "formats/avro/binary.h"
#include "formats/ipc/framed_messages.h"
#include "harness.h"
#include "parquet/journal/file_template.h"
#include "parquet/journal/journal_format.h"
#include "support/sample_table.h"

/// Stores small content as it is, in a Zstandard frame of one raw block, so that mutations reach what it holds.
extern "C" std::size_t __wrap_ZSTD_compressCCtx(void* /*context*/, std::uint8_t* out, std::size_t /*room*/,
                                                const void* content, std::size_t size, int /*level*/) {
  inlay::store<std::uint32_t>(out, 0xFD2FB528);
  out[4] = 0xA0;  // One segment, with a size of four bytes.
  inlay::store<std::uint32_t>(out + 5, size);
  inlay::store<std::uint32_t>(out + 9, size << 3 | 1);
  std::memcpy(out + 12, content, size);
  return 12 + size;
}

namespace inlay::fuzz {
namespace {

using Choices = std::array<std::uint8_t, Input::choice_bytes>;

std::filesystem::path seed_folder;

void save(const std::string& fuzzer, std::string_view content, const Choices& choices = {}) {
  static int number = 0;
  std::filesystem::create_directories(seed_folder / fuzzer);
  std::ofstream(seed_folder / fuzzer / std::to_string(number++), std::ios::binary) << text_of(choices) << content;
}

Table with_columns(const Table& table, std::initializer_list<std::size_t> columns) {
  const RecordBatch batch = table.combine();
  std::vector<Field> fields;
  std::vector<Array> arrays;
  for (const std::size_t column : columns) {
    fields.push_back(batch.schema()[column]);
    arrays.push_back(batch.column(column));
  }
  return Table(RecordBatch(Schema(fields), arrays));
}

/// Each column by itself, in every layout of its strings, and a few columns together: small files mutate best.
std::vector<Table> small_tables(int rows) {
  const Table sample = test::sample_table(rows);
  std::vector<Table> tables{with_columns(sample, {0, 13, 15}), with_columns(sample, {5, 14, 17})};
  for (std::size_t column = 0; column < sample.num_columns(); ++column) {
    const Table table = with_columns(sample, {column});
    tables.push_back(table);
    for (const StringLayout layout : {StringLayout::view, StringLayout::dictionary}) {
      const Table other = ParquetReader(test::parquet_bytes(table)).read({.strings = layout});
      if (other.schema() != table.schema()) tables.push_back(other);
    }
  }
  return tables;
}

void write_all(RecordBatchWriter& writer, const Table& table) {
  const RecordBatch batch = table.combine();
  const std::size_t half = batch.num_rows() / 2;
  writer.write(batch.slice(0, half));
  writer.write(batch.slice(half, batch.num_rows() - half));
  writer.close();
}

/// CTR pages have no tag, so their mutations reach the decoders.
Encryption encryption_for(const std::string& column, int turn) {
  return {.keys = any_key(),
          .footer_key = "footer",
          .column_keys = {{column, turn % 3 == 0 ? "footer" : "column"}},
          .plaintext_footer = turn % 2 == 0,
          .cipher = turn % 4 < 2 ? Cipher::aes_gcm_ctr : Cipher::aes_gcm,
          .wrap_keys = turn % 5 < 2};
}

void seed_parquet() {
  std::uint8_t turn = 0;
  for (const Table& table : small_tables(60)) {
    const std::string column = table.schema()[0].name;
    for (const Encoding encoding :
         {Encoding::plain, Encoding::rle, Encoding::rle_dictionary, Encoding::delta_binary_packed,
          Encoding::delta_length_byte_array, Encoding::delta_byte_array, Encoding::byte_stream_split}) {
      ++turn;
      const WriteOptions options{.compression = static_cast<Compression>(turn % 16 < 6 ? turn % 16 : 0),
                                 .row_group_rows = turn % 3 == 0 ? 40U : 100U,
                                 .page_rows = 24,
                                 .page_version = turn % 2 == 0 ? PageVersion::v1 : PageVersion::v2,
                                 .columns = {{.column = column, .encoding = encoding, .bloom_filter = turn % 5 == 0}},
                                 .arrow_schema = turn % 4 == 0,
                                 .encryption = turn % 11 == 0 ? encryption_for(column, turn) : Encryption()};
      Choices choices{};
      choices[0] = turn % 5;
      choices[3] = choices[11] = choices[12] = turn;
      accepts([&] { save("parquet", test::parquet_bytes(table, options).text(), choices); });
    }
  }
}

void seed_staging() {
  int turn = 0;
  for (const Table& table : small_tables(4)) {
    ++turn;
    const FileSystemPtr files = memory_file_system();
    const WriteOptions options{
        .row_group_rows = 2,
        .columns = {{.column = table.schema()[0].name, .bloom_filter = !table.schema()[0].type.is_nested()}},
        .append = true,
        .file_system = files,
        .encryption = turn % 7 == 0 ? encryption_for(table.schema()[0].name, turn) : Encryption()};
    accepts([&] {
      for (int session = 0; session < 2; ++session) {
        std::optional<ParquetWriter> writer(std::in_place, "file", table.schema(), options);
        writer->write(table);
        writer->flush();
        writer.reset();
        const auto leftovers = files->claim_leftovers("file");
        save("staging", read_all(*stream_of(leftovers.at(0)->content())).text());
        leftovers[0]->remove();
        write_parquet(table, "file", options);
        save("staging", read_all(*files->open_stream("file")).text());
      }
    });
  }
}

void seed_journals() {
  for (const Table& table : small_tables(4)) {
    accepts([&] {
      MemoryOutput segment;
      parquet::write_segment_start(segment, parquet::FileTemplate{table.schema()}.encode().bytes(), {1, 0, 1});
      std::uint64_t rows = 0;
      for (const RecordBatch& batch : table.batches()) {
        parquet::write_journal_rows(segment, rows, batch);
        rows += batch.num_rows();
      }
      save("staging", segment.finish().text());
    });
  }
}

void seed_ipc() {
  std::uint8_t turn = 0;
  for (const Table& table : small_tables(12)) {
    for (const IpcFormat format : {IpcFormat::file, IpcFormat::stream}) {
      const std::array compressions{Compression::uncompressed, Compression::lz4, Compression::uncompressed,
                                    Compression::zstd, Compression::uncompressed};
      const auto output = std::make_shared<MemoryOutput>();
      write_all(*create_ipc_writer(output, table.schema(), {format, compressions[++turn % compressions.size()]}),
                table);
      save("ipc", output->finish().text(), {0, 0, turn});
    }
  }
}

void seed_avro() {
  using namespace std::string_literals;
  std::uint8_t turn = 0;
  for (const Table& table : small_tables(12)) {
    const FileSystemPtr files = memory_file_system();
    const auto compression = static_cast<Compression>(++turn % 8 < 4 ? turn % 8 : 0);
    write_dataset(table, "a.avro", {.compression = compression, .file_system = files});
    save("avro", read_all(*files->open_stream("a.avro")).text(), {turn, 0, 0, 1, 1});
  }
  // What inlay does not write, each with one value.
  const auto add = [](const std::string& schema, const std::string& value) {
    const std::string sync(16, 's');
    const auto sized = [](const std::string& bytes) {
      ByteVector out;
      avro::append_bytes(bytes_of(bytes), out);
      return std::string(text_of(out));
    };
    save("avro", "Obj\1\2" + sized("avro.schema") + sized(schema) + '\0' + sync + '\2' + sized(value) + sync,
         {0, 0, 0, 1, 1});
  };
  add(R"(["int","null",{"type":"record","name":"a.r","fields":[]},{"type":"map","values":"a.r"}])", "\6\2\2k\0"s);
  add(R"({"type":"array","items":["null","long"]})", "\3\6\0\2\2\0"s);
  add(R"({"type":"array","items":"null"})", "\4\0"s);
  add(R"({"type":"bytes","logicalType":"big-decimal"})", "\10\4\xF0\1\2");
}

/// Collects FlightData messages, each behind its size in two bytes.
struct FlightSeed final : ipc::MessageOutput {
  const std::string& name() const noexcept override { return content; }

  void write_message(Buffer metadata, std::span<const Buffer> body) override {
    std::string joined;
    for (const Buffer& piece : body) joined += piece.text();
    const std::string message = "\x12" + with_size(metadata.text(), 128) + "\xC2\x3E" + with_size(joined, 128);
    content += with_size(message, 256);
  }

  /// Two digits in this base, which in base 128 make a varint.
  static std::string with_size(std::string_view bytes, std::size_t base) {
    const std::string size{static_cast<char>(bytes.size() % base + base), static_cast<char>(bytes.size() / base)};
    return size + std::string(bytes);
  }

  std::string content;
};

void seed_flight() {
  for (const Table& table : small_tables(12)) {
    const auto output = std::make_shared<FlightSeed>();
    write_all(*create_ipc_writer(output, table.schema(), {IpcFormat::stream}), table);
    save("flight", output->content);
  }
  save("flight", "\x12\x05\x08\x01\x1A\x01t\x1A\x0A\x0A\x03\x0A\x01t\x12\x03\x0A\x01u\x30\x01");
  save("flight", R"({"dataset":"t","columns":["x","\u00e9"],"filter":"x > 1","limit":2,"split":"0f"})");
}

void seed_text(const std::string& fuzzer, std::initializer_list<TextStyle> styles) {
  std::vector<Table> tables = small_tables(24);
  tables.push_back(test::sample_table(4));
  for (const Table& table : tables) {
    for (const TextStyle style : styles) {
      const auto output = std::make_shared<MemoryOutput>();
      TextWriter writer(output, table.schema(), {.style = style});
      write_all(writer, table);
      const Buffer text = output->finish();
      save(fuzzer, text.text());
      if (table.num_columns() > 1) save(fuzzer, text.text(), {0, 1, 1});
    }
  }
}

void seed_spellings() {
  for (const char* text : {"Report\r\n\r\nday;sum;ok\r\n31.01.2019;1.234,50;yes\r\n01.02.2019;(7,00);no\r\n;;\r\n",
                           "\xEF\xBB\xBFsep=|\nwhen|cost\n1/2/2019 3:04 PM|$1,200.00\n13/2/2019 11:59:01 AM|-5%\n",
                           "a,b\n\"Jan 5, 2020\",\"two\nlines\"\n5-Feb-20,007\n20200105,1e400\nNA,NaN\n",
                           "# a\nid,s\n1,\"\\\"a\\\\\"\n# b\n2,20310304T0506[Europe/Oslo]\n",
                           "1\ta\\tb\t\\N\n2\t\\\\\t1 day 02:00:00\n\\.\n"}) {
    save("csv", text);
    save("csv", text, {1, 0, 1, 1});
  }
  save("csv", {"\xFF\xFE"
               "a\0,\0b\0\n\0"
               "1\0,\0"
               "2\0",
               16});
  for (const char* text : {R"([["id","note"],[1,"\u00e9\ud83d\ude00"],[2.5,null]])",
                           "{\"a\":{\"b\":[]}}\n\n{\"a\":{\"c\":1e3},\"d\":\"2019-01-01\"}{\"a\":null,\"d\":[true]}"}) {
    save("json", text);
    save("json", text, {1, 0, 1});
  }
}

void seed_schemas() {
  save("schema", test::sample_schema_text);
  for (const Table& table : small_tables(1)) save("schema", to_message_type(table.schema()).to_string(), {1, 1});
  save("schema", R"(message "a b" { /* c */ repeated int96 t [7]; string "\u00e9" = 2; // d
    optional int32 field_id=3 u (Int(bitWidth=16, isSigned=false)); binary g (GEOGRAPHY(crs, SPHERICAL)); # e
    group v (VARIANT(1)) { required binary metadata; required binary value; } binary e (ENUM); int32 n (UNKNOWN);
    fixed_len_byte_array(12) i (INTERVAL); int64 m (TIMESTAMP_MILLIS); binary j (JSON); })");
}

void seed_filters() {
  for (const char* text :
       {"id >= 1.5 && score < -1e-2 || !flag", "city = 'city 1' AND NOT (tiny <= -90)", "note LIKE '%r\" 1_ %'",
        "id IN (1, 2, 40, NULL) OR city NOT IN ('a', 'city 2')", "day BETWEEN '2019-01-05' AND '2019-01-20'",
        "home.zip != 2 AND tags IS NOT NULL", "\"price\" > 10.75 OR total < -123456789012345675.0001",
        "seen < '2020-02-29T23:30:00+01:00' AND clock >= '12:20:00'", "key = '123e4567-e89b-12d3-a456-426614174011'",
        "huge > 18446744073709550010 OR half <> 0.25", "ratio < score OR id == tiny", "flag = true AND 3 < id",
        "note NOT OVERLAPS BOX(170, -1.5, -170, 1e1)"}) {
    save("filter", text);
  }
}

void seed_geometries() {
  for (const char* text :
       {"POINT (1.5 -2)", "POINT ZM EMPTY", "LINESTRING M (170 0 1, -170 80 NaN)",
        "MULTIPOLYGON (((0 80, 120 80, -120 80, 0 80), (1 1, 2 2, 1 2, 1 1)), EMPTY)",
        "GEOMETRYCOLLECTION (MULTIPOINT (1 2 3, 4 5 6), GEOMETRYCOLLECTION (MULTILINESTRING EMPTY))"}) {
    save("geometry", text);
    save("geometry", geometry::parse_wkt(text));
  }
}

void seed_decoders() {
  using Kind = encoding::ValueFormat::Kind;
  constexpr std::size_t count = 160;
  const auto add = [](Decoder decoder, std::size_t width, const auto& encode) {
    ByteVector page;
    encode(page);
    save("decoders", text_of(page),
         {static_cast<std::uint8_t>(decoder), static_cast<std::uint8_t>(count / 8), 0, static_cast<std::uint8_t>(width),
          50, 2});
  };
  PooledVector<std::uint32_t> numbers;
  for (std::size_t width = 1; width <= 32; ++width) {
    numbers.clear();
    for (std::uint32_t i = 0; i < 2 * count; ++i) numbers.push_back(i / 40 == 1 ? 1 : i * 0x9E3779B9 >> (32 - width));
    const auto runs = [&](ByteVector& page) { encoding::append_rle(std::span(numbers).first(count), width, page); };
    add(Decoder::indices, width, runs);
    if (width <= 8)
      for (const Decoder decoder : {Decoder::levels, Decoder::legacy_levels, Decoder::bits})
        add(decoder, width - 1, runs);
    const auto words = [&](Decoder decoder, Encoding encoding, std::size_t size) {
      const Bytes plain(reinterpret_cast<const std::uint8_t*>(numbers.data()), count * size);
      add(decoder, size - 1, [&](ByteVector& page) {
        append_encoded(encoding, encoding::ValueFormat{Kind::words, size}, plain, count, page);
      });
    };
    words(Decoder::delta32, Encoding::delta_binary_packed, 4);
    words(Decoder::delta64, Encoding::delta_binary_packed, 8);
    if (width == 4 || width == 8) words(Decoder::byte_streams, Encoding::byte_stream_split, width);
    if (width == 4) words(Decoder::plain_fixed, Encoding::plain, width);
    const auto decimals = [&]<class Float>(Decoder decoder, Float unit) {
      ByteVector plain;
      for (std::size_t i = 0; i < count; ++i)
        store(plain.extend(sizeof unit), static_cast<Float>(numbers[i]) / (i % 50 == 0 ? 3 : unit));
      add(decoder, 0, [&](ByteVector& page) {
        append_encoded(Encoding::alp, encoding::ValueFormat{Kind::words, sizeof unit}, plain, count, page);
      });
    };
    decimals(Decoder::alp32, 10.0F);
    decimals(Decoder::alp64, 100.0);
  }
  ByteVector strings;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string value = std::string(i % 50 == 0 ? 40 : 2, 'a') + std::to_string(i);
    store<std::uint32_t>(strings.extend(4), value.size());
    strings.append(bytes_of(value));
  }
  for (const auto& [decoder, encoding] : {std::pair(Decoder::plain_bytes, Encoding::plain),
                                          std::pair(Decoder::delta_lengths, Encoding::delta_length_byte_array),
                                          std::pair(Decoder::delta_prefixes, Encoding::delta_byte_array)}) {
    add(decoder, 0, [&](ByteVector& page) {
      append_encoded(encoding, encoding::ValueFormat{Kind::strings}, strings, count, page);
    });
  }
  for (unsigned format = 0; format < block_formats; ++format) {
    const Codec& codec = Codec::get(std::min(static_cast<BlockFormat>(format), BlockFormat::lz4_frame));
    add(Decoder::codec, format, [&](ByteVector& page) {
      page.resize(codec.max_compressed_size(count));
      page.resize(codec.compress(Bytes(strings).first(count), page, codec.resolve_level({})));
    });
  }
}

void seed_postgresql() {
  using namespace std::string_literals;
  const auto cell = [](const std::string& value) { return "\0\0\0"s + static_cast<char>(value.size()) + value; };
  const std::string number = "\0\2\0\0\x40\0\0\2\0\7\x13\x88"s;
  const std::string array = "\0\0\0\1\0\0\0\1\0\0\6\xA4\0\0\0\2\0\0\0\1\xFF\xFF\xFF\xFF"s + cell(number);
  save("postgresql", "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0\0\1"s + cell(array), {0, 0, 0, 1, 1});
  for (std::uint8_t type = 0; type < 16; ++type) {
    for (const std::string& value : {number, "\1"s, "\0\0\1\1"s, "\0\0\0\1\1\1\1\1"s, std::string(16, '\1')}) {
      save("postgresql", "\0\1"s + cell(value), {0, type, 2});
    }
    save("postgresql", "0044-03-15 12:00:00.5+00 BC", {1, type, type});
    save("postgresql", R"({{1.5,NULL},{"a \"b\"",infinity}})", {1, type, 2, 2});
  }
}

/// Each is a block of one column and one row.
void seed_clickhouse() {
  using namespace std::string_literals;
  const std::string one = "\1\0\0\0\0\0\0\0"s;
  const auto add = [](const std::string& type, const std::string& value) {
    save("clickhouse", "\1\1\1c"s + static_cast<char>(type.size()) + type + value);
  };
  for (const char* type : {"Int64", "Float64", "Decimal(18, 2)", "DateTime64(4, 'UTC')", "FixedString(8)"})
    add(type, one);
  add("Decimal(76, 20)", one + one + one + one);
  add("Nested(d Date, e Date32, t DateTime, b Bool, n Nullable(Nothing))", one + one + "\1\1\1\1\1"s);
  add("Tuple(`a b` UUID, Enum8('a\\'b' = 1))", one + one + "\1");
  add("Map(String, Array(Nullable(UInt8)))", one + "\1k" + one + "\0\7"s);
  add("LowCardinality(Nullable(String))", one + "\0\6\0\0\0\0\0\0\2\0\0\0\0\0\0\0\0\1a"s + one + "\1");
}

void seed_variants() {
  const std::string object = R"({"a":{"b":1.25,"c":[1,null,{"a":"x"}]},"z":123456789012345678901234567890})";
  save("variant", object + "\n" + R"({"a":7,"":-1e-300})" + "\n[true,\"a\"]\n" + object);
  VariantBuilder builder;
  builder.begin_array().add(Uuid()).add(0.5F).add(std::chrono::sys_time<std::chrono::microseconds>()).end();
  for (const Variant& value : {Variant::from_json(object), builder.finish()}) {
    const VariantView view = value.view();
    save("variant", std::string(view.metadata()).append(view.value()),
         {1, static_cast<std::uint8_t>(view.metadata().size())});
  }
}

void seed_from_others(const std::filesystem::path& folder) {
  if (!exists(folder)) return;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::filesystem::path extension = entry.path().extension();
    const bool is_ipc = extension == ".stream" || extension == ".arrow_file";
    const bool is_wanted = is_ipc || extension == ".parquet" || extension == ".avro";
    if (is_wanted && entry.is_regular_file() && entry.file_size() < 8000) {
      save(is_ipc ? "ipc" : extension.string().substr(1), map_file(entry.path())->read({0, entry.file_size()}).text());
    }
  }
}

}  // namespace
}  // namespace inlay::fuzz

int main(int argc, char** argv) try {
  using namespace inlay;
  using namespace inlay::fuzz;
  expect(argc == 3, "make_seeds FOLDER OTHERS");
  expect(crc32_of(bytes_of("any")) == 0, "the harness stands in for the checksum");
  seed_folder = argv[1];
  seed_parquet();
  seed_staging();
  seed_journals();
  seed_ipc();
  seed_flight();
  seed_avro();
  seed_text("csv", {TextStyle::csv, TextStyle::tsv});
  seed_text("json", {TextStyle::jsonl, TextStyle::json});
  seed_spellings();
  seed_schemas();
  seed_filters();
  seed_variants();
  seed_geometries();
  seed_decoders();
  seed_postgresql();
  seed_clickhouse();
  seed_from_others(argv[2]);
} catch (const std::exception& error) {
  inlay::fuzz::expect(false, error.what());
}
