#include "dataset/period_check.h"

#include <inlay/parquet_reader.h>

#include <algorithm>

#include "base/bits.h"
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

/// A folder on the way to the destination that is named as a period.
struct NamedPeriod {
  std::string folder;
  KeyText key;
  TimeKey time;
  bool is_recorded_by_output = false;  ///< Then filters will go by the folder's name, whatever else it holds.

  /// The position of the column that this is a period of, if the schema has one of a fitting type.
  std::optional<std::size_t> column_in(const Schema& schema) const {
    const std::optional<std::size_t> column = schema.find(time.column);
    return column && succeeds([&] { time.check_column(schema[*column].type); }) ? column : std::nullopt;
  }
};

std::vector<NamedPeriod> periods_above(const std::string& folder, FileSystem& file_system) {
  const std::string path = canonical_path(file_system, folder);  // A link or `.` hides the names above.
  std::vector<NamedPeriod> periods;
  for (const std::string& each : with_folders_above(path)) {
    for (KeyText& key : Partitioning("").keys_of(file_name(each), false)) {
      if (std::optional<TimeKey> time = TimeKey::named(key.name))
        periods.push_back({each, std::move(key), std::move(*time)});
    }
  }
  return periods;
}

DatasetWriteOptions with_file_system_of(const std::string& folder, DatasetWriteOptions options) {
  options.file_system = file_system_for(folder, options.file_system);
  return options;
}

/// Whether a file that has this metadata records that inlay has made the period's key from times.
bool records_time_key(DataFile file, const Metadata& metadata, const NamedPeriod& period) {
  file.keys = Partitioning("").keys_of(parent_path(file.info.path), false);
  const std::vector<Field> written = written_keys(file, metadata);
  const Field* const field = find_field(written, period.key.name);
  return field != nullptr && TimeKey::of_field(*field);
}

/// Whether a data file in or below `folder` does. Not all of a partition's files need to, so it asks a spread of them.
bool has_record_of_key(const std::string& folder, const NamedPeriod& period, const DatasetWriteOptions& options) {
  constexpr std::size_t most_asked = 8;
  if (!options.file_system->stat(folder)) return false;
  std::vector<FileInfo> files = list_once(*options.file_system, folder).files;
  std::erase_if(files, [formats = formats_with(options.formats)](const FileInfo& file) {
    return is_hidden(file.path, false) || formats.of_path(file.path) == nullptr;
  });
  const auto settings = std::make_shared<DatasetOptions>(
      DatasetOptions{.formats = options.formats, .decryption = encryption_of(options).for_inputs()});
  for (std::size_t i = 0; i < files.size(); i += ceil_div(files.size(), most_asked)) {
    const DataFile file{.options = settings, .file_system = options.file_system, .info = files[i]};
    const Schema stored = file.is_text() ? Schema() : open_fragment({&file, 1}, {.threads = 1})->fields_named({});
    if (records_time_key(file, stored.metadata(), period)) return true;
  }
  return false;
}

/// Another writer's `t_day` may be in any time zone, and no filter goes by it. Files that were written straight into a
/// partition record no keys, so several partitions are asked.
bool is_time_partition(const NamedPeriod& period, const DatasetWriteOptions& options) {
  if (period.is_recorded_by_output) return true;
  constexpr int most_asked = 16;
  int asked = 0;
  bool is_recorded = false;
  const auto ask = [&](const std::string& folder) {
    succeeds([&] { is_recorded = has_record_of_key(folder, period, options); });
    return is_recorded || ++asked == most_asked;
  };
  if (!ask(period.folder)) find_sibling_partition(*options.file_system, period.folder, ask);
  return is_recorded;
}

/// The name of a partition other than `period` that one of the times belongs in.
std::optional<std::string> find_other_period(Array times, const Field& field, const NamedPeriod& period,
                                             const AllocatorPtr& allocator) {
  in_column(field.name, [&] {
    validate_own_rows(times);
    times = compute::cast(times, field.type.value_type(), allocator);
  });
  Partitioner partitioner({period.time.field()});
  const Partitioner::Grouping grouping = partitioner.group({&times, 1}, times.length(), allocator);
  for (const Partitioner::Group& group : grouping.groups) {
    const std::string& name = partitioner.folder(group.partition);
    if (name != key_folder_name(period.key)) return name;
  }
  return std::nullopt;
}

/// Checks a batch with the columns of `schema`, and drops those of the `periods` that turn out not to bind it.
void check_rows(const RecordBatch& batch, const Schema& schema, std::vector<NamedPeriod>& periods,
                const DatasetWriteOptions& options) {
  std::erase_if(periods, [&](const NamedPeriod& period) {
    const std::optional<std::size_t> column = period.column_in(schema);
    if (!column) return true;
    const std::optional<std::string> other =
        find_other_period(batch.column(*column), schema[*column], period, options.allocator);
    if (!other || !is_time_partition(period, options)) return other.has_value();
    throw Error(ErrorKind::invalid_input,
                fmt::format("a row belongs in the partition {}, and filters would not find it here; write to the "
                            "dataset's own folder",
                            quote(*other)),
                {.file = period.folder, .column = period.time.column});
  });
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
    // The next sink refuses a batch of another shape.
    if (batch.num_columns() == schema_.size()) check_rows(batch, schema_, periods_, options_);
    next().write(batch);
  }

 private:
  Schema schema_;
  std::vector<NamedPeriod> periods_;
  DatasetWriteOptions options_;
};

}  // namespace

std::unique_ptr<Sink> checking_periods(std::unique_ptr<Sink> sink, const Schema& schema, const std::string& folder,
                                       const DatasetWriteOptions& options) {
  DatasetWriteOptions resolved = with_file_system_of(folder, options);
  std::vector<NamedPeriod> periods = periods_above(folder, *resolved.file_system);
  if (periods.empty()) return sink;
  return std::make_unique<PeriodCheckingSink>(std::move(sink), schema, std::move(periods), std::move(resolved));
}

void check_periods(std::span<const std::string> files, const std::string& folder, const MergeOptions& options) {
  const DatasetWriteOptions writing = with_file_system_of(folder, {.parquet = {.encryption = options.encryption},
                                                                   .file_system = options.file_system,
                                                                   .allocator = options.allocator});
  const OpenOptions opening{.file_system = options.file_system,
                            .allocator = options.allocator,
                            .limits = options.limits,
                            .decryption = options.encryption.for_inputs()};
  std::vector<NamedPeriod> periods = periods_above(folder, *writing.file_system);
  // A merged file takes over its inputs' record of their keys.
  for (NamedPeriod& period : periods) {
    period.is_recorded_by_output = std::ranges::any_of(files, [&](const std::string& path) {
      return records_time_key({.info = {.path = path}}, ParquetReader(path, opening).schema({}).metadata(), period);
    });
  }
  for (auto path = files.begin(); path != files.end() && !periods.empty(); ++path) {
    const ParquetReader file(*path, opening);
    ReadOptions times;
    for (const NamedPeriod& period : periods) {
      if (period.column_in(file.schema())) times.columns.push_back(period.time.column);
    }
    if (times.columns.empty()) continue;
    const std::unique_ptr<Scan> scan = file.scan(times);
    while (const std::optional<RecordBatch> batch = scan->next()) check_rows(*batch, batch->schema(), periods, writing);
  }
}

void refuse_time_partition(const Schema& schema, const std::string& folder, const DatasetWriteOptions& options) {
  const DatasetWriteOptions resolved = with_file_system_of(folder, options);
  for (const NamedPeriod& period : periods_above(folder, *resolved.file_system)) {
    if (!period.column_in(schema) || !is_time_partition(period, resolved)) continue;
    throw Error(ErrorKind::invalid_input,
                fmt::format("this partition is for one period only; write to the dataset's own folder, with {} in "
                            "`partition_by`",
                            quote(period.time.to_string())),
                {.file = period.folder, .column = period.time.column});
  }
}

}  // namespace inlay::dataset
