#include "columnar/time_zone.h"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <map>
#include <mutex>
#include <string>

#include "base/bits.h"
#include "base/small_file.h"
#include "base/words.h"
#include "columnar/time_scale.h"

namespace inlay {
namespace {

using Zones = std::map<std::string, TimeZone, std::less<>>;

/// Names come from users' files, so they must not lead out of the database's folder.
bool is_zone_name(std::string_view name) noexcept {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("/_+-").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(name, is_allowed) && !name.starts_with('/') && name.find("//") == std::string_view::npos;
}

const Zones::value_type* load_zone(std::string_view name) {
  static std::mutex mutex;
  static Zones& zones = *new Zones;  // Never destroyed, since other threads may outlast static objects.
  if (const std::lock_guard lock(mutex); zones.contains(name)) return &*zones.find(name);
  if (!is_zone_name(name)) return nullptr;
  const char* const chosen = std::getenv("TZDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/usr/share/zoneinfo";
  std::optional<ZoneHistory> zone = parse_tzif(read_small_file(folder + '/' + std::string(name)));
  if (!zone) return nullptr;
  const std::lock_guard lock(mutex);
  return &*zones.emplace(name, std::move(*zone)).first;
}

/// A day on which the zone's clocks behave as on this one, and whose seconds cannot overflow.
std::int64_t day_to_look_up(const TimeZone& zone, std::int64_t days) noexcept {
  constexpr std::int64_t far_away = std::int64_t{1} << 32;
  constexpr std::int64_t one_year = 366;
  if (!zone.ends_in_rule) return std::clamp(days, -far_away, far_away);
  const std::int64_t last_day = zone.transitions.back().instant / seconds_per_day - one_year;
  if (days <= last_day) return std::max(days, -far_away);
  // The calendar, weekdays included, repeats every 400 years.
  return last_day - days_in_400_years + (days - last_day) % days_in_400_years;
}

}  // namespace

const TimeZone* find_time_zone(std::string_view name) noexcept {
  thread_local const Zones::value_type* last = nullptr;  // A column mostly names one zone, in each of its rows.
  try {
    if (last == nullptr || last->first != name) last = load_zone(name);
  } catch (const std::exception&) {
    return nullptr;
  }
  return last != nullptr ? &last->second : nullptr;
}

LocalOffset offset_of_local_time(const TimeZone& zone, std::int64_t days, std::int64_t second) noexcept {
  using Transition = ZoneHistory::Transition;
  const std::int64_t time = day_to_look_up(zone, days) * seconds_per_day + second;
  // A transition skips or repeats the local times between its instant by the old clock and by the new.
  const auto first_affected = [](const Transition& change) {
    return change.instant + std::min(change.before, change.after);
  };
  const auto next = std::ranges::upper_bound(zone.transitions, time, {}, first_affected);
  if (next == zone.transitions.begin()) return {.seconds = zone.first_offset};
  const auto [instant, before, after] = next[-1];
  if (time < instant + after) return {LocalOffset::Occurrence::never, before};
  return {time < instant + before ? LocalOffset::Occurrence::twice : LocalOffset::Occurrence::once, after};
}

}  // namespace inlay
