#include "compute/cast.h"

#include <inlay/array_builder.h>
#include <inlay/value.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/float16.h"
#include "columnar/byte_values.h"
#include "columnar/geometry/wkb.h"
#include "columnar/layouts.h"
#include "columnar/record_fields.h"
#include "columnar/shared_nulls.h"
#include "columnar/structs.h"
#include "columnar/text_format.h"
#include "columnar/text_parse.h"
#include "columnar/time_scale.h"
#include "columnar/variant/fields.h"
#include "columnar/views.h"
#include "compute/merge_types.h"
#include "compute/numbering.h"
#include "compute/ordered_key.h"
#include "compute/variant_values.h"
#include "metadata/meaning.h"

namespace inlay::compute {
namespace {

bool is_ordered_dictionary(const DataType& type) noexcept {
  return type.id() == TypeId::dictionary && type.is_ordered();
}

/// One array on its way to another type.
class Conversion {
 public:
  Conversion(const Array& array, const Field& from, const Field& to, const AllocatorPtr& allocator)
      : array_(array), from_(from), to_(to), allocator_(allocator) {}

  Array run() const {
    const DataType& from = array_.type();
    const DataType& to = to_.type;
    if (can_keep_dictionary()) return with_other_indices();
    if (array_.null_count() == array_.length()) return Array::nulls(to, array_.length(), allocator_);
    if (is_variant_cast(from_, to_)) return cast_variant(array_, from_, to_, allocator_);
    if (from.id() == TypeId::dictionary) return cast(decode_dictionary(), from_, to_, allocator_);
    if (to.id() == TypeId::dictionary) return encode_dictionary();
    const bool have_common_type =
        from.is_nested() ? from.id() == to.id() || (from.is_list() && to.is_list()) : common_type(from, to).has_value();
    if (from.is_nested() || to.is_nested() || to.id() == TypeId::null) {
      if (!have_common_type || !to.is_nested()) refuse_types();
      return to.is_list() ? as_list() : as_struct();
    }
    if (from.is_bytes() && to.is_bytes() && !converts_text()) return as_bytes();
    if (have_common_type && ((from.is_integer() && to.is_integer()) || from.is_temporal())) return as_integers();
    if (have_common_type && to.is_floating() && to.id() != TypeId::float16) {
      return to.id() == TypeId::float32 ? as_floats<float>() : as_floats<double>();
    }
    if (from.id() == TypeId::timestamp && to.id() == TypeId::timestamp && find_metadata(to_.metadata, int96_key)) {
      return as_integers();
    }
    if (!from.is_string() && !to.is_string() && !(from.is_number() && to.is_number()) && !have_common_type)
      refuse_types();
    return through_text();
  }

 private:
  /// A UUID or a geometry is printed to become text and parsed to come from it. As binary, it is its bytes.
  bool converts_text() const {
    const auto has_text = [](const Field& field) {
      return geometry::holds_wkb(field) || metadata::meaning_of(field).kind == metadata::Meaning::Kind::uuid;
    };
    return (has_text(from_) && to_.type.is_string()) || (array_.type().is_string() && has_text(to_));
  }

  [[noreturn]] void refuse_types() const {
    fail(ErrorKind::invalid_input, "{} cannot be read as {}", printable(array_.type().to_string()),
         printable(to_.type.to_string()));
  }

  [[noreturn]] void refuse_value(std::size_t row) const {
    ByteVector scratch;
    const bool may_be_int96 = to_.type == DataType::timestamp(TimeUnit::nanoseconds);
    fail(ErrorKind::invalid_input, "{} would change as {}{}",
         printable(ValueFormatter(from_, array_).text(row, scratch)), printable(to_.type.to_string()),
         may_be_int96 ? " (for INT96 columns, see option `int96_unit`)" : "");
  }

  /// With the array's nulls, from offset 0.
  Array assemble(std::vector<Buffer> buffers, std::vector<Array> children = {}) const {
    return Array({.type = to_.type,
                  .length = array_.length(),
                  .null_count = array_.null_count(),
                  .validity = own_validity(array_, allocator_),
                  .buffers = std::move(buffers),
                  .children = std::move(children)});
  }

  template <class T, class Convert>
  Buffer map_valid_rows(const Convert& convert) const {
    PooledVector<T> values(array_.length(), allocator_);
    if (array_.null_count() != 0) std::ranges::fill(values, T{});
    for_each_valid_row(array_, [&](std::size_t row) { values[row] = convert(row); });
    return values.finish();
  }

  Array with_other_indices() const {
    Buffer indices = visit_integer(to_.type.index_type(), [&]<class Index>(Index) {
      return map_valid_rows<Index>([&](std::size_t row) { return checked_offset<Index>(array_.index_at(row)); });
    });
    return assemble({std::move(indices)}, {array_.dictionary()});
  }

  Array decode_dictionary() const {
    return take_or_null(array_.dictionary(), array_, [&](std::size_t row) { return array_.index_at(row); }, allocator_);
  }

  Array encode_dictionary() const {
    Field entry = to_;
    entry.type = to_.type.value_type();
    const Array values = cast(array_, from_, entry, allocator_);
    PooledVector<std::uint32_t> numbers(values.length(), allocator_);
    std::vector<std::uint32_t> first_rows;
    if (values.type().is_nested()) {
      std::iota(numbers.begin(), numbers.end(), 0);
      first_rows.assign(numbers.begin(), numbers.end());
    } else {
      first_rows = ValueNumbering().number(values, numbers);
    }
    const auto null_entry = std::ranges::find_if(first_rows, [&](std::uint32_t row) { return values.is_null(row); });
    const std::size_t dropped = values.type().is_nested() ? first_rows.size() : null_entry - first_rows.begin();
    if (dropped != first_rows.size()) first_rows.erase(null_entry);
    Buffer indices = visit_integer(to_.type.index_type(), [&]<class Index>(Index) {
      return map_valid_rows<Index>(
          [&](std::size_t row) { return checked_offset<Index>(numbers[row] - (numbers[row] > dropped ? 1 : 0)); });
    });
    return assemble({std::move(indices)}, {take(values, first_rows, allocator_)});
  }

  Array as_bytes() const {
    const DataType& from = array_.type();
    const bool needs_no_check = from.is_string() || (!to_.type.is_string() && to_.type.id() != TypeId::fixed_binary);
    if (from.layout() == Layout::offsets && to_.type.layout() == Layout::views && needs_no_check) {
      return assemble({views_of(array_, allocator_), array_.parts().buffers[1]});
    }
    if (ByteValues::suits(from) && has_byte_offsets(to_.type.layout()) && needs_no_check) {
      return assemble(offsets_and_bytes_of(array_, to_.type, allocator_));
    }
    return build_by_row([&](ArrayBuilder& builder, std::size_t row) { builder.append(array_.bytes_at(row)); });
  }

  Array as_integers() const {
    const std::int64_t from = time_scale_of(array_.type()).tick_nanoseconds;
    const std::int64_t to = time_scale_of(to_.type).tick_nanoseconds;
    const std::int64_t factor = std::max<std::int64_t>(from / to, 1);
    const std::int64_t divisor = std::max<std::int64_t>(to / from, 1);
    return assemble({visit_integer(stored_integer(to_.type), [&]<class T>(T) {
      return map_valid_rows<T>([&](std::size_t row) {
        const Int128 scaled = number_key(array_, row) * factor;
        const Int128 value = divisor == 1 ? scaled : scaled / divisor;
        if (value * divisor != scaled || static_cast<T>(value) != value) refuse_value(row);
        return static_cast<T>(value);
      });
    })});
  }

  template <class T>
  Array as_floats() const {
    return assemble({map_valid_rows<T>([&](std::size_t row) {
      long double exact = 0;
      switch (array_.type().id()) {
        case TypeId::float16: exact = float16_to_double(array_.unchecked_values<std::uint16_t>()[row]); break;
        case TypeId::float32: exact = array_.unchecked_values<float>()[row]; break;
        case TypeId::float64: exact = array_.unchecked_values<double>()[row]; break;
        case TypeId::uint64: exact = array_.unchecked_values<std::uint64_t>()[row]; break;
        default: exact = static_cast<std::int64_t>(number_key(array_, row));
      }
      if (static_cast<T>(exact) != exact && !std::isnan(exact)) refuse_value(row);
      return static_cast<T>(exact);
    })});
  }

  /// An order needs its whole dictionary. Any other is kept if the new indices can count its entries.
  bool can_keep_dictionary() const noexcept {
    const DataType& from = array_.type();
    const DataType& to = to_.type;
    if (from.id() != TypeId::dictionary || to.id() != from.id() || from.value_type() != to.value_type()) return false;
    if (is_ordered_dictionary(to)) return is_ordered_dictionary(from);
    return array_.dictionary().length() <= std::uint64_t{1} << (8 * to.byte_width() - 1);
  }

  /// Printing and parsing are both exact, so they serve for the rare pairs of types.
  Array through_text() const {
    const ValueFormatter formatter(from_, array_);
    const TextParser parser(to_);
    ByteVector scratch(allocator_);
    const bool needs_all_digits = array_.type().is_floating() && (to_.type.is_integer() || to_.type.is_decimal());
    return build_by_row([&](ArrayBuilder& builder, std::size_t row) {
      // The shortest text of a large whole float ends in zeros that the number does not have.
      const double number = needs_all_digits ? Value(from_, array_, row, nullptr).as_double() : NAN;
      if (std::trunc(number) == number) return parser.append(builder, fmt::format("{:.0f}", number));
      parser.append(builder, formatter.text(row, scratch));
    });
  }

  template <class Append>
  Array build_by_row(const Append& append) const {
    ArrayBuilder builder(to_.type, allocator_);
    for (std::size_t row = 0; row < array_.length(); ++row) {
      array_.is_null(row) ? builder.append_null() : append(builder, row);
    }
    return builder.finish();
  }

  Array as_struct() const {
    const std::span<const Field> own = array_.type().fields();
    SharedNulls nulls(allocator_);
    std::vector<Array> children;
    for (const Field& field : to_.type.fields()) {
      const std::size_t index = array_.type().find(field.name).value_or(own.size());
      if (index == own.size()) {
        children.push_back(nulls.of(field.type, array_.length()));
        continue;
      }
      // Below a null struct, a Variant's bytes need not be one.
      const Field* found = &own[index];
      const bool is_decoded =
          found->type != field.type && (variant::holds_variant(*found) || variant::holds_variant(field));
      children.push_back(
          cast_child(is_decoded ? field_with_nulls(array_, index, allocator_) : array_.field(index), *found, field));
    }
    return assemble({}, std::move(children));
  }

  Array as_list() const {
    const Field& item = to_.type.fields()[0];
    Array items = spanned_items(array_);
    if (to_.type.id() == TypeId::map && array_.type().id() == TypeId::map) {
      // Keys and values go by position, whatever each file calls them.
      std::vector<Array> sides;
      for (const std::size_t i : {0, 1}) {
        sides.push_back(cast_child(items.field(i), items.type().fields()[i], item.type.fields()[i]));
      }
      items = Array({.type = item.type, .length = items.length(), .children = std::move(sides)});
    } else {
      items = cast_child(items, array_.type().fields()[0], item);
    }
    if (to_.type.id() == TypeId::fixed_list) {
      if (array_.type().id() != TypeId::fixed_list || array_.type().list_size() != to_.type.list_size()) refuse_types();
      return assemble({}, {std::move(items)});
    }
    Buffer offsets = visit_offset(to_.type, [&]<class Offset>(Offset) {
      PooledVector<Offset> ends(allocator_);
      ends.push_back(0);
      checked_offset<Offset>(items.length());
      for (std::size_t row = 0; row < array_.length(); ++row) ends.push_back(ends.back() + array_.items_at(row).count);
      return ends.finish();
    });
    return assemble({std::move(offsets)}, {std::move(items)});
  }

  /// A child may be null under a null parent even where its field is required.
  Array cast_child(const Array& child, const Field& from, Field to) const {
    to.nullable = to.nullable || array_.null_count() != 0 || !from.nullable;
    return cast(child, from, to, allocator_);
  }

  const Array& array_;
  const Field& from_;
  const Field& to_;
  const AllocatorPtr& allocator_;
};

}  // namespace

Array cast(const Array& array, const Field& from, const Field& to, const AllocatorPtr& allocator) {
  if (!to.nullable && array.null_count() != 0)
    fail(ErrorKind::invalid_input, "{} is required, but has nulls", quote(to.name));
  if (array.null_count() != array.length()) metadata::check_meaning_kept(from, to, metadata::PlainTarget::allowed);
  return array.type() == to.type ? array : Conversion(array, from, to, allocator).run();
}

Array cast(const Array& array, const DataType& type, const AllocatorPtr& allocator) {
  return array.type() == type ? array : cast(array, {.type = array.type()}, {.type = type}, allocator);
}

DataType with_string_layout(const Field& field, StringLayout layout) {
  const DataType& type = field.type;
  if (layout == StringLayout::offsets || variant::is_variant(field)) return type;
  const bool is_extension = !field.extension_name().empty();
  // pyarrow cannot give pandas a list of views.
  const bool is_plain = !is_extension && !type.is_nested() && type.id() != TypeId::dictionary;
  if (layout == StringLayout::automatic && !is_plain) return type;
  if (type.is_nested()) {
    std::vector<Field> fields(type.fields().begin(), type.fields().end());
    for (Field& child : fields) child.type = with_string_layout(child, layout);
    return type.with_fields(std::move(fields));
  }
  const DataType& values = type.value_type();
  if (!values.is_bytes() || values.id() == TypeId::fixed_binary) return type;
  if (layout != StringLayout::dictionary) return values.is_string() ? TypeId::string_view : TypeId::binary_view;
  if (is_extension) return type;
  return DataType::dictionary(TypeId::int32, values.is_string() ? TypeId::string : TypeId::binary);
}

Array repeat(const Array& value, std::size_t count, const AllocatorPtr& allocator) {
  if (value.is_null(0)) return Array::nulls(value.type(), count, allocator);
  PooledVector<std::uint32_t> rows(allocator);
  rows.append(count, 0);
  return take(value, rows, allocator);
}

}  // namespace inlay::compute
