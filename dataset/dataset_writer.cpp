#include <inlay/dataset_writer.h>

#include "base/fail.h"
#include "compute/row_order.h"
#include "dataset/folder_sink.h"
#include "dataset/memory_limit.h"
#include "dataset/period_check.h"
#include "dataset/sorting_sink.h"
#include "io/locations.h"
#include "metadata/schema_metadata.h"

namespace inlay {

struct DatasetWriter::State {
  std::optional<dataset::FolderWrite> folder;
  std::unique_ptr<dataset::Sink> sink;  // Null once the output is closed or given up.
  std::optional<FileInfo> replaced_file;
  bool can_refuse_batch = false;
  bool is_closed = false;
  WriteSummary summary{};
  std::vector<std::string> notes{};

  dataset::Sink& open_sink() const {
    if (!sink) fail(ErrorKind::misuse, "the writer is closed, discarded, or has failed");
    return *sink;
  }

  void publish() {
    sink->close();
    WriteSummary done{summary.rows, sink->bytes(), sink->files()};
    std::ranges::move(sink->notes(), std::back_inserter(notes));
    if (folder) {
      if (const auto bytes = done.files == 0 ? folder->write_empty_file() : std::nullopt) done = {0, *bytes, 1};
      done.removed = folder->commit(folder->files());
    }
    if (replaced_file) done.removed = {*replaced_file};
    summary = std::move(done);
  }

  void open_file(const std::string& destination, const Schema& given, DatasetWriteOptions options) {
    const auto target = dataset::AppendTarget::of_destination(destination, options);
    if (target) options = target->adopt(std::move(options));
    const Schema reordered = options.sort_by.empty() ? given : metadata::for_some_rows(given);
    const Schema schema = target ? target->schema_for(reordered) : reordered;
    if (!options.sort_by.empty()) compute::RowOrder(options.sort_by, schema);  // Nothing is created for bad keys.

    auto file = std::make_unique<dataset::FileSink>(destination, schema, dataset::recording_order(options, schema));
    replaced_file = file->replaced();
    const bool takes_any_layout = dataset::output_format(destination, options)->traits().takes_any_layout;
    sink = dataset::sorting(std::move(file), takes_any_layout, schema, destination, options);
    if (dataset::is_staged(destination, options)) {
      const std::string parent = output_folder(*file_system_for(destination, options.file_system), destination);
      sink = dataset::checking_periods(std::move(sink), schema, parent, options);
    }
    if (!target) return;
    sink = target->conforming(std::move(sink), reordered, options.allocator);
    notes = target->notes_for(reordered);
  }
};

DatasetWriter::DatasetWriter(const std::string& destination, const Schema& schema, const DatasetWriteOptions& given)
    : state_(std::make_unique<State>()) {
  DatasetWriteOptions options = given;
  options.allocator = dataset::within_limit(options.allocator, options.memory_limit);
  if (destination.empty()) fail(ErrorKind::invalid_input, "the path is empty");
  if (dataset::is_folder_destination(destination, options)) {
    state_->folder.emplace(destination, schema, options, dataset::FolderWrite::Processes::one);
    state_->sink = dataset::create_staging_sink(*state_->folder, schema);
    const Encryption& encryption = dataset::encryption_of(options);
    if (!encryption.footer_key.empty() && encryption.column_keys.empty() && !options.partition_by.empty()) {
      state_->notes.emplace_back("the values of option `partition_by` are in the folders' names, and not encrypted");
    }
  } else {
    state_->open_file(destination, schema, options);
    state_->can_refuse_batch = options.sort_by.empty();
  }
}

DatasetWriter::~DatasetWriter() = default;

void DatasetWriter::write(const RecordBatch& batch) {
  dataset::Sink& sink = state_->open_sink();
  try {
    sink.write(batch);
  } catch (...) {
    // A file's writer refuses a bad batch whole, but a folder or a sort may have taken or lost some of the rows.
    if (!state_->can_refuse_batch) discard();
    throw;
  }
  state_->summary.rows += batch.num_rows();
  state_->summary.bytes = sink.bytes();
}

void DatasetWriter::close() {
  if (state_->is_closed) return;
  state_->open_sink();
  try {
    state_->publish();
  } catch (...) {
    discard();
    throw;
  }
  state_->is_closed = true;
  discard();  // All that is left to remove is the staging folder.
}

void DatasetWriter::discard() noexcept {
  state_->sink = nullptr;
  state_->folder.reset();
}

std::vector<std::string> DatasetWriter::notes() const { return state_->notes; }

WriteSummary DatasetWriter::summary() const { return state_->summary; }

WriteSummary write_dataset(RecordBatchReader& batches, const std::string& destination,
                           const DatasetWriteOptions& options) {
  DatasetWriter writer(destination, batches.schema(), options);
  while (const std::optional<RecordBatch> batch = batches.next()) writer.write(*batch);
  writer.close();
  return writer.summary();
}

WriteSummary write_dataset(const Table& table, const std::string& destination, const DatasetWriteOptions& options) {
  return write_dataset(*table.stream(), destination, options);
}

}  // namespace inlay
