#include "dataset/exclusions.h"

#include "base/fail.h"
#include "dataset/part_names.h"
#include "io/paths.h"

namespace inlay::dataset {
namespace {

constexpr std::string_view pending_text("*\0", 2);
constexpr std::string_view revoked_text("*\0*\0", 4);

ExclusionList parse_exclusion_list(std::string_view text) {
  if (text == pending_text) return {ExclusionList::State::pending};
  if (text == revoked_text) return {ExclusionList::State::revoked};
  ExclusionList list{ExclusionList::State::committed};
  for (const std::string_view entry : split_at(text, '\0')) {
    // Recovery removes these files, so a list must not reach outside its folder.
    if (is_path_below(entry)) list.removed.emplace_back(entry);
  }
  return list;
}

std::string to_text(const ExclusionList& list) {
  if (list.state == ExclusionList::State::pending) return std::string(pending_text);
  if (list.state == ExclusionList::State::revoked) return std::string(revoked_text);
  std::string text;
  for (const std::string& path : list.removed) text += path + '\0';
  return text;
}

}  // namespace

bool is_pending_list(const FileInfo& file) noexcept { return file.size == pending_text.size(); }

std::optional<ExclusionList> read_exclusion_list(FileSystem& file_system, const FileInfo& file) {
  if (file.size == 0) return parse_exclusion_list("");
  try {
    const std::shared_ptr<RandomAccessFile> opened = file_system.open_listed(file);
    if (!opened->version().empty() && opened->version() != file.version) return std::nullopt;
    return parse_exclusion_list(opened->read({0, opened->size()}).text());
  } catch (const Error&) {
    const std::optional<FileInfo> now = file_system.stat(file.path);
    if (now && now->version == file.version) throw;
    return std::nullopt;
  }
}

void write_exclusion_list(FileSystem& file_system, const std::string& path, const ExclusionList& list,
                          const CreateOptions& options) {
  const auto output = file_system.create(path, options);
  output->write(bytes_of(to_text(list)));
  output->close();
}

bool Exclusions::add(FileSystem& file_system, const FileInfo& list) {
  std::optional<ExclusionList> content = read_exclusion_list(file_system, list);
  if (!content && is_pending_list(list)) content = {ExclusionList::State::pending};
  if (!content) return false;
  if (content->state != ExclusionList::State::committed) stamps_.emplace(stamp_of_marker(list.path));
  for (const std::string& entry : content->removed) paths_.insert(join_path(parent_path(list.path), entry));
  return true;
}

bool Exclusions::contains(const std::string& path) const {
  const std::optional<std::string_view> stamp = stamp_of_part(path);
  return paths_.contains(path) || (stamp && stamps_.contains(*stamp));
}

}  // namespace inlay::dataset
