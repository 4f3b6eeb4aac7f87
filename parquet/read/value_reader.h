#pragma once

#include <inlay/array.h>
#include <inlay/encoding.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "encoding/byte_array_decoder.h"
#include "encoding/rearrange.h"
#include "encoding/selection_vector.h"
#include "parquet/read/leaf.h"

namespace inlay::parquet {

/// The most values, or levels, that go through the steps of decoding at once. They stay in the cache in between.
constexpr std::size_t read_block = 2048;
static_assert(read_block <= encoding::ByteArrayDecoder::max_count);

/// Room for a block, and for the padding that decoders may touch behind it.
template <class T, std::size_t Count = read_block>
struct BlockOf {
  alignas(Allocator::alignment) T items[Count + Allocator::padding / sizeof(T)];
};
using BlockBits = BlockOf<std::uint64_t, read_block / 64>;

/// Bounds the part of a batch that the footer cannot predict: the bytes of strings and the items of lists.
/// May be spent concurrently.
class ByteBudget {
 public:
  explicit ByteBudget(std::size_t bytes = SIZE_MAX) noexcept : bytes_(bytes) {}

  std::size_t left() const noexcept;
  /// Includes what was refused.
  std::size_t spent() const noexcept { return spent_; }
  /// Throws ErrorKind::limit if that many are not left.
  void spend(std::size_t bytes);

 private:
  std::size_t bytes_;
  std::atomic<std::size_t> spent_ = 0;
};

/// Decodes the values of a leaf's pages, and collects them in its Arrow type.
///
/// Each call adds at most a block of slots. `slots` has a bit for each, which is set where the slot takes the next
/// value; its `data` is null if they all do. The other slots hold some valid value of the type.
class ValueReader {
 public:
  /// `leaf` must outlive the reader.
  static std::unique_ptr<ValueReader> create(const Leaf& leaf, const AllocatorPtr& allocator);
  virtual ~ValueReader() = default;

  /// Starts an array, with room for about that many slots. The budget lasts until `finish`.
  void begin(std::size_t slots, ByteBudget& budget, encoding::StoreMode stores = encoding::StoreMode::cached) {
    budget_ = &budget;
    stores_ = stores;
    reserve(slots);
  }
  /// `parts` has the array's length and validity.
  virtual Array finish(ArrayParts parts) = 0;

  /// For any encoding but a dictionary's. With `carries_prefixes`, the page goes on from the last value read.
  virtual void start_page(Encoding encoding, const Buffer& values, bool carries_prefixes) = 0;
  virtual void read(const encoding::SelectionVector& selection, BitSpan slots) = 0;
  virtual void skip(std::size_t count) = 0;

  /// `dictionary` is what `read_plain` gave, and the padded `indices` are all inside it.
  virtual void append_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices,
                                        BitSpan slots) = 0;
  virtual void append_nulls(std::size_t count) = 0;

 protected:
  virtual void reserve(std::size_t slots) = 0;
  [[noreturn]] static void fail_on_encoding(Encoding encoding, const Leaf& leaf);
  /// Appends each slot's entry, the first one for a null slot, so that every value is written once.
  void gather_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices, BitSpan slots,
                                void* out) const;

  ByteBudget* budget_ = nullptr;
  encoding::StoreMode stores_ = encoding::StoreMode::cached;
};

std::unique_ptr<ValueReader> make_dictionary_reader(const Leaf& leaf, const AllocatorPtr& allocator);

/// An array of the leaf's value type from padded bytes in the PLAIN encoding, one value for each set bit of `slots`.
Array read_plain(const Leaf& leaf, const Buffer& values, BitSpan slots, const AllocatorPtr& allocator);

/// The values that a dictionary array from the leaf's reader stands for.
Array expand_dictionary(const Leaf& leaf, const Array& array, ByteBudget& budget, const AllocatorPtr& allocator);

/// The leaf with the value type of its dictionary, or as it is if it has none.
Leaf with_value_type(Leaf leaf);

}  // namespace inlay::parquet
