#include "columnar/exact_double.h"

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>

#include "base/bits.h"

namespace inlay {

bool rounds_to(double value, std::uint64_t digits, std::int64_t exponent) noexcept {
  using Powers = fast_float::powers;
  const std::int64_t scale = -exponent;
  if (!std::isnormal(value) || scale < Powers::smallest_power_of_five || scale > Powers::largest_power_of_five)
    return false;
  // The table has the top 128 bits of each power of five, and so of ten. 217706 / 2^16 is log2(10).
  const std::uint64_t* power = &Powers::power_of_five_128[2 * (scale - Powers::smallest_power_of_five)];
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t mantissa = (bits << 11 | std::uint64_t{1} << 63) >> 1;
  const UInt128 scaled = UInt128{mantissa} * power[0] + (UInt128{mantissa} * power[1] >> 64);
  const std::int64_t fraction_bits = 1023 + 62 + 63 - static_cast<std::int64_t>(bits >> 52) - (217706 * scale >> 16);
  if (fraction_bits < 32 || fraction_bits > 127) return false;
  constexpr unsigned error = 4;
  const UInt128 half = UInt128{1} << (fraction_bits - 1);
  return (scaled + half - error) >> fraction_bits == digits && (scaled + half + error) >> fraction_bits == digits;
}

[[gnu::flatten]] double nearest_double(std::uint64_t digits, int exponent) noexcept {
  using Format = fast_float::binary_format<double>;
  const auto nearest = fast_float::compute_float<Format>(exponent, digits);
  // Early releases give up on a few numbers, with a negative power.
  if (nearest.power2 <= 0 || nearest.power2 == Format::infinite_power()) return 0;
  double value = 0;
  fast_float::to_float(false, nearest, value);
  return value;
}

}  // namespace inlay
