#include "io/locations.h"

#include <array>
#include <climits>
#include <cstdlib>

#include "io/local_file.h"
#include "io/paths.h"
#include "io/posix.h"
#include "io/staged_output.h"

namespace inlay {

std::string canonical_path(const FileSystem& file_system, const std::string& path) {
  if (!file_system.is_local()) return folder_path(path);
  std::string native(without_trailing_slashes(native_path(path)));
  std::array<char, PATH_MAX> resolved{};
  if (::realpath(native.c_str(), resolved.data()) != nullptr) return resolved.data();
  if (native == ".") return native;
  return join_path(canonical_path(file_system, std::string(parent_path(native))), file_name(native));
}

bool is_pipe(const FileSystem& file_system, const FileInfo& file) {
  struct stat status{};
  return file.size == 0 && file_system.is_local() && ::stat(native_path(file.path).c_str(), &status) == 0 &&
         !S_ISREG(status.st_mode);
}

bool is_staged(const FileSystem& file_system, const std::string& path) {
  return !file_system.is_local() || !resolve_output_target(path).is_device;
}

std::string output_folder(const FileSystem& file_system, const std::string& path) {
  return std::string(parent_path(file_system.is_local() ? resolve_output_target(path).path : path));
}

std::string spill_folder(FileSystem& file_system, const std::string& folder) {
  if (!file_system.is_local()) return temporary_folder();
  const std::string path = native_path(folder);
  std::string_view nearest = without_trailing_slashes(path);
  while (!nearest.empty() && !file_system.stat(std::string(nearest))) nearest = parent_path(nearest);
  return std::string(nearest);
}

}  // namespace inlay
