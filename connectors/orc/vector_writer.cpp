#include "connectors/orc/vector_writer.h"

#include <inlay/value.h>

#include <vector>

#include "columnar/byte_values.h"
#include "columnar/digits.h"
#include "columnar/layouts.h"
#include "columnar/time_scale.h"

namespace inlay::orc_format {
namespace {

using Rows = std::vector<std::size_t>;

/// The filling of one vector from an array that is no dictionary.
class Filling {
 public:
  Filling(const Array& array, std::span<const std::size_t> rows, orc::ColumnVectorBatch& vector)
      : array_(array), type_(array.type()), rows_(rows.begin(), rows.end()), vector_(vector) {}

  void run() {
    fill_validity();
    if (type_.id() == TypeId::null) return;
    if (type_.id() == TypeId::boolean)
      return fill_longs([bits = array_.bits()](std::size_t row) { return bits[row] ? 1 : 0; });
    if (type_.is_decimal() || type_.id() == TypeId::uint64) return fill_decimals();
    if (type_.is_floating()) return fill_floats();
    if (type_.is_bytes()) return fill_bytes();
    if (type_.is_list()) return fill_lists();
    if (type_.id() == TypeId::structure) return fill_structs();
    if (type_.id() == TypeId::timestamp) return fill_timestamps();
    visit_integer(stored_integer(type_), [&]<class Integer>(Integer) {
      const std::span<const Integer> values = array_.unchecked_values<Integer>();
      const bool is_stored_as_it_is = type_.is_integer() || type_.id() == TypeId::date32;
      is_stored_as_it_is ? fill_longs([&](std::size_t row) { return +values[row]; })
                         : fill_longs([&](std::size_t row) { return day_or_microsecond(values[row]); });
    });
  }

 private:
  template <class Vector>
  Vector& as() const {
    return dynamic_cast<Vector&>(vector_);
  }

  void fill_validity() {
    vector_.resize(rows_.size());
    vector_.numElements = rows_.size();
    if (array_.null_count() != 0) {
      for (std::size_t& row : rows_) row = row == absent_row || array_.is_null(row) ? absent_row : row;
    }
    char* const is_valid = vector_.notNull.data();
    std::ranges::transform(rows_, is_valid, [](std::size_t row) { return row != absent_row ? 1 : 0; });
    vector_.hasNulls = std::memchr(is_valid, 0, rows_.size()) != nullptr;
  }

  /// Calls `set(position in the vector, row of the array)` for each value.
  template <class Set>
  void for_each_value(Set set) const {
    const std::span<const std::size_t> rows = rows_;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] != absent_row) set(i, rows[i]);
    }
  }

  template <class ValueAt>
  void fill_longs(ValueAt value_at) const {
    for_each_value([&, out = as<orc::LongVectorBatch>().data.data()](std::size_t i, std::size_t row) {
      out[i] = static_cast<std::int64_t>(value_at(row));
    });
  }

  std::int64_t day_or_microsecond(Int128 ticks) const {
    const TimeScale scale = time_scale_of(type_);
    const std::int64_t stored_tick = scale.kind == TimeScale::Kind::date ? nanoseconds_per_day : 1000;
    if (scale.tick_nanoseconds == stored_tick) return static_cast<std::int64_t>(ticks);
    const Int128 nanoseconds = ticks * scale.tick_nanoseconds;
    if (nanoseconds % stored_tick != 0)
      fail(ErrorKind::invalid_input, "a value of {} is finer than ORC stores it", type_.to_string());
    return static_cast<std::int64_t>(nanoseconds / stored_tick);
  }

  void fill_floats() const {
    double* const out = as<orc::DoubleVectorBatch>().data.data();
    const Field field{.type = type_};
    for_each_value([&](std::size_t i, std::size_t row) {
      out[i] = type_.id() == TypeId::float64   ? array_.unchecked_values<double>()[row]
               : type_.id() == TypeId::float32 ? array_.unchecked_values<float>()[row]
                                               : Value(field, array_, row).as_double();
    });
  }

  /// `bound` is the least number that has too many digits.
  Int128 unscaled_at(std::size_t row, Int128 bound) const {
    if (type_.id() == TypeId::uint64) return array_.unchecked_values<std::uint64_t>()[row];
    const std::size_t width = type_.byte_width();
    const std::uint8_t* const stored = value_bytes(array_).data() + row * width;
    const Int128 value = width == 4   ? load<std::int32_t>(stored)
                         : width == 8 ? load<std::int64_t>(stored)
                                      : load<Int128>(stored);
    if (value >= bound || value <= -bound || (width == 32 && load<Int128>(stored + 16) != value >> 127)) {
      fail(ErrorKind::invalid_input, "the value has more digits than {} holds", type_.to_string());
    }
    return value;
  }

  void fill_decimals() const {
    const Int128 bound = powers_of_ten<Int128, 38>[type_.precision()];
    if (auto* const narrow = dynamic_cast<orc::Decimal64VectorBatch*>(&vector_)) {
      return for_each_value([&](std::size_t i, std::size_t row) {
        narrow->values[i] = static_cast<std::int64_t>(unscaled_at(row, bound));
      });
    }
    for_each_value([&, out = as<orc::Decimal128VectorBatch>().values.data()](std::size_t i, std::size_t row) {
      const Int128 value = unscaled_at(row, bound);
      out[i] = {static_cast<std::int64_t>(value >> 64), static_cast<std::uint64_t>(value)};
    });
  }

  void fill_timestamps() const {
    auto& times = as<orc::TimestampVectorBatch>();
    const std::int64_t per_second = ticks_per_second(type_.unit());
    const std::int64_t most_ticks = per_second >= 1'000'000 ? INT64_MAX : INT64_MAX / (1'000'000 / per_second);
    const std::int64_t tick = nanoseconds_in(type_.unit());
    for_each_value([&](std::size_t i, std::size_t row) {
      const std::int64_t ticks = array_.unchecked_values<std::int64_t>()[row];
      if (ticks > most_ticks || ticks < -most_ticks - 1)
        fail(ErrorKind::invalid_input, "a time is too far from 1970 for ORC");
      // ORC rounds seconds towards zero, so only negative nanoseconds tell the last second of 1969 from the next.
      const bool is_in_last_second = ticks < 0 && ticks > -per_second;
      const std::int64_t rest = ticks % per_second;
      times.data[i] = is_in_last_second ? 0 : floor_div(ticks, per_second);
      times.nanoseconds[i] = (rest < 0 && !is_in_last_second ? rest + per_second : rest) * tick;
    });
  }

  void fill_bytes() const {
    char** const starts = as<orc::StringVectorBatch>().data.data();
    std::int64_t* const sizes = as<orc::StringVectorBatch>().length.data();
    const auto set = [=](std::size_t i, std::string_view bytes) {
      // The library takes a null pointer for no value.
      starts[i] = const_cast<char*>(bytes.data() == nullptr ? "" : bytes.data());
      sizes[i] = static_cast<std::int64_t>(bytes.size());
    };
    if (!ByteValues::suits(type_))
      return for_each_value([&](std::size_t i, std::size_t row) { set(i, array_.bytes_at(row)); });
    for_each_value([set, values = ByteValues(array_)](std::size_t i, std::size_t row) { set(i, values[row]); });
  }

  void fill_lists() const {
    auto* const maps = dynamic_cast<orc::MapVectorBatch*>(&vector_);
    std::int64_t* const offsets = maps != nullptr ? maps->offsets.data() : as<orc::ListVectorBatch>().offsets.data();
    Rows items;
    offsets[0] = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const ItemRange range = rows_[i] != absent_row ? array_.items_at(rows_[i]) : ItemRange();
      for (std::size_t item = 0; item < range.count; ++item) items.push_back(range.first + item);
      offsets[i + 1] = static_cast<std::int64_t>(items.size());
    }
    if (maps == nullptr) return fill_vector(array_.items(), items, *as<orc::ListVectorBatch>().elements);
    fill_vector(array_.items().field(0), items, *maps->keys);
    fill_vector(array_.items().field(1), items, *maps->elements);
  }

  void fill_structs() const {
    const std::vector<orc::ColumnVectorBatch*>& fields = as<orc::StructVectorBatch>().fields;
    for (std::size_t i = 0; i < fields.size(); ++i) fill_vector(array_.field(i), rows_, *fields[i]);
  }

  const Array& array_;
  const DataType& type_;
  Rows rows_;
  orc::ColumnVectorBatch& vector_;
};

}  // namespace

void fill_vector(const Array& array, std::span<const std::size_t> rows, orc::ColumnVectorBatch& vector) {
  if (array.type().id() != TypeId::dictionary) return Filling(array, rows, vector).run();
  Rows entries;
  for (const std::size_t row : rows)
    entries.push_back(row == absent_row || array.is_null(row) ? absent_row : array.index_at(row));
  fill_vector(array.dictionary(), entries, vector);
}

}  // namespace inlay::orc_format
