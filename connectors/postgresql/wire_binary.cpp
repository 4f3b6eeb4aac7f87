#include <bit>

#include "base/fail.h"
#include "connectors/postgresql/wire.h"

namespace inlay::postgresql {
namespace {

using database::ValueSink;

/// PostgreSQL counts from 2000.
constexpr std::int64_t days_from_1970 = 10'957;
constexpr std::int64_t microseconds_per_day = 86'400'000'000;

[[noreturn]] void fail_damaged() { fail(ErrorKind::corrupt, "the server has sent a malformed value"); }

class BigEndianCursor {
 public:
  explicit BigEndianCursor(std::string_view bytes) noexcept : rest_(bytes) {}

  bool empty() const noexcept { return rest_.empty(); }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) fail_damaged();
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }

  template <class Integer>
  Integer take() {
    const auto word = load<std::make_unsigned_t<Integer>>(take(sizeof(Integer)).data());
    if constexpr (sizeof(Integer) == 2) return static_cast<Integer>(__builtin_bswap16(word));
    if constexpr (sizeof(Integer) == 4) return static_cast<Integer>(__builtin_bswap32(word));
    return sizeof(Integer) == 8 ? static_cast<Integer>(__builtin_bswap64(word)) : static_cast<Integer>(word);
  }

  Cell take_cell() {
    const auto size = take<std::int32_t>();
    return size == -1 ? Cell() : take(static_cast<std::uint32_t>(size));
  }

 private:
  std::string_view rest_;
};

template <class Integer>
Integer whole(std::string_view bytes) {
  if (bytes.size() != sizeof(Integer)) fail_damaged();
  return BigEndianCursor(bytes).take<Integer>();
}

/// Digits in base 10,000, of which the first has the power `weight`.
[[gnu::noinline]] void decode_numeric(std::string_view bytes, ValueSink& sink) {
  constexpr std::uint16_t negative = 0x4000;
  constexpr std::size_t digits_in_128_bits = 9;
  BigEndianCursor cursor(bytes);
  const auto count = cursor.take<std::uint16_t>();
  const int scale = 4 * (count - 1 - cursor.take<std::int16_t>());
  const auto sign = cursor.take<std::uint16_t>();
  cursor.take<std::uint16_t>();  // How many digits it is printed with.
  if (sign != 0 && sign != negative)
    return sink.out_of_range(sign == 0xC000 ? "NaN" : sign == 0xD000 ? "Infinity" : "-Infinity");

  if (count <= digits_in_128_bits) {
    Int128 unscaled = 0;
    for (std::size_t i = 0; i < count; ++i) unscaled = unscaled * 10'000 + cursor.take<std::uint16_t>();
    return sink.decimal(sign == negative ? -unscaled : unscaled, count == 0 ? 0 : scale);
  }
  std::string text = sign == negative ? "-" : "";
  for (std::size_t i = 0; i < count; ++i) text += fmt::format("{:04}", cursor.take<std::uint16_t>());
  sink.parse(fmt::format("{}e{}", text, -scale));
}

void decode_date(std::int32_t days, ValueSink& sink) {
  if (days == INT32_MAX || days == INT32_MIN) return sink.out_of_range(days < 0 ? "-infinity" : "infinity");
  sink.time(days + days_from_1970, database::in_days);
}

void decode_timestamp(std::int64_t microseconds, TimeScale::Kind kind, ValueSink& sink) {
  constexpr std::int64_t shift = days_from_1970 * microseconds_per_day;
  if (microseconds == INT64_MAX || microseconds == INT64_MIN)
    return sink.out_of_range(microseconds < 0 ? "-infinity" : "infinity");
  if (microseconds > INT64_MAX - shift)
    return sink.out_of_range(fmt::format("{} microseconds after 2000", microseconds));
  sink.time(microseconds + shift, database::in_microseconds(kind));
}

void decode_scalar(WireType type, std::string_view bytes, ValueSink& sink) {
  using enum TimeScale::Kind;
  switch (type) {
    case WireType::boolean: return sink.boolean(whole<std::uint8_t>(bytes) != 0);
    case WireType::int2: return sink.integer(whole<std::int16_t>(bytes));
    case WireType::int4: return sink.integer(whole<std::int32_t>(bytes));
    case WireType::int8: return sink.integer(whole<std::int64_t>(bytes));
    case WireType::oid: return sink.integer(whole<std::uint32_t>(bytes));
    case WireType::float4: return sink.real(std::bit_cast<float>(whole<std::uint32_t>(bytes)));
    case WireType::float8: return sink.real(std::bit_cast<double>(whole<std::uint64_t>(bytes)));
    case WireType::numeric: return decode_numeric(bytes, sink);
    case WireType::date: return decode_date(whole<std::int32_t>(bytes), sink);
    case WireType::timestamp: return decode_timestamp(whole<std::int64_t>(bytes), local_time, sink);
    case WireType::timestamptz: return decode_timestamp(whole<std::int64_t>(bytes), instant, sink);
    case WireType::time:
      if (whole<std::int64_t>(bytes) == microseconds_per_day) return sink.out_of_range("24:00:00");
      return sink.time(whole<std::int64_t>(bytes), database::in_microseconds(time_of_day));
    case WireType::uuid: return bytes.size() == 16 ? sink.uuid(bytes) : fail_damaged();
    case WireType::jsonb: return bytes.starts_with('\1') ? sink.bytes(bytes.substr(1)) : fail_damaged();
    default: return sink.bytes(bytes);
  }
}

void decode_elements(WireType type, std::span<const std::uint32_t> sizes, BigEndianCursor& cursor, ValueSink& list) {
  ValueSink& items = list.child();
  if (items.type().is_list() != (sizes.size() > 1)) {
    fail(ErrorKind::invalid_input,
         "the array has another number of dimensions than its column; option `types` can read it as a string");
  }
  for (std::uint32_t i = 0; i < sizes[0]; ++i) {
    sizes.size() > 1 ? decode_elements(type, sizes.subspan(1), cursor, items)
                     : decode_binary(type, cursor.take_cell(), items);
  }
  list.end_row();
}

[[gnu::noinline]] void decode_array(WireType type, std::string_view bytes, ValueSink& sink) {
  constexpr std::uint32_t max_dimensions = 6;
  BigEndianCursor cursor(bytes);
  const auto dimensions = cursor.take<std::uint32_t>();
  cursor.take(8);  // Whether it has nulls, and the type of its elements.
  if (dimensions > max_dimensions) fail_damaged();
  std::array<std::uint32_t, max_dimensions> sizes{};
  for (std::uint32_t& size : std::span(sizes).first(dimensions)) {
    size = cursor.take<std::uint32_t>();
    if (size == 0) fail_damaged();  // An empty array has no dimensions.
    if (cursor.take<std::int32_t>() != 1) {
      fail(ErrorKind::invalid_input,
           "the array's subscripts do not start at 1; option `types` can read it as a string");
    }
  }
  dimensions == 0 ? sink.end_row() : decode_elements(type, std::span(sizes).first(dimensions), cursor, sink);
}

}  // namespace

bool split_copy_row(std::string_view message, bool is_first, std::vector<Cell>& cells) {
  constexpr std::string_view signature("PGCOPY\n\377\r\n\0", 11);
  BigEndianCursor cursor(message);
  if (is_first) {
    if (cursor.take(signature.size()) != signature || cursor.take<std::uint32_t>() >> 16 != 0) fail_damaged();
    cursor.take_cell();  // The header's extension.
  }
  const auto count = cursor.take<std::int16_t>();
  if (count == -1) return false;
  if (count != std::ssize(cells)) fail_damaged();
  for (Cell& cell : cells) cell = cursor.take_cell();
  if (!cursor.empty()) fail_damaged();
  return true;
}

void decode_binary(WireType type, const Cell& cell, ValueSink& sink) {
  std::size_t column = 0;
  decode_binary_row({&type, 1}, {&cell, 1}, {&sink, 1}, column);
}

void decode_binary_row(std::span<const WireType> types, std::span<const Cell> cells, std::span<ValueSink> sinks,
                       std::size_t& column) {
  for (std::size_t i = column; i < sinks.size(); column = ++i) {
    ValueSink& sink = sinks[i];
    if (!cells[i]) {
      sink.null();
    } else if (sink.type().is_list()) {
      decode_array(types[i], *cells[i], sink);
    } else {
      decode_scalar(types[i], *cells[i], sink);
    }
  }
}

}  // namespace inlay::postgresql
