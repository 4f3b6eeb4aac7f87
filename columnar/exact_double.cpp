#include "columnar/exact_double.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bits.h"
#include "base/words.h"
#include "columnar/digits.h"

namespace inlay {
namespace {

/// Reads the parts of a number from padded text. Their lengths and signs vary, so it has few branches.
class NumberCursor {
 public:
  explicit NumberCursor(std::string_view text) noexcept : at_(text.data()), end_(text.data() + text.size()) {}

  bool at_end() const noexcept { return at_ == end_; }
  /// Of no meaning at the end.
  char next() const noexcept { return *at_; }

  bool take(char wanted) noexcept {
    const bool is_next = (at_ != end_) & (*at_ == wanted);
    at_ += static_cast<int>(is_next);
    return is_next;
  }

  /// Appends up to eight digits to `value`, which may wrap around, and returns how many there were.
  [[gnu::always_inline]] int take_word(std::uint64_t& value) noexcept {
    const auto characters = load<std::uint64_t>(at_);
    const auto count = static_cast<int>(std::min<std::ptrdiff_t>(count_leading_digits(characters), end_ - at_));
    const int half_shift = 4 * (8 - count);  // One shift cannot be by 64.
    const std::uint64_t eight_digits = characters << half_shift << half_shift | in_each_byte('0');
    value = value * powers_of_ten<std::uint64_t, 8>[count] + fast_float::parse_eight_digits_unrolled(eight_digits);
    at_ += count;
    return count;
  }

  /// As `take_word`, for up to 40 digits.
  [[gnu::always_inline]] int take_digits(std::uint64_t& value) noexcept {
    int count = take_word(value);
    while (!at_end() && is_digit(*at_) && count < 40) count += take_word(value);
    return count;
  }

 private:
  const char* at_;
  const char* end_;
};

}  // namespace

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

std::optional<ExactDouble> parse_exact_double(std::string_view text) noexcept {
  constexpr int most_digits = 19;
  constexpr int digits_always_kept = 15;
  NumberCursor cursor(text);
  const bool is_negative = cursor.take('-');
  const bool starts_with_zero = cursor.next() == '0';
  std::uint64_t digits = 0;
  ExactDouble number{.whole_digits = cursor.take_digits(digits)};
  if (number.whole_digits == 0 || (starts_with_zero && number.whole_digits > 1)) return {};
  if (cursor.take('.')) {
    number.fraction_digits = cursor.take_word(digits);
    number.fraction_digits += cursor.take_digits(digits);
    if (number.fraction_digits == 0) return {};
  }
  number.has_exponent = cursor.take('e') || cursor.take('E');
  if (number.has_exponent) {
    const bool is_below_one = cursor.next() == '-';
    cursor.take(static_cast<char>('+' + 2 * static_cast<int>(is_below_one)));  // Or '-'.
    std::uint64_t size = 0;
    if (cursor.take_word(size) == 0) return {};
    number.exponent = static_cast<int>(size) * (1 - 2 * static_cast<int>(is_below_one));
  }
  if (!cursor.at_end() || (number.fraction_digits == 0 && !number.has_exponent)) return {};
  int count = number.whole_digits + number.fraction_digits;
  if (count > most_digits && starts_with_zero && digits != 0) {
    count -= static_cast<int>(text.find_first_not_of("-0.")) - (is_negative ? 2 : 1);
  }
  if (count > most_digits || std::abs(number.exponent) > 999) return {};

  const int exponent = number.exponent - number.fraction_digits;
  const auto nearest = fast_float::compute_float<fast_float::binary_format<double>>(exponent, digits);
  if (nearest.power2 < 0) return {};  // Early releases give up on a few numbers here.
  fast_float::to_float(is_negative, nearest, number.value);
  const bool is_short = count <= digits_always_kept && std::isnormal(number.value);
  if (digits != 0 && !is_short && !rounds_to(std::abs(number.value), digits, exponent)) return {};
  return number;
}

}  // namespace inlay
