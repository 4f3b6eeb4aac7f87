#pragma once

#include <inlay/detail/scalar_codecs.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace inlay::detail {

template <class T, class... Enclosing>
Field named_field(std::string_view name) {
  Field field = Codec<T>::template field<Enclosing...>();
  field.name = name;
  return field;
}

/// One row of a struct builder, whose fields are filled in the order of a C++ struct's members or in their own.
class StructRow {
 public:
  /// Returns the field builders in the order of `names`, which must be static because their address keys a cache.
  static ArrayBuilder* const* members(ArrayBuilder& builder, std::span<const std::string_view> names) {
    if (builder.member_names_ != names.data()) [[unlikely]] {
      builder.match_members(names);
    }
    return builder.members_.data();
  }
  /// Ends a row in which the first `count` of `members` have a value. The other fields are marked as missing.
  static void end_members(ArrayBuilder& builder, std::size_t count) {
    for (std::size_t i = count; i < builder.members_.size(); ++i) builder.members_[i]->append_missing();
    end(builder);
  }
  /// Ends a row in which every field has a value.
  static void end(ArrayBuilder& builder) noexcept { ++builder.length_; }
};

template <class T>
struct Codec<T, Shape::custom> {
  using Stored = std::remove_cvref_t<decltype(StoredAs<T>::store(std::declval<const T&>()))>;
  static constexpr bool is_nullable = requires { requires Codec<Stored>::is_nullable; };

  template <class... Enclosing>
  static Field field() {
    return Codec<Stored>::template field<Enclosing...>();
  }
  static void write(auto& builder, const T& value) { write_value(builder, StoredAs<T>::store(value)); }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    Stored stored{};
    Codec<Stored>::read(view, row, stored);
    out = StoredAs<T>::load(std::move(stored));
  }
};

/// Whether a type is a single number, for which zero is a value like any other.
constexpr bool has_zero(Shape shape) noexcept {
  using enum Shape;
  return shape == number || shape == enumeration || shape == decimal || shape == duration || shape == time_point;
}

template <class T>
struct Codec<T, Shape::optional> {
  using Value = typename T::value_type;
  static constexpr bool is_nullable = true;

  template <class... Enclosing>
  static Field field() {
    Field field = Codec<Value>::template field<Enclosing...>();
    field.nullable = true;
    return field;
  }
  static void write(auto& builder, const T& value) {
    if constexpr (has_zero(shape_of<Value>()) && requires { builder.mark_null_if(true); }) {
      // Which values are null cannot be predicted, so a zero is looked up for them, without a branch.
      static constexpr T zero = Value();
      const T* const choices[] = {&zero, &value};
      write_value(builder, **choices[value.has_value()]);
      builder.mark_null_if(!value);
    } else {
      value ? write_value(builder, *value) : builder.append_null();
    }
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    if (view.is_null(row)) {
      out.reset();
    } else {
      if (!out) out.emplace();
      Codec<Value>::read(view, row, *out);
    }
  }
};

template <class T>
struct Codec<T, Shape::list> {
  using Item = ItemOf<T>;

  template <class... Enclosing>
  static Field field() {
    Field item = named_field<Item, Enclosing...>("element");
    if constexpr (FixedSize<T> && std::is_arithmetic_v<Item> && sizeof(T) >= sizeof(Item)) {
      return required(DataType::fixed_list(std::move(item), sizeof(T) / sizeof(Item)));
    } else {
      return required(DataType::list(std::move(item)));
    }
  }
  static void write(ArrayBuilder& builder, const T& items) {
    if (!builder.type().is_list() || builder.type().id() == TypeId::map) builder.refuse("a list");
    ArrayBuilder& child = builder.child();
    for (const auto& item : items) write_value<Item>(child, item);
    builder.end_row();
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    auto [next, count] = view.range_at(row);
    if constexpr (FixedSize<T>) {
      if (count != std::size(out)) view.refuse_value(row);
      for (Item& item : out) read_value(view.children[0], next++, item);
    } else if constexpr (requires { out.resize(0); } && !std::same_as<Item, bool>) {
      out.resize(count);  // The items that stay keep their own memory.
      for (Item& item : out) read_value(view.children[0], next++, item);
    } else {
      out.clear();
      for (std::size_t i = 0; i < count; ++i) {
        Item item{};
        read_value(view.children[0], next + i, item);
        out.insert(out.end(), std::move(item));
      }
    }
  }
};

template <class T>
struct Codec<T, Shape::map> {
  using Key = std::remove_const_t<typename ItemOf<T>::first_type>;
  using Value = typename ItemOf<T>::second_type;
  static_assert(shape_of<Key>() != Shape::optional, "a Parquet map's key cannot be optional");

  template <class... Enclosing>
  static Field field() {
    DataType entry =
        DataType::structure({named_field<Key, Enclosing...>("key"), named_field<Value, Enclosing...>("value")});
    return required(DataType::map(Field{"key_value", std::move(entry), false}));
  }
  static void write(ArrayBuilder& builder, const T& entries) {
    if (builder.type().id() != TypeId::map) builder.refuse("a map");
    ArrayBuilder& entry = builder.child();
    for (const auto& [key, value] : entries) {
      write_value(entry.child(0), key);
      write_value(entry.child(1), value);
      StructRow::end(entry);
    }
    builder.end_row();
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    const ColumnView& entries = view.children[0];
    out.clear();
    const auto [first, count] = view.range_at(row);
    for (std::size_t next = first; next < first + count; ++next) {
      std::pair<Key, Value> entry{};
      read_value(entries.children[0], next, entry.first);
      read_value(entries.children[1], next, entry.second);
      if constexpr (requires { out.insert_or_assign(std::move(entry.first), std::move(entry.second)); }) {
        // The format gives a key that occurs twice its last value.
        out.insert_or_assign(std::move(entry.first), std::move(entry.second));
      } else {
        out.insert(out.end(), std::move(entry));
      }
    }
  }
};

/// A member's field, with its options in its metadata.
INLAY_API Field with_options(Field member, const EntryOptions& options);

template <class T, class = std::remove_const_t<decltype(listing_of<T>)>>
struct RecordCodec;

template <class T, auto... Members>
struct RecordCodec<T, Listing<Members...>> {
  template <auto Member>
  using TypeOf = std::remove_cvref_t<decltype(std::declval<T&>().*Member)>;

  template <class... Enclosing>
  static Field field() {
    static_assert(!OneOf<T, Enclosing...>, "Parquet cannot store a struct that contains itself");
    std::vector<Field> fields;
    if constexpr (!OneOf<T, Enclosing...>) {
      (fields.push_back(with_options(named_field<TypeOf<Members>, T, Enclosing...>(listing_of<T>.names[fields.size()]),
                                     listing_of<T>.options[fields.size()])),
       ...);
    }
    return required(DataType::structure(std::move(fields)));
  }
  static void write(ArrayBuilder& builder, const T& record) {
    [[maybe_unused]] ArrayBuilder* const* member = StructRow::members(builder, listing_of<T>.names);
    (write_value(**member++, record.*Members), ...);
    StructRow::end_members(builder, sizeof...(Members));
  }
  static void read(const ColumnView& view, std::size_t row, T& out) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (read_member<Members, Index>(view.children[Index], row, out), ...);
    }(std::make_index_sequence<sizeof...(Members)>());
  }

 private:
  template <auto Member, std::size_t Index>
  static void read_member(const ColumnView& own, std::size_t row, T& out) {
    constexpr EntryOptions options = listing_of<T>.options[Index];
    const ColumnView& column = options.former_names[0].empty() && !options.field_id ? own : own.with_value_at(row);
    if constexpr (options.has_default) {
      static_assert(shape_of<TypeOf<Member>>() != Shape::optional, "an optional member is empty where it has no value");
      static const T defaults{};
      if (column.is_null(row)) {
        out.*Member = defaults.*Member;
        return;
      }
    }
    read_value(column, row, out.*Member);
  }
};

template <class T>
struct Codec<T, Shape::record> : RecordCodec<T> {};

}  // namespace inlay::detail
