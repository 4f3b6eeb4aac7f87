#include "base/utf8.h"

#include <simdjson.h>

#include <array>
#include <bit>
#include <cstdint>

#include "base/bits.h"

namespace inlay {

bool is_ascii(std::string_view text) noexcept {
  std::uint64_t seen = 0;
  std::array<std::uint64_t, 8> line{};  // A cache line at a time keeps up with memory.
  for (; text.size() >= sizeof line; text.remove_prefix(sizeof line)) {
    for (std::size_t i = 0; i < line.size(); ++i) line[i] |= load<std::uint64_t>(text.data() + 8 * i);
  }
  for (const std::uint64_t word : line) seen |= word;
  for (; text.size() >= 8; text.remove_prefix(8)) seen |= load<std::uint64_t>(text.data());
  for (const char byte : text) seen |= static_cast<std::uint8_t>(byte);
  return (seen & 0x8080'8080'8080'8080) == 0;
}

bool is_utf8(std::string_view text) noexcept {
  constexpr std::size_t short_text = 64;  // The vectorised check costs more than this to set up.
  return (text.size() < short_text && is_ascii(text)) || simdjson::validate_utf8(text.data(), text.size());
}

std::size_t utf8_character_size(std::string_view text) noexcept {
  if (text.empty()) return 0;
  const std::size_t size = std::countl_one(static_cast<std::uint8_t>(text[0]));
  if (size == 0) return 1;
  return size <= text.size() && is_utf8(text.substr(0, size)) ? size : 0;
}

char32_t code_point(std::string_view character) noexcept {
  char32_t code = static_cast<std::uint8_t>(character[0]) & (0xFFU >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

char* put_utf8(char* out, char32_t code) noexcept {
  constexpr char32_t lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(lead_bits[continuations] | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) *out++ = static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  return out;
}

std::size_t valid_utf8_size(std::string_view text) noexcept {
  std::size_t valid = 0;
  while (const std::size_t size = utf8_character_size(text.substr(valid))) valid += size;
  return valid;
}

}  // namespace inlay
