#include "io/tree_listing.h"

#include "base/fail.h"
#include "base/tasks.h"
#include "io/paths.h"

namespace inlay {

std::vector<FileInfo> list_by_depth(FileSystem& file_system, const std::string& top,
                                    const std::function<bool(const std::string&)>& enter, int threads) {
  constexpr std::size_t folders_worth_threads = 32;
  std::vector<FileInfo> files;
  for (std::vector<std::string> folders{top}; !folders.empty();) {
    std::vector<std::vector<FileInfo>> entries(folders.size());
    parallel_for(folders.size(), folders.size() < folders_worth_threads ? 1 : threads, [&](std::size_t i) {
      try {
        entries[i] = file_system.list(folders[i]);
      } catch (const Error&) {
        if (folders[i] == top || file_system.stat(folders[i])) throw;  // Otherwise it has just been removed.
      }
    });
    folders.clear();
    for (std::vector<FileInfo>& of_folder : entries) {
      for (FileInfo& entry : of_folder) {
        if (!entry.is_folder) {
          files.push_back(std::move(entry));
        } else if (enter(entry.path)) {
          folders.push_back(std::move(entry.path));
        }
      }
    }
  }
  sort_by_path(files);
  return files;
}

}  // namespace inlay
