#pragma once

#include <inlay/file_system.h>

#include <memory>
#include <string>

namespace inlay {

/// Keeps a local file readable after its name is removed, as an open descriptor would, but by a mapping, of which a
/// process may have many more. Reads are slower than a descriptor's, and fail cleanly if the file has shrunk.
///
/// Null if the file cannot be pinned: it lies on a network or FUSE mount, where each would hold a handle of the server,
/// or the process has too many pins or a limit on its address space. Throws ErrorKind::io if there is no such file.
std::shared_ptr<RandomAccessFile> pin_local_file(const std::string& path);

}  // namespace inlay
