#include "base/cgroup.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

#include "base/small_file.h"

namespace inlay {
namespace {

/// Removes the text up to the next `separator` from `rest`, and returns it.
std::string_view take_field(std::string_view& rest, char separator) noexcept {
  const std::string_view field = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

bool lists_controller(std::string_view list, std::string_view controller) noexcept {
  while (!list.empty()) {
    if (take_field(list, ',') == controller) return true;
  }
  return false;
}

/// The positive number that `text` starts with. "max" and "-1", which both mean no limit, give nothing.
std::optional<std::uint64_t> parse_cgroup_limit(std::string_view text) noexcept {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number != 0 ? std::optional(number) : std::nullopt;
}

/// mountinfo writes a space, a tab, a line end or a backslash as three octal digits behind a backslash.
std::string unescape_mount_path(std::string_view text) {
  std::string path;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned code = static_cast<unsigned char>(text[i]);
    if (code == '\\' && i + 3 < text.size()) {
      std::from_chars(text.data() + i + 1, text.data() + i + 4, code, 8);
      i += 3;
    }
    path += static_cast<char>(code);
  }
  return path == "/" ? "" : path;
}

struct CgroupMount {
  std::string top_group;  ///< The group that the mount point shows; empty for the root of the hierarchy.
  std::string folder;
  bool is_v2 = false;
  std::string options;  ///< Under v1, they name the controllers.
};

/// A line is `id parent device root mount-point options [tag...] - type source options`.
std::vector<CgroupMount> parse_cgroup_mounts(std::string_view mountinfo) {
  std::vector<CgroupMount> mounts;
  while (!mountinfo.empty()) {
    std::string_view line = take_field(mountinfo, '\n');
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string_view::npos) continue;
    for (int skipped = 0; skipped < 3; ++skipped) take_field(line, ' ');
    CgroupMount& mount = mounts.emplace_back();
    mount.top_group = unescape_mount_path(take_field(line, ' '));
    mount.folder = unescape_mount_path(take_field(line, ' '));
    mount.is_v2 = line.find(" - cgroup2 ") != std::string_view::npos;
    mount.options = line.substr(line.rfind(' ') + 1);
  }
  return mounts;
}

/// The process's group in the v1 hierarchy of `controller`, or in the v2 hierarchy if that is empty. A line of
/// `memberships` is `id:controllers:group`.
std::optional<std::string_view> own_group(std::string_view memberships, std::string_view controller) noexcept {
  while (!memberships.empty()) {
    std::string_view line = take_field(memberships, '\n');
    take_field(line, ':');
    const std::string_view controllers = take_field(line, ':');
    if (controller.empty() ? controllers.empty() : lists_controller(controllers, controller)) return line;
  }
  return std::nullopt;
}

/// The folders of the process's group and of those above it, as far as `mount` shows them.
std::vector<std::string> group_folders(const CgroupMount& mount, std::string_view memberships,
                                       std::string_view controller) {
  if (!mount.is_v2 && !lists_controller(mount.options, controller)) return {};
  std::optional<std::string_view> group = own_group(memberships, mount.is_v2 ? "" : controller);
  // A group outside the process's cgroup namespace starts with "/..".
  if (!group || group->starts_with("/..") || !(std::string(*group) + '/').starts_with(mount.top_group + '/')) return {};
  group->remove_prefix(mount.top_group.size());
  std::vector<std::string> folders = {mount.folder + '/'};
  while (!group->empty()) {
    const std::string_view name = take_field(*group, '/');
    if (!name.empty()) folders.push_back(folders.back() + std::string(name) + '/');
  }
  return folders;
}

std::uint64_t cores_granted(const std::string& folder, bool is_v2) {
  // v2 has the quota and the period in one file, and v1 has a file for each.
  const std::string text = read_small_file(folder + (is_v2 ? "cpu.max" : "cpu.cfs_quota_us"));
  std::string_view rest = text;
  const std::optional<std::uint64_t> quota = parse_cgroup_limit(take_field(rest, ' '));
  if (!quota) return UINT64_MAX;
  const auto period = parse_cgroup_limit(is_v2 ? std::string(rest) : read_small_file(folder + "cpu.cfs_period_us"));
  return period ? (*quota - 1) / *period + 1 : UINT64_MAX;
}

std::uint64_t memory_granted(const std::string& folder, bool is_v2) {
  const std::string text = read_small_file(folder + (is_v2 ? "memory.max" : "memory.limit_in_bytes"));
  return parse_cgroup_limit(text).value_or(UINT64_MAX);
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& root) {
  const std::string memberships = read_small_file(root + "/proc/self/cgroup");
  CgroupLimits limits;
  for (const CgroupMount& mount : parse_cgroup_mounts(read_small_file(root + "/proc/self/mountinfo"))) {
    for (const std::string& folder : group_folders(mount, memberships, "cpu")) {
      limits.cores = std::min(limits.cores, cores_granted(root + folder, mount.is_v2));
    }
    for (const std::string& folder : group_folders(mount, memberships, "memory")) {
      limits.memory_bytes = std::min(limits.memory_bytes, memory_granted(root + folder, mount.is_v2));
    }
  }
  return limits;
}

}  // namespace inlay
