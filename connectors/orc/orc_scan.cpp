// A scan cuts each stripe into windows of whole row groups. A task decodes one window, with a cursor that it borrows,
// so that one large stripe keeps all threads busy and a stripe's dictionaries are read once for each thread.

#include "connectors/orc/orc_scan.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <numeric>

#include "base/tasks.h"
#include "columnar/leaves.h"
#include "connectors/orc/pruning.h"
#include "connectors/orc/types.h"
#include "connectors/orc/vector_reader.h"

namespace inlay::orc_format {
namespace {

/// A batch takes time for each column, so wide ones get more.
std::size_t usual_window_bytes(std::size_t columns) noexcept { return std::max<std::size_t>(4 << 20, columns << 14); }

/// What the windows of one stripe share.
struct Stripe {
  std::uint64_t first_row = 0;
  std::optional<LegacyCalendar> legacy_calendar;
  /// For a remote file, the streams of the selected columns, which the first window fetches at once.
  std::shared_ptr<FetchedRanges> streams;
  std::once_flag fetched;
};

struct Window {
  std::shared_ptr<Stripe> stripe;
  RowRange rows;
};

orc::RowReaderOptions options_for(const orc::Type& root, const ScanRequest& request) {
  orc::RowReaderOptions options;
  options.setUseTightNumericVector(true).forcedScaleOnHive11Decimal(undeclared_scale);
  if (!request.columns) return options;
  std::list<std::uint64_t> ids;
  for (const ColumnPath& path : *request.columns) ids.push_back(column_id_at(root, path));
  // A count reads one column, whose values bear out the number of rows that each stripe claims.
  if (ids.empty()) ids.push_back(root.getSubtypeCount() != 0 && root.getKind() == orc::STRUCT ? 1 : 0);
  return options.includeTypes(ids);
}

/// Reads rows at any position of a file, for one thread at a time.
struct Cursor {
  Cursor(const OrcFile& file, const ScanRequest& request)
      : reader(file.file, file.tail, request.allocator),
        rows(reader->createRowReader(options_for(reader->getType(), request))) {}

  FileReader reader;
  std::unique_ptr<orc::RowReader> rows;
  std::unique_ptr<orc::ColumnVectorBatch> vectors;
  std::uint64_t position = 0;
};

/// About how many bytes a row of the selected columns takes in the library's vectors and in arrays.
std::size_t bytes_in_row(const orc::Reader& reader, const std::vector<bool>& is_selected) {
  constexpr double bytes_in_value = 16;
  const std::unique_ptr<orc::Statistics> statistics = reader.getStatistics();
  double bytes = 0;
  for (std::uint32_t id = 0; id < std::min<std::size_t>(is_selected.size(), statistics->getNumberOfColumns()); ++id) {
    if (!is_selected[id]) continue;
    const orc::ColumnStatistics* const column = statistics->getColumnStatistics(id);
    bytes += bytes_in_value * static_cast<double>(std::max(column->getNumberOfValues(), reader.getNumberOfRows()));
    const auto add_lengths = [&](const auto* typed) {
      if (typed != nullptr && typed->hasTotalLength()) bytes += static_cast<double>(typed->getTotalLength());
    };
    add_lengths(dynamic_cast<const orc::StringColumnStatistics*>(column));
    add_lengths(dynamic_cast<const orc::BinaryColumnStatistics*>(column));
  }
  return static_cast<std::size_t>(std::clamp(bytes / (static_cast<double>(reader.getNumberOfRows()) + 1), 1.0, 1e12));
}

class OrcScan final : public Scan {
 public:
  OrcScan(std::shared_ptr<const OrcFile> file, ScanRequest request)
      : file_(std::move(file)),
        request_(std::move(request)),
        planner_(std::make_shared<Cursor>(*file_, request_)),
        tasks_(request_.threads) {
    std::vector<Field> fields = file_->fields_of(planner_->rows->getSelectedType());
    schema_ = Schema(with_text_as_binary(std::move(fields), request_.as_binary), file_->schema.metadata());
    is_selected_ = planner_->rows->getSelectedColumns();
    std::exclusive_scan(file_->stripe_rows.begin(), file_->stripe_rows.end(), std::back_inserter(first_rows_),
                        std::uint64_t{0});
    if (!request_.parts) {
      request_.parts.emplace(first_rows_.size());
      std::iota(request_.parts->begin(), request_.parts->end(), 0);
    }
    choose_sizes();
    if (max_pending_ == 1) idle_cursors_.push_back(planner_);  // Planning and reading then take turns.
  }

  const Schema& schema() const noexcept override { return schema_; }
  ScanStats stats() const override { return stats_; }

  std::optional<RecordBatch> next() override {
    return in_file(file_->file->name(),
                   [this] { return with_library(ErrorKind::corrupt, [this] { return next_batch(); }); });
  }

 private:
  void choose_sizes() {
    const std::size_t room =
        std::min(request_.read_ahead_bytes,
                 (request_.allocator ? request_.allocator : Allocator::root())->available_bytes() / 4);
    const std::size_t row_bytes = bytes_in_row(*planner_->reader, is_selected_);
    const std::size_t batch_bytes = std::min(usual_window_bytes(std::ranges::count(is_selected_, true)), room / 4);
    batch_rows_ = std::clamp<std::size_t>(batch_bytes / row_bytes, 1, request_.batch_rows);
    // A window starts where the index lets a cursor start, or else where a batch does.
    const std::uint64_t stride = planner_->reader->getRowIndexStride();
    const bool holds_row_group = stride != 0 && stride <= room / 4 / row_bytes;
    window_rows_ = holds_row_group ? std::max<std::uint64_t>(batch_rows_ / stride, 1) * stride : batch_rows_;
    max_pending_ =
        holds_row_group ? std::clamp<std::size_t>(room / (window_rows_ * row_bytes), 1, tasks_.threads() + 1) : 1;
    if (tasks_.threads() == 1 || planner_->reader->getNumberOfRows() <= window_rows_) max_pending_ = 1;
  }

  std::optional<RecordBatch> next_batch() {
    while (ready_.empty()) {
      while (tasks_.pending() < max_pending_ && plan_window()) continue;
      if (tasks_.pending() == 0) return std::nullopt;
      ready_ = tasks_.next();
    }
    RecordBatch batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

  /// False if no rows are left.
  bool plan_window() {
    while (unplanned_.empty()) {
      if (next_part_ == request_.parts->size()) return false;
      plan_stripe(request_.parts->at(next_part_++));
    }
    RowRange& range = unplanned_.front();
    const std::uint64_t count = std::min(range.count, window_rows_);
    tasks_.add([this, window = Window{stripe_, {range.first, count}}] { return read_window(window); });
    range = {range.first + count, range.count - count};
    if (range.count == 0) unplanned_.pop_front();
    return true;
  }

  void plan_stripe(std::size_t index) {
    if (file_->stripe_rows.at(index) == 0) return;
    const std::vector<RowRange> ranges =
        rows_that_may_match(*file_, *planner_->reader, index, request_.prune ? request_.filter : Expression());
    ++(ranges.empty() ? stats_.row_groups_skipped : stats_.row_groups_read);
    if (ranges.empty()) return;
    unplanned_.assign(ranges.begin(), ranges.end());
    const std::unique_ptr<orc::StripeInformation> layout = planner_->reader->getStripe(index);
    stripe_ = std::make_shared<Stripe>();
    stripe_->first_row = first_rows_[index];
    if (file_->has_legacy_calendar) stripe_->legacy_calendar.emplace(layout->getWriterTimezone());
    if (file_->file->is_remote()) stripe_->streams = streams_of(*layout);
  }

  std::shared_ptr<FetchedRanges> streams_of(const orc::StripeInformation& layout) const {
    auto streams = std::make_shared<FetchedRanges>();
    for (std::uint64_t i = 0; i < layout.getNumberOfStreams(); ++i) {
      const std::unique_ptr<orc::StreamInformation> stream = layout.getStreamInformation(i);
      const bool is_wanted = stream->getColumnId() < is_selected_.size() && is_selected_[stream->getColumnId()];
      if (is_wanted && stream->getLength() != 0) streams->ranges.push_back({stream->getOffset(), stream->getLength()});
    }
    streams->ranges.push_back(
        {layout.getOffset() + layout.getIndexLength() + layout.getDataLength(), layout.getFooterLength()});
    return streams;
  }

  std::deque<RecordBatch> read_window(const Window& window) {
    Stripe& stripe = *window.stripe;
    if (stripe.streams) {
      std::call_once(stripe.fetched, [&] {
        stripe.streams->contents = file_->file->read_ranges(stripe.streams->ranges, request_.allocator);
      });
    }
    const std::uint64_t first = stripe.first_row + window.rows.first;
    std::shared_ptr<Cursor> cursor = borrow_cursor(first);
    cursor->reader.use(stripe.streams);
    if (cursor->position != first) cursor->rows->seekToRow(first);
    const VectorReader reader{request_.allocator, file_->drops_finer_time,
                              stripe.legacy_calendar ? &*stripe.legacy_calendar : nullptr};
    std::deque<RecordBatch> batches;
    for (std::uint64_t left = window.rows.count; left != 0; left -= batches.back().num_rows()) {
      batches.push_back(read_batch(*cursor, std::min<std::uint64_t>(left, batch_rows_), reader));
    }
    cursor->position = first + window.rows.count;
    const std::lock_guard lock(mutex_);
    idle_cursors_.push_back(std::move(cursor));
    return batches;
  }

  std::shared_ptr<Cursor> borrow_cursor(std::uint64_t position) {
    std::unique_lock lock(mutex_);
    if (idle_cursors_.empty()) {
      lock.unlock();
      return std::make_shared<Cursor>(*file_, request_);
    }
    const auto in_place = std::ranges::find(idle_cursors_, position, &Cursor::position);
    if (in_place != idle_cursors_.end()) std::swap(*in_place, idle_cursors_.back());
    std::shared_ptr<Cursor> cursor = std::move(idle_cursors_.back());
    idle_cursors_.pop_back();
    return cursor;
  }

  RecordBatch read_batch(Cursor& cursor, std::size_t rows, const VectorReader& reader) const {
    // The library reads as many rows as the vectors have room for.
    if (!cursor.vectors || cursor.vectors->capacity != rows) cursor.vectors = cursor.rows->createRowBatch(rows);
    if (!cursor.rows->next(*cursor.vectors) || cursor.vectors->numElements != rows)
      fail(ErrorKind::corrupt, "a stripe lacks rows");
    const orc::Type& root = cursor.rows->getSelectedType();
    const auto* const fields = dynamic_cast<const orc::StructVectorBatch*>(cursor.vectors.get());
    std::vector<Array> columns;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      columns.push_back(in_column(schema_[i].name, [&] {
        return fields != nullptr ? reader.read(*fields->fields[i], rows, *root.getSubtype(i), schema_[i])
                                 : reader.read(*cursor.vectors, rows, root, schema_[i]);
      }));
    }
    return RecordBatch(schema_, std::move(columns), rows);
  }

  const std::shared_ptr<const OrcFile> file_;
  ScanRequest request_;
  const std::shared_ptr<Cursor> planner_;  // Reads statistics and stripes' footers, on the caller's thread.
  Schema schema_;
  std::vector<bool> is_selected_;  // By column id.
  std::vector<std::uint64_t> first_rows_;
  std::size_t batch_rows_ = 0;
  std::uint64_t window_rows_ = 0;
  std::size_t max_pending_ = 0;

  std::size_t next_part_ = 0;
  std::shared_ptr<Stripe> stripe_;
  std::deque<RowRange> unplanned_;
  std::deque<RecordBatch> ready_;
  ScanStats stats_{.files_read = 1};

  std::mutex mutex_;
  std::vector<std::shared_ptr<Cursor>> idle_cursors_;
  OrderedTasks<std::deque<RecordBatch>> tasks_;  // Last, as its tasks use the others.
};

}  // namespace

std::unique_ptr<Scan> scan_orc(std::shared_ptr<const OrcFile> file, const ScanRequest& request) {
  return std::make_unique<OrcScan>(std::move(file), request);
}

}  // namespace inlay::orc_format
