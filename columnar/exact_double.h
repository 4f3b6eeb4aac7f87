#pragma once

#include <cstdint>

namespace inlay {

/// Whether a positive double, rounded to a multiple of ten to the `exponent`, is `digits` times that. This is far
/// quicker than printing it. False also for a subnormal number, and so near a tie that 128 bits cannot tell.
bool rounds_to(double value, std::uint64_t digits, std::int64_t exponent) noexcept;

/// The double nearest to `digits` times ten to the `exponent`. For digits other than 0, a result of 0 means that it
/// is subnormal, infinite or undecided, and needs a full parser.
double nearest_double(std::uint64_t digits, int exponent) noexcept;

}  // namespace inlay
