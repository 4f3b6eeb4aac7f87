#pragma once

#include <string>

namespace inlay {

/// A whole file, or nothing if it cannot be read. It is read until it ends, since the kernel's files report no size.
std::string read_small_file(const std::string& path);

}  // namespace inlay
