#pragma once

#include <inlay/dataset_writer.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "dataset/built_in_formats.h"

namespace inlay::dataset {

/// What a DatasetWriter writes to. Destroying it discards what was not closed.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(const RecordBatch& batch) = 0;
  virtual void close() = 0;
  virtual std::uint64_t bytes() const noexcept = 0;
  virtual std::uint64_t files() const noexcept = 0;
  /// Sentences for the user.
  virtual std::vector<std::string> notes() const { return {}; }
};

/// Does something to the rows on their way to another sink.
class ForwardingSink : public Sink {
 public:
  explicit ForwardingSink(std::unique_ptr<Sink> next) noexcept : next_(std::move(next)) {}

  void close() override { next_->close(); }
  std::uint64_t bytes() const noexcept final { return next_->bytes(); }
  std::uint64_t files() const noexcept final { return next_->files(); }
  std::vector<std::string> notes() const final { return next_->notes(); }

 protected:
  Sink& next() noexcept { return *next_; }

 private:
  std::unique_ptr<Sink> next_;
};

/// Whether the new rows take the destination's format, columns and partition keys.
constexpr bool joins_existing_data(IfExists if_exists) noexcept {
  return if_exists == IfExists::append || if_exists == IfExists::replace_partitions;
}

/// How many rows would fit in a file that has `file_bytes`, if they did not compress at all. At least one.
std::size_t rows_that_fit(const RecordBatch& rows, std::uint64_t file_bytes,
                          std::optional<std::uint64_t> max_file_bytes);

bool is_folder_destination(const std::string& destination, const DatasetWriteOptions& options);
FileFormatPtr output_format(const std::string& destination, const DatasetWriteOptions& options);
/// Whether what is written stays unseen until it is closed, as it does not in a pipe or a device.
bool is_staged(const std::string& destination, const DatasetWriteOptions& options);

/// Throws ErrorKind::unsupported if the file would become a part of a table that has a log, such as a Delta Lake table.
/// Returns whether it has checked, which in an object store would cost several round trips for each file.
bool check_table_folder(const std::string& destination, const FileFormat& format, const DatasetWriteOptions& options);

/// One file of any format.
class FileSink final : public Sink {
 public:
  /// Obeys `if_exists`.
  FileSink(const std::string& destination, const Schema& schema, const DatasetWriteOptions& options);
  FileSink(std::unique_ptr<OutputStream> output, const FileFormat& format, const Schema& schema,
           const DatasetWriteOptions& options);
  ~FileSink() override;

  void write(const RecordBatch& batch) override { writer_->write(batch); }
  void close() override;
  std::uint64_t bytes() const noexcept override { return writer_->bytes_written(); }
  std::uint64_t files() const noexcept override { return 1; }

  /// The file that was at the destination, if it is to be replaced and the writer has looked.
  const std::optional<FileInfo>& replaced() const noexcept { return replaced_; }
  /// About how large the file would be if it were closed now.
  std::uint64_t expected_bytes() const noexcept { return writer_->expected_bytes(); }
  /// Writes the buffered rows out, as a row group or the like, if they take more memory than this.
  void hold_at_most(std::size_t bytes);
  /// Whether a file that should have about this size is to end here. May flush its rows to find out.
  bool is_nearly(std::uint64_t size);

 private:
  std::unique_ptr<FormatWriter> writer_;
  std::function<void()> before_close_;
  std::optional<FileInfo> replaced_;
  bool is_closed_ = false;
};

/// How a text format's whole file is compressed, which the options or else the path's ending say.
Compression outer_compression(const FileFormat& format, std::string_view path, const DatasetWriteOptions& options);

}  // namespace inlay::dataset
