#include "formats/avro/writer.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/tasks.h"
#include "columnar/dictionaries.h"
#include "columnar/map_keys.h"
#include "columnar/validate.h"
#include "formats/avro/binary.h"
#include "formats/avro/container.h"
#include "formats/avro/record_encoder.h"
#include "metadata/schema_metadata.h"
#include "source/keys/key.h"

namespace inlay::avro {
namespace {

/// Before compression. It is what Java's writer makes, and so what readers size their buffers for.
constexpr std::size_t block_bytes = 64'000;
/// Of the rows in one task, as they lie in memory. A task's set-up takes time for each column, so wide ones get more.
std::size_t task_bytes_for(const Schema& schema) noexcept {
  return std::clamp<std::size_t>(schema.size() << 10, 1 << 20, 8 << 20);
}
/// A dictionary's indices say little about the size of its values, and nulls have no size at all.
constexpr std::size_t least_row_bytes = 32;

/// What the tasks of one writer share.
struct BlockLayout {
  Schema schema;
  BlockCodec codec;
  SyncMarker sync;
  Limits limits;
  AllocatorPtr allocator;
};

SyncMarker random_marker() { return load<SyncMarker>(source::random_bytes(sizeof(SyncMarker)).data()); }

ByteVector encode_header(const BlockLayout& layout) {
  Metadata entries = metadata::fitted(layout.schema).metadata();
  std::erase_if(entries, [](const auto& entry) { return entry.first.starts_with(reserved_key_prefix); });
  entries.emplace_back(codec_key, layout.codec.name());
  entries.emplace_back(schema_key, print_schema(layout.schema.fields()));
  parse_schema(entries.back().second, layout.limits);  // Refuses what a reader with these limits would.
  ByteVector header(layout.allocator);
  header.append(bytes_of(magic));
  append_long(std::ssize(entries), header);
  for (const auto& [key, value] : entries) {
    append_bytes(bytes_of(key), header);
    append_bytes(bytes_of(value), header);
  }
  append_long(0, header);
  header.append(layout.sync);
  return header;
}

/// Checks the rows that are written, and none of the others that share their children.
void validate_rows(const Array& array, const std::string& path) {
  in_column(path, [&] { validate_top_level(array); });
  const DataType& type = array.type();
  if (type.is_list()) validate_rows(spanned_items(array), path);
  for (std::size_t i = 0; type.id() == TypeId::structure && i < type.fields().size(); ++i) {
    validate_rows(array.field(i), fmt::format("{}.{}", path, type.fields()[i].name));
  }
  if (type.id() != TypeId::map) return;
  if (const std::vector<RepeatedKey> repeated = find_repeated_keys(array); !repeated.empty()) {
    throw Error(ErrorKind::invalid_input, repeated[0].message, {.column = path});
  }
}

void list_dictionaries(const Array& array, std::vector<Array>& out) {
  if (array.type().id() == TypeId::dictionary) return out.push_back(array.dictionary());
  for (const Array& child : array.parts().children) list_dictionaries(child, out);
}

/// Turns batches into whole blocks.
class BlockEncoder {
 public:
  BlockEncoder(const BlockLayout& layout, std::size_t expected_bytes)
      : layout_(layout),
        records_(layout.schema, layout.allocator),
        compressed_(layout.allocator),
        blocks_(layout.allocator) {
    blocks_.reserve(expected_bytes);
  }

  void add(const RecordBatch& batch, std::uint64_t first_row) {
    std::size_t row = 0;
    try {
      for (std::size_t i = 0; i < batch.num_columns(); ++i) validate_rows(batch.column(i), batch.schema()[i].name);
    } catch (const Error& error) {
      // Its row is counted within a slice, or among a list's items.
      throw Error(error.kind(), error.message(), {.column = error.place().column});
    }
    records_.bind(batch);
    at_place([&] { return Place{.row = static_cast<std::int64_t>(first_row + row)}; },
             [&] {
               for (; row < batch.num_rows(); ++row) add_row(row);
             });
  }

  Buffer finish() {
    if (rows_ != 0) end_block();
    return blocks_.finish();
  }

 private:
  void add_row(std::size_t row) {
    const std::size_t before = records_.encoded().size();
    records_.encode(row);
    ++rows_;
    if (records_.encoded().size() - before > layout_.limits.max_record_bytes) {
      fail(ErrorKind::limit, "the row takes more than {} bytes (option `max_record_bytes`)",
           layout_.limits.max_record_bytes);
    }
    if (records_.encoded().size() >= block_bytes) end_block();
  }

  void end_block() {
    append_long(std::exchange(rows_, 0), blocks_);
    append_bytes(layout_.codec.compress(records_.encoded(), compressed_), blocks_);
    blocks_.append(layout_.sync);
    records_.clear();
  }

  const BlockLayout& layout_;
  RecordEncoder records_;
  std::int64_t rows_ = 0;  // In the open block.
  ByteVector compressed_;
  ByteVector blocks_;
};

/// Gathers rows until they are worth a task, and writes the tasks' blocks in order.
class AvroWriter final : public FormatWriter {
 public:
  AvroWriter(std::unique_ptr<OutputStream> output, const Schema& schema, const DatasetWriteOptions& options)
      : layout_{schema, BlockCodec(options.compression.value_or(Compression::snappy), options.compression_level),
                random_marker(), options.parquet.limits, options.allocator},
        output_(std::move(output)),
        most_task_bytes_(task_bytes_for(schema)),
        tasks_(std::in_place, options.threads) {
    const std::size_t memory = (options.allocator ? options.allocator : Allocator::root())->tightest_limit();
    most_pending_ =
        tasks_->threads() == 1 ? 0 : std::min<std::size_t>(2 * tasks_->threads(), memory / most_task_bytes_ / 16);
    guarded([this] { emit(encode_header(layout_)); });
  }

  ~AvroWriter() override { discard(); }

  void write(const RecordBatch& batch) override {
    guarded([&] {
      if (batch.schema() != layout_.schema)
        fail(ErrorKind::invalid_input, "the batch has another schema than the file");
      if (batch.num_rows() == 0) return;
      validate_dictionaries(batch);
      const std::size_t row_bytes = std::max(batch.byte_size() / batch.num_rows(), least_row_bytes);
      for (std::size_t first = 0; first < batch.num_rows();) {
        const std::size_t count =
            std::min(batch.num_rows() - first, (most_task_bytes_ - gathered_bytes_) / row_bytes + 1);
        gathered_.push_back(batch.slice(first, count));
        gathered_bytes_ += count * row_bytes;
        first += count;
        if (gathered_bytes_ >= most_task_bytes_ || gathered_.size() * batch.num_columns() >= most_gathered_arrays) {
          start_task();
          write_finished(most_pending_);
        }
      }
    });
  }

  void close() override {
    if (is_closed_) return;
    flush_rows();
    guarded([this] { output_->close(); });
    is_closed_ = true;
    tasks_.reset();
  }

  void discard() noexcept override {
    tasks_.reset();
    if (!is_closed_) output_->discard();
  }

  void flush_rows() override {
    guarded([this] {
      if (!gathered_.empty()) start_task();
      write_finished(0);
    });
  }

  std::uint64_t bytes_written() const noexcept override { return bytes_written_; }
  std::uint64_t expected_bytes() const noexcept override { return bytes_written_ + unwritten_bytes(); }
  std::size_t buffered_memory() override { return unwritten_bytes(); }

 private:
  /// Each has buffers of its own, however few its rows.
  static constexpr std::size_t most_gathered_arrays = 4096;

  void guarded(const std::function<void()>& action) {
    if (!tasks_) fail(ErrorKind::misuse, "the writer has been closed, or has failed");
    try {
      in_file(output_->name(), action);
    } catch (...) {
      discard();
      throw;
    }
  }

  /// Batches mostly share their dictionaries, which are then checked once.
  void validate_dictionaries(const RecordBatch& batch) {
    valid_dictionaries_.resize(batch.num_columns());
    for (std::size_t i = 0; i < batch.num_columns(); ++i) {
      std::vector<Array> dictionaries;
      list_dictionaries(batch.column(i), dictionaries);
      valid_dictionaries_[i].resize(dictionaries.size());
      for (std::size_t j = 0; j < dictionaries.size(); ++j) {
        in_column(batch.schema()[i].name, [&] { valid_dictionaries_[i][j].validate(dictionaries[j]); });
      }
    }
  }

  void start_task() {
    const std::uint64_t first_row = rows_started_;
    for (const RecordBatch& batch : gathered_) rows_started_ += batch.num_rows();
    task_bytes_.push_back(std::exchange(gathered_bytes_, 0));
    tasks_->add([this, batches = std::exchange(gathered_, {}), bytes = task_bytes_.back(), row = first_row]() mutable {
      BlockEncoder encoder(layout_, bytes);
      for (const RecordBatch& batch : batches) encoder.add(batch, std::exchange(row, row + batch.num_rows()));
      return encoder.finish();
    });
  }

  void write_finished(std::size_t most_left) {
    while (tasks_->pending() > most_left) {
      emit(tasks_->next().bytes());
      task_bytes_.pop_front();
    }
  }

  void emit(Bytes bytes) {
    output_->write(bytes);
    bytes_written_ += bytes.size();
  }

  std::size_t unwritten_bytes() const noexcept {
    return std::accumulate(task_bytes_.begin(), task_bytes_.end(), gathered_bytes_);
  }

  const BlockLayout layout_;
  const std::unique_ptr<OutputStream> output_;
  std::uint64_t bytes_written_ = 0;
  bool is_closed_ = false;
  std::vector<std::vector<DictionaryWatch>> valid_dictionaries_;  // For each column.

  const std::size_t most_task_bytes_;
  std::vector<RecordBatch> gathered_;
  std::size_t gathered_bytes_ = 0;
  std::uint64_t rows_started_ = 0;
  std::size_t most_pending_ = 0;
  std::deque<std::size_t> task_bytes_;
  std::optional<OrderedTasks<Buffer>> tasks_;  // Gone once the writer has ended.
};

}  // namespace

std::unique_ptr<FormatWriter> make_writer(std::unique_ptr<OutputStream> output, const Schema& schema,
                                          const DatasetWriteOptions& options) {
  return std::make_unique<AvroWriter>(std::move(output), schema, options);
}

}  // namespace inlay::avro
