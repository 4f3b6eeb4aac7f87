#pragma once

#include <cstdint>
#include <string_view>

#include "columnar/tzif.h"

namespace inlay {

/// A zone of the IANA database, from the system's files. It lasts as long as the process.
using TimeZone = ZoneHistory;

/// Looks in $TZDIR, or else in /usr/share/zoneinfo. Null if that has no zone of exactly this name.
const TimeZone* find_time_zone(std::string_view name) noexcept;

/// What a zone's clocks meant when they showed some time.
struct LocalOffset {
  enum class Occurrence { once, never, twice };

  Occurrence occurrence = Occurrence::once;
  /// East of UTC. For a time that occurs twice it is the later offset, and for one that never does, the one before.
  std::int32_t seconds = 0;
};

/// `days` counts from 1970, and `second` from that day's midnight on the zone's clocks.
LocalOffset offset_of_local_time(const TimeZone& zone, std::int64_t days, std::int64_t second) noexcept;

}  // namespace inlay
