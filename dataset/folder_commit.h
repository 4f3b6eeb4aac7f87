#pragma once

#include <inlay/file_system.h>

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "dataset/folder_listing.h"
#include "dataset/part_names.h"

// The one way to change a dataset's folder: add these files and remove those, all together or not at all.
//
// 1. New files are written into the hidden folder `.inlay-<stamp>`, under names without an extension.
// 2. The writer takes the commit lock, recovers killed writes, and decides what to remove from what it now finds.
// 3. It writes an exclusion list that hides its own files, and renames them into place.
// 4. It replaces that list with one that hides the files to remove. This step is the commit.
// 5. It removes those files, the list and the hidden folder.
//
// A kill before step 4 is undone by recovery, and one after it is finished. An object store has no renames and no
// locks: there the list is written first, files go straight to their places, and step 4 is a conditional write that
// fails if another writer has revoked this one. A folder that does not exist yet is built beside its place, and
// appears by one rename.

namespace inlay::dataset {

class FolderCommit {
 public:
  struct Options {
    WriteKind kind = WriteKind::adds;
    /// Whether this process does the whole write, and so can hold a lock that shows that the write still runs.
    bool is_single_process = true;
    bool sync = true;
    int threads = 0;
  };
  /// Returns those of the listing's files that are to be removed, or throws to give up the commit. Where there are
  /// locks, no other commit runs between the listing that it is given and the end of this one.
  using RemovalPlan = std::function<std::vector<FileInfo>(const FolderListing&)>;

  /// Begins a write, after recovering the killed ones that `markers` belong to. Fails here if the folder cannot be
  /// written.
  FolderCommit(FileSystemPtr file_system, std::string folder, std::span<const std::string> markers,
               const Options& options);
  /// Takes part in a write that another process has begun.
  FolderCommit(FileSystemPtr file_system, std::string folder, std::string stamp, const Options& options);
  FolderCommit(const FolderCommit&) = delete;
  FolderCommit& operator=(const FolderCommit&) = delete;
  /// Undoes a single process's write unless it has committed. The streams of its files must be gone by then.
  ~FolderCommit();

  const std::string& stamp() const noexcept { return stamp_; }

  /// Output for a new file, given by its path below the folder and named by `part_name`. Thread-safe.
  std::unique_ptr<OutputStream> create(const std::string& file, std::vector<std::string> made_from = {});
  /// Throws if the write has been revoked. Call it before closing a file, which an object store shows at once.
  void check_running() const;

  /// Adds exactly these of the created files, and returns those that it has removed. If it throws, nothing has changed,
  /// unless the error says otherwise.
  std::vector<FileInfo> commit(std::span<const std::string> added, const RemovalPlan& plan);
  /// Undoes a write of several processes, unless it has committed.
  void abort();

 private:
  enum class Phase {
    hidden,     ///< No new file can be in the folder.
    pending,    ///< Some may be, and the list excludes them.
    uncertain,  ///< The list may exclude the new files or the old. Only recovery can tell.
    committed,
  };

  bool is_staged() const noexcept { return file_system_->can_rename(); }
  std::string list_path() const;
  std::string staging_folder() const;
  std::string staged_path(const std::string& file) const;
  [[noreturn]] void fail_not_running() const;

  void sync(std::span<const std::string> paths) const;
  void sync_folders_of(std::span<const std::string> files) const;
  void sync_staged(std::span<const std::string> files) const;
  void take_owner_lock();
  void begin_staging();
  void begin_pending();
  bool publish_new_folder(std::span<const std::string> added);
  FolderListing list_for_commit();
  void yield_to_replacing_writes(const FolderListing& listing) const;
  void place_files(std::span<const std::string> added, const FolderListing& listing);
  void write_commit_record(const std::vector<std::string>& removed);
  void remove_old_files(std::span<const std::string> removed);
  void set_aside(std::span<const std::string> removed);
  void roll_back();

  FileSystemPtr file_system_;
  std::string folder_;
  std::string home_;  // Holds the staging folder: `folder_`, or its parent if `folder_` did not exist.
  std::string stamp_;
  bool syncs_;
  int threads_;
  bool undoes_when_destroyed_ = false;
  Phase phase_ = Phase::hidden;
  std::unique_ptr<FileLock> owner_lock_;
  std::mutex mutex_;
  std::vector<std::string> placed_;  // The new files that this object may have put in the folder.
};

}  // namespace inlay::dataset
