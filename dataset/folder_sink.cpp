#include "dataset/folder_sink.h"

#include <inlay/table.h>

#include <algorithm>
#include <atomic>

#include "base/fail.h"
#include "base/machine.h"
#include "base/tasks.h"
#include "columnar/dictionaries.h"
#include "compute/cast.h"
#include "dataset/folder_layout.h"
#include "dataset/memory_limit.h"
#include "dataset/partition_sorter.h"
#include "dataset/period_check.h"
#include "dataset/sorting_sink.h"
#include "dataset/spill_file.h"
#include "io/locations.h"

namespace inlay::dataset {
namespace {

constexpr std::size_t most_chunk_bytes = std::size_t{8} << 20;
constexpr std::size_t most_slice_rows = std::size_t{1} << 16;
/// So many partitions are worked on at once if they are large, as each then holds a chunk and a row group.
constexpr std::size_t usual_lanes = 8;
/// Fewer rows than make this size are joined with their neighbours before they are written.
constexpr std::size_t least_unjoined_bytes = std::size_t{256} << 10;

/// The defaults suit a whole machine, and a container may allow less.
DatasetWriteOptions within_process_limits(DatasetWriteOptions options) {
  options.max_open_files = std::min(options.max_open_files, open_file_allowance());
  options.memory_budget = std::min(options.memory_budget, limit_of(options.allocator) / 4);
  return options;
}

/// Rows of one partition in one held chunk.
struct HeldRows {
  std::uint32_t chunk = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// A partition's rows so far are in its files, then in the temporary file, and then in memory.
struct Partition {
  std::unique_ptr<FileSink> file{};
  Schema file_schema{};
  std::vector<ByteRange> spilled{};
  std::vector<HeldRows> held{};
  std::size_t spilled_bytes = 0;
  std::size_t held_bytes = 0;
  bool has_slot = false;  // Whether it counts against the cap on open files.
};

class FolderSink final : public Sink {
 public:
  explicit FolderSink(FolderWrite& write)
      : write_(write),
        schema_(write.schema()),
        options_(within_process_limits(write.options())),
        layout_(write.layout()),
        sorter_(layout_.held, layout_.keys, options_.threads, options_.allocator),
        chunk_bytes_(std::clamp<std::size_t>(options_.memory_budget / 24, 1, most_chunk_bytes)) {
    std::vector<Field> fields(layout_.held.fields().begin(), layout_.held.fields().end());
    for (const std::size_t key : layout_.key_columns)
      fields.push_back({schema_[key].name, self_contained(schema_[key].type)});
    pending_schema_ = Schema(std::move(fields));
    spilled_.emplace(spill_folder(*options_.file_system, write.folder()), true, encryption_of(options_),
                     options_.allocator);
  }

  void write(const RecordBatch& batch) override {
    check_batch(batch, schema_, options_.threads);
    const std::size_t row_bytes = batch.byte_size() / std::max<std::size_t>(batch.num_rows(), 1) + 1;
    const bool may_grow = layout_.held != layout_.stored;
    const std::size_t step =
        std::clamp<std::size_t>(chunk_bytes_ / row_bytes, 1, may_grow ? most_slice_rows : UINT32_MAX);
    for (std::size_t first = 0; first < batch.num_rows(); first += step) {
      add_pending(batch.slice(first, std::min(step, batch.num_rows() - first)));
      if (pending_bytes_ >= chunk_bytes_ - chunk_bytes_ / 4) sort_pending();
      if (held_bytes_ >= options_.memory_budget / 3) release_held();
    }
  }

  void close() override {
    sort_pending();
    hold_all_sorted();
    // The open files go first, so that the cap holds for the rest.
    for (const bool is_open : {true, false}) {
      for_each_partition([&](const Partition& partition) { return partition.has_slot == is_open; },
                         [&](std::size_t index) {
                           drain(index, options_.memory_budget / 4 / std::min(partitions_.size(), usual_lanes));
                           close_file(partitions_[index]);
                         });
    }
    chunks_.clear();
    spilled_.reset();  // Or syncing its file system would write it out.
  }

  std::uint64_t bytes() const noexcept override { return bytes_; }
  std::uint64_t files() const noexcept override { return files_; }
  std::vector<std::string> notes() const override { return sorter_.notes(); }

 private:
  void add_pending(const RecordBatch& rows) {
    std::vector<Array> columns;
    for (const auto* indices : {&layout_.data_columns, &layout_.key_columns}) {
      for (const std::size_t index : *indices) columns.push_back(rows.column(index));
    }
    const std::size_t values_to_cast = layout_.held == layout_.stored ? 0 : rows.num_rows() * columns.size();
    parallel_for(columns.size(), threads_for(values_to_cast, columns.size(), options_.threads), [&](std::size_t i) {
      columns[i] = compute::cast(columns[i], pending_schema_[i].type, options_.allocator);
    });
    const RecordBatch& added = pending_.emplace_back(pending_schema_, std::move(columns), rows.num_rows());
    pending_bytes_ +=
        added.byte_size() + added.num_rows() * sizeof(std::uint32_t) / 2 + added.num_columns() * sizeof(ArrayParts);
  }

  /// The rows count as held from now on, so that the number of threads has no say in when they are released.
  void sort_pending() {
    if (pending_.empty()) return;
    sorter_.add(std::exchange(pending_, {}));
    held_bytes_ += std::exchange(pending_bytes_, 0);
    if (sorter_.is_full()) hold_next_sorted();
  }

  void hold_next_sorted() {
    const PartitionSorter::Chunk sorted = sorter_.next();
    partitions_.resize(sorter_.size());
    const auto chunk = static_cast<std::uint32_t>(chunks_.size());
    const std::size_t bytes = chunks_.emplace_back(sorted.rows).byte_size();
    for (const auto& [number, first, count] : sorted.groups) {
      partitions_[number].held.push_back({chunk, first, count});
      partitions_[number].held_bytes += bytes * count / sorted.rows.num_rows();
    }
  }

  void hold_all_sorted() {
    while (sorter_.pending() != 0) hold_next_sorted();
  }

  void release_held() {
    hold_all_sorted();
    const std::size_t row_group_bytes = options_.memory_budget / 4 / std::max<std::size_t>(give_out_slots(), 1);
    for_each_partition([](const Partition& partition) { return !partition.held.empty() || partition.file; },
                       [&](std::size_t index) {
                         partitions_[index].has_slot ? drain(index, row_group_bytes) : spill(partitions_[index]);
                       });
    chunks_.clear();
    held_bytes_ = 0;
  }

  /// Partitions with many held rows get an open file, if need be from one that has none. Returns how many have one.
  std::size_t give_out_slots() {
    std::size_t open = std::ranges::count(partitions_, true, &Partition::has_slot);
    auto idle = partitions_.begin();
    for (Partition& partition : partitions_) {
      if (partition.has_slot || partition.held_bytes < options_.memory_budget / 64) continue;
      if (open == options_.max_open_files) {
        idle = std::find_if(idle, partitions_.end(),
                            [](const Partition& other) { return other.has_slot && other.held.empty(); });
        if (idle == partitions_.end()) break;
        close_file(*idle);
        idle->has_slot = false;
        --open;
      }
      partition.has_slot = true;
      ++open;
    }
    return open;
  }

  void for_each_partition(const std::function<bool(const Partition&)>& is_wanted,
                          const std::function<void(std::size_t)>& work) {
    std::vector<std::size_t> indices;
    std::size_t largest = 0;
    for (std::size_t i = 0; i < partitions_.size(); ++i) {
      if (!is_wanted(partitions_[i])) continue;
      indices.push_back(i);
      largest = std::max(largest, partitions_[i].held_bytes + partitions_[i].spilled_bytes);
    }
    const bool has_latency = options_.file_system->has_latency();
    // A lane holds its partition's rows twice at most, and a writer's buffers.
    const std::size_t affordable = options_.memory_budget / 4 / (2 * largest + (std::size_t{1} << 20));
    const std::size_t lanes =
        std::min(has_latency ? 2 * usual_lanes : std::max(affordable, usual_lanes), options_.max_open_files);
    parallel_for(indices.size(), has_latency ? waiting_threads(options_.threads) : options_.threads, lanes,
                 [&](std::size_t i) { work(indices[i]); });
  }

  /// Hands the held rows, and the spilled ones before them if asked, to `take_rows` in batches of about a chunk.
  void gather(Partition& partition, bool with_spilled, const std::function<void(const RecordBatch&)>& take_rows) {
    std::vector<RecordBatch> parts;
    std::size_t bytes = 0;
    const auto hand_over = [&] {
      if (!parts.empty()) take_rows(Table(layout_.held, std::exchange(parts, {})).combine(options_.allocator));
      bytes = 0;
    };
    const auto add = [&](RecordBatch part) {
      const std::size_t size = part.byte_size();
      const bool goes_alone = size >= least_unjoined_bytes;
      if (goes_alone || bytes + size > chunk_bytes_ / 2) hand_over();
      bytes += size;
      parts.push_back(std::move(part));
      if (goes_alone) hand_over();
    };
    for (const ByteRange range : with_spilled ? std::exchange(partition.spilled, {}) : std::vector<ByteRange>()) {
      add(Table(*spilled_->read(range)).combine(options_.allocator));
      partition.spilled_bytes -= range.length;
    }
    for (const HeldRows& rows : std::exchange(partition.held, {}))
      add(chunks_[rows.chunk].slice(rows.first, rows.count));
    hand_over();
    partition.held_bytes = 0;
  }

  void spill(Partition& partition) {
    gather(partition, false, [&](const RecordBatch& rows) {
      partition.spilled_bytes += partition.spilled.emplace_back(spilled_->append({&rows, 1})).length;
    });
  }

  /// Writes all of a partition's waiting rows to its files.
  void drain(std::size_t index, std::size_t row_group_bytes) {
    Partition& partition = partitions_[index];
    gather(partition, true, [&](RecordBatch rows) {
      while (rows.num_rows() != 0) {
        const std::uint64_t file_bytes = partition.file ? partition.file->expected_bytes() : 0;
        const std::size_t count = rows_that_fit(rows, file_bytes, options_.max_file_bytes);
        RecordBatch part = as_stored(rows.slice(0, count));
        if (!partition.file) open_file(index, part);
        if (!keeps_unused_entries(*layout_.format, options_))
          part = without_unused_ordered_entries(part, options_.allocator);
        const bool takes_any_layout = layout_.format->traits().takes_any_layout;
        partition.file->write(takes_any_layout ? part : with_orders_of(partition.file_schema, part));
        partition.file->hold_at_most(row_group_bytes);
        rows = rows.slice(count, rows.num_rows() - count);
        if (options_.max_file_bytes && partition.file->is_nearly(*options_.max_file_bytes)) close_file(partition);
      }
    });
    if (partition.file) partition.file->hold_at_most(row_group_bytes);
  }

  RecordBatch as_stored(RecordBatch rows) const {
    if (layout_.format->traits().takes_any_layout) return rows;
    std::vector<Array> columns;
    for (std::size_t i = 0; i < rows.num_columns(); ++i) {
      columns.push_back(compute::cast(rows.column(i), layout_.stored[i].type, options_.allocator));
    }
    return {layout_.stored, std::move(columns)};
  }

  /// The files are read together, so one that would hold only a part of a scale must not call it ordered.
  Schema schema_of_file(const RecordBatch& first_rows) const {
    return keeps_unused_entries(*layout_.format, options_) ? layout_.stored
                                                           : without_partial_orders(layout_.stored, first_rows);
  }

  void open_file(std::size_t index, const RecordBatch& first_rows) {
    Partition& partition = partitions_[index];
    partition.file_schema = schema_of_file(first_rows);
    DatasetWriteOptions options = layout_.file_options;
    if (!partition.has_slot && partitions_.size() >= usual_lanes) options.threads = 1;
    partition.file = std::make_unique<FileSink>(write_.create(sorter_.folder(index)), *layout_.format,
                                                partition.file_schema, options);
  }

  void close_file(Partition& partition) {
    if (!partition.file) return;
    write_.close(*partition.file);
    bytes_ += std::exchange(partition.file, nullptr)->bytes();
    ++files_;
  }

  FolderWrite& write_;
  Schema schema_;
  DatasetWriteOptions options_;
  const FolderLayout& layout_;
  PartitionSorter sorter_;
  std::size_t chunk_bytes_;

  Schema pending_schema_;  // The held columns, and then the keys.
  std::vector<RecordBatch> pending_;
  std::size_t pending_bytes_ = 0;
  std::vector<RecordBatch> chunks_;
  std::size_t held_bytes_ = 0;
  std::vector<Partition> partitions_;
  std::optional<SpillFile> spilled_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> files_ = 0;
};

}  // namespace

std::unique_ptr<Sink> create_staging_sink(FolderWrite& write, const Schema& schema) {
  auto sink = sorting(std::make_unique<FolderSink>(write), true, write.schema(), write.folder(), write.options());
  sink = checking_periods(std::move(sink), write.schema(), write.folder(), write.options());
  if (!write.append_target()) return sink;
  return write.append_target()->conforming(std::move(sink), schema, write.options().allocator);
}

}  // namespace inlay::dataset
