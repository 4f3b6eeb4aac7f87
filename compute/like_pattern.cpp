#include "compute/like_pattern.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "base/utf8.h"

namespace inlay::compute {

namespace {

/// A shorter segment is tried at each place where its first run occurs, which takes at most so many steps there.
constexpr std::size_t longest_tried_segment = 32;

std::size_t size_of(const std::vector<std::string>& runs) {
  std::size_t size = runs.size() - 1;
  for (const std::string& run : runs) size += run.size();
  return size;
}

/// What follows the first occurrence of `run`. Unlike std::string_view::find, this takes linear time on any text.
std::optional<std::string_view> after_first(std::string_view run, std::string_view text) noexcept {
  if (run.empty()) return text;
  const void* found = text.empty() ? nullptr : ::memmem(text.data(), text.size(), run.data(), run.size());
  if (found == nullptr) return std::nullopt;
  return text.substr(static_cast<const char*>(found) - text.data() + run.size());
}

}  // namespace

LikePattern::LikePattern(std::string_view pattern, bool is_text) : segments_{Segment(1)}, is_text_(is_text) {
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool follows_percent = segments_.size() > 1 && segments_.back().size() == 1 && segments_.back()[0].empty();
    if (pattern[at] == '%') {
      if (!follows_percent) segments_.emplace_back(1);
    } else if (pattern[at] == '_') {
      // `%_` matches what `_%` does. So a segment that is searched for starts with a literal.
      segments_[segments_.size() - (follows_percent ? 2 : 1)].emplace_back();
    } else {
      if (pattern[at] == '\\') ++at;
      if (at == pattern.size())
        fail(ErrorKind::invalid_input, "the LIKE pattern {} ends with its escape character", quote(pattern));
      segments_.back().back() += pattern[at];
    }
  }
  for (std::size_t i = 1; i + 1 < segments_.size(); ++i) searches_.push_back(search_for(segments_[i]));
}

LikePattern::Search LikePattern::search_for(const Segment& segment) const {
  if (size_of(segment) <= longest_tried_segment) return {};
  const auto last_literal = std::ranges::find_if_not(segment.rbegin(), segment.rend(), &std::string::empty);
  Search search{.head = {segment.begin(), last_literal.base()}, .tail = Segment(last_literal - segment.rbegin() + 1)};
  if (search.head.size() > 1) search.automaton.emplace(search.head, is_text_);
  return search;
}

bool LikePattern::is_prefix_test() const noexcept {
  return segments_.size() == 2 && segments_[0].size() == 1 && segments_[1].size() == 1 && segments_[1][0].empty();
}

bool LikePattern::is_inside_character(std::string_view text, std::size_t at) const noexcept {
  return is_text_ && at < text.size() && is_utf8_continuation(text[at]);
}

std::optional<std::string_view> LikePattern::match_front(const Segment& segment, std::string_view text) const noexcept {
  for (std::size_t i = 0; i < segment.size(); ++i) {
    if (i != 0) {
      if (text.empty()) return std::nullopt;
      do text.remove_prefix(1);
      while (is_inside_character(text, 0));
    }
    if (!text.starts_with(segment[i])) return std::nullopt;
    text.remove_prefix(segment[i].size());
  }
  return text;
}

std::optional<std::string_view> LikePattern::match_back(const Segment& segment, std::string_view text) const noexcept {
  for (std::size_t i = segment.size(); i-- != 0;) {
    if (!text.ends_with(segment[i])) return std::nullopt;
    text.remove_suffix(segment[i].size());
    if (i == 0) break;
    if (text.empty()) return std::nullopt;
    std::size_t start = text.size() - 1;
    while (start != 0 && is_inside_character(text, start)) --start;
    text = text.substr(0, start);
  }
  return text;
}

std::optional<std::string_view> LikePattern::match_first(const Segment& segment, std::string_view text) const noexcept {
  for (std::size_t at = text.find(segment[0]); at != std::string_view::npos; at = text.find(segment[0], at + 1)) {
    if (is_inside_character(text, at)) continue;
    if (const auto rest = match_front(segment, text.substr(at))) return rest;
  }
  return std::nullopt;
}

std::optional<std::string_view> LikePattern::match_first(const Search& search, std::string_view text) const noexcept {
  // Most values lack one of the literals, which is the quickest to find out.
  std::optional<std::string_view> rest = text;
  for (std::size_t i = 0; rest && i < search.head.size(); ++i) rest = after_first(search.head[i], *rest);
  if (rest && search.automaton) rest = search.automaton->after_first(text);
  return rest ? match_front(search.tail, *rest) : rest;
}

bool LikePattern::matches(std::string_view text) const noexcept {
  auto rest = match_front(segments_.front(), text);
  if (!rest || segments_.size() == 1) return rest && rest->empty();
  rest = match_back(segments_.back(), *rest);
  for (std::size_t i = 0; rest && i < searches_.size(); ++i) {
    rest = searches_[i].head.empty() ? match_first(segments_[i + 1], *rest) : match_first(searches_[i], *rest);
  }
  return rest.has_value();
}

}  // namespace inlay::compute
