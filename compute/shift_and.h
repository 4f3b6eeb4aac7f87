#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlay::compute {

/// Searches for runs of bytes with any one character between each and the next, by the Shift-And algorithm. Its state
/// has a bit for each place in the pattern, which is set if the text so far ends in a match up to that place. So it
/// reads each byte of text once, and advances 64 places with one instruction.
class ShiftAnd {
 public:
  static constexpr std::size_t max_places = std::size_t{1} << 16;

  /// The first and the last run are not empty. Throws ErrorKind::limit for more than `max_places` bytes and gaps.
  ShiftAnd(std::span<const std::string> runs, bool is_utf8);

  /// What follows the match that ends first.
  std::optional<std::string_view> after_first(std::string_view text) const noexcept;

 private:
  std::size_t places_ = 0;
  std::size_t words_ = 0;
  std::vector<std::uint64_t> fits_;  // For each byte, `words_` words: the places that it can fill.
  std::vector<std::uint64_t> gaps_;  // The places that go on taking bytes until a character of UTF-8 ends.
};

}  // namespace inlay::compute
