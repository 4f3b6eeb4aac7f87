#include "formats/avro/scan.h"

#include <algorithm>
#include <deque>
#include <map>

#include "base/read_ahead.h"
#include "base/tasks.h"
#include "columnar/leaves.h"
#include "formats/avro/record_decoder.h"

namespace inlay::avro {
namespace {

/// Each task has a builder for each field, on the ordinary heap, where no allocator counts it.
constexpr std::size_t most_fields_ahead = 100'000;

/// What is left of a ColumnPath below some field.
using PathRest = std::span<const std::string>;

/// A record or an array with only what the paths lead to. Maps and unions are read whole.
DataType type_on(const Type& type, std::span<const PathRest> paths);

std::vector<Field> fields_on(const Type& record, std::span<const PathRest> paths) {
  std::map<std::string_view, std::vector<PathRest>> paths_by_name;
  for (const PathRest path : paths) paths_by_name[path[0]].push_back(path.subspan(1));
  std::vector<Field> fields;
  for (const Member& member : record.members) {
    const auto found = paths_by_name.find(member.field.name);
    if (found != paths_by_name.end()) fields.emplace_back(member.field).type = type_on(*member.type, found->second);
  }
  return fields;
}

DataType type_on(const Type& type, std::span<const PathRest> paths) {
  if (std::ranges::any_of(paths, &PathRest::empty)) return type.field.type;
  if (type.kind == Kind::optional || type.kind == Kind::constant) return type_on(*type.members[0].type, paths);
  if (type.kind == Kind::record) return DataType::structure(fields_on(type, paths));
  if (type.field.type.id() != TypeId::list) return type.field.type;
  Field item = type.members[0].field;
  item.type = type_on(*type.members[0].type, paths);
  return DataType::list(std::move(item));
}

Schema requested_schema(const OpenFile& file, const ScanRequest& request) {
  std::vector<Field> fields(file.schema.fields().begin(), file.schema.fields().end());
  if (request.columns) {
    const std::vector<PathRest> paths(request.columns->begin(), request.columns->end());
    fields = fields_on(*file.header.row, paths);
  }
  return Schema(with_text_as_binary(std::move(fields), request.as_binary), file.schema.metadata());
}

struct BatchSize {
  std::size_t rows;
  std::size_t bytes;
};

/// Makes batches of one run of blocks after another. A run mostly makes one, but a block can be of any size.
class RunDecoder {
 public:
  RunDecoder(const OpenFile& file, const Schema& wanted, BatchSize most, const AllocatorPtr& allocator)
      : file_(file),
        most_(most),
        records_(*file.header.row, wanted, file.legacy_calendar.get(), file.limits, allocator),
        decompressed_(allocator) {}

  void start(BlockRun run) {
    run_ = std::move(run);
    next_block_ = 0;
  }
  bool is_done() const noexcept { return rows_left_ == 0 && next_block_ == run_.blocks.size(); }

  RecordBatch next_batch() try {
    while (!is_done()) {
      if (rows_left_ == 0) open_block(run_.blocks[next_block_++]);
      rows_left_ -=
          records_.decode(in_, std::min<std::uint64_t>(rows_left_, most_.rows - records_.rows()), most_.bytes);
      if (rows_left_ != 0) break;
      if (in_.remaining() != 0) fail(ErrorKind::corrupt, "{} bytes follow the last row", in_.remaining());
    }
    if (is_done()) run_.bytes = {};
    return records_.finish();
  } catch (const Error& error) {
    // The builders blame their caller for a value that their type cannot hold.
    const ErrorKind kind = error.kind() == ErrorKind::invalid_input ? ErrorKind::corrupt : error.kind();
    const std::uint64_t offset = run_.blocks[next_block_ - 1].offset;
    throw Error(kind, fmt::format("{}, in the block at byte {}", error.message(), offset), error.place());
  }

 private:
  void open_block(const Block& block) {
    const Bytes stored = run_.bytes.bytes().subspan(block.data.offset, block.data.length);
    in_ = BinaryReader(file_.header.codec.decompress(stored, decompressed_, file_.limits, file_.verify_checksums));
    rows_left_ = block.rows;
    const Type& row = *file_.header.row;
    if (!row.is_zero_width && block.rows > in_.remaining()) {
      fail(ErrorKind::corrupt, "{} rows cannot fit in {} bytes", block.rows, in_.remaining());
    }
    // Rows that take no bytes count with the memory that they will take.
    if (row.is_zero_width)
      check_block_size(std::min(block.rows, UINT64_MAX / row.slot_bytes) * row.slot_bytes, file_.limits);
  }

  const OpenFile& file_;
  const BatchSize most_;
  RecordDecoder records_;
  BlockRun run_;
  std::size_t next_block_ = 0;
  ByteVector decompressed_;
  BinaryReader in_;
  std::uint64_t rows_left_ = 0;  // In the open block.
};

/// The calling thread reads runs of blocks, and a task makes the first batch of each.
class BlockScan final : public RecordBatchReader {
 public:
  BlockScan(std::shared_ptr<const OpenFile> file, NextStretch next_stretch, const ScanRequest& request)
      : file_(std::move(file)),
        next_stretch_(std::move(next_stretch)),
        schema_(requested_schema(*file_, request)),
        allocator_(request.allocator),
        budget_(allocator_, request.read_ahead_bytes),
        most_{std::max<std::size_t>(std::min(request.batch_rows, request.limit.value_or(SIZE_MAX)), 1),
              std::clamp<std::size_t>(budget_.limit() / 4, 64 << 10, 32 << 20)},
        tasks_(request.threads) {}

  const Schema& schema() const noexcept override { return schema_; }

  std::optional<RecordBatch> next() override {
    if (error_) std::rethrow_exception(error_);
    try {
      return in_file(file_->name, [this] { return next_batch(); });
    } catch (...) {
      error_ = std::current_exception();
      throw;
    }
  }

 private:
  struct Decoded {
    std::unique_ptr<RunDecoder> decoder;
    RecordBatch batch;
  };

  std::optional<RecordBatch> next_batch() {
    if (current_ && !current_->is_done()) return current_->next_batch();
    if (current_) idle_.push_back(std::move(current_));
    start_more();
    if (tasks_.pending() == 0) {
      if (read_error_) std::rethrow_exception(read_error_);
      return {};
    }
    Decoded decoded = tasks_.next();
    if (!reservations_.empty()) reservations_.pop_front();
    current_ = std::move(decoded.decoder);
    ++finished_;
    // The estimate rises at once and falls slowly.
    run_memory_ = std::max(run_bytes() + 2 * decoded.batch.byte_size(), run_memory_ - run_memory_ / 8);
    return std::move(decoded.batch);
  }

  /// The stored bytes of a run, which values may well take sixteen times. A batch takes time for each column, so wide
  /// ones get more.
  std::size_t run_bytes() const noexcept {
    const std::size_t usual = file_->header.codec.is_null() ? 1 << 20 : 512 << 10;
    return std::min(most_.bytes / 16, std::max(usual, schema_.size() << 12));
  }

  /// Goes further ahead as batches are taken, since the caller may want only the first.
  void start_more() {
    const auto threads = static_cast<std::size_t>(tasks_.threads());
    const std::size_t affordable = most_fields_ahead / file_->header.row->extent.nodes + 1;
    const std::size_t depth = threads == 1 ? 1 : std::min({4 * threads, affordable, finished_ + 1});
    while (tasks_.pending() < depth) {
      const bool is_ahead = tasks_.pending() != 0;
      std::optional<ReadAheadBudget::Reservation> reservation;
      if (is_ahead) reservation = budget_.try_reserve(run_memory_);
      if (is_ahead && (!reservation || (reader_ && !reader_->is_ready()))) return;
      BlockRun run = next_run();
      if (run.blocks.empty()) return;
      run_memory_ = std::max(run_memory_, run.bytes.size());
      std::unique_ptr<RunDecoder> decoder = take_decoder();
      decoder->start(std::move(run));
      tasks_.add([decoder = std::move(decoder)]() mutable {
        RecordBatch batch = decoder->next_batch();
        return Decoded{std::move(decoder), std::move(batch)};
      });
      if (reservation) reservations_.push_back(std::move(*reservation));
    }
  }

  /// Empty at the end. A failure is kept until the runs before it have been delivered.
  BlockRun next_run() try {
    while (!read_error_) {
      if (!reader_) reader_ = next_stretch_();
      if (!reader_) break;
      if (BlockRun run = reader_->read_run(run_bytes(), most_.rows); !run.blocks.empty()) return run;
      reader_.reset();
    }
    return {};
  } catch (const Error&) {
    read_error_ = std::current_exception();
    return {};
  }

  std::unique_ptr<RunDecoder> take_decoder() {
    if (idle_.empty()) return std::make_unique<RunDecoder>(*file_, schema_, most_, allocator_);
    std::unique_ptr<RunDecoder> decoder = std::move(idle_.back());
    idle_.pop_back();
    return decoder;
  }

  const std::shared_ptr<const OpenFile> file_;
  const NextStretch next_stretch_;
  const Schema schema_;
  const AllocatorPtr allocator_;
  const ReadAheadBudget budget_;
  const BatchSize most_;

  std::unique_ptr<ContainerReader> reader_;
  std::exception_ptr read_error_;
  std::exception_ptr error_;
  std::unique_ptr<RunDecoder> current_;  // That of the last batch.
  std::vector<std::unique_ptr<RunDecoder>> idle_;
  std::size_t finished_ = 0;
  std::size_t run_memory_ = 0;
  std::deque<ReadAheadBudget::Reservation> reservations_;  // For the pending tasks behind the first.
  OrderedTasks<Decoded> tasks_;                            // Last, so that they end first.
};

}  // namespace

BatchStream scan_blocks(std::shared_ptr<const OpenFile> file, NextStretch next_stretch, const ScanRequest& request) {
  return std::make_unique<BlockScan>(std::move(file), std::move(next_stretch), request);
}

}  // namespace inlay::avro
