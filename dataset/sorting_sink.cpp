#include "dataset/sorting_sink.h"

#include "base/machine.h"
#include "compute/row_sorter.h"
#include "dataset/folder_layout.h"
#include "dataset/memory_limit.h"
#include "dataset/spill_file.h"
#include "io/locations.h"
#include "io/paths.h"

namespace inlay::dataset {
namespace {

std::string spill_folder_for(const std::string& destination, const DatasetWriteOptions& options) {
  if (destination == "-") return temporary_folder();
  const FileSystemPtr files = file_system_for(destination, options.file_system);
  const std::optional<FileInfo> found = files->is_local() ? files->stat(destination) : std::nullopt;
  if (!found || found->is_folder) return spill_folder(*files, destination);
  return is_staged(destination, options) ? spill_folder(*files, std::string(parent_path(destination)))
                                         : temporary_folder();
}

/// The rest of a limit is for the scan that gives the rows, and for the writer that takes them.
std::size_t sorting_budget(const AllocatorPtr& allocator) {
  const std::size_t limit = limit_of(allocator);
  return limit < usable_memory() ? limit / 2 : limit / 4;
}

class SortingSink final : public ForwardingSink {
 public:
  SortingSink(std::unique_ptr<Sink> sink, bool takes_any_layout, const Schema& schema, const std::string& destination,
              const DatasetWriteOptions& options)
      : ForwardingSink(std::move(sink)),
        takes_any_layout_(takes_any_layout),
        schema_(schema),
        threads_(options.threads),
        allocator_(options.allocator) {
    const bool keeps_entries = keeps_unused_entries(*output_format(destination, options), options);
    spilled_.emplace(spill_folder_for(destination, options), keeps_entries, encryption_of(options), allocator_);
    const auto spill = [this](std::span<const RecordBatch> blocks) -> compute::SpilledRows {
      return [this, range = spilled_->append(blocks)] { return spilled_->read(range); };
    };
    sorter_.emplace(schema, options.sort_by,
                    compute::RowSorter::Options{sorting_budget(allocator_), spill, threads_, allocator_});
  }

  void write(const RecordBatch& batch) override {
    check_batch(batch, schema_, threads_);
    sorter_->add(batch);
  }

  void close() override {
    while (const std::optional<RecordBatch> rows = sorter_->next()) {
      next().write(takes_any_layout_ ? *rows : compute::with_layouts_of(schema_, *rows, allocator_));
    }
    sorter_.reset();
    spilled_.reset();  // Or syncing its file system would write it out.
    next().close();
  }

 private:
  bool takes_any_layout_;
  Schema schema_;
  int threads_;
  AllocatorPtr allocator_;
  std::optional<SpillFile> spilled_;
  std::optional<compute::RowSorter> sorter_;
};

}  // namespace

DatasetWriteOptions recording_order(DatasetWriteOptions options, const Schema& stored) {
  if (options.sort_by.empty()) return options;
  std::vector<SortKey> keys = options.sort_by;
  std::erase_if(keys, [&](const SortKey& key) { return !compute::find_projected_column(key.column, stored); });
  set_recorded_order(options, std::move(keys));
  return options;
}

std::unique_ptr<Sink> sorting(std::unique_ptr<Sink> sink, bool takes_any_layout, const Schema& schema,
                              const std::string& destination, const DatasetWriteOptions& options) {
  if (options.sort_by.empty()) return sink;
  return std::make_unique<SortingSink>(std::move(sink), takes_any_layout, schema, destination, options);
}

}  // namespace inlay::dataset
