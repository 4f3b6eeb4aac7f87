#pragma once

#include <inlay/array.h>

#include <optional>
#include <string>
#include <vector>

#include "encoding/value_block.h"
#include "parquet/write/column_plan.h"
#include "parquet/write/shredder.h"

namespace inlay::parquet {

/// Reads a flat array's values as its column's physical ones. Borrows both.
class LeafValues {
 public:
  LeafValues(const Array& array, const ColumnPlan& plan, const AllocatorPtr& allocator);

  /// The slots must hold values that `find_unstorable` accepts. The result lasts until the next call.
  encoding::ValueBlock gather(SlotList slots);

  /// As `gather`, for rising slots. It packs strings while all are short, which suits only a dictionary.
  encoding::ValueBlock gather_for_dictionary(SlotList slots);

  /// Why the column cannot hold one of these slots' values unchanged, if there is such a value.
  std::optional<std::string> find_unstorable(SlotList slots) const;

 private:
  /// A buffer in which `string_reach` bytes can be read at any offset. The end of one without padding is read in a
  /// copy.
  class ReachableBytes {
   public:
    explicit ReachableBytes(const Buffer& buffer) noexcept;
    bool is_before_tail(std::size_t offset) const noexcept { return offset < tail_start_; }
    const char* at(std::size_t offset) const noexcept {
      return offset < tail_start_ ? data_ + offset : tail_ + (offset - tail_start_);
    }

   private:
    const char* data_;
    std::size_t tail_start_ = SIZE_MAX;
    char tail_[2 * encoding::string_reach] = {};
  };

  /// How many ticks of the stored unit one of the array's is.
  std::int64_t tick_factor() const noexcept;

  template <class Word>
  encoding::ValueBlock gather_words(SlotList slots);
  encoding::ValueBlock gather_booleans(SlotList slots);
  encoding::ValueBlock gather_strings(SlotList slots);
  encoding::ValueBlock gather_views(SlotList slots);
  std::optional<encoding::ValueBlock> gather_packed(SlotList slots);
  encoding::ValueBlock gather_decimal_strings(SlotList slots);
  encoding::ValueBlock gather_int96(SlotList slots);
  encoding::ValueBlock gather_wide_timestamps(SlotList slots);

  const Array& array_;
  const ColumnPlan& plan_;
  std::vector<ReachableBytes> buffers_;
  bool are_strings_short_ = true;  ///< So far.
  ByteVector scratch_;
  ByteVector converted_;
};

}  // namespace inlay::parquet
