#pragma once

#include <inlay/parquet_files.h>
#include <inlay/row_writer.h>
#include <inlay/write_options.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inlay {

struct RollingOptions {
  /// Files are named `<prefix>-<milliseconds since 1970>-<random>.parquet`, and sort in the order of their rows.
  std::string prefix = "part";
  /// As in DatasetWriteOptions, such as `{"hour(time)"}`. Each partition has a series of files of its own.
  std::vector<std::string> partition_by{};

  // A file is published at whichever limit comes first. None is ever empty.
  std::uint64_t max_bytes = std::uint64_t{256} << 20;  ///< Approximate.
  std::optional<std::uint64_t> max_rows{};
  /// Counted from the file's first row, whether or not more rows come.
  std::optional<std::chrono::milliseconds> max_age = std::chrono::minutes(5);

  /// For partitions: counted from the latest row. A later row starts a new file.
  std::optional<std::chrono::milliseconds> max_idle = std::chrono::minutes(1);
  /// To stay within this, or within the process's limit, the file that has been idle longest is published.
  std::size_t max_open_files = 128;

  /// For an object store: the local folder where files are written and recovered, and wait until they are uploaded.
  /// By default it is one for each destination in `$XDG_STATE_HOME/inlay`, or in `~/.local/state/inlay`.
  std::string staging_folder{};

  /// Writing waits while this much is queued for encoding, or while the memory limit of `write` leaves no room.
  std::size_t queue_bytes = std::size_t{16} << 20;

  /// A kill loses only rows that were written within this time. A row that no finished row group holds by then is saved
  /// in a journal, so row groups stay large. If unset, a kill loses the open row group.
  std::optional<std::chrono::milliseconds> max_loss = std::chrono::seconds(1);

  // The callbacks run one at a time, on a thread of their own, so writing goes on however long they take.

  /// Called for each file in turn; for recovered files, by the constructor.
  /// What it throws stops the writer, which still publishes the rows that it has accepted.
  std::function<void(const PublishedFile&)> on_published{};
  /// Called once, with what stopped the writer. Every later call throws the same.
  std::function<void(const std::exception&)> on_error{};

  /// For each file, except that its memory limits are for all partitions together. A file whose rows turn out not to
  /// be in the order of `sorting_columns` stops recording them.
  WriteOptions write{};
};

/// Writes an endless stream of rows (see RowWriter) as a series of files in one folder, encoding them on a background
/// thread. All members may be called concurrently, and each thread's rows keep their order.
///
/// A writer that is destroyed without `close` leaves its accepted rows for the next one to recover.
class INLAY_API RollingWriter : public RowWriter<RollingWriter> {
 public:
  /// Creates the folder, and publishes what earlier writers of this prefix left behind. Live ones are left alone.
  /// Throws ErrorKind::invalid_input if the folder is in one of a dataset's partitions by time.
  RollingWriter(const std::string& folder, const MessageType& schema, const RollingOptions& options = {});
  /// For structs, pass `schema_of<T>()`.
  RollingWriter(const std::string& folder, const Schema& schema, const RollingOptions& options = {});
  RollingWriter(const RollingWriter&) = delete;
  RollingWriter& operator=(const RollingWriter&) = delete;
  ~RollingWriter();

  using RowWriter::write;
  /// Copies the rows. A batch with a bad value is refused whole. Other threads' rows may come between those of a batch.
  void write(const RecordBatch& batch);

  // These are the calls of RowWriter, except that they never wait for the disk, the encoder or memory. Where those
  // would wait, these write nothing and return false.

  template <class... Values>
  [[nodiscard]] bool try_write_row(const Values&... values) {
    return try_turn([&](Turn turn) { turn.write_row(values...); });
  }
  template <detail::Range Cells = std::initializer_list<std::optional<std::string_view>>>
  [[nodiscard]] bool try_write_text_row(const Cells& cells) {
    return try_turn([&](Turn turn) { turn.write_text_row(cells); });
  }
  template <class Produce>
  [[nodiscard]] bool try_write_record(Produce&& produce) {
    return try_turn([&](Turn turn) { turn.write_record(std::forward<Produce>(produce)); });
  }
  template <Record T>
  [[nodiscard]] bool try_write(const T& record) {
    return try_turn([&](Turn turn) { turn.write(record); });
  }

  /// How many rows, from the first that this writer accepted, are published or would be recovered after a kill. Once an
  /// I/O error has stopped the writer, the rows after these are the ones to write again. With partitions, some of
  /// those may be safe too.
  std::uint64_t rows_safe() const;

  // These wait for the writer's threads, so its callbacks must not call them.

  /// Returns when the rows so far would survive a power cut, or without `write.sync` a kill.
  void flush();
  /// Returns when the rows so far are published, and `on_published` has been called for them.
  void roll();
  /// Publishes the last file. A second call does nothing.
  void close();

 private:
  friend class RowWriter<RollingWriter>;
  class State;

  /// Gives the next thread its turn.
  struct INLAY_API EndTurn {
    void operator()(detail::RowStage* stage) const noexcept;
  };
  using StageLock = std::unique_ptr<detail::RowStage, EndTurn>;

  /// Writes to a stage that is locked already.
  struct Turn : RowWriter<Turn> {
    explicit Turn(detail::RowStage* locked) noexcept : stage(locked) {}
    detail::RowStage* take_stage() const noexcept { return stage; }
    detail::RowStage* stage;
  };

  /// Waits for this thread's turn. Null if there is no room for a row and it may not wait for that.
  StageLock take_stage(bool may_wait = true);

  template <class Write>
  bool try_turn(Write write) {
    const StageLock stage = take_stage(false);
    if (stage) write(Turn(stage.get()));
    return stage != nullptr;
  }

  std::unique_ptr<State> state_;
};

}  // namespace inlay
