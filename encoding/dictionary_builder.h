#pragma once

#include <memory>

#include "encoding/value_block.h"

namespace inlay::encoding {

/// The distinct values of a column chunk, numbered in order of first appearance. Values are equal if their bytes are.
class DictionaryBuilder {
 public:
  /// For any format but booleans. No table that merely saves time takes it near `memory_limit`.
  static std::unique_ptr<DictionaryBuilder> create(ValueFormat format, std::size_t memory_limit,
                                                   const AllocatorPtr& allocator) {
    return (format.has_strings() ? for_strings : for_words)(format, memory_limit, allocator);
  }
  virtual ~DictionaryBuilder() = default;

  /// Writes an index for each value, and adds the values that are new. Strings may be packed.
  virtual void intern(const ValueBlock& values, std::uint32_t* indices) = 0;
  /// Before that many values, brings back the tables that other columns have evicted from the processor's cache.
  virtual void prefetch(std::size_t values) const noexcept = 0;
  /// The values of these indices. They last until `scratch` or the dictionary changes.
  virtual ValueBlock look_up(std::span<const std::uint32_t> indices, ByteVector& scratch) const = 0;

  virtual std::size_t size() const noexcept = 0;
  /// The bytes of its entries and tables.
  virtual std::size_t memory() const noexcept = 0;
  /// The entries in plain form, which is the body of a dictionary page.
  virtual Bytes plain() const noexcept = 0;

 private:
  static std::unique_ptr<DictionaryBuilder> for_words(ValueFormat format, std::size_t memory_limit,
                                                      const AllocatorPtr& allocator);
  static std::unique_ptr<DictionaryBuilder> for_strings(ValueFormat format, std::size_t memory_limit,
                                                        const AllocatorPtr& allocator);
};

}  // namespace inlay::encoding
