#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace inlay {

/// A zone's offsets from UTC, in seconds east.
struct ZoneHistory {
  struct Transition {
    std::int64_t instant;  ///< In seconds since 1970.
    std::int32_t before;
    std::int32_t after;
  };

  std::int32_t first_offset = 0;
  std::vector<Transition> transitions{};  ///< Ascending.
  /// Whether the last 401 years of transitions follow a yearly rule, which goes on for ever.
  bool ends_in_rule = false;
};

/// Reads a file of the time zone database (RFC 9636). Nothing if it is malformed, of version 1, or counts leap seconds.
///
/// A file lists transitions, and ends with a rule for later ones. A "slim" file lists none that the rule gives, so
/// Oslo's end in 1996. The `date` library ignores the rule, and would then keep Oslo on summer time ever after.
std::optional<ZoneHistory> parse_tzif(std::string_view file);

}  // namespace inlay
