#pragma once

#include <inlay/limits.h>
#include <inlay/message_type.h>
#include <inlay/record_batch.h>

#include <optional>
#include <vector>

#include "columnar/variant/fields.h"

namespace inlay::parquet {

/// The step before a writer's columns that turns the Variants of a batch into the groups of its Parquet schema.
/// Fields go by position. Const members may be called concurrently.
class VariantColumns {
 public:
  VariantColumns(MessageType schema, const Limits& limits, AllocatorPtr allocator, int threads);

  /// Whether the schema has no Variant.
  bool empty() const noexcept { return positions_.empty(); }

  /// The batch with valid, unshredded Variants, made from those of any shredding or from JSON text. Throws
  /// ErrorKind::invalid_input, counting rows from `first_row`. `is_checked` spares the check of their bytes.
  RecordBatch accept(const RecordBatch& batch, std::uint64_t first_row, bool is_checked) const;

  /// The schema with a `typed_value` for each Variant that has none, as an accepted batch suggests. Nothing if that
  /// changes nothing, or would pass a limit.
  std::optional<MessageType> choose_shredding(const RecordBatch& accepted) const;

  RecordBatch shred(const RecordBatch& accepted) const;

 private:
  RecordBatch replace(const RecordBatch& batch, const variant::Replace& replacement) const;
  /// Slices of `values` that are each worth a task.
  std::vector<ItemRange> divide(const Array& values) const;
  /// `convert`'s results for those slices, made in parallel and joined.
  Array convert_slices(const Array& values, const std::function<Array(const Array&)>& convert) const;
  void validate(const Array& variants, std::optional<std::uint64_t> first_row) const;

  MessageType schema_;
  Schema stored_;
  std::vector<std::size_t> positions_;  // Of the top-level fields that hold a Variant.
  Limits limits_;
  AllocatorPtr allocator_;
  int threads_;
};

/// The schema that `accept` and `shred` give to batches of `given`.
Schema stored_form(const Schema& given, const MessageType& stored);

}  // namespace inlay::parquet
