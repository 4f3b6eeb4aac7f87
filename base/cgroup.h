#pragma once

#include <cstdint>
#include <string>

namespace inlay {

/// The tightest limits among a control group and the groups above it. `UINT64_MAX` stands for no limit.
struct CgroupLimits {
  std::uint64_t cores = UINT64_MAX;  ///< The CPU quota over its period, rounded up.
  std::uint64_t memory_bytes = UINT64_MAX;
};

/// Reads this process's limits under cgroup v1, v2 or a mix of the two. A file that is missing or malformed sets no
/// limit. Every path is looked up below `root`.
CgroupLimits read_cgroup_limits(const std::string& root = {});

}  // namespace inlay
