// Parses dates whose parts lie at no fixed places, such as `1/31/2024`, one cell at a time.

#include <chrono>

#include "columnar/time_scale.h"
#include "formats/text/read/fast_parse.h"

namespace inlay::text {
namespace {

/// Stores what `parse(text)` gives for each pending cell. After a word of cells with no success, it leaves the rest.
template <class Stored, class Parse>
void parse_pending_cells(const FastParseJob& job, const Parse& parse) {
  for (std::size_t word = 0; word < job.pending.size(); ++word) {
    const std::uint64_t before = job.pending[word];
    for (std::uint64_t left = before; left != 0; left &= left - 1) {
      const std::size_t row = 64 * word + std::countr_zero(left);
      if (const auto value = parse(job.cells[row])) {
        store(job.values + row * sizeof(Stored), static_cast<Stored>(*value));
        job.pending[word] ^= left & -left;
      }
    }
    if (before == UINT64_MAX && job.pending[word] == before) return;
  }
}

/// Reads `31/1/2024`, `01.31.2024 9:05` or `1/31/2024 09:05:59 PM` from padded text. It looks at bytes past the cell
/// instead of testing for its end at each step, and in the end requires to stand just there.
class LocalTimeReader {
 public:
  explicit LocalTimeReader(std::string_view text) noexcept : at_(text.data()), end_(text.data() + text.size()) {}

  /// Days since 1970.
  std::int64_t take_date(DateOrder order) noexcept {
    const unsigned first = take_one_or_two_digits();
    const char gap = *at_++;
    const unsigned second = take_one_or_two_digits();
    is_valid_ &= (gap == '/' || gap == '.' || gap == '-') && *at_++ == gap;
    const unsigned century = take_two_digits();
    const std::chrono::year year(static_cast<int>(100 * century + take_two_digits()));
    const bool is_day_first = order == DateOrder::day_first;
    const std::chrono::year_month_day date(year, std::chrono::month(is_day_first ? second : first),
                                           std::chrono::day(is_day_first ? first : second));
    is_valid_ &= date.ok();
    const std::int64_t days = is_valid_ ? std::chrono::sys_days(date).time_since_epoch().count() : 0;
    is_valid_ &= is_in_nanosecond_years(days);
    return days;
  }

  /// Seconds since midnight, or 0 at the end.
  std::int64_t take_time() noexcept {
    if (!take(' ')) return 0;
    unsigned hour = take_one_or_two_digits();
    is_valid_ &= take(':');
    const unsigned minute = take_two_digits();
    const unsigned second = take(':') ? take_two_digits() : 0;
    if (take(' ')) {
      is_valid_ &= hour >= 1 && hour <= 12 && ((at_[0] == 'A') | (at_[0] == 'P')) && at_[1] == 'M';
      hour = hour % 12 + (at_[0] == 'P' ? 12 : 0);
      at_ += 2;
    }
    is_valid_ &= hour < 24 && minute < 60 && second < 60;
    return 3600 * hour + 60 * minute + second;
  }

  std::optional<std::int64_t> if_valid(std::int64_t value) const noexcept {
    return is_valid_ && at_ == end_ ? std::optional(value) : std::nullopt;
  }

 private:
  bool take(char wanted) noexcept {
    const bool is_next = at_ < end_ && *at_ == wanted;
    at_ += is_next ? 1 : 0;
    return is_next;
  }
  unsigned take_digit() noexcept {
    const unsigned digit = static_cast<std::uint8_t>(*at_++ - '0');
    is_valid_ &= digit <= 9;
    return digit;
  }
  unsigned take_two_digits() noexcept {
    const unsigned tens = take_digit();
    return 10 * tens + take_digit();
  }
  /// Without a branch, which would often be guessed wrong.
  unsigned take_one_or_two_digits() noexcept {
    const unsigned first = take_digit();
    const unsigned second = static_cast<std::uint8_t>(*at_ - '0');
    const unsigned has_two = second <= 9 ? 1 : 0;
    at_ += has_two;
    return first + has_two * (9 * first + second);
  }

  const char* at_;
  const char* end_;
  bool is_valid_ = true;
};

}  // namespace

void fast_parse_local_times(const FastParseJob& job, DateOrder order) {
  if (order != DateOrder::day_first && order != DateOrder::month_first) return;
  if (job.type.id() == TypeId::date32) {
    parse_pending_cells<std::int32_t>(job, [order](std::string_view text) {
      LocalTimeReader reader(text);
      return reader.if_valid(reader.take_date(order));
    });
  } else if (job.type.id() == TypeId::timestamp && job.type.time_zone().empty()) {
    parse_pending_cells<std::int64_t>(job, [order, tick = ticks_per_second(job.type.unit())](std::string_view text) {
      LocalTimeReader reader(text);
      const std::int64_t days = reader.take_date(order);
      const std::optional<std::int64_t> seconds =
          reader.if_valid(days * ticks_per_day(TimeUnit::seconds) + reader.take_time());
      return seconds ? std::optional(*seconds * tick) : std::nullopt;
    });
  }
}

}  // namespace inlay::text
