#include "dataset/folder_recovery.h"

#include <inlay/parquet_files.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "base/tasks.h"
#include "dataset/exclusions.h"
#include "dataset/folder_listing.h"
#include "dataset/part_names.h"
#include "io/file_lock.h"
#include "io/paths.h"
#include "io/staging_names.h"

namespace inlay::dataset {
namespace {

constexpr std::chrono::weeks longest_write{1};

/// The recovery of one write.
class WriteRecovery {
 public:
  WriteRecovery(FileSystem& file_system, std::string folder, std::string stamp, const RecoveryScope& scope)
      : file_system_(file_system), folder_(std::move(folder)), stamp_(std::move(stamp)), scope_(scope) {}

  void run(std::span<const std::string> markers, RecoveryCounts& counts) {
    // Where there are locks, a running write holds its own before it has a list. So the list is looked for first.
    const std::optional<FileInfo> list_file = file_system_.stat(exclusion_list_path(folder_, stamp_));
    const std::string owner_path = owner_lock_path(folder_, stamp_);
    std::unique_ptr<FileLock> owner;
    if (file_system_.can_lock() && file_system_.stat(owner_path)) {
      owner = file_system_.try_lock(owner_path);
      if (!owner) return;
    }
    const bool has_ended = owner || (list_file && file_system_.can_lock() && file_system_.can_rename());
    const bool may_undo = has_ended || may_revoke();
    if (list_file) {
      if (!settle(*list_file, may_undo, counts)) return;
    } else {
      // The write may have made its list, and been killed, since the look for one.
      if (!may_undo || file_system_.stat(exclusion_list_path(folder_, stamp_))) return;
      counts.undone += file_system_.stat(staging_folder_path(folder_, stamp_)) ? 1 : 0;
    }
    for (const std::string& marker : markers) {
      if (marker != owner_path) file_system_.remove_tree(marker);
    }
  }

 private:
  bool may_revoke() const {
    const bool is_below =
        scope_.revoke_below && join_path(folder_, "").starts_with(join_path(*scope_.revoke_below, ""));
    if (is_below && (!scope_.revokes_only_compactions || is_compaction(stamp_))) return true;
    return time_of_stamp(stamp_) + longest_write < std::chrono::nanoseconds(unique_stamp());
  }

  /// Removes the files that the list excludes, and then the list. False if the write is left alone.
  bool settle(const FileInfo& list_file, bool may_undo, RecoveryCounts& counts) {
    const std::optional<ExclusionList> list = read_exclusion_list(file_system_, list_file);
    const bool is_pending = list && list->state == ExclusionList::State::pending;
    if (is_pending && !may_undo) return false;
    if (!list || (is_pending && !file_system_.can_lock() && !revoke(list_file))) {
      ++counts.changed_meanwhile;
      return false;
    }
    const bool is_committed = list->state == ExclusionList::State::committed;
    const std::vector<std::string> excluded = is_committed ? list->removed : own_files();
    remove_files(file_system_, folder_, excluded, scope_.threads);
    remove_empty_partitions(file_system_, folder_, excluded);
    file_system_.sync(folder_);
    file_system_.remove(list_file.path);
    ++(is_committed ? counts.finished : counts.undone);
    return true;
  }

  /// The writer commits by the same conditional write, so exactly one of the two succeeds.
  bool revoke(const FileInfo& list_file) {
    try {
      write_exclusion_list(file_system_, list_file.path, {ExclusionList::State::revoked},
                           {.expected_version = list_file.version});
      return true;
    } catch (const Error&) {
      const std::optional<FileInfo> now = file_system_.stat(list_file.path);
      if (now && now->version == list_file.version) throw;
      return false;
    }
  }

  std::vector<std::string> own_files() const {
    std::vector<std::string> files;
    for (const FileInfo& file : file_system_.list_tree(folder_, is_visible_folder)) {
      if (stamp_of_part(file.path) == stamp_) files.emplace_back(path_below(folder_, file.path));
    }
    return files;
  }

  FileSystem& file_system_;
  std::string folder_;
  std::string stamp_;
  const RecoveryScope& scope_;
};

void add_counts(const RecoveryCounts& counts, FolderRecovery& done) {
  done.finished_writes += counts.finished;
  done.undone_writes += counts.undone;
}

RecoveryCounts recover_among(FileSystem& file_system, const std::string& folder, std::span<const FileInfo> entries,
                             const RecoveryScope& scope) {
  std::vector<std::string> markers;
  for (const FileInfo& entry : entries) {
    if (is_marker(entry.path)) markers.push_back(join_path(folder, file_name(entry.path)));
  }
  return lock_and_recover(file_system, folder, markers, scope);
}

void recover_tree(FileSystem& file_system, const std::string& folder, const RecoverOptions& options,
                  FolderRecovery& done) {
  const std::vector<FileInfo> entries = file_system.list(folder);
  for (const std::string& path : file_system.staged_paths(folder)) {
    std::ranges::move(recover(path, options), std::back_inserter(done.files));
  }
  for (const FileInfo& entry : entries) {
    if (entry.is_folder && is_visible_folder(entry.path)) recover_tree(file_system, entry.path, options, done);
  }
  add_counts(recover_among(file_system, folder, entries, {.revoke_below = folder}), done);
}

}  // namespace

std::unique_ptr<FileLock> lock_for_commit(FileSystem& file_system, const std::string& folder) {
  if (!file_system.can_lock()) return nullptr;
  std::string path = commit_lock_path(folder);
  const auto try_lock = [&] { return file_system.try_lock(path); };
  if (const std::vector<std::string> above = folders_above(folder); !above.empty()) {
    path = commit_lock_path(above.back());
    std::unique_ptr<FileLock> lock;
    // A user may be allowed to write nothing but one partition.
    if (!succeeds([&] { lock = try_lock(); })) path = commit_lock_path(folder);
    if (lock) return lock;
  }
  return wait_for_lock(path, try_lock);
}

RecoveryCounts recover_writes(FileSystem& file_system, std::span<const std::string> markers,
                              const RecoveryScope& scope) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> markers_by_write;
  for (const std::string& marker : markers) {
    const std::string stamp(stamp_of_marker(marker));
    if (stamp.empty() || stamp == scope.own_stamp) continue;
    markers_by_write[{std::string(parent_path(marker)), stamp}].push_back(marker);
  }
  RecoveryCounts counts;
  for (const auto& [write, own_markers] : markers_by_write) {
    WriteRecovery(file_system, write.first, write.second, scope).run(own_markers, counts);
  }
  return counts;
}

RecoveryCounts lock_and_recover(FileSystem& file_system, const std::string& folder,
                                std::span<const std::string> markers, const RecoveryScope& scope) {
  if (markers.empty()) return {};
  const std::unique_ptr<FileLock> lock = lock_for_commit(file_system, folder);
  return recover_writes(file_system, markers, scope);
}

RecoveryCounts recover_outer_folder(FileSystem& file_system, const std::string& folder) noexcept {
  RecoveryCounts counts;
  succeeds([&] { counts = recover_among(file_system, folder, file_system.list(folder.empty() ? "." : folder), {}); });
  return counts;
}

void recover_before_writing(FileSystem& file_system, const std::string& file) {
  const std::vector<std::string> folders = with_folders_above(parent_path(file));
  if (!file_system.can_lock() || !file_system.stat(commit_lock_path(folders.back()))) return;
  for (const std::string& each : folders) recover_outer_folder(file_system, each);
}

void remove_files(FileSystem& file_system, const std::string& folder, std::span<const std::string> files, int threads) {
  parallel_for(files.size(), file_system.has_latency() ? waiting_threads(threads) : 1,
               [&](std::size_t i) { file_system.remove(join_path(folder, files[i])); });
}

void remove_empty_partitions(FileSystem& file_system, const std::string& folder,
                             std::span<const std::string> files) noexcept {
  if (!file_system.can_rename()) return;  // An object store has no empty folders.
  succeeds([&] {
    // In this order, a folder comes after those inside it.
    std::set<std::string_view, std::greater<>> partitions;
    for (const std::string& file : files) {
      for (auto above = parent_path(file); !above.empty(); above = parent_path(above)) partitions.insert(above);
    }
    for (const std::string_view partition : partitions) {
      const std::string path = join_path(folder, partition);
      const std::optional<FileInfo> found = file_system.stat(path);
      if (found && found->is_folder && file_system.list(path).empty()) file_system.remove(path);
    }
  });
}

}  // namespace inlay::dataset

inlay::FolderRecovery inlay::recover_folder(const std::string& folder, const RecoverOptions& options) {
  const FileSystemPtr file_system = file_system_for(folder, options.file_system);
  const std::string path = folder_path(folder);
  FolderRecovery done;
  if (file_system->stat(path)) dataset::recover_tree(*file_system, path, options, done);
  // A commit to the dataset above may have reached this partition, and a new folder is staged beside its place.
  std::vector<std::string> around = dataset::folders_above(path);
  if (around.empty() && file_system->can_rename()) around.emplace_back(parent_path(path));
  for (const std::string& each : around) dataset::add_counts(dataset::recover_outer_folder(*file_system, each), done);
  return done;
}
