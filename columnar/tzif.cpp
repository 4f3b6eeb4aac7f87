#include "columnar/tzif.h"

#include <date/date.h>

#include <algorithm>

#include "base/bits.h"
#include "columnar/text_cursor.h"
#include "columnar/time_scale.h"

namespace inlay {
namespace {

constexpr std::int32_t seconds_per_hour = 3600;
/// Years of about 1000 to 9000. Some files start with a transition at the Big Bang, and none has one so late.
constexpr std::int64_t earliest_instant = -30'000'000'000;
constexpr std::int64_t latest_instant = 220'000'000'000;

/// The big-endian integer at `offset`, which the caller has checked.
template <class Integer>
Integer big_endian_at(std::string_view bytes, std::size_t offset) noexcept {
  std::uint64_t value = 0;
  for (const char byte : bytes.substr(offset, sizeof(Integer))) value = value << 8 | static_cast<std::uint8_t>(byte);
  return static_cast<Integer>(value);
}

/// A header and the records that it counts. A file has one with times of 4 bytes, and then one with times of 8.
struct DataBlock {
  static constexpr std::size_t type_size = 6;  // An offset, and what says if it is summer time and names it.

  std::string_view instants;
  std::string_view type_indices;  ///< One byte for each instant.
  std::string_view types;
  bool has_leap_seconds = false;
};

std::optional<DataBlock> take_block(std::string_view& file, std::size_t time_size) {
  constexpr std::size_t counts_offset = 20;
  constexpr std::size_t header_size = 44;
  if (file.size() < header_size || !file.starts_with("TZif")) return std::nullopt;
  enum Count : std::uint8_t { ut_indicators, standard_indicators, leap_seconds, transitions, types, name_bytes };
  const auto count = [&](Count which) -> std::uint64_t {
    return big_endian_at<std::uint32_t>(file, counts_offset + std::size_t{4} * which);
  };
  const std::uint64_t indices_start = header_size + count(transitions) * time_size;
  const std::uint64_t types_start = indices_start + count(transitions);
  const std::uint64_t types_end = types_start + count(types) * DataBlock::type_size;
  const std::uint64_t end = types_end + count(name_bytes) + count(leap_seconds) * (time_size + 4) +
                            count(standard_indicators) + count(ut_indicators);
  if (end > file.size() || count(types) == 0) return std::nullopt;
  const auto part = [&](std::size_t first, std::size_t last) { return file.substr(first, last - first); };
  const DataBlock block{part(header_size, indices_start), part(indices_start, types_start),
                        part(types_start, types_end), count(leap_seconds) != 0};
  file.remove_prefix(end);
  return block;
}

/// One that is earlier than the last is dropped. One at the same instant overrules it, as in a rule for summer time all
/// year round.
void add_transition(ZoneHistory& history, std::int64_t instant, std::int32_t offset) {
  std::vector<ZoneHistory::Transition>& known = history.transitions;
  if (known.empty() || instant > known.back().instant) {
    known.push_back({instant, known.empty() ? history.first_offset : known.back().after, offset});
  } else if (instant == known.back().instant) {
    known.back().after = offset;
  }
}

std::optional<ZoneHistory> listed_history(const DataBlock& block) {
  ZoneHistory history{.first_offset = big_endian_at<std::int32_t>(block.types, 0)};
  for (std::size_t i = 0; i < block.type_indices.size(); ++i) {
    const std::size_t type = static_cast<std::uint8_t>(block.type_indices[i]) * DataBlock::type_size;
    const auto instant = big_endian_at<std::int64_t>(block.instants, i * sizeof(std::int64_t));
    if (type >= block.types.size() || instant > latest_instant) return std::nullopt;
    if (instant >= earliest_instant) add_transition(history, instant, big_endian_at<std::int32_t>(block.types, type));
  }
  return history;
}

// The rule is a POSIX TZ string. In `CET-1CEST,M3.5.0,M10.5.0/3`, standard time is one hour east. Summer time starts on
// the last Sunday of March at 2:00, which is the default, and ends on that of October at 3:00.

/// When summer time starts or ends, by the clocks before the change.
struct YearlyChange {
  unsigned month = 0;  ///< Zero if `day` counts through the year.
  unsigned week = 0;   ///< 5 is the last.
  unsigned day = 0;    ///< Of the week from Sunday, or of the year, from 0.
  bool skips_leap_day = false;
  std::int32_t second = 2 * seconds_per_hour;

  date::sys_days day_in(date::year year) const noexcept {
    constexpr unsigned leap_day = 59;
    if (month != 0 && week == 5) return year / date::month(month) / date::weekday(day)[date::last];
    if (month != 0) return year / date::month(month) / date::weekday(day)[week];
    return date::sys_days(year / 1 / 1) +
           date::days(skips_leap_day && year.is_leap() && day >= leap_day ? day + 1 : day);
  }
  std::int64_t local_second_in(date::year year) const noexcept {
    return day_in(year).time_since_epoch().count() * seconds_per_day + second;
  }
};

bool take_abbreviation(TextCursor& cursor) noexcept {
  if (!cursor.take('<')) return !cursor.take_while([](char c) { return is_letter(c); }).empty();
  cursor.take_while([](char c) { return c != '>'; });
  return cursor.take('>');
}

/// Hours with any sign, and perhaps minutes and seconds.
bool take_clock_time(TextCursor& cursor, std::int32_t& seconds) noexcept {
  const int sign = cursor.take_sign();
  std::int32_t hour = 0;
  std::int32_t minute = 0;
  std::int32_t second = 0;
  if (cursor.take_integer(3, hour) == 0) return false;
  if (cursor.take(':')) cursor.take_integer(2, minute);
  if (cursor.take(':')) cursor.take_integer(2, second);
  seconds = (sign < 0 ? -1 : 1) * (hour * seconds_per_hour + minute * 60 + second);
  return true;
}

bool take_change(TextCursor& cursor, YearlyChange& change) noexcept {
  const auto take_between = [&](unsigned least, unsigned most, unsigned& out) {
    return cursor.take_integer(3, out) != 0 && out >= least && out <= most;
  };
  if (!cursor.take(',')) return false;
  if (cursor.take('M')) {
    const bool is_weekday = take_between(1, 12, change.month) && cursor.take('.') && take_between(1, 5, change.week) &&
                            cursor.take('.') && take_between(0, 6, change.day);
    if (!is_weekday) return false;
  } else {
    change.skips_leap_day = cursor.take('J');
    const unsigned first_day = change.skips_leap_day ? 1 : 0;
    if (!take_between(first_day, 365, change.day)) return false;
    change.day -= first_day;
  }
  return !cursor.take('/') || take_clock_time(cursor, change.second);
}

/// Adds the rule's transitions for a whole cycle of the calendar, with some years to spare. False if it is malformed.
bool apply_rule(std::string_view rule, ZoneHistory& history) {
  TextCursor cursor(rule);
  std::int32_t standard_west = 0;
  if (!take_abbreviation(cursor) || !take_clock_time(cursor, standard_west)) return rule.empty();
  if (cursor.at_end()) return true;
  if (!take_abbreviation(cursor)) return false;
  std::int32_t summer_west = standard_west - seconds_per_hour;
  take_clock_time(cursor, summer_west);
  YearlyChange start;
  YearlyChange end;
  if (!take_change(cursor, start) || !take_change(cursor, end) || !cursor.at_end()) return false;

  const std::int64_t last_listed = history.transitions.empty() ? 0 : history.transitions.back().instant;
  const date::year first =
      date::year_month_day(date::sys_days(date::days(floor_div(last_listed, seconds_per_day)))).year();
  for (date::year year = first; year <= first + date::years(403); ++year) {
    const std::int64_t starts = start.local_second_in(year) + standard_west;
    const std::int64_t ends = end.local_second_in(year) + summer_west;
    if (ends < starts) add_transition(history, ends, -standard_west);  // As in the southern hemisphere.
    add_transition(history, starts, -summer_west);
    if (ends >= starts) add_transition(history, ends, -standard_west);
  }
  history.ends_in_rule = true;
  return true;
}

}  // namespace

std::optional<ZoneHistory> parse_tzif(std::string_view file) {
  if (!take_block(file, sizeof(std::int32_t))) return std::nullopt;
  const std::optional<DataBlock> block = take_block(file, sizeof(std::int64_t));
  if (!block || block->has_leap_seconds) return std::nullopt;
  const bool has_footer = file.size() >= 2 && file.starts_with('\n') && file.ends_with('\n');
  std::optional<ZoneHistory> history = listed_history(*block);
  if (!history || !has_footer || !apply_rule(file.substr(1, file.size() - 2), *history)) return std::nullopt;
  return history;
}

}  // namespace inlay
