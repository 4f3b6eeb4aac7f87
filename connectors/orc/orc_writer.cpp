#include "connectors/orc/orc_writer.h"

#include <algorithm>
#include <numeric>

#include "columnar/validate.h"
#include "connectors/orc/library.h"
#include "connectors/orc/types.h"
#include "connectors/orc/vector_writer.h"

namespace inlay::orc_format {
namespace {

/// Gathers the library's small writes. Whoever owns it closes the output.
class Output final : public orc::OutputStream {
 public:
  Output(inlay::OutputStream& output, const AllocatorPtr& allocator) : output_(output), gathered_(allocator) {}

  const std::string& getName() const override { return output_.name(); }
  std::uint64_t getLength() const override { return length_; }
  std::uint64_t getNaturalWriteSize() const override { return 128 << 10; }

  void write(const void* bytes, std::size_t size) override {
    gathered_.append(Bytes(static_cast<const std::uint8_t*>(bytes), size));
    length_ += size;
    if (gathered_.size() >= getNaturalWriteSize()) flush();
  }

  void flush() override {
    output_.write(gathered_);
    gathered_.clear();
  }

  void close() override { flush(); }

 private:
  inlay::OutputStream& output_;
  ByteVector gathered_;
  std::uint64_t length_ = 0;
};

orc::CompressionKind codec_for(Compression compression) {
  switch (compression) {
    case Compression::uncompressed: return orc::CompressionKind_NONE;
    case Compression::snappy: return orc::CompressionKind_SNAPPY;
    case Compression::gzip: return orc::CompressionKind_ZLIB;
    case Compression::zstd: return orc::CompressionKind_ZSTD;
    case Compression::lz4: return orc::CompressionKind_LZ4;
    default: fail(ErrorKind::unsupported, "ORC's codecs are snappy, gzip, zstd and lz4");
  }
}

/// The library holds a whole stripe, and only ends one when it is full.
std::uint64_t stripe_bytes_for(const DatasetWriteOptions& options) {
  std::uint64_t bytes = std::uint64_t{64} << 20;
  const std::size_t open_files = options.partition_by.empty() ? 1 : std::max<std::size_t>(options.max_open_files, 1);
  bytes = std::min<std::uint64_t>(bytes, options.memory_budget / open_files / 2);
  if (options.allocator) bytes = std::min<std::uint64_t>(bytes, options.allocator->tightest_limit() / open_files / 8);
  return std::min(bytes, options.max_file_bytes.value_or(UINT64_MAX) / 4);
}

class OrcWriter final : public FormatWriter {
 public:
  OrcWriter(std::unique_ptr<OutputStream> output, Schema schema, const DatasetWriteOptions& options)
      : schema_(std::move(schema)),
        type_(root_type_for(schema_.fields())),
        output_(std::move(output)),
        stream_(*output_, options.allocator),
        pool_(options.allocator) {
    constexpr double most_distinct_share = 0.8;
    if (options.compression_level) fail(ErrorKind::unsupported, "ORC takes no option `compression_level`");
    orc::WriterOptions settings;
    settings.setCompression(codec_for(options.compression.value_or(Compression::snappy)))
        .setStripeSize(stripe_bytes_for(options))
        .setDictionaryKeySizeThreshold(most_distinct_share)
        .setMemoryBlockSize(8 << 10)
        .setMemoryPool(&pool_);
    writer_ = orc::createWriter(*type_, &stream_, settings);
    for (const auto& [key, value] : schema_.metadata()) writer_->addUserMetadata(key, value);
    vectors_ = writer_->createRowBatch(1);
  }

  ~OrcWriter() override { discard(); }

  void write(const RecordBatch& batch) override {
    constexpr std::size_t rows_at_once = 4096;
    if (batch.schema() != schema_) fail(ErrorKind::invalid_input, "the batch has another schema than the file");
    run([&] {
      for (std::size_t i = 0; i < schema_.size(); ++i)
        in_column(schema_[i].name, [&] { validate_own_rows(batch.column(i)); });
      for (std::size_t first = 0; first < batch.num_rows(); first += rows_at_once) {
        add_rows(batch, first, std::min(rows_at_once, batch.num_rows() - first));
      }
    });
  }

  void close() override {
    if (is_closed_) return;
    run([this] {
      writer_->close();
      output_->close();
    });
    is_closed_ = true;
    writer_.reset();
  }

  void discard() noexcept override {
    if (!is_closed_) output_->discard();
    writer_.reset();
  }

  std::uint64_t bytes_written() const noexcept override { return stream_.getLength(); }
  std::uint64_t expected_bytes() const noexcept override { return stream_.getLength(); }

 private:
  /// The library cannot take rows back, so a failure ends the file.
  template <class Action>
  void run(Action action) {
    if (!writer_) fail(ErrorKind::misuse, "the writer has been closed, or has failed");
    try {
      in_file(output_->name(), [&] { with_library(ErrorKind::io, action); });
    } catch (...) {
      discard();
      throw;
    }
  }

  void add_rows(const RecordBatch& batch, std::size_t first, std::size_t count) {
    std::vector<std::size_t> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    auto& root = dynamic_cast<orc::StructVectorBatch&>(*vectors_);
    root.resize(count);
    root.numElements = count;
    std::fill_n(root.notNull.data(), count, 1);
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      in_column(schema_[i].name, [&] { fill_vector(batch.column(i), rows, *root.fields[i]); });
    }
    writer_->add(root);
  }

  const Schema schema_;
  const std::unique_ptr<orc::Type> type_;
  const std::unique_ptr<OutputStream> output_;
  Output stream_;
  MemoryPool pool_;
  std::unique_ptr<orc::Writer> writer_;
  std::unique_ptr<orc::ColumnVectorBatch> vectors_;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<FormatWriter> create_orc_writer(std::unique_ptr<OutputStream> output, const Schema& schema,
                                                const DatasetWriteOptions& options) {
  return with_library(ErrorKind::unsupported,
                      [&] { return std::make_unique<OrcWriter>(std::move(output), schema, options); });
}

}  // namespace inlay::orc_format
