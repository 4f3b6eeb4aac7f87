#include <fmt/format.h>
#include <inlay/compact.h>
#include <inlay/distributed_write.h>
#include <inlay/parquet_files.h>

#include "dataset/helpers.h"

namespace inlay::test {
namespace {

/// Ten files of one row each in two partitions, with the values from 0 to 9.
Store store_of_small_files(bool renames) {
  Store store;
  store.files->renames = renames;
  for (int value = 0; value < 10; ++value) store.put_value(fmt::format("d/k={}/{}.parquet", value % 2, value), value);
  return store;
}

std::string sorted_values(const Store& store) { return cells_of(store.read("d").sort_by({{"v"}}), "v"); }

CompactSummary compact_in(const Store& store, DatasetWriteOptions options = {}) {
  options.file_system = store.files;
  options.threads = 1;
  return compact("d", options);
}

TEST_CASE("a compaction that fails at any step neither loses nor doubles a row") {
  const bool renames = GENERATE(true, false);
  for (int failing_call = 0;; ++failing_call) {
    const Store store = store_of_small_files(renames);
    int calls = 0;
    store.files->on_call = [&](const std::string&) {
      if (calls++ >= failing_call) throw Error(ErrorKind::io, "killed");
    };
    try {
      compact_in(store);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what matters is what it leaves.
    }
    store.files->on_call = nullptr;
    CAPTURE(renames, failing_call);
    REQUIRE(sorted_values(store) == "0 1 2 3 4 5 6 7 8 9");
    compact_in(store);
    REQUIRE(sorted_values(store) == "0 1 2 3 4 5 6 7 8 9");
    REQUIRE(store.open("d").files().size() == 2);
    if (calls <= failing_call) break;
  }
}

TEST_CASE("a compaction keeps the files that arrive or change while it runs") {
  const FileSystemPtr inner = memory_file_system();
  const Store store{std::make_shared<WatchedFileSystem>(inner)};
  const Store other{std::make_shared<WatchedFileSystem>(inner)};
  store.files->renames = other.files->renames = GENERATE(true, false);
  for (int value = 0; value < 3; ++value) store.put_value(fmt::format("d/{}.parquet", value), value);

  const bool changes_a_file = GENERATE(true, false);
  bool has_interfered = false;
  store.files->on_call = [&](const std::string& call) {
    const bool is_new_file = call.starts_with("create ") && (call.ends_with("000000") || call.ends_with(".parquet"));
    if (!is_new_file || std::exchange(has_interfered, true)) return;
    other.put_value("d/late.parquet", 7);
    if (!changes_a_file) return;
    other.write(table_from_text({{{"v", TypeId::int64}, {"8"}}}), "d/0.parquet", {.if_exists = IfExists::append});
  };
  const CompactSummary done = compact_in(store);
  CHECK(sorted_values(other) == (changes_a_file ? "0 1 2 7 8" : "0 1 2 7"));
  CHECK(done.written.removed.size() == (changes_a_file ? 4 : 3));
}

TEST_CASE("in an object store a compaction spares an append, and gives way to a replacing write") {
  const Store store = store_of_small_files(false);
  const Table row = table_from_text({{{"v", TypeId::int64}, {"10"}}, {{"k", TypeId::int64}, {"0"}}});
  const IfExists if_exists = GENERATE(IfExists::append, IfExists::replace_partitions);
  const DistributedWrite write("d", row.schema(), {.if_exists = if_exists, .file_system = store.files});
  const std::string ticket = write.begin();
  if (if_exists == IfExists::append) {
    CHECK(compact_in(store).partitions == 2);
  } else {
    CHECK(mentions(error_of([&] { return compact_in(store); }), "another write removes files"));
  }
  write.commit(ticket, write.stage(ticket, 0, *row.stream()).files);
  CHECK(sorted_values(store) == (if_exists == IfExists::append ? "0 1 2 3 4 5 6 7 8 9 10" : "1 3 5 7 9 10"));
}

TEST_CASE("a compaction leaves large files, other formats and finished partitions alone") {
  const Store store = store_of_small_files(true);
  store.write(numbered_table(5000, 1000), "d/k=0/large.parquet");
  store.files->put("d/k=0/notes.csv", "v\n1\n");
  CHECK(compact_in(store, {.max_file_bytes = 10'000}).written.removed.size() == 10);
  CHECK((store.files->stat("d/k=0/large.parquet") && store.files->stat("d/k=0/notes.csv")));
  CHECK(compact_in(store, {.sort_by = {{"k"}, {"v"}}, .max_file_bytes = 10'000}).partitions == 0);
  CHECK(compact_in(store, {.sort_by = {{"v", true}}, .max_file_bytes = 10'000}).partitions == 2);
  CHECK(cells_of(store.read("d/k=1"), "v") == "9 7 5 3 1");
}

TEST_CASE("a table and a count start again if a compaction removes a file that they have planned to read") {
  const Store store;
  for (int file = 0; file < 60; ++file) store.write(numbered_table(3000, 3000), fmt::format("d/{}.parquet", file));
  // So little memory keeps few of the files open.
  const Scanner scanner = store.open("d", {.threads = 1, .memory_limit = 8 << 20}).scan();
  compact_in(store);
  CHECK_THROWS_AS(Table(*scanner.stream()), Error);
  CHECK(scanner.count() == 180'000);
  CHECK(scanner.to_table().num_rows() == 180'000);
}

}  // namespace
}  // namespace inlay::test
