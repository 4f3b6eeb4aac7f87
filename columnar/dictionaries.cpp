#include "columnar/dictionaries.h"

#include <algorithm>

#include "columnar/entry_marks.h"
#include "columnar/layouts.h"
#include "columnar/validate.h"

namespace inlay {
namespace {

bool holds_ordered_dictionary(const Field& field) {
  const DataType& type = field.type;
  return (type.id() == TypeId::dictionary && type.is_ordered()) ||
         std::ranges::any_of(type.value_type().fields(), holds_ordered_dictionary);
}

Field without_partial_orders(Field field, const Array& array) {
  if (!holds_ordered_dictionary(field)) return field;
  const DataType type = field.type;
  if (type.id() == TypeId::dictionary) {
    if (array.type().id() != TypeId::dictionary) return field;
    const Array used = without_unused_entries(array, {}).dictionary();
    const bool is_ordered = type.is_ordered() && used.length() == array.dictionary().length();
    field.type = DataType::dictionary(type.index_type(), without_partial_orders({.type = type.value_type()}, used).type,
                                      is_ordered);
    return field;
  }
  std::vector<Field> children;
  for (const Field& child : type.fields()) {
    children.push_back(
        without_partial_orders(child, type.is_list() ? spanned_items(array) : array.field(children.size())));
  }
  field.type = type.with_fields(std::move(children));
  return field;
}

Array without_unused_ordered_entries(const Array& array, const AllocatorPtr& allocator) {
  if (!holds_ordered_dictionary({.type = array.type()})) return array;
  ArrayParts parts =
      (array.type().id() == TypeId::dictionary ? without_unused_entries(array, allocator) : array).parts();
  for (Array& child : parts.children) child = without_unused_ordered_entries(child, allocator);
  return Array(std::move(parts));
}

bool owns_memory(const Array& array) noexcept {
  const auto is_kept = [](const Buffer& buffer) { return buffer.empty() || buffer.has_owner(); };
  const ArrayParts& parts = array.parts();
  return is_kept(parts.validity) && std::ranges::all_of(parts.buffers, is_kept) &&
         std::ranges::all_of(parts.children, owns_memory);
}

Array with_orders_of(const DataType& type, const Array& array) {
  if (type == array.type()) return array;
  ArrayParts parts = array.parts();
  parts.type = type;
  for (std::size_t i = 0; i < parts.children.size(); ++i) {
    parts.children[i] = with_orders_of(type.is_nested() ? type.fields()[i].type : type.value_type(), parts.children[i]);
  }
  return Array(std::move(parts));
}

}  // namespace

bool starts_with_memory(const Array& array, const Array& start) noexcept {
  const auto begins_with = [](const Buffer& x, const Buffer& y) {
    return x.data() == y.data() && x.size() >= y.size();
  };
  const ArrayParts& x = array.parts();
  const ArrayParts& y = start.parts();
  return x.length >= y.length && x.offset == y.offset && x.validity.data() == y.validity.data() &&
         std::ranges::equal(x.buffers, y.buffers, begins_with) &&
         std::ranges::equal(x.children, y.children, starts_with_memory);
}

bool is_same_memory(const Array& a, const Array& b) noexcept {
  return a.length() == b.length() && starts_with_memory(a, b);
}

void DictionaryWatch::validate(const Array& dictionary) {
  const std::size_t known = latest_ && starts_with_memory(dictionary, *latest_) ? latest_->length() : 0;
  if (known == 0) {
    dictionary.validate();
  } else if (known != dictionary.length()) {
    validate_own_rows(dictionary.slice(known, dictionary.length() - known));
  }
  // Memory that the caller has only lent may come again with other contents.
  latest_ = owns_memory(dictionary) ? std::optional(dictionary) : std::nullopt;
}

PooledVector<std::uint32_t> used_entries(const Array& array, const AllocatorPtr& allocator) {
  constexpr std::size_t entries_per_sorted_row = 64;  // Sorting a row costs about as much as passing so many entries.
  const std::size_t entries = checked_offset<std::uint32_t>(array.dictionary().length());
  if (array.length() < entries / entries_per_sorted_row) {
    std::vector<std::size_t> indices;
    for_each_valid_row(array, [&](std::size_t row) { indices.push_back(array.index_at(row)); });
    std::sort(indices.begin(), indices.end());
    PooledVector<std::uint32_t> used(std::unique(indices.begin(), indices.end()) - indices.begin(), allocator);
    std::copy_n(indices.begin(), used.size(), used.begin());
    return used;
  }
  EntryMarks marks(entries, allocator);
  visit_integer(array.type().index_type(), [&]<class Index>(Index) {
    const std::span<const Index> indices = array.unchecked_values<Index>();
    if (array.null_count() == 0) return marks.mark(indices);
    for_each_valid_row(array, [&](std::size_t row) { marks.mark(indices.subspan(row, 1)); });
  });
  return marks.used();
}

Array without_unused_entries(const Array& array, const AllocatorPtr& allocator) {
  const PooledVector<std::uint32_t> used = used_entries(array, allocator);
  if (used.size() == array.dictionary().length()) return array;
  PooledVector<std::uint32_t> places(array.dictionary().length(), allocator);
  for (std::uint32_t place = 0; place < used.size(); ++place) places[used[place]] = place;
  return Array({.type = array.type(),
                .length = array.length(),
                .null_count = array.null_count(),
                .validity = own_validity(array, allocator),
                .buffers = {moved_indices(array, places, allocator)},
                .children = {take(array.dictionary(), used, allocator)}});
}

Buffer moved_indices(const Array& array, std::span<const std::uint32_t> places, const AllocatorPtr& allocator) {
  return visit_integer(array.type().index_type(), [&]<class Index>(Index) {
    const std::span<const Index> indices = array.unchecked_values<Index>();
    PooledVector<Index> moved(allocator);
    moved.append(indices.size(), 0);
    for_each_valid_row(array, [&](std::size_t row) { moved[row] = static_cast<Index>(places[indices[row]]); });
    return moved.finish();
  });
}

std::vector<std::string> entries_of(const Array& dictionary) {
  std::vector<std::string> entries;
  for_each_valid_row(dictionary, [&](std::size_t entry) { entries.emplace_back(dictionary.bytes_at(entry)); });
  return entries;
}

bool has_ordered_dictionary(const Schema& schema) {
  return std::ranges::any_of(schema.fields(), holds_ordered_dictionary);
}

Schema without_partial_orders(const Schema& schema, const RecordBatch& batch) {
  if (!has_ordered_dictionary(schema)) return schema;
  std::vector<Field> fields;
  for (const Field& field : schema.fields())
    fields.push_back(without_partial_orders(field, batch.column(fields.size())));
  return Schema(std::move(fields), schema.metadata());
}

RecordBatch without_unused_ordered_entries(const RecordBatch& batch, const AllocatorPtr& allocator) {
  if (!has_ordered_dictionary(batch.schema())) return batch;
  std::vector<Array> columns;
  for (const Array& column : batch.columns()) columns.push_back(without_unused_ordered_entries(column, allocator));
  return {batch.schema(), std::move(columns), batch.num_rows()};
}

RecordBatch with_orders_of(const Schema& schema, const RecordBatch& batch) {
  std::vector<Array> columns;
  for (const Array& column : batch.columns()) columns.push_back(with_orders_of(schema[columns.size()].type, column));
  return {schema, std::move(columns), batch.num_rows()};
}

}  // namespace inlay
