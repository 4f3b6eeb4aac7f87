// The Parquet writer and recovery on a disk that fails, and in a process that is killed.

#include <inlay/parquet_files.h>
#include <inlay/parquet_reader.h>
#include <inlay/parquet_writer.h>
#include <inlay/table.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "io/faulty_disk.h"
#include "io/files.h"

namespace inlay::test {
namespace {

/// Rows carry consecutive numbers, so a file shows which are lost, repeated or changed.
class NumberedWriter {
 public:
  NumberedWriter(const std::string& path, std::int64_t first, FileSystemPtr files, bool append)
      : writer_(path, parse_schema("message m { required int64 n; required string text; }"),
                {.append = append, .file_system = std::move(files), .threads = 1}),
        next_(first) {}

  ParquetWriter& add(int rows) {
    for (int i = 0; i < rows; ++i, ++next_) writer_.write_row(next_, std::to_string(next_));
    return writer_;
  }
  std::int64_t next() const noexcept { return next_; }

 private:
  ParquetWriter writer_;
  std::int64_t next_;
};

/// The first number in a file and the one after its last; zeros if there is no file.
using Numbers = std::pair<std::int64_t, std::int64_t>;

Numbers numbers_in(const std::string& path) {
  if (!std::filesystem::exists(path)) return {0, 0};
  const Table table = read_parquet(path, {.threads = 1});
  const std::int64_t first = table.num_rows() == 0 ? 0 : table.batches()[0].column(0).values<std::int64_t>()[0];
  std::int64_t next = first;
  for (const RecordBatch& batch : table.batches()) {
    for (std::size_t row = 0; row < batch.num_rows(); ++row, ++next) {
      if (batch.column(0).values<std::int64_t>()[row] != next ||
          batch.column(1).bytes_at(row) != std::to_string(next)) {
        FAIL("row " << next << " is wrong");
      }
    }
  }
  return {first, next};
}

FileSystemPtr without_waiting_for_syncs() { return local_file_system_on(std::make_shared<FaultyDisk>()); }

enum class Start { fresh, replacing, appending };

/// Puts the numbers below 10 in place, unless the start is fresh.
void prepare(const std::string& path, Start start) {
  if (start != Start::fresh) NumberedWriter(path, 0, without_waiting_for_syncs(), false).add(10).close();
}

struct Outcome {
  bool has_failed = false;
  std::int64_t promised_end = 0;  ///< Of the rows that the writer said were safe; 0 if none.
};

/// Writes the numbers from 10 to 39 as three row groups.
Outcome write_through(const std::shared_ptr<FaultyDisk>& disk, const std::string& path, Start start) {
  Outcome outcome;
  try {
    NumberedWriter writer(path, 10, local_file_system_on(disk), start == Start::appending);
    writer.add(10).flush();
    outcome.promised_end = writer.next();
    writer.add(10).end_row_group();
    outcome.promised_end = writer.next();
    writer.add(10).close();
    outcome.promised_end = writer.next();
  } catch (const Error& error) {
    CHECK((error.kind() == ErrorKind::io && mentions(error, path)));
    outcome.has_failed = true;
  }
  return outcome;
}

TEST_CASE("whichever write, sync or rename fails, there is an error and the old file or a recoverable one") {
  const Start start = GENERATE(Start::fresh, Start::replacing, Start::appending);
  const Fault fault = GENERATE(Fault::fails_once, Fault::tears, Fault::dies);
  const std::int64_t first = start == Start::appending ? 0 : 10;
  for (std::size_t call = 0;; ++call) {
    const TempFolder folder;
    const std::string path = folder / "log.parquet";
    prepare(path, start);
    const std::string old_bytes = read_file(path);
    const auto disk = std::make_shared<FaultyDisk>(call, fault);
    const Outcome outcome = write_through(disk, path, start);
    const std::string calls = disk->calls();
    CAPTURE(start, fault, call, calls);
    if (calls.size() <= call) {
      CHECK((!outcome.has_failed && calls.ends_with("srs") && numbers_in(path) == Numbers{first, 40}));
      break;
    }
    CHECK(outcome.has_failed);
    const bool is_published = calls.find('r') < call;
    CHECK((is_published ? numbers_in(path) == Numbers{first, 40} : read_file(path) == old_bytes));

    const bool is_recovered = !recover(path, {.file_system = without_waiting_for_syncs()}).empty();
    if (is_recovered || is_published || outcome.promised_end != 0) {
      const Numbers numbers = numbers_in(path);
      CHECK((numbers.first == first && numbers.second >= std::max<std::int64_t>(20, outcome.promised_end)));
    } else {
      CHECK(read_file(path) == old_bytes);
    }
    CHECK(names_in(folder) == (std::filesystem::exists(path) ? Paths{"log.parquet"} : Paths{}));
  }
}

TEST_CASE("whichever call of a recovery fails, the next recovery finishes it") {
  const Start start = GENERATE(Start::fresh, Start::replacing, Start::appending);
  const Fault fault = GENERATE(Fault::fails_once, Fault::dies);
  for (std::size_t call = 0;; ++call) {
    const TempFolder folder;
    const std::string path = folder / "log.parquet";
    prepare(path, start);
    NumberedWriter(path, 10, without_waiting_for_syncs(), start == Start::appending).add(20).flush();
    const auto disk = std::make_shared<FaultyDisk>(call, fault);
    bool has_failed = false;
    try {
      recover(path, {.file_system = local_file_system_on(disk)});
    } catch (const Error& error) {
      has_failed = error.kind() == ErrorKind::io;
    }
    CAPTURE(start, fault, call, disk->calls());
    CHECK(has_failed == (call < disk->calls().size()));
    recover(path, {.file_system = without_waiting_for_syncs()});
    CHECK(numbers_in(path) == Numbers{start == Start::appending ? 0 : 10, 30});
    CHECK(names_in(folder) == Paths{"log.parquet"});
    if (!has_failed) break;
  }
}

/// Runs `work` in a child process, and kills that after `delay`.
template <class Work>
void kill_after(std::chrono::microseconds delay, Work&& work) {
  std::array<int, 2> started{};
  REQUIRE(::pipe(started.data()) == 0);
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  ::close(started[1]);
  if (child == 0) {
    [&]() noexcept { work(); }();
    ::raise(SIGKILL);
  }
  char nothing = 0;
  CHECK(::read(started[0], &nothing, 1) == 0);
  ::close(started[0]);
  std::this_thread::sleep_for(delay);
  ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
}

TEST_CASE("200 kills at random moments lose no flushed row") {
  using Counter = std::atomic<std::int64_t>;
  void* shared = ::mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(shared != MAP_FAILED);
  Counter& flushed_end = *new (shared) Counter;
  std::mt19937 random(4);
  int kills_after_a_flush = 0;
  for (int file = 0; file < 40; ++file) {
    const TempFolder folder;
    const std::string path = folder / "log.parquet";
    // Real syncs take most of a writer's time, and would draw nearly all kills.
    const FileSystemPtr files = file % 4 == 0 ? local_file_system() : without_waiting_for_syncs();
    std::int64_t end = 0;
    for (int round = 0; round < 5; ++round) {
      flushed_end = end;
      kill_after(std::chrono::microseconds(random() % 6000), [&] {
        while (true) {
          NumberedWriter writer(path, flushed_end, files, true);
          for (int groups = 1 + static_cast<int>(random() % 4); groups != 0; --groups) {
            writer.add(1 + static_cast<int>(random() % 500)).flush();
            flushed_end = writer.next();
          }
          writer.add(0).close();
        }
      });
      kill_after(std::chrono::microseconds(random() % 400), [&] { recover(path, {.file_system = files}); });
      recover(path, {.file_system = files});
      const Numbers numbers = numbers_in(path);
      CAPTURE(file, round);
      REQUIRE((numbers.first == 0 && numbers.second >= flushed_end));
      REQUIRE(names_in(folder) == (numbers.second != 0 ? Paths{"log.parquet"} : Paths{}));
      kills_after_a_flush += flushed_end > end ? 1 : 0;
      end = numbers.second;
    }
  }
  CHECK(kills_after_a_flush > 0);
  ::munmap(shared, sizeof(Counter));
}

}  // namespace
}  // namespace inlay::test
