// What Disk knows of the host, and of what its mounts can do.

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdio>

#include "base/small_file.h"
#include "io/paths.h"
#include "io/posix.h"
#include "io/staging_names.h"

namespace inlay {
namespace {

// These are missing from <linux/magic.h>, or from older versions of it.
constexpr std::uint32_t fuse_magic = 0x65735546;
constexpr std::uint32_t cifs_magic = 0xff534d42;
constexpr std::uint32_t smb2_magic = 0xfe534d42;
constexpr std::uint32_t lustre_magic = 0x0bd00bd0;
constexpr std::uint32_t virtualbox_magic = 0x786f4256;

/// Whether the mount that holds `file` has an option that keeps every kind of lock from its server.
bool is_mounted_with_local_locks(int file) {
  struct stat status{};
  if (::fstat(file, &status) != 0) return true;
  const std::string mounts = read_small_file("/proc/self/mountinfo");
  const std::size_t start = mounts.find(fmt::format(" {}:{} ", major(status.st_dev), minor(status.st_dev)));
  if (start == std::string::npos) return true;
  const std::string line = mounts.substr(start, mounts.find('\n', start) - start);
  constexpr std::array options = {",local_lock=all", ",nobrl", ",localflock"};
  return std::ranges::any_of(options, [&](const char* option) { return line.find(option) != std::string::npos; });
}

}  // namespace

Host Disk::host() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return {name.data(), read_small_file("/proc/sys/kernel/random/boot_id")};
}

bool Disk::has_shared_locks(int file) {
  struct statfs mount{};
  if (::fstatfs(file, &mount) != 0) return false;
  switch (static_cast<std::uint32_t>(mount.f_type)) {
    case fuse_magic:  // The kernel keeps the locks unless the driver asks for them, and does not say which.
    case V9FS_MAGIC:
    case virtualbox_magic: return false;
    case NFS_SUPER_MAGIC:
    case cifs_magic:
    case smb2_magic:
    case lustre_magic: return !is_mounted_with_local_locks(file);
    default: return true;
  }
}

int Disk::probe_rename(const std::string& folder) {
  static std::atomic<dev_t> last_good_device = 0;
  struct stat status{};
  if (::stat(folder.c_str(), &status) != 0 || status.st_dev == last_good_device) return 0;
  const std::string probe = join_path(folder, "probe");
  const std::string from = new_staging_path(probe, false);
  const std::string to = new_staging_path(probe, false);
  // If nothing can be created here, creating the output itself gives the better error.
  if (!Descriptor::open(from, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR)) return 0;
  const int error = ::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
  ::unlink(error == 0 ? to.c_str() : from.c_str());
  if (error == 0) last_good_device = status.st_dev;
  return error;
}

bool is_mount_point(const std::string& path) {
  struct statx status{};
  return ::statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

}  // namespace inlay
