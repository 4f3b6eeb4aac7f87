#pragma once

#include <inlay/record_batch.h>

#include <optional>
#include <string>
#include <vector>

// Slices and filters leave a dictionary whole, so it goes on holding the values of the rows that were taken out.
// All arrays here have valid indices and entries.

namespace inlay {

/// Whether two arrays are the same rows of the same memory, without looking at their values.
INLAY_API bool is_same_memory(const Array& a, const Array& b) noexcept;

/// Whether the first rows of `array` are those of `start` in that way, as they are after a dictionary delta.
bool starts_with_memory(const Array& array, const Array& start) noexcept;

/// Follows the dictionaries of one column's batches, which mostly share one, so that each entry is checked once.
class DictionaryWatch {
 public:
  /// As Array::validate, for the entries that the last dictionary did not have.
  void validate(const Array& dictionary);

 private:
  std::optional<Array> latest_;
};

/// The entries that a dictionary array's rows use, in rising order.
PooledVector<std::uint32_t> used_entries(const Array& array, const AllocatorPtr& allocator);

/// The same rows of a dictionary array, over only the entries that they use. These keep their order.
Array without_unused_entries(const Array& array, const AllocatorPtr& allocator);

/// A dictionary array's indices, each replaced by its element of `places`. Null rows get 0.
Buffer moved_indices(const Array& array, std::span<const std::uint32_t> places, const AllocatorPtr& allocator);

/// The bytes of a dictionary's entries that are not null.
std::vector<std::string> entries_of(const Array& dictionary);

bool has_ordered_dictionary(const Schema& schema);

/// `schema`, in which a dictionary stays ordered only if the batch's rows use all its categories. Readers join
/// dictionaries in the order that they meet them, so `low, high` and then `medium` would give a wrong order.
Schema without_partial_orders(const Schema& schema, const RecordBatch& batch);

/// The same rows, in which each ordered dictionary has only the entries that they use. Writers keep those whole.
RecordBatch without_unused_ordered_entries(const RecordBatch& batch, const AllocatorPtr& allocator);

/// The same memory under a schema that differs only in which dictionaries are ordered.
RecordBatch with_orders_of(const Schema& schema, const RecordBatch& batch);

}  // namespace inlay
