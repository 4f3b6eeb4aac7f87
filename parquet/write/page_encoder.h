#pragma once

#include <inlay/buffer.h>
#include <inlay/encoding.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "parquet/write/column_plan.h"

namespace inlay::parquet {

/// A data page whose rows are settled and whose levels are encoded, but whose values are not.
struct RawPage {
  std::size_t rows = 0;
  std::size_t level_count = 0;
  std::size_t value_count = 0;
  ByteVector levels{};  ///< Repetition and then definition, as the page version stores them.
  std::size_t repetition_size = 0;
  ByteVector values{};  ///< `headroom` unused bytes, and then dictionary indices of 32 bits or values in plain form.
  std::size_t headroom = 0;
  /// If there are any, the page is bound for DELTA_LENGTH_BYTE_ARRAY, and `values` has only the strings' bytes.
  PooledVector<std::uint32_t> string_sizes{};

  static RawPage in(const AllocatorPtr& allocator) {
    return {.levels = ByteVector(allocator),
            .values = ByteVector(allocator),
            .string_sizes = PooledVector<std::uint32_t>(allocator)};
  }
  /// For an empty page that will be PLAIN. If its header and about that many bytes of levels can go in front of the
  /// values, those are not copied again.
  void leave_headroom(std::size_t level_bytes);

  Bytes payload() const noexcept { return Bytes(values).subspan(headroom); }
  std::size_t value_bytes() const noexcept { return payload().size() + string_sizes.size() * sizeof(std::uint32_t); }
  std::span<const std::uint32_t> indices() const noexcept {
    return {reinterpret_cast<const std::uint32_t*>(values.data()), value_count};
  }
  /// Levels that the column does not have are empty.
  void set_levels(const ColumnPlan& plan, Bytes repetition, Bytes definition);
};

/// A page as it stands in the file.
struct StoredPage {
  Buffer bytes{};
  std::size_t header_size = 0;
  std::size_t uncompressed_size = 0;  ///< With the header.
  Encoding encoding = Encoding::plain;
};

StoredPage encode_data_page(const ColumnPlan& plan, RawPage page, Encoding encoding);
StoredPage encode_dictionary_page(const ColumnPlan& plan, Bytes plain, std::size_t entries,
                                  const AllocatorPtr& allocator);

/// How many bytes the column's codec makes of these.
std::size_t compressed_size_of(const ColumnPlan& plan, Bytes bytes, const AllocatorPtr& allocator);

}  // namespace inlay::parquet
