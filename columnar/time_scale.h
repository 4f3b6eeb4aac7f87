#pragma once

#include <inlay/array_builder.h>

#include <cstdint>

namespace inlay {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::int64_t seconds_per_day = 86'400;
constexpr std::int64_t nanoseconds_per_day = seconds_per_day * nanoseconds_per_second;
constexpr std::int64_t days_in_400_years = 146'097;

constexpr std::int64_t nanoseconds_in(TimeUnit unit) noexcept {
  return nanoseconds_per_second / ticks_per_second(unit);
}
constexpr std::int64_t ticks_per_day(TimeUnit unit) noexcept { return nanoseconds_per_day / nanoseconds_in(unit); }

/// What a type's values count. Its kind is `none` unless the type is temporal.
inline TimeScale time_scale_of(const DataType& type) noexcept {
  using enum TimeScale::Kind;
  switch (type.id()) {
    case TypeId::date32: return {date, nanoseconds_per_day};
    case TypeId::date64: return {date, nanoseconds_in(TimeUnit::milliseconds)};
    case TypeId::time32:
    case TypeId::time64: return {time_of_day, nanoseconds_in(type.unit())};
    case TypeId::timestamp: return {type.time_zone().empty() ? local_time : instant, nanoseconds_in(type.unit())};
    case TypeId::duration: return {duration, nanoseconds_in(type.unit())};
    default: return {};
  }
}

/// As in text, a time with no zone is in UTC where the type is, and an instant never loses its zone.
constexpr bool converts_to(TimeScale::Kind from, TimeScale::Kind to) noexcept {
  using enum TimeScale::Kind;
  switch (to) {
    case none: return false;
    case date: return from == date;
    case local_time: return from == date || from == local_time;
    case instant: return from == date || from == local_time || from == instant;
    default: return from == time_of_day || from == duration;
  }
}

}  // namespace inlay
