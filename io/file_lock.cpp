#include "io/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "base/fail.h"
#include "base/small_file.h"
#include "io/failures.h"

namespace inlay {
namespace {

std::string host_record_path(const std::string& path) { return path.substr(0, path.rfind('.')) + ".inlay-host"; }

bool set_record_lock(const Descriptor& file, short type) {
  struct flock whole_file{};
  whole_file.l_type = type;
  return ::fcntl(file.number(), F_OFD_SETLK, &whole_file) == 0;
}

/// Takes both a record lock and a flock, because a mount may send either kind to its server and keep the other local.
LockResult take_kernel_locks(const Descriptor& file) {
  const bool has_record_lock = set_record_lock(file, F_WRLCK);
  if (!has_record_lock && (errno == EAGAIN || errno == EACCES)) return LockResult::taken_by_another;
  const auto take_flock = [&] { return ::flock(file.number(), LOCK_EX | LOCK_NB) == 0; };
  if (take_flock()) return LockResult::held;
  if (errno != EWOULDBLOCK && errno != EACCES) return has_record_lock ? LockResult::held : LockResult::unavailable;
  // SMB implements both kinds as one, so the conflict may be with the record lock just taken.
  set_record_lock(file, F_UNLCK);
  return take_flock() ? LockResult::held : LockResult::taken_by_another;
}

/// Containers on one kernel share its locks whatever their names, and a host that has restarted has no holder left.
bool is_this_host(const Host& host, std::string_view record) {
  const std::size_t line_end = record.find('\n');
  return record.substr(0, line_end) == host.name ||
         (!host.boot_id.empty() && record.substr(line_end + 1) == host.boot_id);
}

/// False if the record names another host. Writes a record only where the kernel's locks are not enough.
bool claim_for_this_host(Disk& disk, const Descriptor& file, const std::string& path) {
  const std::string record_path = host_record_path(path);
  if (!disk.has_shared_locks(file.number())) {
    if (const Descriptor record = Descriptor::open(record_path, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE)) {
      const Host host = disk.host();
      const std::string text = host.name + '\n' + host.boot_id;
      const std::array pieces = {bytes_of(text)};
      write_fully(*Disk::real(), record.number(), pieces, record_path);
      return true;
    }
    if (errno != EEXIST) fail_system(record_path, "create");
  }
  const std::string record = read_small_file(record_path);
  return record.empty() || is_this_host(disk.host(), record);
}

/// Holds the locks of a descriptor.
struct DescriptorLock final : FileLock {
  Descriptor file;
};

class LocalLock final : public FileLock {
 public:
  LocalLock(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}
  LocalLock(const LocalLock&) = delete;
  LocalLock& operator=(const LocalLock&) = delete;
  ~LocalLock() override {
    remove_host_record(path_);
    ::unlink(path_.c_str());
  }

 private:
  Descriptor file_;
  std::string path_;
};

}  // namespace

LockResult lock_open_file(Disk& disk, const Descriptor& file, const std::string& path) {
  if (const LockResult result = take_kernel_locks(file); result != LockResult::held) return result;
  // The last holder may have published or removed the file since it was opened.
  struct stat named{};
  const bool is_same = ::lstat(path.c_str(), &named) == 0 && named.st_ino == status_of(file, path).st_ino;
  return is_same && claim_for_this_host(disk, file, path) ? LockResult::held : LockResult::taken_by_another;
}

void remove_host_record(const std::string& path) noexcept { ::unlink(host_record_path(path).c_str()); }

std::unique_ptr<FileLock> try_local_lock(Disk& disk, const std::string& path) {
  Descriptor file = Descriptor::open(path, O_RDWR | O_CREAT | O_EXCL, DEFFILEMODE);
  const bool is_new = static_cast<bool>(file);
  if (!is_new) {
    if (errno != EEXIST) fail_system(path, "create");
    file = Descriptor::open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    // Another user's lock file may be open only to reading, which is enough for a flock.
    if (!file && errno == EACCES) file = Descriptor::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (!file && errno == ENOENT) return nullptr;
    if (!file) fail_system(path, "open");
  }
  const LockResult result = lock_open_file(disk, file, path);
  // Where the kernel has no locks, the lock belongs to whoever created the file.
  const bool is_held = result == LockResult::held || (result == LockResult::unavailable && is_new);
  return is_held ? std::make_unique<LocalLock>(std::move(file), path) : nullptr;
}

/// This is no flock, which a calling script may hold. Nor is it a write lock, which needs the file opened for writing:
/// an overlay file system would copy it up, and so change its version. Instead each takes a read lock, and has the turn
/// if nobody else holds one. Two that meet both let go, and try again.
std::unique_ptr<FileLock> try_lock_for_replacing(const std::string& path) {
  auto lock = std::make_unique<DescriptorLock>();
  lock->file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  if (!set_record_lock(lock->file, F_RDLCK)) {
    if (errno == EAGAIN || errno == EACCES) return nullptr;
    return lock;  // There is no such file, or there are no locks.
  }
  struct flock other{};
  other.l_type = F_WRLCK;
  if (::fcntl(lock->file.number(), F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK) return nullptr;
  return lock;
}

std::unique_ptr<FileLock> wait_for_lock(const std::string& path,
                                        const std::function<std::unique_ptr<FileLock>()>& try_lock) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 10min;
  for (auto pause = 1ms; std::chrono::steady_clock::now() < deadline; pause = std::min(2 * pause, 32ms)) {
    if (std::unique_ptr<FileLock> lock = try_lock()) return lock;
    check_interrupt(path);
    std::this_thread::sleep_for(pause);
  }
  const std::string record = host_record_path(path);
  const std::string advice = fmt::format("; if it ran on another host and has ended, remove {}", printable(record));
  throw Error(
      ErrorKind::io,
      "another writer has kept this locked for ten minutes" + (::access(record.c_str(), F_OK) == 0 ? advice : ""),
      {.file = path});
}

}  // namespace inlay
