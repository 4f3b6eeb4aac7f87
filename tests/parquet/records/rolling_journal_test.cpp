#include <inlay/variant.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <map>
#include <optional>

#include "parquet/records/rolling.h"
#include "support/temp_folder.h"

namespace inlay::test {
namespace {

using namespace std::chrono_literals;

enum class Severity { info, error };
INLAY_ENUM(Severity, info, error)

struct Event {
  std::int64_t number = 0;
  std::optional<std::string> text;
  std::chrono::sys_seconds time;
  std::chrono::milliseconds took{};
  Severity severity = Severity::info;
  Decimal<20, 3> price{};
  std::map<std::string, std::vector<double>> series;
};
INLAY_RECORD(Event, number, text, time, took, severity, price, series)

MessageType numbered_schema() { return message_with("required int64 number;"); }

/// Runs `action` in a child process, and says whether SIGKILL ended that. The child must otherwise return.
bool is_killed_in(const std::function<void()>& action) {
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      action();
    } catch (...) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  REQUIRE((status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)));
  return status != 0;
}

/// A count that a child process can leave for its parent.
std::shared_ptr<std::atomic<std::uint64_t>> shared_count() {
  using Count = std::atomic<std::uint64_t>;
  void* memory = ::mmap(nullptr, sizeof(Count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return {new (memory) Count(0), [](Count* count) { ::munmap(count, sizeof(Count)); }};
}

std::shared_ptr<ScriptedDisk> disk_that_kills_at(int step) {
  auto disk = std::make_shared<ScriptedDisk>();
  disk->allows = [steps_left = std::make_shared<std::atomic<int>>(step)](bool) {
    if ((*steps_left)-- == 0) std::raise(SIGKILL);
    return true;
  };
  return disk;
}

TEST_CASE("rows that are recovered from a journal are shredded only if their writer's would have been", "[fork]") {
  const TempFolder folder;
  const bool shredding = GENERATE(true, false);
  const MessageType schema = message_with("optional variant v;");
  REQUIRE(is_killed_in([&] {
    RollingWriter log(folder.path(), schema, {.max_loss = 1ms, .write = {.shredding = shredding}});
    for (int i = 0; i < 50; ++i) log.write_row(Variant::from_json(R"({"a": 1})"));
    if (eventually([&] { return log.rows_safe() == 50; })) std::raise(SIGKILL);
  }));
  const std::vector<PublishedFile> files = recover_folder(folder.path()).files;
  REQUIRE(files.size() == 1);
  CHECK(files[0].rows == 50);
  CHECK((ParquetReader(files[0].path).message_type().columns().size() > 2) == shredding);
}

/// Three and a half files of three row groups. The encoder is held up at first, so the journal has rows of later files.
/// Published files are moved away, as an uploader would.
void write_with_backlog(const TempFolder& folder, const std::shared_ptr<ScriptedDisk>& disk,
                        std::atomic<std::uint64_t>& rows_safe) {
  const auto move_away = [&](const PublishedFile& file) {
    std::filesystem::rename(file.path,
                            std::filesystem::path(folder / "sent") / std::filesystem::path(file.path).filename());
  };
  std::filesystem::create_directory(folder / "sent");
  RollingWriter writer(folder.path(), numbered_schema(),
                       {.max_rows = 20,
                        .max_loss = 1ms,
                        .on_published = move_away,
                        .write = {.row_group_rows = 8, .file_system = local_file_system_on(disk)}});
  disk->holds_up_data = true;
  std::uint64_t row = 0;
  for (const std::uint64_t end : {5, 50, 65, 70}) {
    for (; row < end; ++row) writer.write_row(row);
    eventually([&] { return (rows_safe = writer.rows_safe()) == end; });
    if (end == 50) disk->holds_up_data = false;
  }
  writer.close();
}

void recover_folder(const std::string& folder, const FileSystemPtr& files, bool is_reversed) {
  std::vector<std::string> paths = files->staged_paths(folder);
  if (is_reversed) std::ranges::reverse(paths);
  for (const std::string& path : paths) recover(path, {.file_system = files});
}

/// The rows are the first that were written, each once and in order. Returns how many there are.
std::size_t checked_rows_in(const std::string& folder) {
  const std::vector<std::int64_t> numbers = numbers_published_in(folder);
  CHECK(numbers == numbers_below(numbers.size()));
  return numbers.size();
}

}  // namespace

TEST_CASE("with default options, a kill loses no row that was safe, and rows become safe by themselves", "[fork]") {
  const TempFolder folder;
  CHECK(RollingOptions().max_loss == 1s);
  REQUIRE(is_killed_in([&] {
    RollingWriter writer(folder.path(), numbered_schema());
    for (int row = 0; row < 1000; ++row) writer.write_row(row);
    if (eventually([&] { return writer.rows_safe() == 1000; })) std::raise(SIGKILL);
  }));
  for (const std::filesystem::path& path : files_in(folder.path())) CHECK(path.extension() != ".parquet");

  std::vector<PublishedFile> recovered;
  const RollingWriter recovering(folder.path(), numbered_schema(),
                                 {.on_published = [&](const auto& file) { recovered.push_back(file); }});
  REQUIRE(recovered.size() == 1);
  CHECK(recovered[0].rows == 1000);
  CHECK(recovered[0].row_groups == 1);
  CHECK(checked_rows_in(folder.path()) == 1000);
}

TEST_CASE("rows that trickle in are safe, and still make one row group") {
  const TempFolder folder;
  RollingWriter writer(folder.path(), numbered_schema(), {.max_loss = 1ms});
  for (std::uint64_t row = 0; row < 20; ++row) {
    writer.write_row(row);
    REQUIRE(eventually([&] { return writer.rows_safe() == row + 1; }));
  }
  for (const std::string& path : local_file_system()->staged_paths(folder.path())) CHECK(recover(path).empty());
  writer.close();
  CHECK(checked_rows_in(folder.path()) == 20);
  CHECK(ParquetReader(files_in(folder.path()).at(0).string()).metadata().num_row_groups() == 1);
}

TEST_CASE("rows that reach a row group in time are never journalled, and none are without max_loss") {
  const TempFolder folder;
  const auto disk = std::make_shared<ScriptedDisk>();
  const auto max_loss =
      GENERATE(std::optional<std::chrono::milliseconds>(1h), std::optional<std::chrono::milliseconds>());
  RollingWriter writer(
      folder.path(), numbered_schema(),
      {.max_loss = max_loss, .write = {.row_group_rows = 1000, .file_system = local_file_system_on(disk)}});
  for (int row = 0; row < 50'500; ++row) writer.write_row(row);
  writer.close();
  CHECK(writer.rows_safe() == 50'500);
  CHECK(disk->journal_writes == 0);
}

TEST_CASE("a writer killed at any step is recovered exactly once, also if recovery is killed at every step", "[fork]") {
  const auto rows_safe = shared_count();
  bool is_killed = true;
  for (int step = 0; is_killed; ++step) {
    CAPTURE(step);
    const TempFolder folder;
    *rows_safe = 0;
    is_killed = is_killed_in([&] { write_with_backlog(folder, disk_that_kills_at(step), *rows_safe); });
    // Each attempt gets one step further than the one before, on what that left.
    for (int attempt = step % 3; step % 2 == 0; attempt += 1 + step % 5) {
      const auto files = local_file_system_on(disk_that_kills_at(attempt));
      if (!is_killed_in([&] { recover_folder(folder.path(), files, attempt % 2 == 0); })) break;
    }
    const RollingWriter recovering(folder.path(), numbered_schema(),
                                   {.write = {.file_system = local_file_system_on(disk_that_kills_at(-1))}});
    CHECK(checked_rows_in(folder.path()) >= *rows_safe);
    if (!is_killed) CHECK(step > 50);
  }
}

TEST_CASE("recovery that is killed once, at any step, loses and repeats nothing", "[fork]") {
  const TempFolder killed;
  REQUIRE(is_killed_in([&] {
    const auto disk = std::make_shared<ScriptedDisk>();
    RollingWriter writer(killed.path(), numbered_schema(),
                         {.max_loss = 1ms, .write = {.row_group_rows = 8, .file_system = local_file_system_on(disk)}});
    for (int row = 0; row < 10; ++row) writer.write_row(row);
    writer.flush();
    disk->holds_up_data = true;
    for (int row = 10; row < 30; ++row) writer.write_row(row);
    if (eventually([&] { return writer.rows_safe() == 30; })) std::raise(SIGKILL);
  }));
  bool is_killed = true;
  for (int step = 0; is_killed; ++step) {
    CAPTURE(step);
    const TempFolder folder;
    std::filesystem::copy(killed.path(), folder.path());
    is_killed =
        is_killed_in([&] { recover_folder(folder.path(), local_file_system_on(disk_that_kills_at(step)), false); });
    // Two recoveries that meet, one from each end, must not both publish a row, nor both give way.
    const auto files = local_file_system_on(std::make_shared<ScriptedDisk>());
    auto rival = std::async(std::launch::async, recover_folder, folder.path(), files, true);
    recover_folder(folder.path(), files, false);
    rival.get();
    CHECK(checked_rows_in(folder.path()) == 30);
  }
}

TEST_CASE("after an I/O error at any step, exactly the rows that it calls safe are recovered") {
  enum class Failing { once, data_from_then_on, all_from_then_on };
  const Failing failing = GENERATE(Failing::once, Failing::data_from_then_on, Failing::all_from_then_on);
  const auto max_loss = GENERATE(std::optional(1ms), std::optional<std::chrono::milliseconds>());
  bool has_failed = true;
  for (int step = 0; has_failed; ++step) {
    CAPTURE(failing, max_loss.has_value(), step);
    const TempFolder folder;
    const auto disk = std::make_shared<ScriptedDisk>();
    std::atomic<int> steps = 0;
    disk->allows = [&](bool is_journal) {
      if (is_journal && failing == Failing::data_from_then_on) return true;
      const int now = steps++;
      return failing == Failing::once ? now != step : now < step;
    };
    RollingWriter writer(folder.path(), numbered_schema(),
                         {.max_rows = 20,
                          .max_loss = max_loss,
                          .write = {.row_group_rows = 8, .file_system = local_file_system_on(disk)}});
    std::uint64_t accepted = 0;
    try {
      for (; accepted < 50; ++accepted) {
        if (accepted % 15 == 0) std::this_thread::sleep_for(2ms);  // Lets the journal take some.
        writer.write_row(accepted);
      }
      writer.close();
      has_failed = steps > step;
    } catch (const Error& error) {
      CHECK(error.kind() == ErrorKind::io);
      CHECK(mentions(error, "the first " + std::to_string(writer.rows_safe()) + " rows are safe"));
    }
    if (max_loss && failing != Failing::all_from_then_on) CHECK(writer.rows_safe() == accepted);
    // The writer that failed is still there, and must not keep its rows from the next.
    const RollingWriter recovering(folder.path(), numbered_schema(),
                                   {.write = {.file_system = local_file_system_on(disk_that_kills_at(-1))}});
    CHECK(checked_rows_in(folder.path()) == writer.rows_safe());
  }
}

TEST_CASE("a file that is recovered from a journal has the schema, metadata and values of one that was closed",
          "[fork]") {
  const bool is_arrow = GENERATE(true, false);
  const auto write_events = [&](const std::string& folder, const std::function<void(RollingWriter&)>& finish) {
    const RollingOptions options{.max_loss = 1ms,
                                 .write = {.compression = Compression::zstd, .metadata = {{"host", "a"}}}};
    if (is_arrow) {
      RollingWriter writer(folder, schema_of<Event>(), options);
      writer.write(Event{1, "one", std::chrono::sys_seconds(5s), 7ms, Severity::error, {1234}, {{"a", {1.5, 2}}}});
      writer.write(Event{});
      finish(writer);
    } else {
      RollingWriter writer(
          folder, message_with("required int96 at = 4; repeated int32 legacy; optional binary e (ENUM);"), options);
      writer.write_row(std::chrono::sys_seconds(5s), std::vector{1, 2}, "on");
      writer.write_row(std::chrono::sys_seconds(6s), std::vector<int>(), std::nullopt);
      finish(writer);
    }
  };
  const TempFolder closed;
  const TempFolder killed;
  write_events(closed.path(), &RollingWriter::close);
  REQUIRE(is_killed_in([&] {
    write_events(killed.path(), [](RollingWriter& writer) {
      if (eventually([&] { return writer.rows_safe() == 2; })) std::raise(SIGKILL);
    });
  }));
  recover_folder(killed.path(), local_file_system(), false);
  REQUIRE(files_in(killed.path()).size() == 1);
  CHECK((read_file(files_in(killed.path())[0]) == read_file(files_in(closed.path()).at(0))));
}

TEST_CASE("a damaged journal gives the rows before the damage, and one of another version is left alone") {
  const std::string path = "part-0000000000000-0000002a.journal";
  std::string journal;
  {
    const TempFolder folder;
    RollingWriter writer(folder.path(), numbered_schema(), {.max_loss = 1ms});
    writer.write_row(0);
    writer.flush();  // Starts the file, so that the journal has one mark and one segment.
    for (std::uint64_t row = 1; row < 3; ++row) {
      writer.write_row(row);
      REQUIRE(eventually([&] { return writer.rows_safe() == row + 1; }));
    }
    journal = read_file(files_in(folder.path()).at(0));
  }
  const auto recovered_rows = [&](const std::string& content) {
    const FileSystemPtr files = memory_file_system();
    files->create(path, {.recoverable = true})->write(bytes_of(content));
    std::string rows;
    for (const PublishedFile& file : recover(path, {.file_system = files})) {
      rows += rows_of(read_parquet(file.path, {}, {.file_system = files}));
    }
    CHECK(files->staged_paths("").empty());
    return rows;
  };
  REQUIRE(journal.starts_with("inlayJN1"));
  CHECK(recovered_rows(journal) == "1;2;");
  for (std::size_t at = 8; at < journal.size(); at += 3) {
    CAPTURE(at);
    std::string flipped = journal;
    flipped[at] ^= 0x10;
    const std::string rows = recovered_rows(flipped);
    CHECK((rows.empty() || rows == "1;"));
    CHECK(recovered_rows(journal.substr(0, at)) == rows);
  }
  journal[7] = '2';
  CHECK(error_of([&] { recovered_rows(journal); }).kind() == ErrorKind::unsupported);
}

}  // namespace inlay::test
