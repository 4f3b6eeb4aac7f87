#pragma once

#include <inlay/export.h>

#include <cstdint>
#include <mutex>
#include <string>

#include "columnar/time_zone.h"

namespace inlay {

/// The hybrid calendar of Java's old date classes, which Spark wrote before version 3 and still does on request: Julian
/// up to 4 October 1582, and Gregorian from the next day, 15 October. Parquet and Arrow are Gregorian throughout.
///
/// Rebasing keeps what a calendar and a clock showed. Spark stored 0001-01-01 as day -719164, which becomes -719162.
/// Members may be called concurrently.
class INLAY_API LegacyCalendar {
 public:
  /// Dates from this day on, and instants from this second on, are the same in both calendars.
  static constexpr std::int64_t first_common_day = -141'427;           // 1582-10-15
  static constexpr std::int64_t first_common_second = -2'208'988'800;  // 1900-01-01T00:00:00Z

  /// `time_zone` is that of the session which wrote the values. Empty stands for UTC.
  explicit LegacyCalendar(std::string time_zone) noexcept : zone_name_(std::move(time_zone)) {}

  /// How many days to add to a date, counted from 1970.
  static std::int64_t shift_in_days(std::int64_t day) noexcept;
  /// How many seconds to add to an instant, counted from 1970. Throws ErrorKind::unsupported if that takes the rules
  /// of a time zone which this system lacks.
  std::int64_t shift_in_seconds(std::int64_t second) const;
  /// The same for a local time before 1970 that Apache ORC's C++ library has made of such an instant.
  std::int64_t shift_of_local_time(std::int64_t local_second) const;

 private:
  void load_zone() const;

  std::string zone_name_;
  mutable std::once_flag zone_loaded_;
  mutable const TimeZone* zone_ = nullptr;    ///< Null for UTC.
  mutable std::int64_t standard_offset_ = 0;  ///< Today's, in seconds.
};

}  // namespace inlay
