#include <inlay/compact.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/fail.h"
#include "base/machine.h"
#include "base/tasks.h"
#include "compute/row_order.h"
#include "dataset/folder_commit.h"
#include "dataset/folder_recovery.h"
#include "dataset/joining_scan.h"
#include "dataset/memory_limit.h"
#include "dataset/part_names.h"
#include "dataset/scan_plan.h"
#include "dataset/sorting_sink.h"
#include "io/paths.h"
#include "metadata/entries.h"
#include "metadata/schema_metadata.h"
#include "source/option_table.h"

namespace inlay::dataset {
namespace {

constexpr std::uint64_t usual_file_bytes = std::uint64_t{256} << 20;

/// Writes one partition's rows as files of about `max_file_bytes`.
class FileSeriesSink final : public Sink {
 public:
  using CreateOutput = std::function<std::unique_ptr<OutputStream>()>;

  FileSeriesSink(const FolderCommit& commit, CreateOutput create, Schema schema, DatasetWriteOptions options)
      : commit_(commit), create_(std::move(create)), schema_(std::move(schema)), options_(std::move(options)) {}

  void write(const RecordBatch& batch) override {
    for (RecordBatch rows = batch; rows.num_rows() != 0;) {
      if (!file_) open_file();
      const std::size_t count = rows_that_fit(rows, file_->expected_bytes(), options_.max_file_bytes);
      file_->write(rows.slice(0, count));
      rows = rows.slice(count, rows.num_rows() - count);
      if (file_->is_nearly(*options_.max_file_bytes)) close_file();
    }
  }

  void close() override {
    if (files_ == 0 && !file_) open_file();  // Without rows, one file keeps the schema.
    if (file_) close_file();
  }

  std::uint64_t bytes() const noexcept override { return bytes_; }
  std::uint64_t files() const noexcept override { return files_; }

 private:
  void open_file() { file_.emplace(create_(), *default_format(), schema_, options_); }

  void close_file() {
    commit_.check_running();
    file_->close();
    bytes_ += file_->bytes();
    ++files_;
    file_.reset();
  }

  const FolderCommit& commit_;
  CreateOutput create_;
  Schema schema_;
  DatasetWriteOptions options_;
  std::optional<FileSink> file_;
  std::uint64_t bytes_ = 0;
  std::uint64_t files_ = 0;
};

/// The files that may be replaced, by their paths. One that is being uploaded might be uploaded again after a kill.
std::map<std::string, FileInfo> settled_files(const FolderListing& listing) {
  std::map<std::string, FileInfo> files;
  for (const FileInfo& file : listing.files) {
    const bool is_uploading =
        std::ranges::binary_search(listing.files, upload_mark_path(file.path), {}, &FileInfo::path);
    if (!is_uploading && !is_hidden(file.path, false)) files.emplace(file.path, file);
  }
  return files;
}

std::vector<KeyText> folder_keys_of(const FileInfo& file) {
  return Partitioning("").keys_of(parent_path(file.path), false);
}

/// A folder may hold `users.parquet` beside `orders.parquet`, and joining those could not be undone. The columns of
/// one table change a few at a time, so half of a file's columns are in another file, or the other way round.
void check_is_one_table(std::span<const PlannedFragment> files) {
  std::set<std::string_view> seen;
  const Field* previous = nullptr;
  for (const PlannedFragment& file : files) {
    if (std::exchange(previous, file.schema.fields().data()) == file.schema.fields().data()) continue;
    const std::size_t known = seen.size();
    for (const Field& field : file.schema.fields()) seen.insert(field.name);
    const std::size_t shared = known + file.schema.size() - seen.size();
    if (known == 0 || 2 * shared >= std::min(known, file.schema.size())) continue;
    throw Error(ErrorKind::invalid_input,
                fmt::format("nothing is compacted: this file and {} have mostly other columns, as two tables would",
                            quote(file_name(files[0].first().info.path))),
                {.file = file.first().info.path});
  }
}

/// One attempt at a compaction.
class Compaction {
 public:
  /// With `seeks_unfinished_files`, it reads the end of each file first, and leaves out those that have no footer yet.
  Compaction(const std::string& folder, const DatasetWriteOptions& options, std::optional<TimeUnit> int96_unit,
             bool seeks_unfinished_files)
      : folder_(folder),
        options_(options),
        reading_{.int96_unit = int96_unit},
        seeks_unfinished_files_(seeks_unfinished_files) {}

  CompactSummary run() && {
    const FolderListing listing = list_snapshot(*options_.file_system, folder_, is_visible_folder);
    choose_files(listing);
    if (partitions_.empty()) {
      lock_and_recover(*options_.file_system, folder_, listing.markers, {.threads = options_.threads});
      return {.notes = notes_.all()};
    }
    for (const Files& files : partitions_) {
      for (const FileInfo& file : files) check_stays_encrypted(file, options_);
    }
    commit_.emplace(
        options_.file_system, folder_, listing.markers,
        FolderCommit::Options{.kind = WriteKind::compacts, .sync = options_.sync, .threads = options_.threads});
    reading_.read_ahead_bytes /= std::min<std::size_t>(partitions_.size(), 8);  // The scans run side by side.
    parallel_for(partitions_.size(), options_.threads, partitions_at_once(),
                 [&](std::size_t i) { rewrite(partitions_[i]); });

    summary_.written.removed =
        commit_->commit(added_, [this](const FolderListing& now) { return files_to_remove(now); });
    summary_.partitions = partitions_.size();
    summary_.notes = notes_.all();
    return std::move(summary_);
  }

 private:
  using Files = std::vector<FileInfo>;

  void choose_files(const FolderListing& listing) {
    const source::FormatRegistry formats = formats_with(options_.formats);
    std::map<std::string, Files> small_files;
    std::size_t untouched = 0;
    for (const auto& [path, file] : settled_files(listing)) {
      if (file.size == 0 || formats.of_path(path) != default_format() || is_unfinished(file)) continue;
      last_file_ = file;
      ++untouched;
      if (file.size < *options_.max_file_bytes / 2) small_files[std::string(parent_path(path))].push_back(file);
    }
    for (auto& [folder, files] : small_files) {
      if (files.size() > 1 || !is_in_order(files)) partitions_.push_back(std::move(files));
    }
    for (const Files& files : partitions_) untouched -= files.size();
    if (untouched == 0 || encryption_of(options_).keys.empty()) return;
    notes_.add(
        fmt::format("{} {} not rewritten, and so neither encrypted nor decrypted; converting the folder does that",
                    untouched, untouched == 1 ? "file is" : "files are"));
  }

  /// Most other programs write a file under its own name. inlay never does, nor can any in an object store.
  bool is_unfinished(const FileInfo& file) {
    FileSystem& file_system = *options_.file_system;
    if (!seeks_unfinished_files_ || !file_system.can_rename() || stamp_of_part(file.path)) return false;
    if (has_footer(*file_system.open_listed(file))) return false;
    notes_.add(fmt::format("left {} alone: it has no footer, as when a program is still writing it", quote(file.path)));
    return true;
  }

  /// A partition that is being rewritten holds a few open files and a row group, and with a sort all its rows.
  std::size_t partitions_at_once() const {
    const std::size_t affordable =
        limit_of(options_.allocator) / 4 / (8 * largest_partition_bytes() + (std::size_t{64} << 20));
    return std::max<std::size_t>(std::min(affordable, open_file_allowance() / 8), 1);
  }

  std::uint64_t largest_partition_bytes() const {
    std::uint64_t largest = 0;
    for (const Files& files : partitions_) {
      std::uint64_t bytes = 0;
      for (const FileInfo& file : files) bytes += file.size;
      largest = std::max(largest, bytes);
    }
    return largest;
  }

  DatasetOptions read_options() const {
    return {.file_system = options_.file_system,
            .threads = options_.threads,
            .allocator = options_.allocator,
            .limits = limits_of(options_),
            .decryption = encryption_of(options_).for_inputs()};
  }

  /// Reads exactly the versions that were listed, without the columns that only their folders supply. A key that some
  /// files store is stored for all rows, since a stored null would hide the folder's value.
  std::shared_ptr<ScanPlan> plan_scan(const Files& files) const {
    const auto plan_with = [&](const std::vector<KeyText>& keys) {
      const std::shared_ptr<const Source> source = std::make_shared<Source>(files, keys, last_file_, read_options());
      return std::make_shared<ScanPlan>(std::span(&source, 1), reading_, false);
    };
    std::shared_ptr<ScanPlan> plan = plan_with({});
    std::vector<KeyText> stored_keys = folder_keys_of(files[0]);
    std::erase_if(stored_keys, [&](const KeyText& key) { return !plan->schema().find(key.name); });
    return stored_keys.empty() ? plan : plan_with(stored_keys);
  }

  /// A key that the folder supplies is the same in all its rows, and so is a column that only other partitions have.
  std::vector<SortKey> keys_to_sort_by(const Files& files, const Schema& stored) const {
    const std::vector<KeyText> constants = folder_keys_of(files[0]);
    std::vector<SortKey> keys = options_.sort_by;
    std::erase_if(keys, [&](const SortKey& key) {
      if (compute::find_projected_column(key.column, stored)) return false;
      if (std::ranges::count(constants, key.column, &KeyText::name) == 0) check_is_column(key.column);
      return true;
    });
    return keys;
  }

  /// Throws ErrorKind::invalid_input unless some file of the folder has it.
  void check_is_column(const std::string& column) const {
    const std::lock_guard lock(mutex_);
    if (known_columns_.contains(column)) return;
    const std::shared_ptr<const Source> source = std::make_shared<Source>(std::span(&folder_, 1), read_options());
    plan_current_files({&source, 1}, {.columns = {column}});
    known_columns_.insert(column);
  }

  bool is_in_order(const Files& files) const {
    if (options_.sort_by.empty()) return true;
    const std::shared_ptr<ScanPlan> plan = plan_scan(files);
    const auto order = in_file(
        files[0].path, [&] { return compute::RowOrder(keys_to_sort_by(files, plan->schema()), plan->schema()); });
    compute::OrderCheck check(order);
    const std::unique_ptr<Scan> scan = plan->stream(false);
    while (const std::optional<RecordBatch> batch = scan->next()) {
      if (check.add(*batch)) return false;
    }
    return true;
  }

  void rewrite(const Files& files) {
    const std::string partition(parent_path(path_below(folder_, files[0].path)));
    const std::shared_ptr<ScanPlan> plan = plan_scan(files);
    check_is_one_table(plan->fragments());
    const Schema schema = schema_to_write(*plan);
    DatasetWriteOptions options = options_;
    options.sort_by = keys_to_sort_by(files, schema);
    take_settings_of(std::ranges::max(files, {}, &FileInfo::size), schema, options);

    const auto create = [&] { return create_file(partition, files); };
    auto series = std::make_unique<FileSeriesSink>(*commit_, create, schema, recording_order(options, schema));
    const std::unique_ptr<Sink> sink = in_file(
        join_path(folder_, partition), [&] { return sorting(std::move(series), true, schema, folder_, options); });
    std::uint64_t rows = 0;
    const std::unique_ptr<Scan> scan = stream_joined(*plan, Delivery::all_at_once);
    while (const std::optional<RecordBatch> batch = scan->next()) {
      sink->write(*batch);
      rows += batch->num_rows();
    }
    sink->close();

    plan->note_lost_row_labels(true);
    for (std::string& note : plan->notes()) notes_.add(std::move(note));
    const std::lock_guard lock(mutex_);
    summary_.written.rows += rows;
    summary_.written.bytes += sink->bytes();
    summary_.written.files += sink->files();
  }

  /// The merged schema, with the types of the folders' keys as the files record them.
  static Schema schema_to_write(const ScanPlan& plan) {
    const Schema merged = metadata::for_some_rows(plan.schema());
    Metadata entries = merged.metadata();
    const auto key_types = find_metadata(plan.fragments()[0].schema.metadata(), key_types_entry);
    if (key_types) set_entry(entries, std::string(key_types_entry), std::string(*key_types));
    return Schema({merged.fields().begin(), merged.fields().end()}, std::move(entries));
  }

  std::unique_ptr<OutputStream> create_file(const std::string& partition, const Files& sources) {
    std::unique_lock lock(mutex_);
    const std::string number = fmt::format("{:06}", added_.size());
    const std::string file = added_.emplace_back(
        join_path(partition, part_name(commit_->stamp(), number, source::extension_of(*default_format()))));
    lock.unlock();
    std::vector<std::string> made_from;
    std::ranges::transform(sources, std::back_inserter(made_from), &FileInfo::path);
    return commit_->create(file, std::move(made_from));
  }

  /// The files that were read, provided that each is still as it was.
  Files files_to_remove(const FolderListing& listing) const {
    const std::map<std::string, FileInfo> present = settled_files(listing);
    Files removed;
    for (const Files& files : partitions_) {
      for (const FileInfo& file : files) {
        const auto found = present.find(file.path);
        if (found == present.end() || found->second.version != file.version) {
          throw Error(ErrorKind::io, "the file changed while it was being compacted", {.file = file.path},
                      std::errc::resource_unavailable_try_again);
        }
        removed.push_back(file);
      }
    }
    return removed;
  }

  const std::string& folder_;
  const DatasetWriteOptions& options_;
  ScanOptions reading_;
  const bool seeks_unfinished_files_;
  std::vector<Files> partitions_;
  FileInfo last_file_;
  std::optional<FolderCommit> commit_;
  Notes notes_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> known_columns_;
  std::vector<std::string> added_;
  CompactSummary summary_;
};

DatasetWriteOptions compaction_options(const std::string& folder, DatasetWriteOptions options) {
  if (!options.partition_by.empty() || options.message_type || output_format("", options) != default_format()) {
    fail(ErrorKind::invalid_input, "compacting keeps a folder's partitions, schema and format");
  }
  refuse_foreign_options(Call::write, options.format_options, {&default_format(), 1});
  if (options.max_file_bytes == 0U) fail(ErrorKind::invalid_input, "max_file_bytes must be at least 1");
  options.max_file_bytes = options.max_file_bytes.value_or(usual_file_bytes);
  options.allocator = within_limit(options.allocator, options.memory_limit);
  options.file_system = file_system_for(folder, options.file_system);
  const std::optional<FileInfo> found = options.file_system->stat(folder);
  if (!found)
    throw Error(ErrorKind::io, "there is no such folder", {.file = folder}, std::errc::no_such_file_or_directory);
  if (!found->is_folder) throw Error(ErrorKind::invalid_input, "only a folder can be compacted", {.file = folder});
  return options;
}

}  // namespace
}  // namespace inlay::dataset

inlay::CompactSummary inlay::compact(const std::string& folder, const DatasetWriteOptions& given,
                                     std::optional<TimeUnit> int96_unit) {
  constexpr int max_attempts = 3;
  if (folder.empty()) fail(ErrorKind::invalid_input, "the path is empty");
  const std::string path = folder_path(folder);
  const DatasetWriteOptions options = dataset::compaction_options(path, given);
  bool has_met_damage = false;
  for (int attempt = 1;;) {
    try {
      return dataset::Compaction(path, options, int96_unit, has_met_damage).run();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::corrupt && !std::exchange(has_met_damage, true)) continue;
      // Another write has changed or removed a file. The next attempt goes by what is there now.
      const bool is_outdated = error.cause() == std::errc::resource_unavailable_try_again ||
                               error.cause() == std::errc::no_such_file_or_directory;
      if (!is_outdated || attempt++ == max_attempts) throw;
    }
  }
}
