#include "dataset/folder_commit.h"

#include <algorithm>
#include <cassert>
#include <set>

#include "base/fail.h"
#include "dataset/exclusions.h"
#include "dataset/folder_recovery.h"
#include "dataset/part_names.h"
#include "dataset/table_formats.h"
#include "io/failures.h"
#include "io/file_lock.h"
#include "io/paths.h"

namespace inlay::dataset {
namespace {

void move_into_place(FileSystem& file_system, const std::string& from, const std::string& to) {
  file_system.create_folder(std::string(parent_path(to)));
  file_system.rename(from, to);
}

/// Runs a step whose failure must not be taken for that of the commit.
void after_commit(std::string_view consequence, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("the new rows are in place, but {}: {}", consequence, error.message()),
                error.place());
  }
}

}  // namespace

FolderCommit::FolderCommit(FileSystemPtr file_system, std::string folder, std::string stamp, const Options& options)
    : file_system_(std::move(file_system)),
      folder_(std::move(folder)),
      home_(folder_),
      stamp_(std::move(stamp)),
      syncs_(options.sync),
      threads_(options.threads) {}

FolderCommit::FolderCommit(FileSystemPtr file_system, std::string folder, std::span<const std::string> markers,
                           const Options& options)
    : FolderCommit(std::move(file_system), std::move(folder), new_write_stamp(options.kind), options) {
  undoes_when_destroyed_ = true;  // The constructor has delegated, so the destructor runs if the rest of it throws.
  if (is_staged() && options.is_single_process && !file_system_->stat(folder_)) home_ = parent_path(folder_);
  file_system_->create_folder(home_);
  // What others have left, and this user may not remove, stays excluded and is no reason to fail.
  succeeds([&] { lock_and_recover(*file_system_, folder_, markers, {.threads = threads_}); });
  if (is_staged()) {
    recover_outer_folder(*file_system_, std::string(parent_path(folder_)));
    if (options.is_single_process) take_owner_lock();
    begin_staging();
  } else {
    begin_pending();
  }
  undoes_when_destroyed_ = options.is_single_process;
}

FolderCommit::~FolderCommit() {
  if (!undoes_when_destroyed_) return;
  if (phase_ == Phase::pending) succeeds([&] { roll_back(); });
  // While the outcome is uncertain, the staging folder may hold old files.
  if (!is_staged() || phase_ == Phase::uncertain) return;
  if (succeeds([&] { file_system_->remove_tree(staging_folder()); }) || !owner_lock_) return;
  // A lock file that nobody holds, as after a kill, tells the next write that it may remove what is left.
  owner_lock_.reset();
  succeeds([&] { file_system_->create(owner_lock_path(home_, stamp_))->close(); });
}

std::string FolderCommit::list_path() const { return exclusion_list_path(folder_, stamp_); }

std::string FolderCommit::staging_folder() const { return staging_folder_path(home_, stamp_); }

std::string FolderCommit::staged_path(const std::string& file) const {
  return join_path(staging_folder(), number_of_part(file));
}

void FolderCommit::fail_not_running() const {
  throw Error(ErrorKind::io,
              "the write is not running here: it has ended, a recovery or a replacing write has undone it, or this "
              "machine does not share the folder",
              {.file = folder_});
}

void FolderCommit::sync(std::span<const std::string> paths) const {
  if (syncs_) file_system_->sync_each(paths);
}

/// Makes it survive a power cut that these files have come or gone. The other files of the folder are left alone.
void FolderCommit::sync_folders_of(std::span<const std::string> files) const {
  std::set<std::string_view> partitions;
  for (std::string_view path : files) {
    for (path = parent_path(path); !path.empty(); path = parent_path(path)) partitions.insert(path);
  }
  std::vector<std::string> folders{folder_, std::string(parent_path(folder_))};
  for (const std::string_view partition : partitions) folders.push_back(join_path(folder_, partition));
  sync(folders);
}

/// A file must be whole before it has a name that other programs read.
void FolderCommit::sync_staged(std::span<const std::string> files) const {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const std::string& file : files) paths.push_back(staged_path(file));
  sync(paths);
}

void FolderCommit::take_owner_lock() {
  if (owner_lock_ || !is_staged() || !file_system_->can_lock()) return;
  const std::string path = owner_lock_path(home_, stamp_);
  owner_lock_ = wait_for_lock(path, [&] { return file_system_->try_lock(path); });
}

void FolderCommit::begin_staging() {
  file_system_->create_folder(staging_folder());
  // The first real file may come only at the end, which is too late to learn that the mount cannot rename.
  try {
    file_system_->create(join_path(staging_folder(), "probe"), {.sync = false})->discard();
  } catch (const Error& error) {
    throw Error(error.kind(), error.message(), {.file = folder_});
  }
}

void FolderCommit::begin_pending() {
  phase_ = Phase::pending;
  write_exclusion_list(*file_system_, list_path(), {ExclusionList::State::pending}, {.sync = syncs_});
}

std::unique_ptr<OutputStream> FolderCommit::create(const std::string& file, std::vector<std::string> made_from) {
  assert(stamp_of_part(file) == stamp_);
  if (is_staged()) return file_system_->create(staged_path(file), {.sync = false, .made_from = std::move(made_from)});
  {
    const std::lock_guard lock(mutex_);
    placed_.push_back(file);
  }
  const std::string path = join_path(folder_, file);
  file_system_->create_folder(std::string(parent_path(path)));
  return file_system_->create(path, {.sync = syncs_});
}

void FolderCommit::check_running() const {
  const std::optional<FileInfo> marker = file_system_->stat(is_staged() ? staging_folder() : list_path());
  if (!marker || (!is_staged() && !is_pending_list(*marker))) fail_not_running();
}

std::vector<FileInfo> FolderCommit::commit(std::span<const std::string> added, const RemovalPlan& plan) {
  check_running();
  take_owner_lock();
  undoes_when_destroyed_ = true;
  if (home_ != folder_ && publish_new_folder(added)) return {};
  if (is_staged()) sync_staged(added);

  const std::unique_ptr<FileLock> lock = lock_for_commit(*file_system_, folder_);
  const FolderListing listing = list_for_commit();
  std::vector<FileInfo> old_files = plan(listing);
  std::vector<std::string> removed;
  removed.reserve(old_files.size());
  for (const FileInfo& file : old_files) removed.emplace_back(path_below(folder_, file.path));
  try {
    place_files(added, listing);
    remove_summaries(*file_system_, listing.above, false);
    remove_summaries(*file_system_, listing.files, !only_adds_files(stamp_));
    write_commit_record(removed);
    remove_old_files(removed);
  } catch (...) {
    if (phase_ == Phase::pending) succeeds([&] { roll_back(); });
    throw;
  }
  succeeds([&] { file_system_->remove(list_path()); });
  remove_empty_partitions(*file_system_, folder_, removed);
  return old_files;
}

/// False if the folder has appeared meanwhile, or if the mount renames only files. Either way it exists afterwards.
bool FolderCommit::publish_new_folder(std::span<const std::string> added) {
  if (file_system_->stat(folder_)) return false;
  const std::string tree = join_path(staging_folder(), "tree");
  file_system_->create_folder(tree);
  for (const std::string& file : added) move_into_place(*file_system_, staged_path(file), join_path(tree, file));
  if (syncs_) file_system_->sync(tree);
  remove_summaries(*file_system_, list_above(*file_system_, folder_).above, false);
  check_interrupt(folder_);
  if (succeeds([&] { file_system_->rename(tree, folder_); })) {
    phase_ = Phase::committed;
    after_commit("a power cut may lose them", [&] { sync({&home_, 1}); });
    return true;
  }
  for (const std::string& file : added) file_system_->rename(join_path(tree, file), staged_path(file));
  file_system_->create_folder(folder_);
  return false;
}

/// Without a lock, a write that removes files revokes the others, so that none of them commits on an outdated view.
/// A compaction revokes only its like. It has no quarrel with an append, and gives way to a replacing write.
FolderListing FolderCommit::list_for_commit() {
  RecoveryScope scope{.own_stamp = stamp_, .threads = threads_};
  if (only_adds_files(stamp_) || file_system_->can_lock()) {
    FolderListing listing = list_once(*file_system_, folder_);
    succeeds([&] { recover_writes(*file_system_, listing.markers, scope); });
    return listing;
  }
  scope.revoke_below = folder_;
  scope.revokes_only_compactions = is_compaction(stamp_);
  while (true) {
    FolderListing listing = list_snapshot(*file_system_, folder_, is_visible_folder);
    if (!recover_writes(*file_system_, listing.markers, scope).is_zero()) continue;
    if (is_compaction(stamp_)) yield_to_replacing_writes(listing);
    return listing;
  }
}

/// Such a write may have listed the files already, and would then leave their rows in the compacted ones.
void FolderCommit::yield_to_replacing_writes(const FolderListing& listing) const {
  for (const std::string& marker : listing.markers) {
    const std::string_view stamp = stamp_of_marker(marker);
    if (!is_exclusion_list(marker) || stamp == stamp_ || only_adds_files(stamp)) continue;
    throw Error(ErrorKind::io,
                "cannot compact while another write removes files; if that one was killed, recover the folder first",
                {.file = folder_});
  }
}

/// Afterwards the folder holds the added files and no others of this write, and the list excludes them.
void FolderCommit::place_files(std::span<const std::string> added, const FolderListing& listing) {
  if (is_staged()) {
    begin_pending();
    for (const std::string& file : added) {
      check_interrupt(folder_);
      placed_.push_back(file);
      move_into_place(*file_system_, staged_path(file), join_path(folder_, file));
    }
    return sync_folders_of(added);
  }
  // Tasks that failed, or that ran twice, have uploaded files that nobody has reported.
  std::set<std::string> unreported;
  for (const FileInfo& file : listing.excluded) {
    if (stamp_of_part(file.path) == stamp_) unreported.emplace(path_below(folder_, file.path));
  }
  for (const std::string& file : added) {
    if (unreported.erase(file) != 0) continue;
    check_running();
    throw Error(ErrorKind::io, "cannot commit: the file is missing", {.file = join_path(folder_, file)});
  }
  remove_files(*file_system_, folder_, std::vector(unreported.begin(), unreported.end()), threads_);
}

void FolderCommit::write_commit_record(const std::vector<std::string>& removed) {
  const std::optional<FileInfo> pending = file_system_->stat(list_path());
  if (!pending || !is_pending_list(*pending)) fail_not_running();
  check_interrupt(folder_);
  phase_ = Phase::uncertain;
  try {
    const auto expected = file_system_->can_lock() ? std::nullopt : std::optional(pending->version);
    write_exclusion_list(*file_system_, list_path(), {ExclusionList::State::committed, removed},
                         {.expected_version = expected, .sync = syncs_});
  } catch (const Error&) {
    // A write can fail after it has taken effect, as when its reply is lost.
    const std::optional<FileInfo> now = file_system_->stat(list_path());
    if (now && now->version == pending->version) phase_ = Phase::pending;
    if (!now || phase_ == Phase::pending) throw;
    const std::optional<ExclusionList> list = read_exclusion_list(*file_system_, *now);
    if (!list || list->state != ExclusionList::State::committed) throw;
  }
  phase_ = Phase::committed;
}

void FolderCommit::remove_old_files(std::span<const std::string> removed) {
  if (removed.empty()) return;
  // Without a lock, another writer may already be finishing this commit, so it cannot be taken back.
  if (is_staged() && file_system_->can_lock()) return set_aside(removed);
  after_commit("replaced files are left", [&] {
    remove_files(*file_system_, folder_, removed, threads_);
    sync_folders_of(removed);
  });
}

/// Moves the files into the staging folder. If one cannot be moved, this puts the others back and takes back the
/// commit, since other programs would otherwise read old rows among the new.
void FolderCommit::set_aside(std::span<const std::string> removed) {
  const auto aside = [&](std::size_t i) { return join_path(staging_folder(), fmt::format("removed-{}", i)); };
  std::size_t moved = 0;
  try {
    for (; moved < removed.size(); ++moved) file_system_->rename(join_path(folder_, removed[moved]), aside(moved));
    sync_folders_of(removed);
  } catch (const Error&) {
    phase_ = Phase::uncertain;
    for (std::size_t i = 0; i < moved; ++i) file_system_->rename(aside(i), join_path(folder_, removed[i]));
    write_exclusion_list(*file_system_, list_path(), {ExclusionList::State::pending}, {.sync = syncs_});
    phase_ = Phase::pending;
    throw;
  }
}

/// Only removes, so it also works after `interrupt_io`. If it stops halfway, the list stays for recovery.
void FolderCommit::roll_back() {
  assert(phase_ == Phase::pending);
  remove_files(*file_system_, folder_, placed_, threads_);
  remove_empty_partitions(*file_system_, folder_, placed_);
  if (is_staged()) sync_folders_of(placed_);
  file_system_->remove(list_path());
  phase_ = Phase::hidden;
}

void FolderCommit::abort() {
  if (!file_system_->stat(folder_)) return;
  const std::string marker = is_staged() ? staging_folder() : list_path();
  lock_and_recover(*file_system_, folder_, {&marker, 1}, {.revoke_below = folder_, .threads = threads_});
}

}  // namespace inlay::dataset
