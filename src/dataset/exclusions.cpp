#include "dataset/exclusions.h"

#include "base/fail.h"
#include "dataset/part_names.h"
#include "io/paths.h"

namespace inlay::dataset {
namespace {

constexpr std::string_view list_prefix = ".inlay-";
constexpr std::string_view list_suffix = ".exclude";
constexpr std::string_view own_files = "*";

}  // namespace

std::string exclusion_list_path(std::string_view folder, std::string_view stamp) {
  return join_path(folder, fmt::format("{}{}{}", list_prefix, stamp, list_suffix));
}

bool is_exclusion_list(std::string_view path) noexcept {
  return path.ends_with(list_suffix) && file_name(path).starts_with(list_prefix);
}

void exclude_own_files(FileSystem& file_system, const std::string& list) {
  exclude_files(file_system, list, std::vector{std::string(own_files)});
}

void exclude_files(FileSystem& file_system, const std::string& list, std::span<const std::string> paths_below) {
  std::string entries;
  for (const std::string& path : paths_below) entries.append(path).push_back('\0');
  const std::unique_ptr<OutputStream> output = file_system.create(list);
  output->write(bytes_of(entries));
  output->close();
}

void Exclusions::read_among(FileSystem& file_system, std::span<const FileInfo> files) {
  for (const FileInfo& file : files) {
    if (is_exclusion_list(file.path)) read(file_system, file.path);
  }
}

void Exclusions::read_above(FileSystem& file_system, std::string_view folder) {
  while (is_key_folder(file_name(folder))) {
    folder = parent_path(folder);
    std::vector<FileInfo> files;
    try {
      files = file_system.list(folder.empty() ? "." : std::string(folder));
    } catch (const Error& error) {
      // A reader may be allowed to see nothing but its own partition.
      if (error.kind() != ErrorKind::io) throw;
    }
    for (const FileInfo& file : files) {
      if (is_exclusion_list(file.path)) read(file_system, join_path(folder, file_name(file.path)));
    }
  }
}

void Exclusions::read(FileSystem& file_system, const std::string& list) {
  Buffer entries;
  try {
    entries = read_all(*file_system.open_stream(list));
  } catch (const Error&) {
    if (file_system.stat(list)) throw;
    return;  // Its writer has just finished.
  }
  const std::string_view stamp = file_name(list).substr(list_prefix.size());
  for (const std::string_view entry : split_at(entries.text(), '\0')) {
    if (entry == own_files) {
      stamps_.emplace(stamp.substr(0, stamp.find('.')));
    } else {
      paths_.insert(join_path(parent_path(list), entry));
    }
  }
}

bool Exclusions::contains(const std::string& path) const {
  const std::optional<std::string_view> stamp = stamp_of_part(path);
  return is_exclusion_list(path) || paths_.contains(path) || (stamp && stamps_.contains(*stamp));
}

}  // namespace inlay::dataset
