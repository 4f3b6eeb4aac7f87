#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/float16.h"
#include "base/words.h"
#include "columnar/digits.h"
#include "columnar/exact_double.h"
#include "columnar/text_parse.h"

namespace inlay {
namespace {

constexpr std::int64_t digits_per_word = 19;  // The most that always fit 64 bits.

/// A number's digits without the zeros at either end. Its magnitude is those digits times ten to the `exponent`.
class SignificantDigits {
 public:
  explicit SignificantDigits(const NumberText& number) noexcept : head_(number.whole), tail_(number.fraction) {
    while (tail_.ends_with('0')) tail_.remove_suffix(1);
    exponent_ = number.exponent - std::ssize(tail_);
    while (tail_.empty() && head_.ends_with('0')) {
      head_.remove_suffix(1);
      ++exponent_;
    }
    while (head_.starts_with('0')) head_.remove_prefix(1);
    while (head_.empty() && tail_.starts_with('0')) tail_.remove_prefix(1);
  }

  std::int64_t size() const noexcept { return std::ssize(head_) + std::ssize(tail_); }
  std::int64_t exponent() const noexcept { return exponent_; }
  /// Zero past the last.
  unsigned operator[](std::int64_t index) const noexcept {
    if (index < std::ssize(head_)) return head_[index] - '0';
    return index < size() ? tail_[index - std::ssize(head_)] - '0' : 0;
  }

  /// The value of up to 19 digits.
  std::uint64_t value_of(std::int64_t first, std::int64_t count) const noexcept {
    std::uint64_t value = 0;
    for (std::int64_t i = first; i < first + count; ++i) value = value * 10 + (*this)[i];
    return value;
  }

  /// Compares the magnitudes of two numbers that are not zero.
  std::strong_ordering operator<=>(const SignificantDigits& other) const noexcept {
    std::strong_ordering order = size() + exponent_ <=> other.size() + other.exponent_;
    for (std::int64_t i = 0; order == 0 && i < std::max(size(), other.size()); ++i) order = (*this)[i] <=> other[i];
    return order;
  }

 private:
  std::string_view head_;
  std::string_view tail_;
  std::int64_t exponent_;
};

void multiply_add_words(DecimalWords& words, std::uint64_t factor, std::uint64_t addend) noexcept {
  UInt128 carry = addend;
  for (std::uint64_t& word : words) {
    carry += UInt128{word} * factor;
    word = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
}

template <class Float>
[[gnu::flatten]] ParseStatus parse_nearest_float(std::string_view text, Float& out) noexcept {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, out);
  if (result.ec == std::errc::invalid_argument || result.ptr != end || text.ends_with(')'))
    return ParseStatus::malformed;
  // Releases of fast_float differ in how they report an overflow, but all give an infinity.
  return std::isinf(out) && !is_letter(text.back()) ? ParseStatus::out_of_range : ParseStatus::ok;
}

/// How the number that `text` spells compares in magnitude with the double that it rounded to.
std::strong_ordering compare_with_rounded(std::string_view text, double rounded) noexcept {
  char exact[64];  // Holds every digit of a value halfway between two float16s.
  const char* end = std::to_chars(exact, std::end(exact), rounded, std::chars_format::scientific, 40).ptr;
  return SignificantDigits(*scan_number(text)) <=> SignificantDigits(*scan_number({exact, end}));
}

/// Takes an exponent such as `e-7`, if one comes next.
void take_exponent(TextCursor& cursor, NumberText& number) noexcept {
  constexpr std::int64_t saturated = std::int64_t{1} << 48;
  TextCursor ahead = cursor;
  if (!ahead.take('e')) return;
  const int sign = ahead.take_sign();
  const std::string_view digits = ahead.take_digits();
  if (digits.empty()) return;
  for (const char digit : digits) number.exponent = std::min(number.exponent * 10 + (digit - '0'), saturated);
  if (sign < 0) number.exponent = -number.exponent;
  number.has_exponent = true;
  cursor = ahead;
}

}  // namespace

std::optional<NumberText> take_number(TextCursor& cursor) noexcept {
  const char* const start = cursor.rest().data();
  NumberText number;
  number.is_negative = cursor.take_sign() < 0;
  number.whole = cursor.take_digits();
  number.has_point = cursor.take('.');
  number.fraction = cursor.take_digits();
  if (number.whole.empty() && number.fraction.empty()) return {};
  take_exponent(cursor, number);
  number.text = {start, cursor.rest().data()};
  return number;
}

[[gnu::flatten]] std::optional<NumberText> scan_number(std::string_view text) noexcept {
  TextCursor cursor(text);
  std::optional<NumberText> number = take_number(cursor);
  if (!cursor.at_end()) number.reset();
  return number;
}

ParseStatus parse_decimal(std::string_view text, int precision, int scale, DecimalWords& out) noexcept {
  const std::optional<NumberText> number = scan_number(text);
  if (!number) return ParseStatus::malformed;
  out = {};
  const SignificantDigits digits(*number);
  if (digits.size() == 0) return ParseStatus::ok;
  const std::int64_t count = digits.size() + digits.exponent() + scale;
  if (count > precision) return ParseStatus::out_of_range;
  if (count < digits.size()) return ParseStatus::inexact;

  for (std::int64_t first = 0; first < count; first += digits_per_word) {
    const std::int64_t size = std::min(count - first, digits_per_word);
    multiply_add_words(out, powers_of_ten<std::uint64_t, digits_per_word>[size], digits.value_of(first, size));
  }
  if (number->is_negative) {
    for (std::uint64_t& word : out) word = ~word;
    multiply_add_words(out, 1, 1);
  }
  return ParseStatus::ok;
}

ParseStatus parse_integer(std::string_view text, Int128& out) noexcept {
  if (const std::optional<std::int64_t> value = to_integer<std::int64_t>(text)) [[likely]] {
    out = *value;
    return ParseStatus::ok;
  }
  DecimalWords words{};
  const ParseStatus result = parse_decimal(text, 38, 0, words);
  out = load<Int128>(words.data());
  return result;
}

ParseStatus parse_float(std::string_view text, double& out) noexcept { return parse_nearest_float(text, out); }
ParseStatus parse_float(std::string_view text, float& out) noexcept { return parse_nearest_float(text, out); }

bool round_trips_as_double(const NumberText& number) noexcept {
  constexpr std::int64_t max_digits = 40;
  const SignificantDigits digits(number);
  // A double holds any 15 digits, except near the ends of its range.
  if (digits.size() == 0 || (digits.size() <= 15 && std::abs(digits.exponent()) < 290)) return true;
  double value = 0;
  if (digits.size() > max_digits || parse_float(number.text, value) != ParseStatus::ok || value == 0) return false;
  if (digits.size() <= digits_per_word &&
      rounds_to(std::abs(value), digits.value_of(0, digits.size()), digits.exponent()))
    return true;

  char printed[64];
  const auto prints_back = [&](auto... precision) {
    const char* end = std::to_chars(printed, std::end(printed), value, std::chars_format::scientific, precision...).ptr;
    return std::is_eq(digits <=> SignificantDigits(*scan_number({printed, end})));
  };
  return prints_back() || prints_back(static_cast<int>(digits.size()) - 1);
}

std::uint16_t nearest_float16(double value, std::string_view text) noexcept {
  constexpr int lowest_exponent = -14;
  constexpr int highest_exponent = 15;
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7E00;
  const int exponent = value == 0 ? lowest_exponent : std::max(std::ilogb(value), lowest_exponent);
  if (exponent > highest_exponent) return sign | 0x7C00;
  const double significand = std::ldexp(std::abs(value), 10 - exponent);
  const auto below = static_cast<unsigned>(significand);
  std::partial_ordering rest = significand - below <=> 0.5;
  if (rest == 0 && !text.empty()) rest = compare_with_rounded(text, value);
  const bool rounds_up = rest > 0 || (rest == 0 && below % 2 != 0);
  // The leading bit of a normal number's significand carries into the exponent.
  return sign | (((exponent - lowest_exponent) << 10) + below + (rounds_up ? 1 : 0));
}

ParseStatus parse_float16(std::string_view text, std::uint16_t& bits) noexcept {
  double value = 0;
  if (const ParseStatus result = parse_float(text, value); result != ParseStatus::ok) return result;
  bits = nearest_float16(value, text);
  return std::isinf(float16_to_double(bits)) == std::isinf(value) ? ParseStatus::ok : ParseStatus::out_of_range;
}

}  // namespace inlay
