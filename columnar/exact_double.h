#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace inlay {

/// Whether a positive double, rounded to a multiple of ten to the `exponent`, is `digits` times that. This is far
/// quicker than printing it. False also for a subnormal number, and so near a tie that 128 bits cannot tell.
bool rounds_to(double value, std::uint64_t digits, std::int64_t exponent) noexcept;

/// A number such as `-12.5e-7`, and how it was written.
struct ExactDouble {
  double value = 0;
  int whole_digits = 0;
  int fraction_digits = 0;
  int exponent = 0;
  bool has_exponent = false;
};

/// Scans, parses and checks in one pass a number as JSON spells it, with a fraction or an exponent and up to 19
/// significant digits. Nothing for any other text, and unless the double gives those digits back. `text` is padded.
std::optional<ExactDouble> parse_exact_double(std::string_view text) noexcept;

}  // namespace inlay
