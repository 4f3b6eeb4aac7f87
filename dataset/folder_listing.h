#pragma once

#include <inlay/error.h>
#include <inlay/file_system.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlay::dataset {

/// Whether a file or a folder of this name is no part of a dataset.
bool is_ignored(std::string_view name, bool is_folder, std::span<const std::string> prefixes);
/// The same for a path, with the default prefixes.
bool is_hidden(std::string_view path, bool is_folder);
inline bool is_visible_folder(const std::string& path) { return !is_hidden(path, true); }

/// For `a/k=1/m=2` these are `a/k=1` and `a`: the folders of the dataset that it is a partition of, nearest first.
std::vector<std::string> folders_above(std::string_view folder);
/// The same, after `folder` itself.
std::vector<std::string> with_folders_above(std::string_view folder);

/// What lies in a folder at any depth, with its exclusion lists obeyed.
struct FolderListing {
  std::vector<FileInfo> files{};       ///< Hidden ones too, but no markers. Sorted by path.
  std::vector<FileInfo> excluded{};    ///< Files that are not yet, or no longer, part of the dataset.
  std::vector<FileInfo> above{};       ///< The entries of its `folders_above`.
  std::vector<std::string> markers{};  ///< What running or killed writes keep in any of these places.
};

/// Is asked once for each folder's path whether to list that folder.
using EnterTest = std::function<bool(const std::string&)>;

/// Has all or none of the changes of each commit, even of one that runs meanwhile. Takes no lock, so it needs no right
/// to write and never waits for a writer. Refuses a Delta Lake table and its like.
FolderListing list_snapshot(FileSystem& file_system, const std::string& folder, const EnterTest& enter,
                            int threads = 1);

/// One pass, for a caller who holds the writers' lock or can do with part of a commit that runs meanwhile.
FolderListing list_once(FileSystem& file_system, const std::string& folder);
/// The same for a folder that does not exist.
FolderListing list_above(FileSystem& file_system, const std::string& folder);

/// Calls `accept` with the other partitions that have the same keys as `folder`, in path order, until it returns true.
void find_sibling_partition(FileSystem& file_system, const std::string& folder,
                            const std::function<bool(const std::string&)>& accept);

/// Runs `action` again, a number of times, while it fails with an I/O error whose file `is_worth_retrying` accepts.
template <class Test, class Action>
auto retry_if(const Test& is_worth_retrying, const Action& action) {
  constexpr int max_attempts = 20;
  for (int attempt = 1;; ++attempt) {
    try {
      return action();
    } catch (const Error& error) {
      const std::string& file = error.place().file;
      if (attempt == max_attempts || error.kind() != ErrorKind::io || file.empty() || !is_worth_retrying(file)) throw;
    }
  }
}

/// For an action that lists files and then opens them, which a commit may remove in between.
template <class Action>
auto retry_if_files_vanish(FileSystem& file_system, const Action& action) {
  return retry_if([&](const std::string& path) { return !file_system.stat(path); }, action);
}

}  // namespace inlay::dataset
