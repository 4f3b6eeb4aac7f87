#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace inlay {

/// Ten to the powers from 0 to `highest`.
template <class Number, std::size_t highest>
constexpr auto powers_of_ten = [] {
  std::array<Number, highest + 1> powers{1};
  for (std::size_t i = 1; i <= highest; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// For code that handles eight characters at once in a 64-bit word.
constexpr std::uint64_t in_each_byte(std::uint8_t byte) noexcept { return std::uint64_t{0x0101010101010101} * byte; }

/// How many digits the eight characters in a word start with.
constexpr int count_leading_digits(std::uint64_t characters) noexcept {
  // A digit's byte is now 0 to 9, and adding 0x76 sets the top bit of anything above that.
  const std::uint64_t values = characters ^ in_each_byte('0');
  return std::countr_zero(((values + in_each_byte(0x76)) | values) & in_each_byte(0x80)) / 8;
}

}  // namespace inlay
