#include "compute/row_order.h"

#include <array>
#include <cassert>
#include <numeric>

#include "base/fail.h"
#include "columnar/layouts.h"
#include "compute/cast.h"
#include "compute/ordered_key.h"

namespace inlay::compute {
namespace {

constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;
/// Rows are checked in blocks of this many, so that a check of unsorted rows ends soon.
constexpr std::size_t checked_block_rows = 1024;

/// The word of every NaN, which is the next after that of infinity.
std::uint64_t nan_word(const DataType& type) noexcept {
  return top_bit + static_cast<std::uint64_t>(key_range(type).highest) + 1;
}

template <class Bits>
void load_float_words(const Array& values, std::uint64_t* out) noexcept {
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  const std::uint64_t nan = nan_word(values.type());
  for (const Bits bits : values.unchecked_values<Bits>()) {
    const std::uint64_t magnitude = bits & (sign - 1);
    const std::uint64_t word = (bits & sign) != 0 ? top_bit - magnitude : top_bit + magnitude;
    *out++ = top_bit + magnitude >= nan ? nan : word;
  }
}

template <class Integer>
void load_integer_words(const Array& values, std::uint64_t* out) noexcept {
  constexpr std::uint64_t bias = std::is_signed_v<Integer> ? top_bit : 0;
  for (const Integer value : values.unchecked_values<Integer>()) *out++ = static_cast<std::uint64_t>(+value) ^ bias;
}

void load_wide_decimal_words(const Array& values, std::size_t word, std::uint64_t* out) noexcept {
  const std::size_t width = values.type().byte_width();
  const std::uint8_t* first = value_bytes(values).data() + width - 8 * (word + 1);
  for (std::size_t row = 0; row < values.length(); ++row) {
    out[row] = load<std::uint64_t>(first + row * width) ^ (word == 0 ? top_bit : 0);
  }
}

bool is_nan_key(Int128 key, const DataType& type) noexcept {
  return type.is_floating() && (key < key_range(type).lowest || key > key_range(type).highest);
}

/// Neither value is null.
std::partial_ordering compare_values(const Array& a, std::size_t a_row, const Array& b, std::size_t b_row,
                                     RowOrder::Nans nans) {
  if (!has_number_key(a.type())) {
    std::string a_scratch;
    std::string b_scratch;
    return bytes_key(a, a_row, a_scratch) <=> bytes_key(b, b_row, b_scratch);
  }
  const Int128 a_key = number_key(a, a_row);
  const Int128 b_key = number_key(b, b_row);
  const bool is_a_nan = is_nan_key(a_key, a.type());
  const bool is_b_nan = is_nan_key(b_key, b.type());
  if (!is_a_nan && !is_b_nan) return a_key <=> b_key;
  return nans == RowOrder::Nans::greatest ? is_a_nan <=> is_b_nan : std::partial_ordering::unordered;
}

/// Where two rows stand by one key. `compare_present` is called only if both have a value.
template <class Compare>
std::partial_ordering compare_by_key(const SortKey& key, bool is_a_null, bool is_b_null, Compare compare_present) {
  if (is_a_null || is_b_null) return key.nulls_first ? is_b_null <=> is_a_null : is_a_null <=> is_b_null;
  return key.descending ? 0 <=> compare_present() : compare_present();
}

/// The rows of a block that the keys so far do not tell from the row above, and the first that is out of order.
class NeighbourCheck {
 public:
  explicit NeighbourCheck(std::size_t rows) noexcept : tied_count_(rows - 1) {
    std::iota(tied_.begin(), tied_.begin() + static_cast<std::ptrdiff_t>(tied_count_), 1);
  }

  bool is_decided() const noexcept { return tied_count_ == 0; }
  std::optional<std::size_t> unsorted_row() const noexcept { return unsorted_row_; }

  void apply(const SortKey& key, const Array& values, RowOrder::Nans nans) {
    const DataType& type = values.type().value_type();
    if (type.is_bytes()) {
      apply(key, values, [&](std::size_t row) { return values.bytes_at(row - 1) <=> values.bytes_at(row); });
    } else if (ordered_word_count(type) == 1) {
      std::array<std::uint64_t, checked_block_rows> words;
      load_ordered_words(values, 0, words.data());
      const bool has_unordered = type.is_floating() && nans == RowOrder::Nans::unordered;
      apply(key, values, [&, nan = has_unordered ? nan_word(type) : 0](std::size_t row) -> std::partial_ordering {
        if (has_unordered && std::max(words[row - 1], words[row]) == nan) return std::partial_ordering::unordered;
        return words[row - 1] <=> words[row];
      });
    } else if (type.id() == TypeId::decimal128) {
      const std::uint8_t* const stored = value_bytes(values).data();
      const auto at = [stored](std::size_t row) { return load<Int128>(stored + row * sizeof(Int128)); };
      apply(key, values, [&](std::size_t row) { return at(row - 1) <=> at(row); });
    } else {
      apply(key, values, [&](std::size_t row) { return compare_values(values, row - 1, values, row, nans); });
    }
  }

 private:
  template <class CompareWithAbove>
  void apply(const SortKey& key, const Array& values, CompareWithAbove compare_with_above) {
    const bool has_nulls = values.null_count() != 0;
    std::size_t still_tied = 0;
    for (const std::uint16_t row : std::span(tied_).first(tied_count_)) {
      const std::partial_ordering order =
          compare_by_key(key, has_nulls && values.is_null(row - 1), has_nulls && values.is_null(row),
                         [&]() -> std::partial_ordering { return compare_with_above(row); });
      if (order > 0) {
        unsorted_row_ = row;  // Later keys look only at the rows above it.
        break;
      }
      tied_[still_tied] = row;
      still_tied += order == 0 ? 1 : 0;
    }
    tied_count_ = still_tied;
  }

  std::array<std::uint16_t, checked_block_rows> tied_;
  std::size_t tied_count_;
  std::optional<std::size_t> unsorted_row_;
};

ResolvedColumn resolve_sort_key(const SortKey& key, const Schema& schema) {
  std::optional<ResolvedColumn> column = find_column(ColumnRef(key.column), schema);
  if (!column) column = find_column(ColumnRef::dotted(key.column), schema);
  if (!column) {
    project(schema, {&key.column, 1});  // This names the nearest column, if there is no such one at all.
    fail(ErrorKind::invalid_input, "cannot sort by {}, which lies in a list or a map", quote(key.column));
  }
  if (!is_sortable(column->field.type)) {
    fail(ErrorKind::invalid_input, "cannot sort by {}, a column of {}", quote(key.column),
         printable(column->field.type.to_string()));
  }
  return std::move(*column);
}

}  // namespace

bool is_sortable(const DataType& type) noexcept {
  const DataType& values = type.value_type();
  return values.id() == TypeId::null || values.is_bytes() || values.is_decimal() || has_number_key(values);
}

RowOrder::RowOrder(std::vector<SortKey> keys, const Schema& schema, Nans nans) : keys_(std::move(keys)), nans_(nans) {
  for (const SortKey& key : keys_) columns_.push_back(resolve_sort_key(key, schema));
}

RowOrder::RowOrder(std::vector<SortKey> keys, std::vector<ResolvedColumn> columns, Nans nans)
    : keys_(std::move(keys)), columns_(std::move(columns)), nans_(nans) {
  assert(keys_.size() == columns_.size());
}

KeyValues RowOrder::values_of(const RecordBatch& rows, const AllocatorPtr& allocator) const {
  KeyValues all;
  for (const ResolvedColumn& column : columns_) {
    Array& values = all.emplace_back(compute::values_of(column, rows, allocator));
    if (values.type().id() != TypeId::dictionary) continue;
    const Array entries = values.dictionary();
    if (!entries.type().is_bytes() || entries.null_count() != 0) values = cast(values, entries.type(), allocator);
  }
  return all;
}

std::partial_ordering RowOrder::compare(const KeyValues& a, std::size_t a_row, const KeyValues& b,
                                        std::size_t b_row) const {
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    const std::partial_ordering order = compare_by_key(keys_[i], a[i].is_null(a_row), b[i].is_null(b_row),
                                                       [&] { return compare_values(a[i], a_row, b[i], b_row, nans_); });
    if (order != 0) return order;
  }
  return std::partial_ordering::equivalent;
}

std::optional<std::size_t> RowOrder::find_unsorted_row(const KeyValues& values) const {
  const std::size_t rows = values.empty() ? 0 : values[0].length();
  // Each block starts with the last row of the one before.
  for (std::size_t first = 0; first + 1 < rows; first += checked_block_rows - 1) {
    if (const auto row = find_unsorted_row(values, first, std::min(checked_block_rows, rows - first))) return row;
  }
  return std::nullopt;
}

std::optional<std::size_t> RowOrder::find_unsorted_row(const KeyValues& values, std::size_t first,
                                                       std::size_t count) const {
  NeighbourCheck check(count);
  for (std::size_t i = 0; i < keys_.size() && !check.is_decided(); ++i) {
    check.apply(keys_[i], values[i].slice(first, count), nans_);
  }
  const std::optional<std::size_t> row = check.unsorted_row();
  return row ? std::optional(first + *row) : std::nullopt;
}

std::optional<std::size_t> OrderCheck::add(const RecordBatch& rows, const AllocatorPtr& allocator) {
  if (rows.num_rows() == 0 || order_.keys().empty()) return std::nullopt;
  KeyValues values = order_.values_of(rows, allocator);
  for (std::size_t i = 0; i < values.size(); ++i) {
    // A writer takes batches with other widths and units than its schema's.
    const DataType& type = order_.columns()[i].field.type.value_type();
    if (!type.is_bytes()) values[i] = cast(values[i], type, allocator);
  }
  if (!last_row_.empty() && order_.compare(last_row_, 0, values, 0) > 0) return 0;
  const std::optional<std::size_t> unsorted = order_.find_unsorted_row(values);
  if (!unsorted) last_row_ = copy_of_row(values, rows.num_rows() - 1);
  return unsorted;
}

std::string OrderCheck::describe_fault() const {
  std::string keys;
  for (const SortKey& key : order_.keys()) {
    keys += fmt::format("{}{}{}{}", keys.empty() ? "" : ", ", key.column, key.descending ? " desc" : "",
                        key.nulls_first ? " nulls first" : "");
  }
  return fmt::format("the rows are said to be sorted by {}, but this one belongs before the one above it", quote(keys));
}

KeyValues copy_of_row(const KeyValues& values, std::size_t row) {
  constexpr std::array<std::uint32_t, 1> only_row = {0};
  KeyValues copy;
  for (const Array& array : values) {
    const DataType& type = array.type().value_type();
    const bool may_borrow = type.is_bytes() && type.id() != TypeId::fixed_binary;
    const DataType owning = may_borrow ? DataType(type.is_string() ? TypeId::string : TypeId::binary) : type;
    copy.push_back(cast(take(array.slice(row, 1), only_row), owning));
  }
  return copy;
}

std::size_t ordered_word_count(const DataType& type) noexcept {
  return type.id() == TypeId::boolean ? 1 : ceil_div(type.byte_width(), sizeof(std::uint64_t));
}

void load_ordered_words(const Array& values, std::size_t word, std::uint64_t* out) noexcept {
  const DataType& type = values.type();
  assert(word < ordered_word_count(type));
  const auto load_integers = [&]<class Integer>(Integer) { load_integer_words<Integer>(values, out); };
  switch (type.id()) {
    case TypeId::boolean:
      for (std::size_t row = 0; row < values.length(); ++row) out[row] = values.unchecked_bits()[row] ? 1 : 0;
      return;
    case TypeId::float16: return load_float_words<std::uint16_t>(values, out);
    case TypeId::float32: return load_float_words<std::uint32_t>(values, out);
    case TypeId::float64: return load_float_words<std::uint64_t>(values, out);
    case TypeId::decimal32: return load_integers(std::int32_t{});
    case TypeId::decimal64: return load_integers(std::int64_t{});
    case TypeId::decimal128:
    case TypeId::decimal256: return load_wide_decimal_words(values, word, out);
    default: return visit_integer(stored_integer(type), load_integers);
  }
}

}  // namespace inlay::compute
