#include "encoding/delta_decoder.h"
#include "encoding/varint.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "encoding/delta_decoder_simd.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each target, so it comes before highway.h.
#include <hwy/highway.h>

#include "encoding/bit_unpack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace inlay::encoding::HWY_NAMESPACE {

constexpr std::size_t deltas_at_once = 256;

/// Writes the running totals of `min_delta + delta_at(i)`, starting from `sum`. The multiples of `min_delta` are added
/// up apart, so that each total waits for one addition and not for two.
template <class T, class DeltaAt>
HWY_INLINE T add_up(std::size_t count, T min_delta, T sum, T* HWY_RESTRICT out, const DeltaAt& delta_at) {
  T minimums = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) {
    sum += static_cast<T>(delta_at(i));
    minimums += min_delta;
    out[i] = sum + minimums;
  }
  return sum + minimums;
}

/// Adds up the next `count` deltas of the miniblock, starting from `sum`.
template <class T>
HWY_INLINE T sum_deltas(const MiniblockCursor& blocks, std::size_t count, T sum, T* HWY_RESTRICT out) {
  const auto min_delta = static_cast<T>(blocks.min_delta);
  const unsigned width = blocks.width;
  const std::uint8_t* const packed = blocks.packed;
  const std::size_t first = blocks.position;
  if (width == 0) return add_up(count, min_delta, sum, out, [](std::size_t /*i*/) { return 0; });
  if (width <= UnpackPattern::max_width) {
    std::uint32_t deltas[deltas_at_once + 8];
    unpack_numbers(packed, first, count, width, deltas);
    return add_up(count, min_delta, sum, out, [&](std::size_t i) { return deltas[i]; });
  }
  if (width <= max_width_in_word) {
    return add_up(count, min_delta, sum, out, [&](std::size_t i) { return unpack_one(packed, first + i, width); });
  }
  for (std::size_t i = 0, bit = first * width; i < count; ++i, bit += width) {
    sum += min_delta + static_cast<T>(load<UInt128>(packed + bit / 8) >> bit % 8 & low_bits(width));
    out[i] = sum;
  }
  return sum;
}

template <class T>
HWY_INLINE T read_deltas(MiniblockCursor& blocks, std::size_t count, T sum, T* out) {
  for (std::size_t done = 0; done < count;) {
    if (blocks.left == 0) blocks.start_miniblock();
    const std::size_t part = std::min({blocks.left, count - done, deltas_at_once});
    sum = sum_deltas(blocks, part, sum, out + done);
    blocks.position += part;
    blocks.left -= part;
    done += part;
  }
  return sum;
}

std::uint32_t read_deltas32_kernel(MiniblockCursor& blocks, std::size_t count, std::uint32_t sum, std::uint32_t* out) {
  return read_deltas(blocks, count, sum, out);
}

std::uint64_t read_deltas64_kernel(MiniblockCursor& blocks, std::size_t count, std::uint64_t sum, std::uint64_t* out) {
  return read_deltas(blocks, count, sum, out);
}

}  // namespace inlay::encoding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlay::encoding {

HWY_EXPORT(read_deltas32_kernel);
HWY_EXPORT(read_deltas64_kernel);

void MiniblockCursor::start_miniblock() {
  if (later_values == 0) fail(ErrorKind::corrupt, "the page has too few delta-encoded values");
  if (later_miniblocks == 0) {
    min_delta = from_zigzag(read_varint(next, end));
    if (miniblocks_per_block > static_cast<std::size_t>(end - next)) fail(ErrorKind::corrupt, "the deltas end early");
    later_widths = next;
    later_miniblocks = miniblocks_per_block;
    next += miniblocks_per_block;
  }
  --later_miniblocks;
  width = *later_widths++;
  packed = next;
  position = 0;
  left = std::min(miniblock_values, later_values);
  later_values -= left;
  const auto room = static_cast<std::size_t>(end - next);
  if (width > 64) fail(ErrorKind::corrupt, "deltas cannot have {} bits", width);
  if (left * width > room * 8) fail(ErrorKind::corrupt, "the deltas end early");
  next += std::min(miniblock_values / 8 * width, room);
}

DeltaDecoder::DeltaDecoder(Bytes data) {
  if (data.empty()) return;  // A page of nulls need not have a header.
  blocks_.next = data.data();
  blocks_.packed = data.data();
  blocks_.end = data.data() + data.size();
  const std::uint64_t block_values = read_varint(blocks_.next, blocks_.end);
  const std::uint64_t miniblocks = read_varint(blocks_.next, blocks_.end);
  const std::uint64_t count = read_varint(blocks_.next, blocks_.end);
  // The first value is read as a miniblock of its own: one delta of no bits.
  blocks_.min_delta = from_zigzag(read_varint(blocks_.next, blocks_.end));
  blocks_.left = std::min<std::uint64_t>(count, 1);
  blocks_.later_values = count - blocks_.left;
  if (blocks_.later_values == 0) return;
  if (miniblocks == 0 || miniblocks > block_values || block_values > UINT32_MAX ||
      block_values % (8 * miniblocks) != 0) {
    fail(ErrorKind::corrupt, "a block of {} deltas cannot have {} miniblocks", block_values, miniblocks);
  }
  blocks_.miniblocks_per_block = miniblocks;
  blocks_.miniblock_values = block_values / miniblocks;
}

void DeltaDecoder::read(std::size_t count, std::uint32_t* out) {
  last_ = HWY_DYNAMIC_DISPATCH(read_deltas32_kernel)(blocks_, count, static_cast<std::uint32_t>(last_), out);
}

void DeltaDecoder::read(std::size_t count, std::uint64_t* out) {
  last_ = HWY_DYNAMIC_DISPATCH(read_deltas64_kernel)(blocks_, count, last_, out);
}

void DeltaDecoder::skip(std::size_t count) {
  std::array<std::uint64_t, 512> unwanted;
  for (std::size_t done = 0; done < count; done += unwanted.size()) {
    read(std::min(unwanted.size(), count - done), unwanted.data());
  }
}

Bytes DeltaDecoder::rest() const {
  MiniblockCursor blocks = blocks_;
  while (blocks.later_values != 0) blocks.start_miniblock();
  return {blocks.next, blocks.end};
}

}  // namespace inlay::encoding
#endif
