#include "formats/avro/record_encoder.h"

#include "base/float16.h"
#include "columnar/record_fields.h"
#include "columnar/text_print.h"
#include "columnar/time_scale.h"
#include "compute/ordered_key.h"
#include "formats/avro/binary.h"
#include "formats/avro/schema.h"

namespace inlay::avro {
namespace {

constexpr std::size_t short_bytes = 48;
/// The most that a step writes without asking for room: a branch, and then a number, a decimal or short bytes.
constexpr std::size_t step_bytes = 64;

template <class T>
T element(const std::uint8_t* values, std::size_t row) noexcept {
  return load<T>(values + row * sizeof(T));
}

ItemRange range_at(const std::uint8_t* offsets, std::size_t row) noexcept {
  const auto first = element<std::uint32_t>(offsets, row);
  return {first, element<std::uint32_t>(offsets, row + 1) - first};
}

template <class T>
std::uint8_t* put_stored(std::uint8_t* out, T value) noexcept {
  store(out, value);
  return out + sizeof(T);
}

/// A number from 0 to 63.
std::uint8_t* put_tiny(std::uint8_t* out, std::size_t number) noexcept {
  return put_stored(out, static_cast<std::uint8_t>(2 * number));
}

/// An integer, or a time in the unit of its logical type.
std::int64_t stored_number(const Array& array, std::size_t row) {
  const DataType& type = array.type();
  const Int128 number = compute::number_key(array, row);
  if (type.is_integer()) return static_cast<std::int64_t>(number);
  Int128 stored = number;
  bool is_valid = true;
  if (type.id() == TypeId::date64) {
    stored = static_cast<std::int64_t>(number) / ticks_per_day(TimeUnit::milliseconds);
    is_valid = stored * ticks_per_day(TimeUnit::milliseconds) == number && stored == static_cast<std::int32_t>(stored);
  } else {
    if (type.unit() == TimeUnit::seconds) stored *= ticks_per_second(TimeUnit::milliseconds);
    is_valid = type.id() == TypeId::timestamp ? stored == static_cast<std::int64_t>(stored)
                                              : number >= 0 && number < ticks_per_day(type.unit());
  }
  if (!is_valid) {
    fail(ErrorKind::invalid_input, "Avro's {} cannot hold the value {} of {}", temporal_type_for(type).name,
         static_cast<std::int64_t>(number), printable(type.to_string()));
  }
  return static_cast<std::int64_t>(stored);
}

std::uint8_t* put_any_decimal(std::uint8_t* out, const Array& array, std::size_t row, UInt256 greatest) {
  const bool is_wide = array.type().id() == TypeId::decimal256;
  const UInt256 value = is_wide ? load<UInt256>(array.bytes_at(row).data()) : widened(compute::number_key(array, row));
  if (!is_within(value, greatest)) fail(ErrorKind::invalid_input, "{}", too_many_digits_for(array.type()));
  const std::size_t size = to_big_endian(value, out + 1);
  return put_tiny(out, size) + size;
}

std::uint8_t* put_small_decimal(std::uint8_t* out, std::int64_t value) noexcept {
  const std::size_t size = std::bit_width(encoding::to_zigzag(value) >> 1) / 8 + 1;
  store(out + 1, __builtin_bswap64(static_cast<std::uint64_t>(value) << (64 - 8 * size)));
  return put_tiny(out, size) + size;
}

std::uint8_t* put_uuid(std::uint8_t* out, const Array& array, std::size_t row) noexcept {
  char* const text = reinterpret_cast<char*>(out + 1);
  const std::size_t size = print_uuid(text, bytes_of(array.bytes_at(row)).data(), array.type()) - text;
  return put_tiny(out, size) + size;
}

}  // namespace

RecordEncoder::RecordEncoder(const Schema& schema, const AllocatorPtr& allocator) : buffer_(allocator) {
  for (const Field& field : schema.fields()) steps_.push_back(compile(field, field.name));
  grow(buffer_.data(), step_bytes);
}

[[gnu::cold]] RecordEncoder::Action RecordEncoder::action_for(const Field& field) {
  const DataType& type = field.type.value_type();
  switch (type.id()) {
    case TypeId::null: return Action::null;
    case TypeId::boolean: return Action::boolean;
    case TypeId::int32:
    case TypeId::date32: return Action::int32;
    case TypeId::int64:
    case TypeId::duration: return Action::int64;
    case TypeId::timestamp: return type.unit() == TimeUnit::seconds ? Action::other_integer : Action::int64;
    case TypeId::float16: return Action::float16;
    case TypeId::float32: return Action::float32;
    case TypeId::float64: return Action::float64;
    case TypeId::decimal128: return Action::decimal128;
    case TypeId::fixed_binary: return is_written_as_uuid(field) ? Action::uuid : Action::fixed;
    case TypeId::structure: return Action::record;
    default: break;
  }
  if (type.is_decimal() || type.id() == TypeId::uint64) return Action::other_decimal;
  if (type.is_bytes()) return Action::bytes;
  if (type.is_list()) return type.layout() == Layout::list ? Action::list : Action::other_list;
  return Action::other_integer;
}

[[gnu::cold]] RecordEncoder::Step RecordEncoder::compile(const Field& field, const std::string& path) {
  const DataType& type = field.type.value_type();
  Step step{.action = action_for(field),
            .is_union = is_written_as_union(field),
            .is_dictionary = field.type.id() == TypeId::dictionary && type.id() != TypeId::null,
            .greatest = type.is_decimal() ? greatest_decimal(type.precision()) : widened(UINT64_MAX),
            .path = path};
  for (const Field& child : type.fields()) {
    step.children.push_back(compile(child, type.is_list() ? path : child_path(path, child.name)));
  }
  // Avro's maps have no null entry and no null key, whatever the fields allow.
  if (type.id() == TypeId::map) step.children[0].is_union = step.children[0].children[0].is_union = false;
  return step;
}

[[gnu::cold]] void RecordEncoder::bind(Step& step, const Array& array) {
  step.is_dense = step.action == Action::null || (!step.is_dictionary && array.null_count() == 0);
  if (step.action == Action::null) return;
  if (step.is_dictionary) step.indices = array;
  step.array = step.is_dictionary ? array.dictionary() : array;
  const Layout layout = step.array.type().layout();
  step.has_nulls = step.array.null_count() != 0;
  step.validity = step.array.validity();
  if (buffer_count(layout) != 0 && layout != Layout::bits) step.values = value_bytes(step.array).data();
  if (step.action == Action::bytes) step.strings = ByteValues(step.array);
  for (std::size_t i = 0; i < step.children.size(); ++i) {
    bind(step.children[i], layout == Layout::structure ? step.array.field(i) : step.array.items());
  }
}

inline std::size_t RecordEncoder::Step::position_of(std::size_t row) const noexcept {
  if (is_dictionary && indices.is_null(row)) return null;
  const std::size_t position = is_dictionary ? indices.index_at(row) : row;
  return has_nulls && !validity[position] ? null : position;
}

void RecordEncoder::bind(const RecordBatch& batch) {
  for (std::size_t i = 0; i < steps_.size(); ++i) bind(steps_[i], batch.column(i));
}

[[gnu::cold]] std::uint8_t* RecordEncoder::grow(const std::uint8_t* out, std::size_t size) {
  const std::size_t used = out - buffer_.data();
  buffer_.resize(used);
  buffer_.reserve(used + size);
  buffer_end_ = buffer_.data() + buffer_.capacity();
  return buffer_.end();
}

/// Where to go on writing, now that there is room for `size` more bytes.
inline std::uint8_t* RecordEncoder::with_room(std::uint8_t* out, std::size_t size) {
  return static_cast<std::size_t>(buffer_end_ - out) >= size ? out : grow(out, size);
}

[[gnu::always_inline]] inline std::uint8_t* RecordEncoder::put_bytes(std::string_view bytes, std::uint8_t* out) {
  out = with_room(out, max_long_bytes + bytes.size());
  out = bytes.size() < 64 ? put_tiny(out, bytes.size()) : put_long(out, std::ssize(bytes));
  return std::copy_n(bytes_of(bytes).data(), bytes.size(), out);
}

/// One block of items, if there are any, and then the empty block that ends an array.
inline std::uint8_t* RecordEncoder::put_items(const Step& step, ItemRange items, std::uint8_t* out) {
  if (items.count != 0) out = run(step.children, items, put_long(out, static_cast<std::int64_t>(items.count)));
  return put_tiny(with_room(out, 1), 0);
}

[[gnu::always_inline]] inline std::uint8_t* RecordEncoder::put_value(const Step& step, std::size_t row,
                                                                     std::uint8_t* out) {
  const Array& array = step.array;
  switch (step.action) {
    case Action::null: return out;
    case Action::boolean: return put_stored(out, array.unchecked_bits()[row]);
    case Action::int32: return put_long(out, element<std::int32_t>(step.values, row));
    case Action::int64: return put_long(out, element<std::int64_t>(step.values, row));
    case Action::other_integer: return put_long(out, stored_number(array, row));
    case Action::float16:
      return put_stored(out, static_cast<float>(float16_to_double(element<std::uint16_t>(step.values, row))));
    case Action::float32: return put_stored(out, element<std::uint32_t>(step.values, row));
    case Action::float64: return put_stored(out, element<std::uint64_t>(step.values, row));
    case Action::bytes: {
      const auto [bytes, readable] = step.strings.at(row);
      if (bytes.size() > short_bytes || readable < short_bytes) return put_bytes(bytes, out);
      // A copy of a fixed size takes no branch. What it writes past the value is overwritten, or cut off.
      std::memcpy(out + 1, bytes.data(), short_bytes);
      return put_tiny(out, bytes.size()) + bytes.size();
    }
    case Action::fixed: {
      const Bytes bytes = bytes_of(array.bytes_at(row));
      return std::copy_n(bytes.data(), bytes.size(), with_room(out, bytes.size()));
    }
    case Action::uuid: return put_uuid(out, array, row);
    case Action::decimal128:
      if (const auto value = element<Int128>(step.values, row);
          value == static_cast<std::int64_t>(value) && is_within<UInt128>(value, step.greatest.low)) {
        return put_small_decimal(out, static_cast<std::int64_t>(value));
      }
      [[fallthrough]];
    case Action::other_decimal: return put_any_decimal(out, array, row, step.greatest);
    case Action::list: return put_items(step, range_at(step.values, row), out);
    case Action::other_list: return put_items(step, array.items_at(row), out);
    case Action::record: return run(step.children, {row, 1}, out);
  }
  return out;
}

std::uint8_t* RecordEncoder::run(std::span<const Step> steps, ItemRange rows, std::uint8_t* out) {
  const Step* step = nullptr;
  try {
    for (std::size_t row = rows.first; row != rows.first + rows.count; ++row) {
      for (step = steps.data(); step != steps.data() + steps.size(); ++step) {
        out = with_room(out, step_bytes);
        const std::size_t position = step->is_dense ? row : step->position_of(row);
        if (position != Step::null) [[likely]] {
          put_tiny(out, 1);  // The value's branch, which stays only in a union.
          out = put_value(*step, position, out + (step->is_union ? 1 : 0));
        } else if (step->is_union) {
          out = put_tiny(out, 0);
        } else {
          fail(ErrorKind::invalid_input, "a required value is null");
        }
      }
    }
  } catch (const Error& error) {
    throw error.within({.column = step->path});
  }
  return out;
}

void RecordEncoder::encode(std::size_t row) {
  const std::uint8_t* const end = run(steps_, {row, 1}, buffer_.data() + size_);
  size_ = end - buffer_.data();
}

}  // namespace inlay::avro
