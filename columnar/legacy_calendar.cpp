#include "columnar/legacy_calendar.h"

#include <algorithm>

#include "base/bits.h"
#include "base/fail.h"
#include "columnar/time_scale.h"

namespace inlay {
namespace {

/// Summer time adds to the standard offset, in one half of the year or the other.
std::int64_t standard_offset_of(const TimeZone& zone) noexcept {
  constexpr std::int64_t january = 24'120;  // 2036-01-15
  constexpr std::int64_t july = 24'302;     // 2036-07-15
  return std::min(offset_of_local_time(zone, january, 0).seconds, offset_of_local_time(zone, july, 0).seconds);
}

/// When a clock shows a time twice, as summer time ends, Spark too takes the second.
std::int64_t historical_offset_of(const TimeZone& zone, std::int64_t local_second) noexcept {
  const std::int64_t days = floor_div(local_second, seconds_per_day);
  return offset_of_local_time(zone, days, local_second - days * seconds_per_day).seconds;
}

}  // namespace

std::int64_t LegacyCalendar::shift_in_days(std::int64_t day) noexcept {
  if (day >= first_common_day) return 0;
  // Years are counted from March here, so that a leap day ends its year. In year 0 the calendars are two days apart,
  // and the Gregorian one leaves out the leap day of three centuries in four.
  constexpr std::int64_t julian_march_of_year_0 = -719'470;
  constexpr std::int64_t days_in_four_years = 1461;
  const std::int64_t year = floor_div(4 * (day - julian_march_of_year_0) + 3, days_in_four_years);
  return 2 - floor_div(year, 100) + floor_div(year, 400);
}

/// Java's old classes know no zone's history before 1900, and use today's standard offset there. Its new ones use the
/// offset of the time, such as Los Angeles's -7:52:58 in place of -8:00.
std::int64_t LegacyCalendar::shift_in_seconds(std::int64_t second) const {
  if (second >= first_common_second) return 0;
  std::call_once(zone_loaded_, [this] { load_zone(); });
  const std::int64_t legacy_local = second + standard_offset_;
  const std::int64_t local = legacy_local + shift_in_days(floor_div(legacy_local, seconds_per_day)) * seconds_per_day;
  return local - (zone_ != nullptr ? historical_offset_of(*zone_, local) : 0) - second;
}

/// That library knows no local mean time: it takes a zone's first change of offset to have always held.
std::int64_t LegacyCalendar::shift_of_local_time(std::int64_t local_second) const {
  std::call_once(zone_loaded_, [this] { load_zone(); });
  std::int64_t legacy_local = local_second;
  if (zone_ != nullptr) {
    const std::int64_t first_change =
        zone_->transitions.empty() ? 0 : std::min<std::int64_t>(zone_->transitions[0].instant, 0);
    const std::int64_t second =
        local_second - historical_offset_of(*zone_, std::max(local_second, first_change + seconds_per_day));
    if (second < first_change) legacy_local = second + zone_->first_offset;
    if (second < first_common_second) legacy_local = second + standard_offset_;
  }
  return legacy_local + shift_in_days(floor_div(legacy_local, seconds_per_day)) * seconds_per_day - local_second;
}

void LegacyCalendar::load_zone() const {
  // Names without a region, such as UTC and +02:00, stand for fixed offsets, which have no history.
  if (zone_name_.find('/') == std::string::npos || zone_name_ == "Etc/UTC") return;
  zone_ = find_time_zone(zone_name_);
  if (zone_ == nullptr) {
    fail(ErrorKind::unsupported,
         "Spark wrote times before 1900 by the clock of {}, a zone that this system lacks; install tzdata",
         quote(zone_name_));
  }
  standard_offset_ = standard_offset_of(*zone_);
}

}  // namespace inlay
