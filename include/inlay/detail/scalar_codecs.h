#pragma once

#include <inlay/array_builder.h>
#include <inlay/detail/column_view.h>
#include <inlay/detail/shapes.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace inlay::detail {

/// How one C++ type is stored. A codec has:
///
///     field<Enclosing...>()   the unnamed field that holds the type, inside the given structs
///     write(builder, value)   appends to a builder of any type, which converts or refuses; a flat value also goes to
///                             a SpareSlot
///     read(view, row, out)    from a view of `field()`'s type, at a row that is null only if the field is nullable
template <class T, Shape = shape_of<T>()>
struct Codec {
  static_assert(sizeof(T) == 0,
                "inlay cannot store this type: describe a struct with INLAY_RECORD, or specialise inlay::StoredAs");
  template <class...>
  static Field field();
  static void write(auto&, const T&);
  static void read(const ColumnView&, std::size_t, T&);
};

template <class T, class Builder>
void write_value(Builder& builder, const T& value) {
  Codec<T>::write(builder, value);
}

template <class T>
[[gnu::always_inline]] inline void read_value(const ColumnView& view, std::size_t row, T& out) {
  if constexpr (!requires { requires Codec<T>::is_nullable; }) {
    if (view.is_null(row)) [[unlikely]] {
      view.refuse_null();
    }
  }
  Codec<T>::read(view, row, out);
}

inline Field required(DataType type) { return {.type = std::move(type), .nullable = false}; }

template <class T>
struct Codec<T, Shape::null> {
  static void write(auto& builder, const T&) { builder.append_null(); }
};

template <class T>
struct Codec<T, Shape::number> {
  template <class...>
  static Field field() {
    if (std::same_as<T, bool>) return required(TypeId::boolean);
    if (std::floating_point<T>) return required(sizeof(T) == 4 ? TypeId::float32 : TypeId::float64);
    const TypeId narrowest = std::is_signed_v<T> ? TypeId::int8 : TypeId::uint8;
    return required(static_cast<TypeId>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T))));
  }
  static void write(auto& builder, T value) { builder.append(value); }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    if constexpr (std::same_as<T, bool>) {
      out = BitSpan{view.values, view.validity.offset}[row];
    } else {
      out = view.at<T>(row);
    }
  }
};

template <class T>
struct Codec<T, Shape::enumeration> {
  using Number = std::underlying_type_t<T>;
  using NumberCodec = Codec<Number, Shape::number>;

  template <class...>
  static Field field() {
    return NumberCodec::field();
  }
  static void write(auto& builder, T value) { builder.append(static_cast<Number>(value)); }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    Number number{};
    NumberCodec::read(view, row, number);
    out = static_cast<T>(number);
  }
};

/// The enumerator that once had the row's name, or else the fallback. Refuses the value if there is neither.
INLAY_API std::size_t find_unlisted_name(std::span<const EntryOptions> enumerators, const ColumnView& view,
                                         std::size_t row);

template <class T>
struct Codec<T, Shape::named_enumeration> {
  static constexpr auto values = []<auto... Values>(Listing<Values...>) {
    return std::array<T, sizeof...(Values)>{Values...};
  }(listing_of<T>);
  /// Of enumerators with one number, the first gives the name.
  static constexpr bool are_rising = [] {
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i] <= values[i - 1]) return false;
    }
    return true;
  }();

  template <class...>
  static Field field() {
    return required(TypeId::string);
  }
  static void write(auto& builder, T value) {
    // Most enumerators have their position as their number, which spares a search whose end cannot be predicted.
    auto position = static_cast<std::size_t>(value);
    if (position >= values.size() || values[position] != value || !are_rising) {
      for (position = 0; position < values.size() && values[position] != value;) ++position;
    }
    if (position == values.size()) return builder.refuse("an enumerator that INLAY_ENUM does not list");
    builder.append(listing_of<T>.names[position]);
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    const std::string_view name = view.string_at(row);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (listing_of<T>.names[i] != name) continue;
      out = values[i];
      return;
    }
    out = values[find_unlisted_name(listing_of<T>.options, view, row)];
  }
};

template <class T>
struct Codec<T, Shape::text> {
  template <class...>
  static Field field() {
    return required(TypeId::string);
  }
  static void write(auto& builder, const T& value) {
    if constexpr (std::is_array_v<T>) {
      // The text ends at the first NUL, or with the array.
      const std::string_view whole(value, sizeof(T));
      builder.append(whole.substr(0, whole.find('\0')));
    } else if constexpr (std::is_pointer_v<T>) {
      value == nullptr ? builder.append_null() : builder.append(value);
    } else {
      builder.append(std::string_view(value));
    }
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    const std::string_view text = view.string_at(row);
    if constexpr (std::is_array_v<T>) {
      if (text.size() > sizeof(T) || text.find('\0') != std::string_view::npos) view.refuse_value(row);
      std::memset(out, 0, sizeof(T));
      text.copy(out, text.size());
    } else if constexpr (requires { out.append(text.data(), text.size()); }) {
      out.clear();
      out.append(text.data(), text.size());
    } else {
      static_assert(sizeof(T) == 0, "inlay reads text only into a member that owns it, such as a std::string");
    }
  }
};

template <class T>
struct Codec<T, Shape::bytes> {
  template <class...>
  static Field field() {
    return required(FixedSize<T> ? DataType::fixed_binary(sizeof(T)) : TypeId::binary);
  }
  static void write(auto& builder, const T& value) {
    builder.append({reinterpret_cast<const char*>(std::data(value)), std::size(value)});
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    if constexpr (FixedSize<T>) {
      std::memcpy(std::data(out), view.values + row * sizeof(T), sizeof(T));
    } else {
      const std::string_view bytes = view.string_at(row);
      const auto* first = reinterpret_cast<const ItemOf<T>*>(bytes.data());
      out.assign(first, first + bytes.size());
    }
  }
};

template <int Precision, int Scale>
struct Codec<Decimal<Precision, Scale>, Shape::decimal> {
  template <class...>
  static Field field() {
    return required(DataType::decimal(Precision, Scale));
  }
  static void write(auto& builder, Decimal<Precision, Scale> value) { builder.append_decimal(value.unscaled, Scale); }
  static void read(const ColumnView& view, std::size_t row, Decimal<Precision, Scale>& out) {
    const auto unscaled = view.at<Int128>(row);
    out.unscaled = static_cast<decltype(out.unscaled)>(unscaled);
    if (out.unscaled != unscaled) view.refuse_value(row);
  }
};

template <>
struct Codec<Uuid, Shape::uuid> {
  template <class...>
  static Field field() {
    return {"",
            DataType::fixed_binary(16),
            false,
            {{"ARROW:extension:name", "arrow.uuid"}, {"ARROW:extension:metadata", ""}}};
  }
  static void write(auto& builder, const Uuid& value) {
    builder.type().is_string() ? builder.append(value.to_string()) : builder.append(text_of(value.bytes));
  }
  static void read(const ColumnView& view, std::size_t row, Uuid& out) { out = view.at<Uuid>(row); }
};

template <>
struct Codec<Json, Shape::json> {
  template <class...>
  static Field field() {
    return {"", TypeId::string, false, {{"ARROW:extension:name", "arrow.json"}, {"ARROW:extension:metadata", ""}}};
  }
  static void write(auto& builder, const Json& value) { builder.append(value.text); }
  static void read(const ColumnView& view, std::size_t row, Json& out) { out.text = view.string_at(row); }
};

/// Stores a `Duration` since some origin, in the coarsest unit that counts it exactly.
template <class Duration, TimeScale::Kind Kind>
struct Ticks {
  static constexpr std::int64_t tick = std::ratio_divide<typename Duration::period, std::nano>::num;
  static constexpr TimeUnit unit = tick % 1'000'000'000 == 0 ? TimeUnit::seconds
                                   : tick % 1'000'000 == 0   ? TimeUnit::milliseconds
                                   : tick % 1'000 == 0       ? TimeUnit::microseconds
                                                             : TimeUnit::nanoseconds;
  static constexpr bool is_date = Kind == TimeScale::Kind::date;
  static constexpr std::int64_t stored_per_tick = is_date ? 1 : tick / (1'000'000'000 / ticks_per_second(unit));
  static constexpr bool is_narrow = is_date || (Kind == TimeScale::Kind::time_of_day && unit <= TimeUnit::milliseconds);

  template <class...>
  static Field field() {
    if (is_date) return required(TypeId::date32);
    if (Kind == TimeScale::Kind::duration) return required(DataType::duration(unit));
    if (Kind == TimeScale::Kind::time_of_day) return required(DataType::time(unit));
    return required(DataType::timestamp(unit, Kind == TimeScale::Kind::instant ? "UTC" : ""));
  }
  static void append(auto& builder, Duration value) { builder.append_time(value.count(), {Kind, tick}); }
  static Duration at(const ColumnView& view, std::size_t row) {
    const std::int64_t stored = view.at<std::conditional_t<is_narrow, std::int32_t, std::int64_t>>(row);
    const auto count = static_cast<typename Duration::rep>(stored / stored_per_tick);
    if (count * stored_per_tick != stored) view.refuse_value(row);
    return Duration(count);
  }
};

template <class T>
struct Codec<T, Shape::duration> : Ticks<T, TimeScale::Kind::duration> {
  static void write(auto& builder, T value) { Codec::append(builder, value); }
  static void read(const ColumnView& view, std::size_t row, T& out) { out = Codec::at(view, row); }
};

template <class T>
inline constexpr TimeScale::Kind time_point_kind =
    std::ratio_equal_v<typename T::period, std::chrono::days::period> ? TimeScale::Kind::date
    : std::same_as<typename T::clock, std::chrono::local_t>           ? TimeScale::Kind::local_time
                                                                      : TimeScale::Kind::instant;

template <class T>
struct Codec<T, Shape::time_point> : Ticks<typename T::duration, time_point_kind<T>> {
  static void write(auto& builder, T value) { Codec::append(builder, value.time_since_epoch()); }
  static void read(const ColumnView& view, std::size_t row, T& out) { out = T(Codec::at(view, row)); }
};

template <class T>
struct Codec<T, Shape::time_of_day> : Ticks<typename T::precision, TimeScale::Kind::time_of_day> {
  static void write(auto& builder, const T& value) { Codec::append(builder, value.to_duration()); }
  static void read(const ColumnView& view, std::size_t row, T& out) { out = T(Codec::at(view, row)); }
};

template <class T>
struct Codec<T, Shape::calendar_date> : Ticks<std::chrono::days, TimeScale::Kind::date> {
  static void write(auto& builder, T value) {
    if (!value.ok()) return builder.refuse("a day that the calendar does not have");
    append(builder, std::chrono::sys_days(value).time_since_epoch());
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    const std::chrono::sys_days day(at(view, row));
    out = T(day);
    if (!out.ok() || std::chrono::sys_days(out) != day) view.refuse_value(row);
  }
};

}  // namespace inlay::detail
