#pragma once

#include <inlay/dataset_writer.h>

#include <mutex>
#include <string>
#include <vector>

namespace inlay::dataset {

/// New files for a dataset's folder, which join it or replace its data all together or not at all.
///
/// Where the file system can rename, they are written in a hidden folder and moved at the end. Elsewhere each appears
/// as it is closed. Either way, a list of exclusions keeps readers from seeing a mixture.
class FolderCommit {
 public:
  /// Checks what the folder holds against `if_exists`, and creates nothing yet.
  FolderCommit(const std::string& folder, std::string name_tag, std::string extension,
               const DatasetWriteOptions& options);
  FolderCommit(const FolderCommit&) = delete;
  FolderCommit& operator=(const FolderCommit&) = delete;
  /// Removes the new files unless they were published. Their streams must be gone by then.
  ~FolderCommit();

  const FileSystemPtr& file_system() const noexcept { return file_system_; }
  /// The data files that were there at the start.
  const std::vector<FileInfo>& old_files() const noexcept { return old_files_; }
  /// The folders of a file's path below the dataset's.
  std::string_view partition_of(const FileInfo& file) const;

  /// A partition's file of this number. Names sort by it, and behind those of earlier writes. Thread-safe.
  std::unique_ptr<OutputStream> create(const std::string& partition, std::size_t number);
  void publish();

 private:
  enum class Phase {
    unseen,      ///< No new file has reached the folder.
    excluded,    ///< Some may have, and the list excludes them.
    committing,  ///< The list may exclude the new files or the old.
    published,
  };

  bool is_staged() const noexcept { return staging_ != folder_; }
  std::string_view path_below(const FileInfo& file) const;
  void find_old_files(IfExists if_exists);
  void check_replaceable(const FileInfo& file) const;
  void exclude_new_files();
  void move_into_folder();
  std::string aside_path(std::size_t replaced) const;
  void set_replaced_aside();
  void remove_replaced();
  void roll_back();
  void remove_empty_folders(std::string_view partition) const noexcept;

  FileSystemPtr file_system_;
  std::string folder_;
  std::string name_tag_;
  std::string extension_;
  std::string stamp_;
  std::string list_;
  int threads_;
  bool existed_ = false;
  std::string staging_;  // Where new files are written.
  std::vector<FileInfo> old_files_;
  std::vector<std::string> replaced_;     // Below the folder, with what killed writes have left.
  std::vector<std::string> stale_lists_;  // Of those writes.
  std::size_t set_aside_ = 0;             // How many of `replaced_` are in the hidden folder.
  std::mutex mutex_;
  std::vector<std::string> new_files_;  // Below the folder.
  Phase phase_ = Phase::unseen;
};

}  // namespace inlay::dataset
