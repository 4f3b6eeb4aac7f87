#include "dataset/folder_write.h"

#include <algorithm>
#include <random>
#include <set>

#include "base/fail.h"
#include "columnar/structs.h"
#include "compute/row_order.h"
#include "dataset/folder_recovery.h"
#include "dataset/memory_limit.h"
#include "dataset/part_names.h"
#include "io/paths.h"
#include "metadata/entries.h"

namespace inlay::dataset {
namespace {

bool removes_old_rows(IfExists if_exists) noexcept {
  return if_exists == IfExists::replace || if_exists == IfExists::replace_partitions;
}

/// A stamp, and then paths below the folder, each escaped and after a space.
struct Ticket {
  explicit Ticket(std::string_view text) {
    const std::vector<std::string_view> words = split_at(text, ' ');
    stamp = words[0];
    std::transform(words.begin() + 1, words.end(), std::back_inserter(samples), percent_unescape);
    if (!is_write_stamp(stamp) || !std::ranges::all_of(samples, is_path_below)) {
      fail(ErrorKind::invalid_input, "{} is not the ticket of a write", quote(text));
    }
  }

  std::string stamp;
  std::vector<std::string> samples;
};

}  // namespace

FolderWrite::FolderWrite(std::string_view folder, Schema schema, DatasetWriteOptions options)
    : folder_(folder_path(folder)), schema_(std::move(schema)), options_(std::move(options)) {
  if (folder_.empty()) fail(ErrorKind::invalid_input, "the path is empty");
  if (folder_ == "-") fail(ErrorKind::invalid_input, "standard output cannot hold several files");
  options_.file_system = file_system_for(folder_, options_.file_system);
  options_.allocator = within_limit(options_.allocator, options_.memory_limit);
}

FolderWrite::FolderWrite(const std::string& folder, const Schema& schema, const DatasetWriteOptions& options,
                         Processes processes)
    : FolderWrite(folder, schema, options) {
  const FolderListing listing = inspect_destination();
  lay_out();
  if (!joins_existing_data(options_.if_exists)) files_to_replace(listing);
  if (!options_.sort_by.empty()) compute::RowOrder(options_.sort_by, schema_);
  // A writer refuses bad options as it is created.
  const FileSink trial(std::make_unique<MemoryOutput>(), *layout_->format, layout_->stored, layout_->file_options);
  const FolderCommit::Options settings{
      .kind = removes_old_rows(options_.if_exists) ? WriteKind::replaces : WriteKind::adds,
      .is_single_process = processes == Processes::one,
      .sync = options_.sync,
      .threads = options_.threads};
  commit_.emplace(options_.file_system, folder_, listing.markers, settings);
}

FolderWrite::FolderWrite(const std::string& folder, const Schema& schema, const DatasetWriteOptions& options,
                         std::string_view ticket, std::optional<std::uint32_t> task)
    : FolderWrite(folder, schema, options) {
  const Ticket parsed(ticket);
  commit_.emplace(options_.file_system, folder_, parsed.stamp,
                  FolderCommit::Options{.sync = options_.sync, .threads = options_.threads});
  commit_->check_running();
  // A compaction may have replaced the samples since the write began. The commit checks that the new files still fit.
  std::vector<FileInfo> samples;
  for (const std::string& sample : parsed.samples) {
    const std::string path = join_path(folder_, sample);
    samples.push_back(options_.file_system->stat(path).value_or(FileInfo()));
  }
  const bool are_all_there = std::ranges::count(samples, "", &FileInfo::path) == 0;
  // A driver that has begun to replace the folder may learn only from its tasks that it is to replace partitions.
  const bool lacks_samples = samples.empty() && options_.if_exists == IfExists::replace_partitions;
  if (!are_all_there || lacks_samples ||
      !succeeds([&] { target_ = AppendTarget::of_folder(folder_, samples, options_); }))
    inspect_destination();
  lay_out();
  if (task) number_prefix_ = fmt::format("{:06}-{:08x}-", *task, std::random_device()());
}

std::string FolderWrite::ticket() const {
  std::string text = commit_->stamp();
  for (const FileInfo& sample : target_ ? target_->samples() : std::span<const FileInfo>()) {
    text += ' ' + percent_escape(path_below(folder_, sample.path));
  }
  return text;
}

void FolderWrite::abort(const std::string& folder, const DatasetWriteOptions& options, std::string_view ticket) {
  const std::string path = folder_path(folder);
  FolderCommit(file_system_for(path, options.file_system), path, Ticket(ticket).stamp, {.threads = options.threads})
      .abort();
}

FolderListing FolderWrite::inspect_destination() {
  FileSystem& file_system = *options_.file_system;
  const std::optional<FileInfo> found = file_system.stat(folder_);
  if (found && !found->is_folder) {
    throw Error(ErrorKind::invalid_input, "this is a file, and the output is a folder", {.file = folder_});
  }
  return retry_if_files_vanish(file_system, [&] {
    FolderListing listing = found ? list_once(file_system, folder_) : list_above(file_system, folder_);
    target_ = AppendTarget::of_folder(folder_, listing.files, options_);
    return listing;
  });
}

void FolderWrite::lay_out() {
  if (target_) {
    options_ = target_->adopt(std::move(options_));
    schema_ = target_->schema_for(schema_);
  }
  // Types that only some files record would hold for the whole folder, or not, by which file a reader opens.
  const bool records_key_types = !target_ || !target_->has_untyped_keys();
  layout_.emplace(folder_, schema_, options_, records_key_types);
}

std::unique_ptr<OutputStream> FolderWrite::create(const std::string& partition) {
  std::unique_lock lock(mutex_);
  const std::string number = fmt::format("{}{:06}", number_prefix_, files_.size());
  const std::string file =
      join_path(partition, part_name(commit_->stamp(), number, layout_->name_tag + layout_->extension));
  files_.push_back(file);
  lock.unlock();
  return commit_->create(file);
}

void FolderWrite::close(FileSink& file) const {
  commit_->check_running();
  file.close();
}

std::optional<std::uint64_t> FolderWrite::write_empty_file() {
  if (target_) return std::nullopt;
  Metadata entries = schema_.metadata();
  if (!layout_->keys.empty()) set_entry(entries, std::string(key_types_entry), to_partitioning_text(layout_->keys));
  const Schema schema({schema_.fields().begin(), schema_.fields().end()}, std::move(entries));
  FileSink file(create(""), *layout_->format, schema, options_);
  close(file);
  return file.bytes();
}

std::vector<FileInfo> FolderWrite::commit(std::span<const std::string> added) {
  std::set<std::string_view> numbers;
  for (const std::string& file : added) {
    if (!is_path_below(file) || stamp_of_part(file) != commit_->stamp() ||
        !numbers.insert(number_of_part(file)).second) {
      fail(ErrorKind::invalid_input, "{} is no file of this write, or is reported twice", quote(file));
    }
  }
  return commit_->commit(added, [&](const FolderListing& listing) {
    if (!joins_existing_data(options_.if_exists)) return files_to_replace(listing);
    std::vector<FileInfo> removed = added.empty() ? std::vector<FileInfo>() : check_append(listing);
    if (options_.if_exists == IfExists::replace_partitions && removed.empty()) {
      removed = files_in_partitions_of(added, listing);
    }
    return removed;
  });
}

std::vector<FileInfo> FolderWrite::files_to_replace(const FolderListing& listing) const {
  std::vector<FileInfo> files;
  for (const FileInfo& file : listing.files) {
    if (is_hidden(file.path, false)) continue;
    check_replaceable(file);
    files.push_back(file);
  }
  return files;
}

std::vector<FileInfo> FolderWrite::files_in_partitions_of(std::span<const std::string> added,
                                                          const FolderListing& listing) const {
  std::set<std::vector<std::optional<std::string>>> written;
  for (const std::string& file : added) written.insert(partition_of(file));
  FolderListing replaced;
  std::ranges::copy_if(listing.files, std::back_inserter(replaced.files), [&](const FileInfo& file) {
    return written.contains(partition_of(path_below(folder_, file.path)));
  });
  return files_to_replace(replaced);
}

/// The names and values of a file's keys. Writers spell a value differently, as in `hour=07`, so each is printed anew
/// where it is one of its key's type.
std::vector<std::optional<std::string>> FolderWrite::partition_of(std::string_view file) const {
  std::vector<std::optional<std::string>> partition;
  for (KeyText& key : Partitioning("").keys_of(parent_path(file), false)) {
    const Field* field = key.value ? find_field(layout_->keys, key.name) : nullptr;
    if (field != nullptr) succeeds([&] { key.value = Value(*field, key_value(key, *field), 0).to_string(); });
    partition.insert(partition.end(), {key.name, key.value});
  }
  return partition;
}

void FolderWrite::check_replaceable(const FileInfo& file) const {
  if (!removes_old_rows(options_.if_exists)) {
    throw Error(ErrorKind::invalid_input, "the folder holds data already: ask to append to it or to replace it",
                {.file = folder_});
  }
  // A mistyped destination must not cost the user unrelated files.
  const std::string_view partition = parent_path(path_below(folder_, file.path));
  const bool is_in_place = partition.empty() || std::ranges::all_of(split_at(partition, '/'), is_key_folder);
  if (is_in_place && file.path.ends_with(layout_->extension)) return;
  throw Error(ErrorKind::invalid_input,
              fmt::format("the folder is not replaced, because {} is no {} file of a dataset there", quote(file.path),
                          layout_->extension),
              {.file = folder_});
}

/// Another writer may have filled or replaced the folder since this one began. Returns the files that only kept the
/// schema of an empty folder, if the new files are partitioned: other readers fail on files with and without keys.
std::vector<FileInfo> FolderWrite::check_append(const FolderListing& listing) const {
  const auto is_still_there = [&](const FileInfo& sample) {
    const auto found = std::ranges::lower_bound(listing.files, sample.path, {}, &FileInfo::path);
    return found != listing.files.end() && found->path == sample.path && found->version == sample.version;
  };
  const bool had_rows = target_ && !target_->is_empty_folder() && !target_->samples().empty();
  if (had_rows && std::ranges::all_of(target_->samples(), is_still_there)) return {};
  const std::optional<AppendTarget> now = AppendTarget::of_folder(folder_, listing.files, options_);
  if (!now) return {};
  DatasetWriteOptions written = options_;
  written.format = layout_->format->name();
  if (now->adopt(written).partition_by != options_.partition_by) {
    throw Error(ErrorKind::invalid_input, "cannot append: another writer has meanwhile partitioned the folder",
                {.file = folder_});
  }
  now->check_fits(schema_);

  std::vector<FileInfo> placeholders;
  if (!now->is_empty_folder() || options_.partition_by.empty()) return placeholders;
  for (const FileInfo& sample : now->samples()) {
    const std::string_view file = path_below(folder_, sample.path);
    if (parent_path(file).empty() && stamp_of_part(file)) placeholders.push_back(sample);
  }
  return placeholders;
}

}  // namespace inlay::dataset
