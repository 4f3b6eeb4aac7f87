#pragma once

#include <mutex>
#include <string>

#include "io/posix.h"

namespace inlay::test {

enum class Fault {
  fails_once,  ///< The call fails, and later ones work.
  tears,       ///< A write stores half its bytes and then fails; later calls work.
  dies,        ///< As `tears`, and nothing reaches the disk afterwards, as when the process is killed.
};

/// The real disk, with a fault at one of its calls.
class FaultyDisk final : public Disk {
 public:
  explicit FaultyDisk(std::size_t faulty_call = SIZE_MAX, Fault fault = Fault::fails_once)
      : faulty_call_(faulty_call), fault_(fault) {}

  /// A letter for each call: write, truncate, sync or rename.
  std::string calls() const {
    const std::lock_guard lock(mutex_);
    return calls_;
  }

  ssize_t write(int file, std::span<const iovec> pieces) override {
    if (admits('w')) return Disk::write(file, pieces);
    if (fault_ != Fault::fails_once && calls().size() == faulty_call_ + 1) {
      std::string bytes;
      for (const iovec& piece : pieces) bytes.append(static_cast<const char*>(piece.iov_base), piece.iov_len);
      const iovec half{bytes.data(), bytes.size() / 2};
      Disk::write(file, {&half, 1});
    }
    return refuse();
  }
  int truncate(int file, std::uint64_t size) override { return admits('t') ? Disk::truncate(file, size) : refuse(); }
  /// No test cuts the power, so nothing needs to wait for the device.
  int sync(int /*file*/) override { return admits('s') ? 0 : refuse(); }
  int rename(const std::string& from, const std::string& to, bool may_replace) override {
    return admits('r') ? Disk::rename(from, to, may_replace) : refuse();
  }

 private:
  bool admits(char call) {
    const std::lock_guard lock(mutex_);
    const std::size_t number = calls_.size();
    calls_ += call;
    return number < faulty_call_ || (number > faulty_call_ && fault_ != Fault::dies);
  }
  static int refuse() {
    errno = EIO;
    return -1;
  }

  std::size_t faulty_call_;
  Fault fault_;
  mutable std::mutex mutex_;
  std::string calls_;
};

}  // namespace inlay::test
