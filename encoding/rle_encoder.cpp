#include "encoding/rle_encoder.h"

#include <algorithm>
#include <bit>
#include <cassert>

#include "base/bits.h"
#include "encoding/bit_pack.h"
#include "encoding/encode_kernels.h"
#include "encoding/varint.h"

namespace inlay::encoding {
namespace {

/// Which values the next one repeats. The last value is repeated by none.
class RepeatMarks {
 public:
  /// How many marks one load yields, wherever in a byte it starts.
  static constexpr std::size_t window = 56;

  template <class Value>
  RepeatMarks(std::span<const Value> values, const AllocatorPtr& allocator) : bits_(allocator) {
    bits_.append(values.size() / 8 + 1, 0);
    mark_repeats(values, bits_.data());
  }

  /// The first of `from`, `from + 8` and so on that starts `length` equal values, or `end`. Bit-packed runs hold whole
  /// groups of eight, so no other position can end one.
  std::size_t find_run(std::size_t from, std::size_t end, std::size_t length) const noexcept {
    const std::uint64_t wanted = low_bits(length - 1);
    const std::uint64_t first_marks = low_bits(std::min<std::size_t>(length - 1, 8)) * lowest_bits;
    for (; from < end; from += window) {
      // Each position in the window has a byte here, which must be zero for a run to start there.
      const std::uint64_t gaps = ~(word_from(from) & low_bits(window)) & first_marks;
      if (((gaps - lowest_bits) & ~gaps & lowest_bits << 7) == 0) continue;
      for (std::size_t at = from; at < std::min(end, from + window); at += 8) {
        if ((word_from(at) & wanted) == wanted) return at;
      }
    }
    return end;
  }

  std::size_t run_length(std::size_t first) const noexcept {
    for (std::size_t at = first;; at += window) {
      const std::size_t repeats = std::countr_one(word_from(at));
      if (repeats < window) return at + repeats + 1 - first;
    }
  }

 private:
  static constexpr std::uint64_t lowest_bits = 0x0101'0101'0101'0101;

  std::uint64_t word_from(std::size_t first) const noexcept {
    return load<std::uint64_t>(bits_.data() + first / 8) >> (first % 8);
  }

  ByteVector bits_;
};

template <class Value>
void append_runs(std::span<const Value> values, std::size_t width, ByteVector& out) {
  assert(width >= 1 && width <= 8 * sizeof(Value));
  // A shorter run saves a byte or two at most, and costs the reader more time than unpacking it would.
  const std::size_t min_run = std::max<std::size_t>(3, RepeatMarks::window / width);
  const RepeatMarks marks(values, out.allocator());
  for (std::size_t done = 0; done < values.size();) {
    const std::size_t run = marks.find_run(done, values.size(), min_run);
    if (run != done) {
      append_varint(ceil_div(run - done, 8) << 1 | 1, out);
      append_bit_packed(values.subspan(done, run - done), width, out);
    }
    if (run == values.size()) return;
    const std::size_t length = marks.run_length(run);
    append_varint(length << 1, out);
    store(out.extend(bytes_for_bits(width)), values[run]);  // May run into the padding.
    done = run + length;
  }
}

}  // namespace

void append_rle(std::span<const std::uint8_t> values, std::size_t width, ByteVector& out) {
  append_runs(values, width, out);
}

void append_rle(std::span<const std::uint32_t> values, std::size_t width, ByteVector& out) {
  append_runs(values, width, out);
}

void append_rle_with_length(std::span<const std::uint8_t> values, std::size_t width, ByteVector& out) {
  out.extend(sizeof(std::uint32_t));
  const std::size_t start = out.size();
  append_runs(values, width, out);
  store(out.data() + start - sizeof(std::uint32_t), static_cast<std::uint32_t>(out.size() - start));
}

void append_indices(std::span<const std::uint32_t> indices, ByteVector& out) {
  // The format allows a width of 0, but not every reader does.
  const auto greatest = std::max<std::int64_t>(1, rank_range(indices, WordOrder::signed_integer).high);
  const std::size_t width = std::bit_width(static_cast<std::uint64_t>(greatest));
  out.push_back(static_cast<std::uint8_t>(width));
  append_runs(indices, width, out);
}

}  // namespace inlay::encoding
