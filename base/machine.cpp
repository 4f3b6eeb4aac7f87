#include "base/machine.h"

#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <thread>

#include "base/cgroup.h"

namespace inlay {
namespace {

const CgroupLimits& own_cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits();
  return limits;
}

int cores_in_affinity_mask() noexcept {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace

int usable_cores() {
  return static_cast<int>(std::min<std::uint64_t>(cores_in_affinity_mask(), own_cgroup_limits().cores));
}

std::size_t usable_memory() {
  static const std::size_t physical =
      static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  return std::min<std::uint64_t>(physical, own_cgroup_limits().memory_bytes);
}

std::size_t open_file_allowance() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const auto end = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
  // The kernel hands out the lowest free number, so the highest numbers are the last to be taken. One poll tells which
  // of them are not open. It takes time for each, so it asks about only the share that is allowed.
  constexpr int one_in = 4;
  std::array<pollfd, 1024 / one_in> highest{};
  const int count = std::min<int>(end / one_in, highest.size());
  for (int i = 0; i < count; ++i) highest[i].fd = end - one_in * (i + 1);
  ::poll(highest.data(), count, 0);
  const auto unused = static_cast<std::size_t>(std::ranges::count(highest, POLLNVAL, &pollfd::revents));
  return std::max<std::size_t>(unused, 1);
}

}  // namespace inlay
