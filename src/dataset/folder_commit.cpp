#include "dataset/folder_commit.h"

#include <algorithm>

#include "base/fail.h"
#include "base/tasks.h"
#include "dataset/exclusions.h"
#include "dataset/part_names.h"
#include "dataset/source.h"
#include "io/paths.h"

namespace inlay::dataset {
namespace {

/// For clean-up, where the first failure is the one to report.
template <class Action>
bool succeeds(const Action& action) noexcept {
  try {
    action();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

FolderCommit::FolderCommit(const std::string& folder, std::string name_tag, std::string extension,
                           const DatasetWriteOptions& options)
    : file_system_(file_system_for(folder, options.file_system)),
      folder_(without_trailing_slashes(folder)),
      name_tag_(std::move(name_tag)),
      extension_(std::move(extension)),
      stamp_(new_write_stamp()),
      list_(exclusion_list_path(folder_, stamp_)),
      threads_(options.threads),
      staging_(folder_) {
  if (const std::optional<FileInfo> found = file_system_->stat(folder_)) {
    if (!found->is_folder) {
      throw Error(ErrorKind::invalid_input, "this is a file, and the output is a folder", {.file = folder_});
    }
    existed_ = true;
    find_old_files(options.if_exists);
  }
  if (file_system_->can_rename()) staging_ = join_path(existed_ ? folder_ : parent_path(folder_), ".inlay-" + stamp_);
}

FolderCommit::~FolderCommit() {
  if (phase_ == Phase::published || new_files_.empty()) return;
  if (phase_ != Phase::unseen) succeeds([&] { roll_back(); });
  // Old files that cannot be put back stay in the hidden folder.
  if (is_staged() && set_aside_ == 0) succeeds([&] { file_system_->remove_tree(staging_); });
}

std::string_view FolderCommit::path_below(const FileInfo& file) const {
  return std::string_view(file.path).substr(join_path(folder_, "").size());
}

std::string_view FolderCommit::partition_of(const FileInfo& file) const { return parent_path(path_below(file)); }

void FolderCommit::find_old_files(IfExists if_exists) {
  const std::vector<std::string> ignored = DatasetOptions().ignore_prefixes;
  const std::vector<FileInfo> files = file_system_->list_tree(
      folder_, [&](const std::string& path) { return !is_ignored(file_name(path), true, ignored); });
  Exclusions exclusions;
  exclusions.read_among(*file_system_, files);
  for (const FileInfo& file : files) {
    if (if_exists == IfExists::replace && is_exclusion_list(file.path)) stale_lists_.push_back(file.path);
    if (is_ignored(file_name(file.path), false, ignored)) continue;
    if (if_exists == IfExists::replace) {
      check_replaceable(file);
      replaced_.emplace_back(path_below(file));
    } else if (if_exists != IfExists::append) {
      throw Error(ErrorKind::invalid_input, "the folder holds data already: ask to append to it or to replace it",
                  {.file = folder_});
    }
    if (!exclusions.contains(file.path)) old_files_.push_back(file);
  }
}

/// A mistyped destination must not cost the user unrelated files.
void FolderCommit::check_replaceable(const FileInfo& file) const {
  const std::string_view partition = partition_of(file);
  const bool is_in_place = partition.empty() || std::ranges::all_of(split_at(partition, '/'), is_key_folder);
  if (is_in_place && file.path.ends_with(extension_)) return;
  throw Error(ErrorKind::invalid_input,
              fmt::format("the folder is not replaced, because {} is no {} file of a dataset there", quote(file.path),
                          extension_),
              {.file = folder_});
}

std::unique_ptr<OutputStream> FolderCommit::create(const std::string& partition, std::size_t number) {
  const std::string file = join_path(partition, part_name(stamp_, number, name_tag_ + extension_));
  {
    const std::lock_guard lock(mutex_);
    new_files_.push_back(file);
    if (!is_staged() && phase_ == Phase::unseen) exclude_new_files();
  }
  const std::string path = join_path(staging_, file);
  file_system_->create_folder(std::string(parent_path(path)));
  return file_system_->create(path, {.sync = !is_staged()});
}

void FolderCommit::exclude_new_files() {
  file_system_->create_folder(folder_);
  exclude_own_files(*file_system_, list_);
  phase_ = Phase::excluded;
}

void FolderCommit::publish() {
  if (new_files_.empty()) return;
  if (is_staged()) file_system_->sync(staging_);
  if (is_staged() && !existed_) {
    file_system_->rename(staging_, folder_);
    phase_ = Phase::published;
    return file_system_->sync(folder_);
  }
  if (is_staged()) move_into_folder();
  phase_ = Phase::committing;
  exclude_files(*file_system_, list_, replaced_);
  if (is_staged()) set_replaced_aside();
  phase_ = Phase::published;
  if (!is_staged()) remove_replaced();
  succeeds([&] {
    for (const std::string& list : stale_lists_) file_system_->remove(list);
    file_system_->remove(list_);
  });
  if (!is_staged()) return;
  succeeds([&] { file_system_->remove_tree(staging_); });
  for (const std::string& file : replaced_) remove_empty_folders(parent_path(file));
}

void FolderCommit::move_into_folder() {
  exclude_new_files();
  for (const std::string& file : new_files_) {
    const std::string path = join_path(folder_, file);
    file_system_->create_folder(std::string(parent_path(path)));
    file_system_->rename(join_path(staging_, file), path);
  }
  file_system_->sync(folder_);
}

std::string FolderCommit::aside_path(std::size_t replaced) const {
  return join_path(staging_, fmt::format("replaced-{}", replaced));
}

void FolderCommit::set_replaced_aside() {
  for (; set_aside_ < replaced_.size(); ++set_aside_) {
    file_system_->rename(join_path(folder_, replaced_[set_aside_]), aside_path(set_aside_));
  }
  if (set_aside_ != 0) file_system_->sync(folder_);
}

void FolderCommit::remove_replaced() {
  try {
    parallel_for(replaced_.size(), waiting_threads(threads_),
                 [&](std::size_t i) { file_system_->remove(join_path(folder_, replaced_[i])); });
  } catch (const Error& error) {
    throw Error(error.kind(), "the new rows are in place, but replaced files are left: " + error.message(),
                error.place());
  }
}

/// Wherever this stops, readers see the old rows or the new.
void FolderCommit::roll_back() {
  for (; set_aside_ != 0; --set_aside_) {
    file_system_->rename(aside_path(set_aside_ - 1), join_path(folder_, replaced_[set_aside_ - 1]));
  }
  if (phase_ == Phase::committing) exclude_new_files();
  bool is_clean = true;
  for (const std::string& file : new_files_) {
    is_clean &= succeeds([&] { file_system_->remove(join_path(folder_, file)); });
    if (is_staged()) remove_empty_folders(parent_path(file));
  }
  if (is_clean) file_system_->remove(list_);
}

void FolderCommit::remove_empty_folders(std::string_view partition) const noexcept {
  succeeds([&] {
    for (; !partition.empty(); partition = parent_path(partition)) {
      const std::string path = join_path(folder_, partition);
      if (!file_system_->list(path).empty()) return;
      file_system_->remove(path);
    }
  });
}

}  // namespace inlay::dataset
