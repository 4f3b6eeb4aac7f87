#include <fmt/format.h>
#include <inlay/inlay.h>

#include <numeric>

#include "dataset/helpers.h"
#include "parquet/records/rolling.h"
#include "support/temp_folder.h"

namespace inlay::test::partitions {

using namespace std::chrono_literals;

struct Visit {
  std::chrono::sys_seconds time;
  std::string site;
  std::int64_t number = 0;
};
INLAY_RECORD(Visit, time, site, number)

Visit visit(std::int64_t number, std::int64_t hours = 3) {
  return {std::chrono::sys_seconds(std::chrono::hours(number % hours)), number % 2 == 0 ? "a" : "b/c", number};
}

/// Checks that the folder has the visits from 0 to `count` once each, in their partitions.
void check_visits(const std::string& folder, std::int64_t count, std::int64_t hours = 3, FileSystemPtr files = {}) {
  std::vector<std::int64_t> numbers;
  for (const Row row : Dataset::open(folder, {.file_system = std::move(files)}).scan().to_table()) {
    const Visit wanted = visit(numbers.emplace_back(row["number"].as_int64()), hours);
    const bool is_in_place = row["site"].as_string() == wanted.site &&
                             row["time_hour"].as_string() == fmt::format("1970-01-01-{:02}", wanted.number % hours);
    if (!is_in_place) FAIL(wanted.number << " is in another partition");
  }
  std::ranges::sort(numbers);
  std::vector<std::int64_t> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(numbers == expected);
}

RollingOptions by_hour_and_site() { return {.partition_by = {"hour(time)", "site"}}; }

TEST_CASE("a rolling writer sends rows and batches to their partitions") {
  const TempFolder folder;
  RollingOptions options = by_hour_and_site();
  options.max_open_files = GENERATE(2, 100);
  options.write.memory_budget = GENERATE(std::size_t{8} << 20, Allocator::unlimited);
  const auto schema = schema_of<Visit>();
  MemoryOutput file;
  RecordWriter<Visit> batch(file);
  for (std::int64_t number = 3000; number < 6000; ++number) batch.write(visit(number));
  batch.close();

  RollingWriter writer(folder.path(), schema, options);
  for (std::int64_t number = 0; number < 3000; ++number) writer.write(visit(number));
  CHECK_THROWS_AS(writer.write(numbered_table(3, 1).combine()), Error);
  writer.write(ParquetReader(file.finish()).read({.strings = StringLayout::view}).combine());
  writer.close();
  CHECK(writer.rows_safe() == 6000);
  check_visits(folder.path(), 6000);

  const auto scan = Dataset::open(folder.path()).scan({.filter = parse_filter("time >= '1970-01-01 02:00'")}).stream();
  CHECK(Table(*scan).num_rows() == 2000);
  CHECK(scan->stats().files_skipped >= 4);
}

TEST_CASE("a rolling writer does not start inside one period's partition") {
  const TempFolder folder;
  RollingWriter first(folder.path(), schema_of<Visit>(), by_hour_and_site());
  first.write(visit(0));
  first.close();
  const std::string inside = folder.path() + GENERATE("/time_hour=1970-01-01-00/site=a", "/time_hour=1970-01-01-01");
  CHECK(mentions(error_of([&] { return RollingWriter(inside, schema_of<Visit>()); }), "hour(time)"));
  check_visits(folder.path(), 1);

  // No filter goes by the name of a folder that inlay has not derived from the times.
  const TempFolder other;
  RollingWriter plain(other.path() + "/time_hour=1970-01-01-00", schema_of<Visit>());
  plain.write(visit(1));
  plain.close();
  CHECK(Dataset::open(other.path()).scan({.filter = parse_filter("time >= '1970-01-01 01:00'")}).count() == 1);
}

TEST_CASE("a key that is too long for a folder's name costs only its own row") {
  const TempFolder folder;
  RollingWriter writer(folder.path(), schema_of<Visit>(), by_hour_and_site());
  writer.write(visit(0));
  CHECK_THROWS_AS(writer.write(Visit{.time = {}, .site = std::string(100, '/')}), Error);
  writer.write(visit(1));
  writer.close();
  check_visits(folder.path(), 2);
}

TEST_CASE("a partition that falls idle is published, and a late row starts another file") {
  const TempFolder folder;
  std::atomic<int> published = 0;
  RollingOptions options = by_hour_and_site();
  options.max_idle = 20ms;
  options.on_published = [&](const PublishedFile&) { ++published; };
  RollingWriter writer(folder.path(), to_message_type(schema_of<Visit>()), options);
  for (int number = 0; number < 3; ++number) {
    writer.write(visit(number, 1));
    REQUIRE(eventually([&] { return published == number + 1; }));
  }
  check_visits(folder.path(), 3, 1);
}

TEST_CASE("a new rolling writer recovers every partition, from row groups and from journals") {
  const TempFolder folder;
  const auto disk = std::make_shared<ScriptedDisk>();
  std::atomic<bool> is_dead = false;
  disk->allows = [&](bool) { return !is_dead; };
  RollingOptions options = by_hour_and_site();
  options.max_loss = 5ms;
  options.write.file_system = local_file_system_on(disk);
  {
    RollingWriter writer(folder.path(), schema_of<Visit>(), options);
    for (std::int64_t number = 0; number < 600; ++number) {
      writer.write(visit(number));
      if (number == 300) writer.flush();
    }
    REQUIRE(eventually([&] { return writer.rows_safe() == 600; }));
    is_dead = true;
  }
  RollingWriter(folder.path(), schema_of<Visit>(), by_hour_and_site()).close();
  check_visits(folder.path(), 600);
  CHECK(numbers_published_in(folder.path()).size() == 600);
}

TEST_CASE("files reach an object store once each, wherever an upload fails, and whatever is compacted meanwhile") {
  const int failing_call = GENERATE(range(0, 8));
  const TempFolder staging;
  const Store store;
  store.files->renames = false;
  RollingOptions options = by_hour_and_site();
  options.staging_folder = staging.path();
  options.max_rows = 5;
  options.write.file_system = store.files;

  int calls = 0;
  store.files->on_call = [&](const std::string&) {
    if (calls++ >= failing_call) throw Error(ErrorKind::io, "the network is down");
  };
  {
    RollingWriter writer("logs", schema_of<Visit>(), options);
    MemoryOutput file;
    RecordWriter<Visit> batch(file);
    for (std::int64_t number = 0; number < 40; ++number) batch.write(visit(number, 1));
    batch.close();
    writer.write(ParquetReader(file.finish()).read().combine());
    CHECK(mentions(error_of([&] { return writer.close(); }), "a new writer will upload them"));
  }
  store.files->on_call = nullptr;
  if (store.files->stat("logs")) compact("logs", {.file_system = store.files});
  RollingWriter("logs", schema_of<Visit>(), options).close();
  check_visits("logs", 40, 1, store.files);
  CHECK(files_in(staging.path()).empty());
  CHECK(compact("logs", {.file_system = store.files}).partitions == 2);
}

TEST_CASE("a rolling file whose rows are out of order claims no order") {
  const TempFolder folder;
  std::vector<std::string> paths;
  RollingWriter writer(folder.path(), schema_of<Visit>(),
                       {.on_published = [&](const PublishedFile& file) { paths.push_back(file.path); },
                        .write = {.sorting_columns = {{"number"}}}});
  for (const std::int64_t number : {1, 2}) writer.write(visit(number));
  writer.roll();
  for (const std::int64_t number : {4, 3}) writer.write(visit(number));
  writer.close();
  CHECK(ParquetReader(paths.at(0)).metadata().row_group(0).sorting_columns.size() == 1);
  CHECK(ParquetReader(paths.at(1)).metadata().row_group(0).sorting_columns.empty());
}

}  // namespace inlay::test::partitions
