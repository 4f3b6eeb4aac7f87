// Reads bit-packed numbers, least significant bit first. Kernel files include this once for each instruction set.

#ifndef INLAY_ENCODING_BIT_UNPACK_SHARED
#define INLAY_ENCODING_BIT_UNPACK_SHARED

#include <algorithm>
#include <array>

#include "base/bits.h"

namespace inlay::encoding {

/// The widest number that one load of 64 bits holds, at whichever bit of a byte it starts.
constexpr unsigned max_width_in_word = 57;

/// The number at `position`, for widths up to `max_width_in_word`.
inline std::uint64_t unpack_one(const std::uint8_t* packed, std::size_t position, unsigned width) noexcept {
  const std::size_t bit = position * width;
  return load<std::uint64_t>(packed + bit / 8) >> (bit % 8) & ((std::uint64_t{1} << width) - 1);
}

/// Eight numbers fill `width` bytes. Each half of such a group is loaded as 16 bytes, and then each number's lane takes
/// the four bytes that hold it and is shifted into place.
struct UnpackPattern {
  static constexpr unsigned max_width = 25;

  /// Where the load for the second half starts. One load serves both halves of a short group.
  static constexpr unsigned second_load(unsigned width) noexcept { return width <= 16 ? 0 : width / 2; }

  alignas(32) std::uint8_t bytes[32];
  alignas(32) std::uint32_t shifts[8];
};

inline constexpr auto unpack_patterns = [] {
  std::array<UnpackPattern, UnpackPattern::max_width + 1> patterns{};
  for (unsigned width = 0; width <= UnpackPattern::max_width; ++width) {
    for (unsigned lane = 0; lane < 8; ++lane) {
      const unsigned bit = lane * width - (lane < 4 ? 0 : 8 * UnpackPattern::second_load(width));
      patterns[width].shifts[lane] = bit % 8;
      for (unsigned byte = 0; byte < 4; ++byte) patterns[width].bytes[4 * lane + byte] = (bit / 8 + byte) % 16;
    }
  }
  return patterns;
}();

}  // namespace inlay::encoding
#endif

#if defined(INLAY_ENCODING_BIT_UNPACK_TARGET) == defined(HWY_TARGET_TOGGLE)
#ifdef INLAY_ENCODING_BIT_UNPACK_TARGET
#undef INLAY_ENCODING_BIT_UNPACK_TARGET
#else
#define INLAY_ENCODING_BIT_UNPACK_TARGET
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inlay::encoding::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Unpacks whole groups of eight, as many as cover `count`.
HWY_INLINE void unpack_groups(const std::uint8_t* packed, std::size_t count, unsigned width, std::uint32_t* out) {
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<std::uint32_t>(unpack_one(packed, i, width));
#else
  constexpr std::size_t lanes = HWY_CAP_GE256 ? 8 : 4;
  const hn::FixedTag<std::uint32_t, lanes> numbers;
  const hn::FixedTag<std::uint8_t, 4 * lanes> bytes;
  const UnpackPattern& pattern = unpack_patterns[width];
  const unsigned second_load = UnpackPattern::second_load(width);
  const auto mask = hn::Set(numbers, (1U << width) - 1);
  for (std::size_t lane = 0; lane < 8; lane += lanes) {
    const auto shuffle = hn::Load(bytes, pattern.bytes + 4 * lane);
    const auto shifts = hn::Load(numbers, pattern.shifts + lane);
    const auto unpack_with = [&](const auto& load_group) HWY_ATTR {
      const std::uint8_t* group = packed + (lane == 0 ? 0 : second_load);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; i += 8, group += width) {
        const auto placed = hn::BitCast(numbers, hn::TableLookupBytes(load_group(group), shuffle));
        hn::StoreU(hn::And(placed >> shifts, mask), numbers, out + i + lane);
      }
    };
#if HWY_CAP_GE256
    if (second_load != 0) {
      const hn::Half<decltype(bytes)> half;
      return unpack_with([&](const std::uint8_t* group) HWY_ATTR {
        return hn::Combine(bytes, hn::LoadU(half, group + second_load), hn::LoadU(half, group));
      });
    }
#endif
    unpack_with([&](const std::uint8_t* group) HWY_ATTR { return hn::LoadDup128(bytes, group); });
  }
#endif
}

/// Unpacks `count` numbers of up to 32 bits, from the one at `position` on.
HWY_INLINE void unpack_numbers(const std::uint8_t* packed, std::size_t position, std::size_t count, unsigned width,
                               std::uint32_t* out) {
  const std::size_t singly = width > UnpackPattern::max_width ? count : std::min(count, (0 - position) % 8);
  for (std::size_t i = 0; i < singly; ++i) out[i] = static_cast<std::uint32_t>(unpack_one(packed, position + i, width));
  if (singly != count) unpack_groups(packed + (position + singly) / 8 * width, count - singly, width, out + singly);
}

}  // namespace inlay::encoding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
