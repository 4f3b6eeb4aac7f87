#include "connectors/orc/vector_reader.h"

#include <inlay/array_builder.h>

#include <algorithm>

#include "base/bits.h"
#include "columnar/layouts.h"
#include "columnar/time_scale.h"

namespace inlay::orc_format {
namespace {

/// Eight bytes that are each 0 or 1 become the bits of one, by a multiplication.
Buffer pack_bits(const void* flags, std::size_t count, const AllocatorPtr& allocator) {
  ByteVector bits(bytes_for_bits(count), allocator);
  for (std::size_t i = 0; i < bits.size(); ++i) {
    std::uint64_t word = 0;
    const char* const first = static_cast<const char*>(flags) + 8 * i;
    8 * i + 8 <= count ? std::memcpy(&word, first, 8) : std::memcpy(&word, first, count - 8 * i);
    bits[i] = static_cast<std::uint8_t>((word & 0x0101010101010101) * 0x0102040810204080 >> 56);
  }
  return bits.finish();
}

/// Returns the copy's end. Four words, which may overlap, cover any of the commonest sizes without a call.
std::uint8_t* copy_bytes(std::string_view bytes, std::uint8_t* out) noexcept {
  const std::size_t size = bytes.size();
  if (size < 4 || size > 16) return std::copy_n(bytes_of(bytes).data(), size, out);
  const std::size_t inner = size / 8 * 4;
  for (const std::size_t at : {std::size_t{0}, inner, size - 4 - inner, size - 4})
    store(out + at, load<std::uint32_t>(&bytes[at]));
  return out + size;
}

/// The reading of one vector.
class Conversion {
 public:
  Conversion(const VectorReader& reader, const orc::ColumnVectorBatch& vector, std::size_t rows, const orc::Type& type,
             const DataType& wanted)
      : reader_(reader), vector_(vector), rows_(rows), type_(type), parts_{.type = wanted, .length = rows} {}

  Array run() && {
    if (vector_.hasNulls) parts_.validity = pack_bits(vector_.notNull.data(), rows_, reader_.allocator);
    switch (type_.getKind()) {
      case orc::BOOLEAN:
        parts_.buffers = {pack_bits(as<orc::ByteVectorBatch>().data.data(), rows_, reader_.allocator)};
        break;
      case orc::BYTE: copy_numbers<orc::ByteVectorBatch>(); break;
      case orc::SHORT: copy_numbers<orc::ShortVectorBatch>(); break;
      case orc::INT: copy_numbers<orc::IntVectorBatch>(); break;
      case orc::LONG: copy_numbers<orc::LongVectorBatch>(); break;
      case orc::FLOAT: copy_numbers<orc::FloatVectorBatch>(); break;
      case orc::DOUBLE: copy_numbers<orc::DoubleVectorBatch>(); break;
      case orc::DATE: read_dates(); break;
      case orc::DECIMAL: read_decimals(); break;
      case orc::TIMESTAMP:
      case orc::TIMESTAMP_INSTANT: read_timestamps(); break;
      case orc::LIST: read_lists(); break;
      case orc::MAP: read_maps(); break;
      case orc::STRUCT: read_structs(); break;
      case orc::UNION: read_unions(); break;
      default: return parts_.type.id() == TypeId::fixed_binary ? read_fixed_binary() : read_bytes();
    }
    return Array(std::move(parts_));
  }

 private:
  template <class Vector>
  const Vector& as() const {
    return dynamic_cast<const Vector&>(vector_);
  }

  bool is_valid(std::size_t row) const noexcept { return !vector_.hasNulls || vector_.notNull.data()[row] != 0; }

  /// Null rows get zeros, since the vector has no value for them.
  template <class T, class ValueAt>
  void fill(ValueAt value_at) {
    PooledVector<T> values(rows_, reader_.allocator);
    T* const out = values.data();
    const char* const is_present = vector_.hasNulls ? vector_.notNull.data() : nullptr;
    for (std::size_t row = 0, end = rows_; row < end; ++row) {
      out[row] = is_present == nullptr || is_present[row] != 0 ? value_at(row) : T{};
    }
    parts_.buffers = {values.finish()};
  }

  template <class Vector>
  void copy_numbers() {
    const auto* const values = as<Vector>().data.data();
    fill<std::remove_cvref_t<decltype(*values)>>([values](std::size_t row) { return values[row]; });
  }

  void read_dates() {
    const std::int64_t* const days = as<orc::LongVectorBatch>().data.data();
    fill<std::int32_t>([&](std::size_t row) {
      if (days[row] != static_cast<std::int32_t>(days[row])) fail(ErrorKind::corrupt, "a date is out of range");
      return days[row] + (reader_.legacy_calendar != nullptr ? LegacyCalendar::shift_in_days(days[row]) : 0);
    });
  }

  void read_decimals() {
    if (const auto* const narrow = dynamic_cast<const orc::Decimal64VectorBatch*>(&vector_)) {
      return fill<Int128>([values = narrow->values.data()](std::size_t row) { return values[row]; });
    }
    fill<UInt128>([values = as<orc::Decimal128VectorBatch>().values.data()](std::size_t row) {
      return static_cast<UInt128>(values[row].getHighBits()) << 64 | values[row].getLowBits();
    });
  }

  std::int64_t rebased(std::int64_t second) const {
    static const LegacyCalendar in_utc("");
    if (second >= 0 || second < INT64_MIN / 2 || reader_.legacy_calendar == nullptr) return second;
    const bool is_local = type_.getKind() == orc::TIMESTAMP;
    return second + (is_local ? reader_.legacy_calendar->shift_of_local_time(second) : in_utc.shift_in_seconds(second));
  }

  void read_timestamps() {
    switch (parts_.type.unit()) {
      case TimeUnit::seconds: return read_timestamps_in<TimeUnit::seconds>();
      case TimeUnit::milliseconds: return read_timestamps_in<TimeUnit::milliseconds>();
      case TimeUnit::microseconds: return read_timestamps_in<TimeUnit::microseconds>();
      case TimeUnit::nanoseconds: return read_timestamps_in<TimeUnit::nanoseconds>();
    }
  }

  template <TimeUnit unit>
  void read_timestamps_in() {
    const std::int64_t* const seconds = as<orc::TimestampVectorBatch>().data.data();
    const std::int64_t* const nanoseconds = as<orc::TimestampVectorBatch>().nanoseconds.data();
    fill<std::int64_t>([&](std::size_t row) {
      const Int128 ticks =
          Int128{rebased(seconds[row])} * ticks_per_second(unit) + floor_div(nanoseconds[row], nanoseconds_in(unit));
      const bool is_exact = nanoseconds[row] % nanoseconds_in(unit) == 0 || reader_.drops_finer_time;
      if (!is_exact || ticks != static_cast<std::int64_t>(ticks)) {
        fail(ErrorKind::invalid_input,
             "a time does not fit {}; option `int96_unit` chooses a unit, and drops what is finer",
             parts_.type.to_string());
      }
      return static_cast<std::int64_t>(ticks);
    });
  }

  Array read_bytes() {
    char* const* const starts = as<orc::StringVectorBatch>().data.data();
    const std::int64_t* const sizes = as<orc::StringVectorBatch>().length.data();
    PooledVector<std::int32_t> offsets(rows_ + 1, reader_.allocator);
    offsets[0] = 0;
    for (std::size_t row = 0, end = 0; row < rows_; ++row) {
      end += is_valid(row) ? sizes[row] : 0;
      offsets[row + 1] = checked_offset<std::int32_t>(end);
    }
    ByteVector bytes(offsets.back(), reader_.allocator);
    // Values that came from no dictionary lie one after another, and are copied at once.
    const char* run_start = nullptr;
    const char* run_end = nullptr;
    std::uint8_t* out = bytes.data();
    for (std::size_t row = 0; row < rows_; ++row) {
      const std::size_t size = offsets[row + 1] - offsets[row];
      if (size == 0) continue;
      if (starts[row] != run_end) {
        out = copy_bytes({run_start, run_end}, out);
        run_start = starts[row];
      }
      run_end = starts[row] + size;
    }
    copy_bytes({run_start, run_end}, out);
    parts_.buffers = {offsets.finish(), bytes.finish()};
    Array array(std::move(parts_));
    if (array.type().is_string()) array.validate();
    return array;
  }

  Array read_fixed_binary() const {
    const auto& strings = as<orc::StringVectorBatch>();
    ArrayBuilder builder(parts_.type, reader_.allocator);
    for (std::size_t row = 0; row < rows_; ++row) {
      is_valid(row) ? builder.append(std::string_view(strings.data.data()[row], strings.length.data()[row]))
                    : builder.append_null();
    }
    return builder.finish();
  }

  /// Returns the number of items.
  std::size_t read_offsets(const std::int64_t* given) {
    if (!std::is_sorted(given, given + rows_ + 1)) fail(ErrorKind::corrupt, "a list has a negative length");
    const std::size_t items = checked_offset<std::int32_t>(given[rows_]);
    PooledVector<std::int32_t> offsets(rows_ + 1, reader_.allocator);
    std::copy_n(given, rows_ + 1, offsets.begin());
    parts_.buffers = {offsets.finish()};
    return items;
  }

  Array read_child(const orc::ColumnVectorBatch& child, std::size_t rows, std::size_t index,
                   const DataType& parent) const {
    return reader_.read(child, rows, *type_.getSubtype(index), parent.fields()[index]);
  }

  void read_lists() {
    const auto& lists = as<orc::ListVectorBatch>();
    parts_.children = {read_child(*lists.elements, read_offsets(lists.offsets.data()), 0, parts_.type)};
  }

  void read_maps() {
    const auto& maps = as<orc::MapVectorBatch>();
    const std::size_t count = read_offsets(maps.offsets.data());
    const DataType& entries = parts_.type.fields()[0].type;
    std::vector<Array> sides = {read_child(*maps.keys, count, 0, entries),
                                read_child(*maps.elements, count, 1, entries)};
    if (sides[0].null_count() != 0)
      fail(ErrorKind::unsupported, "a map has a null key, which Arrow's maps cannot hold");
    parts_.children = {Array(ArrayParts{.type = entries, .length = count, .children = std::move(sides)})};
  }

  void read_structs() {
    for (const orc::ColumnVectorBatch* field : as<orc::StructVectorBatch>().fields) {
      parts_.children.push_back(read_child(*field, rows_, parts_.children.size(), parts_.type));
    }
  }

  /// Each alternative's vector has only its own rows' values, in their order.
  void read_unions() {
    const auto& unions = as<orc::UnionVectorBatch>();
    for (std::size_t tag = 0; tag < unions.children.size(); ++tag) {
      PooledVector<std::uint32_t> positions(rows_, reader_.allocator);
      std::uint32_t count = 0;
      for (std::size_t row = 0; row < rows_; ++row)
        positions[row] = is_valid(row) && unions.tags.data()[row] == tag ? ++count : 0;
      const Array values = read_child(*unions.children[tag], count, tag, parts_.type);
      const Array after_null = concatenate(std::array{Array::nulls(values.type(), 1), values}, reader_.allocator);
      parts_.children.push_back(take(after_null, positions, reader_.allocator));
    }
  }

  const VectorReader& reader_;
  const orc::ColumnVectorBatch& vector_;
  const std::size_t rows_;
  const orc::Type& type_;
  ArrayParts parts_;
};

}  // namespace

Array VectorReader::read(const orc::ColumnVectorBatch& vector, std::size_t rows, const orc::Type& type,
                         const Field& field) const {
  // The library leaves the vector of a list's items as it was if there are none.
  if (rows == 0) return Array::nulls(field.type, 0);
  if (rows > vector.capacity) fail(ErrorKind::corrupt, "a column lacks values");
  return Conversion(*this, vector, rows, type, field.type).run();
}

}  // namespace inlay::orc_format
