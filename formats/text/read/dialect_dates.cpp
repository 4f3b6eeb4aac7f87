#include <algorithm>
#include <cassert>
#include <span>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/time_scale.h"
#include "formats/text/read/value_dialect.h"

namespace inlay::text {
namespace {

constexpr std::int64_t nanos_in_hour = 3'600'000'000'000;
constexpr std::string_view pattern_directives = "YymdebBaAHIMSfpz%";
constexpr std::string_view month_names[] = {"january", "february", "march",     "april",   "may",      "june",
                                            "july",    "august",   "september", "october", "november", "december"};
constexpr std::string_view weekday_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                              "friday", "saturday", "sunday"};

/// Takes one of `names`, or its first three letters or more, and returns its number from 1. Otherwise returns 0.
unsigned take_name(TextCursor& cursor, std::span<const std::string_view> names) noexcept {
  TextCursor ahead = cursor;
  const std::string_view word = ahead.take_while(is_letter);
  for (unsigned i = 0; word.size() >= 3 && i < names.size(); ++i) {
    if (equal_ignoring_case(word, names[i].substr(0, word.size()))) {
      cursor = ahead;
      return i + 1;
    }
  }
  return 0;
}

/// As POSIX reads `%y`.
constexpr unsigned expand_two_digit_year(unsigned year) noexcept { return year + (year >= 69 ? 1900 : 2000); }

/// Turns a time on the 12-hour clock into one on the 24-hour clock, where 12:30 AM is 00:30.
ParseStatus apply_am_pm(bool is_pm, std::int64_t& nanoseconds) noexcept {
  if (nanoseconds < nanos_in_hour || nanoseconds >= 13 * nanos_in_hour) return ParseStatus::malformed;
  nanoseconds = nanoseconds % (12 * nanos_in_hour) + (is_pm ? 12 * nanos_in_hour : 0);
  return ParseStatus::ok;
}

/// A time as in ISO 8601, perhaps followed by `AM` or `PM`.
ParseStatus parse_time_of_day(std::string_view text, TimestampParts& out) noexcept {
  const std::string_view ending = text.substr(std::max<std::size_t>(text.size(), 2) - 2);
  const bool is_pm = equal_ignoring_case(ending, "pm");
  const bool has_am_pm = is_pm || equal_ignoring_case(ending, "am");
  if (has_am_pm) {
    constexpr std::string_view narrow_space = "\u202F";
    text = trim(text.substr(0, text.size() - 2));
    if (text.ends_with(narrow_space)) text.remove_suffix(narrow_space.size());
  }
  if (const ParseStatus result = parse_iso_timestamp(text, out); result != ParseStatus::ok) return result;
  if (out.days) return ParseStatus::malformed;
  return has_am_pm ? apply_am_pm(is_pm, *out.nanoseconds) : ParseStatus::ok;
}

/// Joins a date with what follows it at `cursor`: nothing, or a time.
ParseStatus finish_date(std::optional<std::int64_t> days, TextCursor cursor, TimestampParts& out) noexcept {
  if (!days) return ParseStatus::malformed;
  if (!cursor.at_end()) {
    if (!cursor.take(", ") && !cursor.take(' ') && !cursor.take('t')) return ParseStatus::malformed;
    if (const ParseStatus result = parse_time_of_day(trim(cursor.rest()), out); result != ParseStatus::ok)
      return result;
  }
  out.days = days;
  return ParseStatus::ok;
}

/// One of a date's three parts. A month's name has no digits.
struct DatePart {
  unsigned value = 0;
  std::size_t digits = 0;

  bool is_name() const noexcept { return digits == 0; }
};

struct DateParts {
  DatePart year;
  DatePart month;
  DatePart day;
};

DatePart take_date_part(TextCursor& cursor) noexcept {
  DatePart part;
  part.digits = cursor.take_integer(5, part.value);
  if (part.is_name()) return {take_name(cursor, month_names), 0};
  if (part.digits > 2 || cursor.at_end() || !is_letter(cursor.rest().front())) return part;
  for (const std::string_view ordinal_ending : {"st", "nd", "rd", "th"}) {
    if (cursor.take(ordinal_ending)) break;
  }
  return part;
}

/// Takes the three parts of a date, and tells which is which by their look or else by `order`.
std::optional<DateParts> take_date_parts(TextCursor& cursor, DateOrder order) noexcept {
  TextCursor ahead = cursor;
  if (unsigned compact = 0; ahead.take_integer(9, compact) == 8) {  // Such as 20240131.
    cursor = ahead;
    return DateParts{{compact / 10'000, 4}, {compact / 100 % 100, 2}, {compact % 100, 2}};
  }
  const auto take_gap = [&] {
    return cursor.take_while([](char c) { return c == '/' || c == '.' || c == '-' || c == ',' || c == ' '; }, 2);
  };
  if (take_name(cursor, weekday_names) != 0) take_gap();
  const DatePart first = take_date_part(cursor);
  const std::string_view gap = take_gap();
  const DatePart second = take_date_part(cursor);
  const std::string_view second_gap = take_gap();
  const DatePart third = take_date_part(cursor);

  if (first.is_name()) return second.is_name() ? std::nullopt : std::optional(DateParts{third, first, second});
  // Three numbers are a date only with the same punctuation twice, which `1 2 2024` and `1/2-2024` lack.
  if (!second.is_name() && (gap != second_gap || gap.empty() || gap.front() == ' ' || gap.front() == ',')) return {};
  if (first.digits == 4 || (order == DateOrder::year_first && third.digits <= 2))
    return DateParts{first, second, third};
  if (second.is_name() || order == DateOrder::day_first || first.value == second.value) {
    return DateParts{third, second, first};
  }
  return order == DateOrder::month_first ? std::optional(DateParts{third, first, second}) : std::nullopt;
}

ParseStatus parse_common_date(std::string_view text, DateOrder order, DialectTimestamp& out) noexcept {
  TextCursor cursor(text);
  const std::optional<DateParts> parts = take_date_parts(cursor, order);
  if (!parts) return ParseStatus::malformed;
  const auto [year, month, day] = *parts;
  out.has_two_digit_year = year.digits == 2;
  const bool is_year_valid = year.digits == 4 || (out.has_two_digit_year && order != DateOrder::unknown);
  if (!is_year_valid || month.digits > 2 || day.is_name() || day.digits > 2) return ParseStatus::malformed;
  const unsigned full_year = out.has_two_digit_year ? expand_two_digit_year(year.value) : year.value;
  return finish_date(days_since_epoch(full_year, month.value, day.value), cursor, out);
}

/// Reads text by a pattern of strptime's directives. date::parse would need a stream for each value, which is slower
/// (see docs/performance.md), and it has no `%f`.
class PatternParser {
 public:
  explicit PatternParser(std::string_view text) noexcept : cursor_(text) {}

  /// A date may have a time that the pattern lacks, or lack the time that the pattern has.
  ParseStatus parse(std::string_view pattern, TimestampParts& out) noexcept {
    while (!pattern.empty() && !(cursor_.at_end() && has_date() && !has_time_)) {
      const bool is_directive = pattern.front() == '%';
      assert(!is_directive || pattern.size() > 1);
      if (!(is_directive ? take_directive(pattern[1]) : cursor_.take(pattern.front()))) return ParseStatus::malformed;
      pattern.remove_prefix(is_directive ? 2 : 1);
    }
    const std::optional<std::int64_t> days = has_date() ? days_since_epoch(*year_, *month_, *day_) : std::nullopt;
    if (!has_time_) return finish_date(days, cursor_, out);
    out = {days, time_of_day(hour_, minute_, second_, nanosecond_), offset_};
    if (!cursor_.at_end() || has_date() != days.has_value() || !out.nanoseconds) return ParseStatus::malformed;
    return is_pm_ ? apply_am_pm(*is_pm_, *out.nanoseconds) : ParseStatus::ok;
  }

 private:
  bool has_date() const noexcept { return year_ && month_ && day_; }

  bool take_directive(char directive) noexcept {
    switch (directive) {
      case 'Y': return cursor_.take_integer(4, year_.emplace()) == 4;
      case 'y':
        if (cursor_.take_integer(2, year_.emplace()) != 2) return false;
        year_ = expand_two_digit_year(*year_);
        return true;
      case 'm': return cursor_.take_integer(2, month_.emplace()) != 0;
      case 'e': cursor_.take(' '); [[fallthrough]];
      case 'd': return cursor_.take_integer(2, day_.emplace()) != 0;
      case 'b':
      case 'B': month_ = take_name(cursor_, month_names); return month_ != 0U;
      case 'a':
      case 'A': return take_name(cursor_, weekday_names) != 0;
      case 'H':
      case 'I': has_time_ = true; return cursor_.take_integer(2, hour_) != 0;
      case 'M': return cursor_.take_integer(2, minute_) == 2;
      case 'S': return cursor_.take_integer(2, second_) == 2;
      case 'f': return take_nanoseconds(cursor_, nanosecond_);
      case 'p': is_pm_ = cursor_.take("pm"); return *is_pm_ || cursor_.take("am");
      case 'z':
        offset_ = parse_utc_offset(cursor_.take_while([](char c) { return c != ' '; }, 9));
        return offset_.has_value();
      default: return cursor_.take('%');
    }
  }

  TextCursor cursor_;
  std::optional<unsigned> year_, month_, day_;
  unsigned hour_ = 0, minute_ = 0, second_ = 0;
  std::int64_t nanosecond_ = 0;
  bool has_time_ = false;
  std::optional<bool> is_pm_;
  std::optional<std::int32_t> offset_;
};

}  // namespace

void check_date_pattern(std::string_view pattern) {
  std::string used;
  for (std::size_t at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%', at + 2)) {
    if (at + 1 == pattern.size() || pattern_directives.find(pattern[at + 1]) == std::string_view::npos) {
      fail(ErrorKind::invalid_input, "the date format {} has {}; the directives are % and one of {}", quote(pattern),
           quote(pattern.substr(at, 2)), pattern_directives);
    }
    used += pattern[at + 1];
  }
  const auto has = [&](const char* any) { return used.find_first_of(any) != std::string::npos; };
  const bool is_date_whole = has("Yy") && has("mbB") && has("de");
  if (!(is_date_whole || (has("HI") && !has("YymbBde"))) || (has("MSfpz") && !has("HI")) || (has("I") && !has("p"))) {
    fail(ErrorKind::invalid_input,
         "the date format {} must be dmy, mdy, ymd, or a pattern with a whole date or time, such as %d/%m/%Y",
         quote(pattern));
  }
}

ParseStatus parse_epoch(std::string_view text, TimeUnit unit, const DataType& type, std::int64_t& out) noexcept {
  const bool is_timestamp = type.id() == TypeId::timestamp;
  const int digits_gained =
      3 * (static_cast<int>(is_timestamp ? type.unit() : TimeUnit::seconds) - static_cast<int>(unit));
  DecimalWords words{};
  if (const ParseStatus status = parse_decimal(text, 38, digits_gained, words); status != ParseStatus::ok)
    return status;
  out = static_cast<std::int64_t>(words[0]);
  if (out != load<Int128>(words.data())) return ParseStatus::out_of_range;
  if (is_timestamp) return ParseStatus::ok;
  return out % seconds_per_day != 0 ? ParseStatus::inexact : to_ticks({.days = out / seconds_per_day}, type, out);
}

DialectTimestamp parse_timestamp(std::string_view text, DateOrder order, std::string_view pattern) noexcept {
  DialectTimestamp out;
  if (!pattern.empty()) {
    out.status = PatternParser(text).parse(pattern, out);
    // ISO 8601 is understood beside any pattern, except one that would read it with day and month swapped.
    if (out.status != ParseStatus::malformed || pattern.starts_with("%Y-%d")) return out;
  }
  out.status = parse_iso_timestamp(text, out);
  if (out.status != ParseStatus::malformed || !pattern.empty()) {
    out.is_iso = true;
    return out;
  }
  out = {};
  const bool starts_with_time = text.substr(0, 3).find(':') != std::string_view::npos;
  out.status = starts_with_time ? parse_time_of_day(text, out) : parse_common_date(text, order, out);
  return out;
}

}  // namespace inlay::text
