#pragma once

#include <inlay/file_system.h>

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Files cannot all appear or go in one step, but one file can change in one. So while a write changes a folder, a list
// there named `.inlay-<stamp>.exclude` says which files are no part of the dataset: at first the write's own, and from
// the moment that it commits, those that it replaces. A kill leaves the list, and so the old rows or the new.
//
// Each entry is a path below the list's folder, or `*` for the write's own files, and ends in a zero byte.

namespace inlay::dataset {

std::string exclusion_list_path(std::string_view folder, std::string_view stamp);
bool is_exclusion_list(std::string_view path) noexcept;

/// Each replaces the list in one step.
void exclude_own_files(FileSystem& file_system, const std::string& list);
void exclude_files(FileSystem& file_system, const std::string& list, std::span<const std::string> paths_below);

/// What the lists that a reader has met exclude.
class Exclusions {
 public:
  /// Reads the lists among `files`.
  void read_among(FileSystem& file_system, std::span<const FileInfo> files);
  /// If `folder` is a partition, reads the lists further up.
  void read_above(FileSystem& file_system, std::string_view folder);

  /// True of the lists themselves too.
  bool contains(const std::string& path) const;

 private:
  void read(FileSystem& file_system, const std::string& list);

  std::set<std::string, std::less<>> stamps_;
  std::set<std::string> paths_;
};

}  // namespace inlay::dataset
