#include <atomic>
#include <thread>

#include "dataset/helpers.h"
#include "parquet/write/file_writer.h"

namespace inlay::test {
namespace {

/// Takes `room` bytes, slowly, and then fails.
class SlowDisk final : public OutputStream {
 public:
  struct Log {
    std::size_t room = SIZE_MAX;
    std::string bytes{};
    std::atomic<std::size_t> size = 0;
    std::atomic<int> failed_writes = 0;
    std::atomic<bool> has_seen_other_thread = false;
    bool is_closed = false;
    bool is_discarded = false;
  };

  explicit SlowDisk(Log& log) : log_(log) {}

  const std::string& name() const noexcept override { return name_; }
  void write(Bytes bytes) override {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (std::this_thread::get_id() != creator_) log_.has_seen_other_thread = true;
    if (bytes.size() > log_.room - log_.size) {
      ++log_.failed_writes;
      throw Error(ErrorKind::io, "the disk is full");
    }
    log_.bytes += text_of(bytes);
    log_.size += bytes.size();
  }
  void close() override { log_.is_closed = true; }
  void discard() noexcept override { log_.is_discarded = true; }

 private:
  Log& log_;
  std::string name_ = "slow";
  std::thread::id creator_ = std::this_thread::get_id();
};

/// Row groups that are large enough to be sent by another thread.
WriteOptions options_for(SlowDisk::Log& log, int threads) {
  const auto files = std::make_shared<WatchedFileSystem>();
  files->make_output = [&log] { return std::make_unique<SlowDisk>(log); };
  return {.compression = Compression::uncompressed, .row_group_rows = 20'000, .file_system = files, .threads = threads};
}

const RecordBatch& rows() {
  static const RecordBatch batch = numbered_table(50'000, 7).batches()[0];
  return batch;
}

void write_twice(parquet::FileWriter& writer) {
  writer.write(rows());
  writer.write(rows());
  writer.close();
}

TEST_CASE("a row group that has filled up is in its file when the call returns") {
  SlowDisk::Log log;
  parquet::FileWriter writer(std::string("f"), rows().schema(), options_for(log, 4));
  writer.write(rows());
  CHECK(writer.row_groups_written() == 2);
  CHECK(log.size == writer.bytes_written());
}

TEST_CASE("a caller's own stream is used on the caller's thread alone") {
  SlowDisk::Log log;
  parquet::FileWriter writer(std::make_shared<SlowDisk>(log), rows().schema(), options_for(log, 4));
  write_twice(writer);
  CHECK(log.is_closed);
  CHECK_FALSE(log.has_seen_other_thread);
}

TEST_CASE("a failure behind the caller's back comes out before the next row group is full") {
  SlowDisk::Log log{.room = 0};
  parquet::FileWriter writer(std::string("f"), rows().schema(), options_for(log, 4));
  writer.write_behind();
  const auto write_on = [&] {
    writer.write(rows().slice(0, 20'000));
    for (int row = 0; row < 19'000; ++row) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      writer.write(rows().slice(row, 1));
    }
  };
  CHECK(mentions(error_of(write_on), "the disk is full"));
}

TEST_CASE("writing behind gives the same bytes, and stops at the first failure") {
  SlowDisk::Log whole;
  parquet::FileWriter alone(std::string("f"), rows().schema(), options_for(whole, 1));
  write_twice(alone);
  const std::size_t tenths = GENERATE(range(0, 11));
  CAPTURE(tenths);
  SlowDisk::Log log{.room = whole.size * tenths / 10};
  {
    parquet::FileWriter writer(std::string("f"), rows().schema(), options_for(log, 4));
    writer.write_behind();
    if (tenths == 10) {
      write_twice(writer);
    } else {
      CHECK(mentions(error_of([&] { write_twice(writer); }), "the disk is full"));
    }
  }
  CHECK(whole.bytes.starts_with(log.bytes));
  CHECK((log.size == whole.size) == (tenths == 10));
  CHECK(log.is_closed == (tenths == 10));
  CHECK(log.failed_writes == (tenths == 10 ? 0 : 1));
  // The first of five row groups does not fit in a tenth, which leaves nothing to recover.
  if (tenths != 2) CHECK(log.is_discarded == (tenths < 2));
}

}  // namespace
}  // namespace inlay::test
