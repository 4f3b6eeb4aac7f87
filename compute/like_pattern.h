#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compute/shift_and.h"

namespace inlay::compute {

/// A pattern of SQL's LIKE, with backslash escapes. Matching never backtracks past a `%`.
class LikePattern {
 public:
  /// `_` is a character of UTF-8 if `is_text`, and otherwise a byte. Throws ErrorKind::invalid_input on a lone `\`,
  /// and ErrorKind::limit as ShiftAnd does.
  LikePattern(std::string_view pattern, bool is_text);

  bool matches(std::string_view text) const noexcept;

  /// What every match starts with.
  const std::string& prefix() const noexcept { return segments_[0][0]; }
  /// Whether the prefix is the only match.
  bool is_literal() const noexcept { return segments_.size() == 1 && segments_[0].size() == 1; }
  /// Whether everything with the prefix matches.
  bool is_prefix_test() const noexcept;

 private:
  /// What lies between two `%`: runs of literal text, with one `_` between each and the next.
  using Segment = std::vector<std::string>;

  /// How a long segment is found between two `%`. It is empty for a short one.
  struct Search {
    Segment head{};                       ///< Up to the end of its last literal.
    Segment tail{};                       ///< The `_` after that.
    std::optional<ShiftAnd> automaton{};  ///< For a head that has `_`.
  };

  Search search_for(const Segment& segment) const;

  /// Each returns what is left of `text` after, or before, the match.
  std::optional<std::string_view> match_front(const Segment& segment, std::string_view text) const noexcept;
  std::optional<std::string_view> match_back(const Segment& segment, std::string_view text) const noexcept;
  std::optional<std::string_view> match_first(const Segment& segment, std::string_view text) const noexcept;
  std::optional<std::string_view> match_first(const Search& search, std::string_view text) const noexcept;
  bool is_inside_character(std::string_view text, std::size_t at) const noexcept;

  std::vector<Segment> segments_;
  std::vector<Search> searches_;  // For each segment but the first and the last.
  bool is_text_;
};

}  // namespace inlay::compute
