#include "io/pinned_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "io/failures.h"
#include "io/posix.h"

namespace inlay {
namespace {

/// Pins count as their size and no less than `least_pin_bytes`. So together they take an eighth of the usual address
/// space at most, and a quarter of the 65,530 mappings that Linux allows by default.
constexpr std::uint64_t most_pinned_bytes = std::uint64_t{1} << 44;
constexpr std::uint64_t least_pin_bytes = most_pinned_bytes / 16'384;
std::atomic<std::uint64_t> pinned_bytes = 0;

bool is_on_own_disk(const Descriptor& file) {
  constexpr std::uint32_t zfs_magic = 0x2fc12fc1;
  constexpr auto types =
      std::to_array<std::uint32_t>({EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, TMPFS_MAGIC,
                                    OVERLAYFS_SUPER_MAGIC, zfs_magic});
  struct statfs mount{};
  return ::fstatfs(file.number(), &mount) == 0 &&
         std::ranges::count(types, static_cast<std::uint32_t>(mount.f_type)) != 0;
}

bool has_address_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

class PinnedFile final : public RandomAccessFile {
 public:
  /// The mapping has no access until it is read, so that `mlockall` does not load it.
  PinnedFile(const Descriptor& file, std::uint64_t size, std::string name) noexcept
      : size_(size), name_(std::move(name)) {
    if ((pinned_bytes += charge()) > most_pinned_bytes) return;
    start_ = ::mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE, file.number(), 0);
  }
  PinnedFile(const PinnedFile&) = delete;
  PinnedFile& operator=(const PinnedFile&) = delete;
  ~PinnedFile() override {
    if (is_mapped()) ::munmap(start_, size_);
    pinned_bytes -= charge();
  }

  bool is_mapped() const noexcept { return start_ != MAP_FAILED; }
  const std::string& name() const noexcept override { return name_; }
  std::uint64_t size() const noexcept override { return size_; }

  /// The kernel copies the bytes, because a failed load from the mapping would kill the process.
  void read_into(std::uint64_t offset, MutableBytes out) const override {
    check_range({offset, out.size()});
    if (::mprotect(start_, size_, PROT_READ) != 0) fail_system(name_, "read the removed file");
    for (std::size_t done = 0; done != out.size();) {
      const iovec to{out.data() + done, out.size() - done};
      const iovec from{static_cast<char*>(start_) + offset + done, to.iov_len};
      const ssize_t count = ::process_vm_readv(::getpid(), &to, 1, &from, 1, 0);
      if (count <= 0) fail_system(name_, "read the removed file");
      done += count;
    }
    ::madvise(start_, size_, MADV_DONTNEED);  // Or the pages would count as the process's memory.
  }

 private:
  std::uint64_t charge() const noexcept { return std::max(size_, least_pin_bytes); }

  void* start_ = MAP_FAILED;
  std::uint64_t size_;
  std::string name_;
};

}  // namespace

std::shared_ptr<RandomAccessFile> pin_local_file(const std::string& path) {
  if (has_address_limit()) return nullptr;
  const Descriptor file = Descriptor::open(native_path(path), O_RDONLY | O_NONBLOCK);
  if (!file && errno == ENOENT) fail_system(path, "open");
  if (!file || !is_on_own_disk(file)) return nullptr;
  const auto pinned = std::make_shared<PinnedFile>(file, status_of(file, path).st_size, path);
  return pinned->is_mapped() ? pinned : nullptr;
}

}  // namespace inlay
