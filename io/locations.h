#pragma once

#include <inlay/file_system.h>

#include <string>

// Questions about a path whose answers depend on links, pipes and disks, which only the local file system has.

namespace inlay {

/// One spelling for each place, however it is reached and whether or not it exists.
std::string canonical_path(const FileSystem& file_system, const std::string& path);
/// Whether what `stat` has found is a pipe or a device, which can be read only once.
bool is_pipe(const FileSystem& file_system, const FileInfo& file);
/// Whether output to `path` stays unseen until it is closed, as it does not in a pipe or a device.
bool is_staged(const FileSystem& file_system, const std::string& path);
/// The folder that a file written to `path` ends up in, which is another if `path` is a link.
std::string output_folder(const FileSystem& file_system, const std::string& path);
/// A local folder for temporary data on its way to `folder`. It is on the same disk if possible, since $TMPDIR is often
/// small, or is itself memory.
std::string spill_folder(FileSystem& file_system, const std::string& folder);

}  // namespace inlay
