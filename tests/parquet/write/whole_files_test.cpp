#include <inlay/parquet_files.h>

#include "parquet/write/batches.h"
#include "support/temp_folder.h"

namespace inlay::test {
namespace {

/// Files in memory that hold `numbered_rows`.
struct Shelf {
  const FileSystemPtr files = memory_file_system();
  const std::string path = "d/t.parquet";

  /// Without `closes`, leaves the rows for recovery.
  void write(const std::string& to, std::size_t first, std::size_t rows, WriteOptions options = {},
             bool closes = true) const {
    options.file_system = files;
    parquet::FileWriter writer(to, numbered_rows(0, 0).schema(), options);
    writer.write(numbered_rows(first, rows));
    if (closes) writer.close();
  }
  bool holds(const std::string& file, std::size_t first, std::size_t rows) const {
    return read_parquet(file, {}, {.file_system = files}) == Table(numbered_rows(first, rows));
  }
  std::string content(const std::string& file) const { return std::string(read_all(*files->open_stream(file)).text()); }
  void put(const std::string& file, std::string_view bytes, bool closes = true) const {
    const auto output = files->create(file, {.recoverable = true});
    output->write(bytes_of(bytes));
    if (closes) output->close();
  }
  std::string take_leftover() const {
    const auto leftovers = files->claim_leftovers(path);
    REQUIRE(leftovers.size() == 1);
    std::string bytes(read_all(*stream_of(leftovers[0]->content())).text());
    leftovers[0]->remove();
    return bytes;
  }
  std::vector<PublishedFile> recover_path() const { return recover(path, {.file_system = files}); }
  /// How many rows come of a staging file with these bytes. They must be the first ones.
  std::size_t rows_recovered_from(std::string_view staged) const {
    files->remove(path);
    put(path, staged, false);
    const std::vector<PublishedFile> published = recover_path();
    if (!files->staged_paths("d").empty()) FAIL("the staging file is still there");
    if (!published.empty() && !holds(path, 0, published[0].rows)) FAIL("the recovered rows are wrong");
    return published.empty() ? 0 : published[0].rows;
  }
};

TEST_CASE_METHOD(Shelf, "a file cut at any byte gives every row group that was finished") {
  write(path, 0, 25, {.row_group_rows = 10, .bloom_filters = {"id"}});
  const std::string whole = content(path);
  std::vector<std::size_t> steps{0};
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    const std::size_t rows = rows_recovered_from(whole.substr(0, size));
    if (rows != steps.back()) steps.push_back(rows);
  }
  CHECK(steps == std::vector<std::size_t>{0, 10, 20, 25});
}

TEST_CASE_METHOD(Shelf, "recovery never publishes a block that a power cut lost") {
  write(path, 0, 30, {.row_group_rows = 10, .bloom_filters = {"id"}, .metadata = {{"k", "v"}}}, false);
  const std::string staged = take_leftover();
  for (std::size_t at = 4; at < staged.size(); at += 3) {
    std::string damaged = staged;
    damaged[at] = 0;
    CAPTURE(at);
    CHECK((rows_recovered_from(damaged) == 30) == (damaged == staged));
  }
  REQUIRE(rows_recovered_from(staged) == 30);
  const ParquetMetadata file = ParquetReader(path, {.file_system = files}).metadata();
  CHECK(find_metadata(file.key_values(), "k") == "v");
  CHECK((file.page_index(2, 1) && file.bloom_filter(2, 0) && file.has_footer_checksum()));

  // A recovery that was interrupted leaves the frames, and part of a footer.
  CHECK(rows_recovered_from(content(path).substr(0, staged.size() + 50)) == 30);

  put(path, std::string(staged).replace(staged.find("inlayRG1"), 8, "inlayRG2"), false);
  CHECK(error_of([&] { recover_path(); }).kind() == ErrorKind::unsupported);
  CHECK(take_leftover().size() == staged.size());
  put(path, "another program's output", false);
  CHECK(error_of([&] { recover_path(); }).kind() == ErrorKind::corrupt);
  CHECK(take_leftover() == "another program's output");
}

TEST_CASE_METHOD(Shelf, "recovery replaces the file that its writer found, and never a newer one") {
  write(path, 0, 5);
  write(path, 100, 7, {}, false);
  CHECK(recover_path().at(0).path == path);
  CHECK(holds(path, 100, 7));

  write(path, 200, 3, {}, false);
  write(path, 300, 4);
  CHECK(recover_path().at(0).path == "d/t.recovered-1.parquet");
  CHECK((holds(path, 300, 4) && holds("d/t.recovered-1.parquet", 200, 3)));
  CHECK(recover_path().empty());
}

TEST_CASE("recovery leaves a live writer's file alone") {
  const TempFolder folder;
  parquet::FileWriter writer(folder / "t.parquet", numbered_rows(0, 0).schema(), {});
  writer.write(numbered_rows(0, 5));
  writer.flush();
  CHECK(recover(folder / "t.parquet").empty());
  writer.close();
  CHECK(read_parquet(folder / "t.parquet").num_rows() == 5);
}

TEST_CASE_METHOD(Shelf, "an append gives the old rows or all of them, wherever it stops") {
  write(path, 0, 20, {.row_group_rows = 10, .metadata = {{"k", "v"}}, .append = true});
  write(path, 20, 5, {.append = true}, false);
  CHECK(holds(path, 0, 20));
  const std::string staged = take_leftover();
  for (std::size_t size = 0; size < staged.size(); size += 7) {
    put(path, staged.substr(0, size), false);
    REQUIRE(recover_path().empty());
  }
  write(path, 20, 5, {.append = true}, false);
  CHECK(recover_path().at(0).rows == 25);
  write(path, 25, 5, {.compression = Compression::zstd, .append = true});
  CHECK(holds(path, 0, 30));
  const ParquetMetadata file = ParquetReader(path, {.file_system = files}).metadata();
  CHECK((file.column_chunk(0, 0).codec == "SNAPPY" && file.column_chunk(3, 0).codec == "ZSTD"));
  CHECK(find_metadata(file.key_values(), "k") == "v");
}

TEST_CASE_METHOD(Shelf, "an append refuses another schema, and never drops the rows of one that closed first") {
  write(path, 0, 10);
  const WriteOptions appending{.append = true, .file_system = files};
  const MessageType other = parse_schema("message m { optional int64 id; optional int32 name; }");
  CHECK(error_of([&] { parquet::FileWriter(path, other, appending); }).place().column == "name");
  CHECK(files->staged_paths("d").empty());

  parquet::FileWriter slow(path, numbered_rows(0, 0).schema(), appending);
  write(path, 10, 5, appending);
  slow.write(numbered_rows(10, 1));
  CHECK(error_of([&] { slow.close(); }).kind() == ErrorKind::io);
  CHECK(holds(path, 0, 15));
}

TEST_CASE_METHOD(Shelf, "a merge keeps pages, page indexes and bloom filters") {
  write("d/a", 0, 30, {.row_group_rows = 20, .page_rows = 8, .bloom_filters = {"name"}});
  write("d/b", 30, 0);
  write("d/c", 30, 9, {.compression = Compression::gzip, .page_rows = 4, .page_version = PageVersion::v2});
  const std::vector<std::string> inputs{"d/a", "d/b", "d/c"};
  const PublishedFile merged = merge(inputs, path, {.file_system = files});
  CHECK((merged.rows == 39 && merged.row_groups == 3 && merged.bytes == content(path).size()));
  CHECK(holds(path, 0, 39));

  const ParquetMetadata file = ParquetReader(path, {.file_system = files}).metadata();
  CHECK(file.bloom_filter(1, 1).value().may_contain(bytes_of("name 25")));
  CHECK_FALSE(file.bloom_filter(1, 1).value().may_contain(bytes_of("name 5")));
  const PageIndex::Page last = file.page_index(2, 0).value().pages.at(2);
  CHECK((last.offset == file.pages(2, 0).back().offset && last.statistics.min == std::string("\x26\0\0\0\0\0\0\0", 8)));
  CHECK(error_of([&] { merge(inputs, path, {.replace = false, .file_system = files}); }).kind() == ErrorKind::io);
}

TEST_CASE_METHOD(Shelf, "a merge refuses another schema or a damaged input, and leaves nothing") {
  write("d/a", 0, 30);
  const std::string good = content("d/a");
  const auto error_with = [&](std::string_view second) {
    put("d/b", second);
    return error_of([&] { merge(std::vector<std::string>{"d/a", "d/b"}, path, {.file_system = files}); });
  };
  const MessageType other = parse_schema("message m { required int64 id; optional string name; }");
  CHECK(mentions(error_with(written(other, numbered_rows(0, 1)).text()),
                 "d/b: column id: the schema differs: it has `required int64 id` in place of `optional int64 id`"));
  for (const std::size_t at : {7, 40}) {  // In a page's header, and in its body.
    std::string damaged = good;
    damaged[at] ^= 2;
    CHECK(error_with(damaged).kind() == ErrorKind::corrupt);
  }
  CHECK(files->list("d").size() == 2);
}

}  // namespace
}  // namespace inlay::test
