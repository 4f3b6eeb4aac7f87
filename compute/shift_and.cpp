#include "compute/shift_and.h"

#include <array>
#include <cassert>

#include "base/bits.h"
#include "base/fail.h"
#include "base/utf8.h"

namespace inlay::compute {

ShiftAnd::ShiftAnd(std::span<const std::string> runs, bool is_utf8) : places_(runs.size() - 1) {
  assert(!runs.front().empty() && !runs.back().empty());
  for (const std::string& run : runs) places_ += run.size();
  if (places_ > max_places) {
    fail(ErrorKind::limit, "a LIKE pattern can have {} bytes between two %, if _ is among them, and this has {}",
         max_places, places_);
  }
  words_ = ceil_div(places_, 64);
  fits_.resize(256 * words_);
  gaps_.resize(words_);
  const auto set = [](std::uint64_t* words, std::size_t place) { words[place / 64] |= std::uint64_t{1} << place % 64; };
  std::size_t place = 0;
  for (const std::string& run : runs) {
    if (place != 0) set(gaps_.data(), place++);
    for (const char byte : run) set(&fits_[static_cast<std::uint8_t>(byte) * words_], place++);
  }
  for (std::size_t byte = 0; byte < 256; ++byte) {
    if (is_utf8 && is_utf8_continuation(static_cast<char>(byte))) continue;
    for (std::size_t i = 0; i < words_; ++i) fits_[byte * words_ + i] |= gaps_[i];
  }
  if (!is_utf8) gaps_.assign(words_, 0);
}

std::optional<std::string_view> ShiftAnd::after_first(std::string_view text) const noexcept {
  std::array<std::uint64_t, max_places / 64> state;
  std::size_t live_words = 0;  // Those after them count as zero.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::uint64_t* fits = &fits_[static_cast<std::uint8_t>(text[at]) * words_];
    const std::uint64_t stays = is_utf8_continuation(text[at]) ? UINT64_MAX : 0;
    if (live_words < words_) state[live_words++] = 0;
    std::uint64_t carry = 1;  // A match may start here.
    for (std::size_t i = 0; i < live_words; ++i) {
      const std::uint64_t old = state[i];
      state[i] = ((old << 1 | carry) & fits[i]) | (old & gaps_[i] & stays);
      carry = old >> 63;
    }
    if (live_words == words_ && (state[words_ - 1] >> (places_ - 1) % 64) != 0) return text.substr(at + 1);
    while (live_words != 0 && state[live_words - 1] == 0) --live_words;
  }
  return std::nullopt;
}

}  // namespace inlay::compute
