// Parses doubles whose parts lie at no fixed places, such as `-1.5e-7` and `0.000123456789012345`.

#include <bit>
#include <functional>

#include "columnar/exact_double.h"
#include "formats/text/read/fast_parse.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text/read/fast_doubles_simd.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each target, so it comes before highway.h.
#include <hwy/highway.h>

#include "formats/text/read/fast_parse-inl.h"

HWY_BEFORE_NAMESPACE();
namespace inlay::text::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR
void fast_parse_doubles_kernel(const FastParseJob& /*job*/, NumberEvidence& /*seen*/) {}
#else

constexpr int window = 32;  // Cells are shorter than this, or else are declined.

/// How a number is written. Signs and lengths vary from cell to cell, so nothing that finds them has a branch.
struct Spelling {
  int whole_digits = 0;
  int fraction_digits = 0;
  int exponent = 0;
  bool is_negative = false;
  bool is_accepted = false;  ///< Only if JSON spells a number so, with a fraction or a short exponent.
};

/// Where each kind of character stands in a cell, as a bit for each place.
struct CharacterPlaces {
  std::uint64_t digits = 0;
  std::uint64_t points = 0;
  std::uint64_t exponent_marks = 0;
  std::uint64_t minuses = 0;
  std::uint64_t pluses = 0;
};

HWY_INLINE CharacterPlaces classify_window(const char* text, std::uint64_t in_cell) {
  const hn::CappedTag<std::uint8_t, window> tag;
  CharacterPlaces places;
  for (std::size_t first = 0; first < window; first += hn::Lanes(tag)) {
    const auto characters = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(text) + first);
    const auto where_equal = [&](auto bytes, std::uint8_t wanted) HWY_ATTR {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::Eq(bytes, hn::Set(tag, wanted)), reinterpret_cast<std::uint8_t*>(&bits));
      return bits << first & in_cell;
    };
    places.digits |= where_equal(hn::Max(hn::Sub(characters, hn::Set(tag, '0')), hn::Set(tag, 9)), 9);
    places.points |= where_equal(characters, '.');
    places.exponent_marks |= where_equal(hn::Or(characters, hn::Set(tag, 0x20)), 'e');
    places.minuses |= where_equal(characters, '-');
    places.pluses |= where_equal(characters, '+');
  }
  return places;
}

/// The value of the last `digits` of three characters.
HWY_INLINE int last_digits_value(const char* three, int digits) {
  const std::uint32_t values = load<std::uint32_t>(three) & 0x0F0F0F & 0xFFFFFFU << 8 * (3 - (digits & 3));
  return static_cast<int>(100 * (values & 0xF) + 10 * (values >> 8 & 0xF) + (values >> 16));
}

/// Picks the one place at which each character that is no digit may stand. A number has nothing else but digits, and
/// has one behind each of `before_digits`:
///
///     cell           - 1 . 5 e - 7
///     minus          1
///     point              1
///     mark                   1
///     sign                     1
///     before_digits  1   1     1
HWY_INLINE Spelling spelling_of(std::string_view cell) {
  const auto size = static_cast<int>(std::min<std::size_t>(cell.size(), window));
  const std::uint64_t end = std::uint64_t{1} << size;
  const auto [digits, points, marks, minuses, pluses] = classify_window(cell.data(), end - 1);
  const std::uint64_t minus = minuses & 1;
  const std::uint64_t mark = marks & -marks;
  const std::uint64_t point = points & -points & (mark - 1);
  const std::uint64_t sign = (minuses | pluses) & mark << 1;
  const bool is_all_explained = (digits | minus | point | mark | sign) == end - 1;
  const std::uint64_t before_digits = minus | point | (sign != 0 ? sign : mark);
  const bool has_all_digits = ((before_digits << 1 | (minus ^ 1)) & ~digits) == 0;

  const int whole_end = std::countr_zero(point | mark | end);
  const int fraction_end = std::countr_zero(mark | end);
  const int exponent_digits = std::popcount(digits >> fraction_end);
  const int exponent = last_digits_value(cell.data() + std::max(size - 3, 0), exponent_digits);
  Spelling number{.whole_digits = whole_end - static_cast<int>(minus),
                  .fraction_digits = std::max(fraction_end - whole_end - 1, 0),
                  .exponent = (minuses & sign) != 0 ? -exponent : exponent,
                  .is_negative = minus != 0};
  const bool has_needless_zero = (cell.data()[minus] == '0') & (number.whole_digits > 1);
  // The point in `1.234` may mark thousands, which the general parser weighs.
  const bool is_fractional = (mark != 0) | ((point != 0) & (number.fraction_digits != 3));
  number.is_accepted =
      (size < window) & is_all_explained & has_all_digits & (exponent_digits <= 3) & is_fractional & !has_needless_zero;
  return number;
}

/// Writes up to 16 digits to two words, with zeros in front. It passes over a point that follows `before_point` of
/// them.
HWY_INLINE void store_digits(const char* text, int count, int before_point, std::uint64_t* words) {
  const hn::FixedTag<std::int8_t, 16> tag;
  const auto* characters = reinterpret_cast<const std::int8_t*>(text);
  const auto places = hn::Iota(tag, 0);
  const auto is_before = hn::Lt(places, hn::Set(tag, static_cast<std::int8_t>(before_point)));
  const auto digits =
      hn::Sub(hn::IfThenElse(is_before, hn::LoadU(tag, characters), hn::LoadU(tag, characters + 1)), hn::Set(tag, '0'));
  const auto sources = hn::Add(places, hn::Set(tag, static_cast<std::int8_t>(count - 16)));
  hn::StoreU(hn::TableLookupBytesOr0(digits, sources), tag, reinterpret_cast<std::int8_t*>(words));
}

/// Takes a chunk of cells through four short loops, in which the processor can work on several cells at once.
class DoubleKernel {
 public:
  DoubleKernel(const FastParseJob& job, NumberEvidence& seen) : job_(job), seen_(seen) {}

  /// Returns which of the `pending` cells from `first_row` on it has parsed.
  std::uint64_t parse(std::size_t first_row, std::uint64_t pending) {
    const auto for_each_pending = [&](const auto& visit) HWY_ATTR {
      std::size_t i = 0;
      for (std::uint64_t left = pending; left != 0; left &= left - 1) visit(i++, std::countr_zero(left));
    };
    const Cells cells{job_.cells.text, job_.cells.cells.subspan(first_row)};
    for_each_pending([&](std::size_t i, int row) HWY_ATTR { spellings_[i] = spelling_of(cells[row]); });
    for_each_pending([&](std::size_t i, int row) HWY_ATTR { store_mantissa(cells[row], i); });
    for (std::size_t word = 0; word < words_per_cell * hwy::PopCount(pending); word += hn::Lanes(WordTag())) {
      hn::StoreU(values_of(hn::LoadU(WordTag(), &words_[word])), WordTag(), &words_[word]);
    }
    std::uint64_t parsed = 0;
    for_each_pending([&](std::size_t i, int row) HWY_ATTR {
      const std::optional<double> value = value_of(i);
      if (!value) return;
      note(spellings_[i]);
      store(job_.values + (first_row + row) * sizeof(double), *value);
      parsed |= std::uint64_t{1} << row;
    });
    return parsed;
  }

 private:
  static constexpr std::size_t words_per_cell = window / 8;

  HWY_INLINE void store_mantissa(std::string_view cell, std::size_t i) {
    const Spelling& number = spellings_[i];
    const char* digits = cell.data() + static_cast<int>(number.is_negative);
    const int count = number.whole_digits + number.fraction_digits;
    const int leading = std::max(count - 16, 0);
    store_digits(digits, leading, number.whole_digits, &words_[i * words_per_cell]);
    store_digits(digits + leading, count - leading, number.whole_digits - leading, &words_[i * words_per_cell + 2]);
  }

  HWY_INLINE std::optional<double> value_of(std::size_t i) const {
    const Spelling& number = spellings_[i];
    const std::uint64_t* eights = &words_[i * words_per_cell];
    const bool has_over_19_digits = (eights[0] != 0) | (eights[1] >= 1000);
    if (!number.is_accepted || has_over_19_digits) return {};
    const std::uint64_t digits = (eights[1] * 100'000'000 + eights[2]) * 100'000'000 + eights[3];
    const int exponent = number.exponent - number.fraction_digits;
    const double magnitude = nearest_double(digits, exponent);
    if (magnitude == 0 && digits != 0) return {};
    // An inferred column is double only if each value prints back to its digits.
    constexpr std::uint64_t always_kept = 1'000'000'000'000'000;
    if (job_.is_inferred && digits >= always_kept && !rounds_to(magnitude, digits, exponent)) return {};
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | std::uint64_t{number.is_negative} << 63);
  }

  HWY_INLINE void note(const Spelling& number) {
    seen_.traits |= NumberEvidence::fractional | (number.is_negative ? NumberEvidence::negative : 0U);
    seen_.add_digits(number.whole_digits + number.exponent, number.fraction_digits - number.exponent);
    if (number.fraction_digits != 0) seen_.mark.add(DecimalMark::point);
  }

  const FastParseJob& job_;
  NumberEvidence& seen_;
  std::array<Spelling, chunk_rows> spellings_;
  /// Eight digits of a mantissa in each, and then their value.
  std::array<std::uint64_t, chunk_rows * words_per_cell + HWY_MAX_BYTES / 8> words_{};
};

void fast_parse_doubles_kernel(const FastParseJob& job, NumberEvidence& seen) {
  DoubleKernel kernel(job, seen);
  for (std::size_t chunk = 0; chunk < job.pending.size(); ++chunk) {
    job.pending[chunk] &= ~kernel.parse(chunk * chunk_rows, job.pending[chunk]);
    if (job.pending[chunk] == UINT64_MAX) return;  // The rest is likely to have another form too.
  }
}

#endif

}  // namespace inlay::text::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlay::text {

HWY_EXPORT(fast_parse_doubles_kernel);

void fast_parse_doubles(const FastParseJob& job, NumberEvidence& seen) {
  if (job.type.id() != TypeId::float64 || job.mark != DecimalMark::point) return;
  if (std::ranges::all_of(job.pending, std::logical_not())) return;
  HWY_DYNAMIC_DISPATCH(fast_parse_doubles_kernel)(job, seen);
}

}  // namespace inlay::text
#endif
