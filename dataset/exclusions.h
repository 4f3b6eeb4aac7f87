#pragma once

#include <inlay/file_system.h>

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Files cannot all appear or go in one step, but one file can change in one. So while a write changes a folder, a list
// there named `.inlay-<stamp>.exclude` says which files are no part of the dataset: at first the write's own, and from
// the moment that it commits, those that it removes. A kill leaves the list, and so the old rows or the new.
//
// Each entry is a path below the list's folder, or `*` for the write's own files, and ends in a zero byte.

namespace inlay::dataset {

/// What one list says.
struct ExclusionList {
  enum class State {
    pending,    ///< The write's own files are excluded.
    revoked,    ///< The same, and the write can no longer commit. This is stored as `*` twice.
    committed,  ///< The files in `removed` are excluded.
  };

  State state = State::pending;
  std::vector<std::string> removed{};
};

/// Tells from its size alone, for the list of a write that the caller has not committed.
bool is_pending_list(const FileInfo& file) noexcept;
/// Nothing if the file has changed or gone since it was listed.
std::optional<ExclusionList> read_exclusion_list(FileSystem& file_system, const FileInfo& file);
/// Replaces the list in one step.
void write_exclusion_list(FileSystem& file_system, const std::string& path, const ExclusionList& list,
                          const CreateOptions& options);

/// What the lists that a reader has met exclude.
class Exclusions {
 public:
  /// Adds what a list said when it was listed. False if it has changed since, so that this cannot be told.
  [[nodiscard]] bool add(FileSystem& file_system, const FileInfo& list);

  bool contains(const std::string& path) const;

 private:
  std::set<std::string, std::less<>> stamps_;
  std::set<std::string> paths_;
};

}  // namespace inlay::dataset
