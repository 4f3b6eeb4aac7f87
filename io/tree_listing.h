#pragma once

#include <inlay/file_system.h>

namespace inlay {

/// What FileSystem::list_tree gives, from calls of FileSystem::list. The folders of one depth are listed in parallel,
/// and `enter` is called on this thread.
std::vector<FileInfo> list_by_depth(FileSystem& file_system, const std::string& top,
                                    const std::function<bool(const std::string&)>& enter, int threads);

}  // namespace inlay
