#include "dataset/period_check.h"

#include <algorithm>

#include "base/fail.h"
#include "columnar/structs.h"
#include "columnar/validate.h"
#include "compute/cast.h"
#include "dataset/data_file.h"
#include "dataset/folder_listing.h"
#include "dataset/folder_recovery.h"
#include "dataset/part_names.h"
#include "dataset/partitioner.h"
#include "dataset/time_key.h"
#include "io/locations.h"
#include "io/paths.h"

namespace inlay::dataset {
namespace {

/// A folder on the way to the destination that is named as a period of one of the rows' columns.
struct NamedPeriod {
  std::string folder;
  KeyText key;
  std::size_t column;
  Partitioner partitioner;
};

/// Whether the first data file in or below `folder` records that inlay has made this key from times.
bool records_time_key(const std::string& folder, const std::string& key, const DatasetWriteOptions& options) {
  if (!options.file_system->stat(folder)) return false;
  const std::vector<FileInfo> files = list_once(*options.file_system, folder).files;
  const auto first = std::ranges::find_if(files, [&](const FileInfo& file) {
    return !is_hidden(file.path, false) && formats_with(options.formats).of_path(file.path) != nullptr;
  });
  if (first == files.end()) return false;

  const DatasetOptions settings{.formats = options.formats, .decryption = encryption_of(options).for_inputs()};
  const DataFile file{.options = std::make_shared<DatasetOptions>(settings),
                      .file_system = options.file_system,
                      .info = *first,
                      .keys = Partitioning("").keys_of(parent_path(first->path), false)};
  const Schema stored = file.is_text() ? Schema() : open_fragment({&file, 1}, {.threads = 1})->fields_named({});
  const std::vector<Field> written = written_keys(file, stored.metadata());
  const Field* const field = find_field(written, key);
  return field != nullptr && TimeKey::of_field(*field);
}

/// Another writer's `t_day` may be in any time zone, and no filter goes by it. Files that were written straight into a
/// partition record no keys, so several partitions are asked.
bool is_time_partition(const NamedPeriod& period, const DatasetWriteOptions& options) {
  constexpr int most_asked = 16;
  int asked = 0;
  bool is_recorded = false;
  const auto ask = [&](const std::string& folder) {
    succeeds([&] { is_recorded = records_time_key(folder, period.key.name, options); });
    return is_recorded || ++asked == most_asked;
  };
  if (!ask(period.folder)) find_sibling_partition(*options.file_system, period.folder, ask);
  return is_recorded;
}

class PeriodCheckingSink final : public ForwardingSink {
 public:
  PeriodCheckingSink(std::unique_ptr<Sink> sink, Schema schema, std::vector<NamedPeriod> periods,
                     DatasetWriteOptions options)
      : ForwardingSink(std::move(sink)),
        schema_(std::move(schema)),
        periods_(std::move(periods)),
        options_(std::move(options)) {}

  void write(const RecordBatch& batch) override {
    for (auto period = periods_.begin(); period != periods_.end();) {
      const std::optional<std::string> other = find_other_period(batch, *period);
      if (other && is_time_partition(*period, options_)) {
        throw Error(ErrorKind::invalid_input,
                    fmt::format("a row belongs in the partition {}, and filters would not find it here; write to the "
                                "dataset's own folder",
                                quote(*other)),
                    {.file = period->folder, .column = schema_[period->column].name});
      }
      period = other ? periods_.erase(period) : period + 1;
    }
    next().write(batch);
  }

 private:
  std::optional<std::string> find_other_period(const RecordBatch& batch, NamedPeriod& period) const {
    if (batch.num_columns() != schema_.size()) return std::nullopt;  // The next sink refuses it.
    const Field& field = schema_[period.column];
    Array times = batch.column(period.column);
    in_column(field.name, [&] {
      validate_own_rows(times);
      times = compute::cast(times, field.type.value_type(), options_.allocator);
    });
    const Partitioner::Grouping grouping = period.partitioner.group({&times, 1}, times.length(), options_.allocator);
    for (const Partitioner::Group& group : grouping.groups) {
      const std::string& name = period.partitioner.folder(group.partition);
      if (name != key_folder_name(period.key)) return name;
    }
    return std::nullopt;
  }

  Schema schema_;
  std::vector<NamedPeriod> periods_;
  DatasetWriteOptions options_;
};

}  // namespace

std::unique_ptr<Sink> checking_periods(std::unique_ptr<Sink> sink, const Schema& schema, const std::string& folder,
                                       const DatasetWriteOptions& options) {
  DatasetWriteOptions resolved = options;
  resolved.file_system = file_system_for(folder, options.file_system);
  const std::string path = canonical_path(*resolved.file_system, folder);  // A link or `.` hides the names above.
  std::vector<NamedPeriod> periods;
  for (const std::string& each : with_folders_above(path)) {
    for (KeyText& key : Partitioning("").keys_of(file_name(each), false)) {
      const std::optional<TimeKey> time = TimeKey::named(key.name);
      const std::optional<std::size_t> column = time ? schema.find(time->column) : std::nullopt;
      if (!column || !succeeds([&] { time->check_column(schema[*column].type); })) continue;
      periods.push_back({each, std::move(key), *column, Partitioner({time->field()})});
    }
  }
  if (periods.empty()) return sink;
  return std::make_unique<PeriodCheckingSink>(std::move(sink), schema, std::move(periods), std::move(resolved));
}

}  // namespace inlay::dataset
