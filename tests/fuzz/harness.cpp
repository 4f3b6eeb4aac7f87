#include "harness.h"

#include <inlay/ipc.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/sample_table.h"
#include "support/scripted_pipe.h"

// Every checksum is 0, both in the seeds and when they are read, whichever library would compute it.

extern "C" std::uint32_t __wrap_crc32_gzip_refl(std::uint32_t /*crc*/, const void* /*bytes*/, std::uint64_t /*size*/) {
  return 0;
}

extern "C" std::uint32_t __wrap_libdeflate_crc32(std::uint32_t /*crc*/, const void* /*bytes*/, std::size_t /*size*/) {
  return 0;
}

namespace inlay::fuzz {
namespace {

constexpr std::size_t memory_limit = 32 << 20;
constexpr std::size_t most_values = 2000;
constexpr std::size_t most_batches = 200;

/// Counts children too, and stops counting past `most_values`.
std::size_t values_in(const Array& array) {
  std::size_t count = std::min(array.length(), most_values + 1) + 1;
  for (const Array& child : array.parts().children) count += values_in(child);
  return count;
}

void expect_ipc_round_trip(const Table& table) {
  const auto output = std::make_shared<MemoryOutput>();
  const auto write = [&] {
    const auto writer = create_ipc_writer(output, table.schema(), {.format = IpcFormat::stream, .threads = 1});
    for (const RecordBatch& batch : table.batches()) writer->write(batch);
    writer->close();
  };
  if (!accepts(write)) return;
  expect(Table(*read_ipc(memory_file(output->finish()), {.threads = 1})) == table, "IPC keeps the values");
}

void expect_parquet_round_trip(const Table& table) {
  Buffer file;
  if (!accepts([&] {
        file = test::parquet_bytes(table, {.encodings = Encodings::compact, .shredding = false, .threads = 1});
      }))
    return;
  const Table back = ParquetReader(file).read({.threads = 1});
  expect(back.num_rows() == table.num_rows(), "Parquet keeps the rows");
  expect(back.schema() != table.schema() || back == table, "Parquet keeps the values");
}

}  // namespace

Input::Input(const std::uint8_t* data, std::size_t size) : allocator_(Allocator::create("fuzzer", memory_limit)) {
  const std::size_t choices = std::min(size, choice_bytes);
  std::copy_n(data, choices, choices_.begin());
  content_ = Bytes(data, size).subspan(choices);
}

Input::~Input() { expect(allocator_->live_bytes() == 0, "all memory is given back"); }

void expect(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "expected: {}\n", what);
  std::abort();
}

bool accepts(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    expect(error.kind() != ErrorKind::misuse && error.kind() != ErrorKind::io,
           "the input is blamed: " + printable(message));
    expect(message.find('\x1b') == std::string_view::npos, "no terminal escape: " + printable(message));
    return false;
  }
}

std::optional<Table> read_and_validate(RecordBatchReader& reader) {
  std::vector<RecordBatch> batches;
  std::size_t values = 0;
  for (std::size_t count = 0; count < most_batches; ++count) {
    std::optional<RecordBatch> batch;
    if (!accepts([&] { batch = reader.next(); })) break;
    if (!batch) return values <= most_values ? std::optional(Table(reader.schema(), batches)) : std::nullopt;
    batch->validate();
    expect(batch->schema() == reader.schema(), "batches have their reader's schema");
    values += std::min(batch->num_rows(), most_values + 1);
    for (const Array& column : batch->columns()) values += values_in(column);
    if (values <= most_values) batches.push_back(*batch);
  }
  return {};
}

void expect_round_trips(const Table& table) {
  accepts([&] { std::ignore = table.to_tsv(); });
  expect_ipc_round_trip(table);
  expect_parquet_round_trip(table);
}

void run_text_reader(Input& input,
                     std::unique_ptr<TextReader> (*open)(std::vector<TextInput>, const TextReadOptions&)) {
  static const Schema sample_schema = test::sample_table(0).schema();
  TextReadOptions options{.may_restart = input.flag(), .threads = 1, .allocator = input.allocator()};
  if (input.flag()) options.schema = sample_schema;
  if (input.flag()) options.on_bad_row = [](const BadRow& row) { std::ignore = printable(row.text); };
  if (input.flag()) options.null_values = {"NA", "-"};
  options.encoding = input.one_of({"", "", "", "windows-1252"});
  options.date_format = input.one_of({"", "", "dmy", "mdy", "ymd", "%d/%m/%y", "%b %d %Y %H:%M"});
  options.decimal_mark = input.one_of<std::optional<char>>({{}, {}, '.', ','});
  options.separator = input.one_of<std::optional<char>>({{}, {}, ',', ';', '\t', '\n'});
  options.header = input.one_of<std::optional<bool>>({{}, true, false});
  options.quotes = input.one_of({true, true, false});
  options.skip_lines = input.one_of({0, 0, 1, 3});
  options.escapes = input.one_of<std::optional<Escapes>>({{}, {}, Escapes::none, Escapes::quoted, Escapes::dump});
  options.comment = input.one_of({"", "", "#", "none"});
  options.pad_rows = input.one_of({false, false, true});
  options.rows_at = input.one_of({"", "", "", "a", "a.b"});
  options.epoch = input.one_of<std::optional<TimeUnit>>({{}, {}, {}, TimeUnit::seconds, TimeUnit::nanoseconds});
  options.timezone = input.one_of({"", "", "", "Europe/Oslo"});
  options.limits.max_record_bytes = input.one_of<std::size_t>({1 << 20, 1 << 20, 100});
  const bool writes_back = input.byte() % 8 == 7;
  // A pipe that pauses cuts even a short text into many blocks.
  const auto piece_size = input.one_of<std::size_t>({SIZE_MAX, SIZE_MAX, 13, 200});

  const TextInput pipe(std::make_unique<test::ScriptedPipe>(input.text(), piece_size));
  std::unique_ptr<TextReader> reader;
  if (!accepts([&] {
        reader = open(piece_size == SIZE_MAX ? test::text_input(input.content()) : std::vector{pipe}, options);
      }))
    return;
  std::optional<Table> table = read_and_validate(*reader);
  if (table && options.may_restart) {
    bool is_void = true;
    if (!accepts([&] { is_void = reader->restart(); })) return;
    if (is_void) table = read_and_validate(*reader);
  }
  if (table && writes_back) expect_round_trips(*table);
}

}  // namespace inlay::fuzz
