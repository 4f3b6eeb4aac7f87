#pragma once

#include <inlay/record_batch.h>

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/bits.h"

namespace inlay::compute {

/// Which rows of a batch are selected: one bit for each, in whole words. Bits past the last row are zero.
class RowMask {
 public:
  RowMask() = default;
  RowMask(std::size_t size, bool value, const AllocatorPtr& allocator = {});
  explicit RowMask(BitSpan bits, const AllocatorPtr& allocator = {});
  /// For a kernel to fill through `words()`, keeping the bits past the end zero.
  static RowMask uninitialised(std::size_t size, const AllocatorPtr& allocator = {});

  std::size_t size() const noexcept { return size_; }
  BitSpan bits() const noexcept { return {reinterpret_cast<const std::uint8_t*>(words_.data()), 0, size_}; }
  std::span<std::uint64_t> words() noexcept { return {words_.data(), words_.size()}; }
  bool operator[](std::size_t row) const noexcept { return ((words_[row / 64] >> (row % 64)) & 1) != 0; }

  std::size_t count() const noexcept { return count_set(bits()); }
  bool any() const noexcept;

  void intersect(BitSpan other) noexcept { combine(other, std::bit_and()); }
  void unite(BitSpan other) noexcept { combine(other, std::bit_or()); }
  void subtract(BitSpan other) noexcept {
    combine(other, [](std::uint64_t own, std::uint64_t theirs) { return own & ~theirs; });
  }
  void invert() noexcept;
  void clear() noexcept;
  void clear(std::size_t row) noexcept { words_[row / 64] &= ~(std::uint64_t{1} << (row % 64)); }
  RowMask copy() const { return RowMask(bits(), allocator()); }
  const AllocatorPtr& allocator() const noexcept { return words_.allocator(); }

  /// Clears each set row for which `test(row)` is false.
  template <class Test>
  void keep_if(Test&& test) {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      std::uint64_t kept = 0;
      for (std::uint64_t word = words_[i]; word != 0; word &= word - 1) {
        const int bit = std::countr_zero(word);
        kept |= std::uint64_t{test(64 * i + bit)} << bit;
      }
      words_[i] = kept;
    }
  }

  /// Hands the bits over, as an array's validity for instance.
  Buffer finish() { return words_.finish(); }

 private:
  template <class Operation>
  void combine(BitSpan other, Operation operation) noexcept {
    assert(other.size == size_);
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] = operation(words_[i], word_at(other, 64 * i));
  }
  void clear_tail() noexcept;

  PooledVector<std::uint64_t> words_;
  std::size_t size_ = 0;
};

/// The rows whose bit is set. One unbroken run of rows is a slice, and costs no copy.
Array select_rows(const Array& array, BitSpan keep, const AllocatorPtr& allocator = {});
RecordBatch select_rows(const RecordBatch& batch, BitSpan keep, const AllocatorPtr& allocator = {});

}  // namespace inlay::compute
