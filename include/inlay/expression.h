#pragma once

#include <inlay/allocator.h>
#include <inlay/detail/nested_codecs.h>
#include <inlay/geospatial.h>
#include <inlay/limits.h>
#include <inlay/value.h>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inlay {

class Expression;
class RecordBatch;
class Table;
struct ExpressionNode;
namespace compute {
struct ExpressionMemo;
}

/// A constant in a filter. It has no type until it meets a column, and then compares exactly: `n >= 1.5` on integers
/// keeps 2 and drops 1. Dates, times, timestamps, durations and UUIDs are held as text, such as "2019-01-31".
class INLAY_API Literal {
 public:
  enum class Kind { null, boolean, number, text };

  Literal(std::nullptr_t = nullptr) noexcept {}
  Literal(std::string text) noexcept : kind_(Kind::text), text_(std::move(text)) {}
  Literal(std::string_view text) : Literal(std::string(text)) {}
  Literal(const char* text) : Literal(std::string(text)) {}
  Literal(char) = delete;
  /// Stands for the shortest decimal that reads back as `value`, so 0.1 equals a decimal column's 0.10.
  Literal(double value);
  template <std::integral T>
  Literal(T value) : kind_(Kind::number), text_(std::to_string(value)) {}
  template <std::integral T>
    requires std::same_as<T, bool>
  Literal(T value) : kind_(Kind::boolean), text_(value ? "true" : "false") {}
  /// Stands for what a record's member of this type stores: a std::chrono value, a Decimal, a Uuid, an enum or bytes.
  template <detail::StoredScalar T>
  Literal(const T& value) {
    ArrayBuilder builder(detail::Codec<T>::field());
    detail::write_value(builder, value);
    *this = Value(builder.field(), builder.finish(), 0);
  }
  /// A fractional duration, such as `1.5s`, stands for the nearest nanosecond.
  template <std::floating_point Count, class Period>
  Literal(std::chrono::duration<Count, Period> value) : Literal(from_seconds(value)) {}
  /// Throws ErrorKind::invalid_input for a list, a map or a struct.
  Literal(const std::derived_from<Value> auto& value) : Literal(from_value(value)) {}

  /// A number of any length, such as "12345678901234567890.25". Throws ErrorKind::invalid_input if it is none.
  static Literal number(std::string_view digits);

  Kind kind() const noexcept { return kind_; }
  /// The text has no quotes or escapes.
  const std::string& text() const& noexcept { return text_; }
  std::string text() const&& { return text(); }

 private:
  static Literal from_seconds(std::chrono::duration<long double> seconds);
  static Literal from_value(const Value& value);

  Kind kind_ = Kind::null;
  std::string text_;
};

/// A column in a filter, or a field of a struct column.
class INLAY_API ColumnRef {
 public:
  /// The column of exactly this name.
  explicit ColumnRef(std::string name) : path_{std::move(name)} {}
  /// Dots separate a struct from its field. Where there is no such struct, they are part of a column's name.
  static ColumnRef dotted(std::string_view path);

  /// This struct's field.
  ColumnRef operator[](std::string field) const;
  const std::vector<std::string>& path() const& noexcept { return path_; }
  std::vector<std::string> path() const&& { return path(); }
  std::string to_string() const;

  Expression is_null() const;
  Expression is_not_null() const;
  Expression in(std::vector<Literal> values) const;
  template <std::ranges::input_range Range>
    requires std::convertible_to<std::ranges::range_value_t<Range>, Literal>
  Expression in(Range&& values) const;
  /// Includes both ends.
  Expression between(const Literal& low, const Literal& high) const;
  /// `%` matches any text and `_` one character. A backslash makes the next character stand for itself.
  Expression like(std::string pattern) const;
  /// For geometries in well-known binary: whether `box` overlaps the bounding box of one of a value's points, lines or
  /// polygons. Throws ErrorKind::invalid_input if it has a NaN, or its `ymin` is above its `ymax`.
  Expression overlaps(const BoundingBox& box) const;

 private:
  std::vector<std::string> path_;
};

enum class Comparison { equal, not_equal, less, less_equal, greater, greater_equal };

/// A condition on rows. Immutable, and cheap to copy.
///
/// A row is kept when the condition is true, by SQL's three-valued logic for null and IEEE comparisons for NaN.
/// Names and types are checked when the filter meets a schema, before any data is read.
class INLAY_API Expression {
 public:
  /// No filter: keeps every row.
  Expression() noexcept = default;
  /// A boolean column is a condition.
  Expression(const ColumnRef& column);
  explicit Expression(std::shared_ptr<const ExpressionNode> node);

  static Expression compare(const ColumnRef& left, Comparison comparison, const Literal& right);
  static Expression compare(const Literal& left, Comparison comparison, const ColumnRef& right);
  static Expression compare(const ColumnRef& left, Comparison comparison, const ColumnRef& right);
  /// These equal a chain of `&&` or of `||`, and take linear time.
  static Expression all_of(std::span<const Expression> conditions);
  static Expression any_of(std::span<const Expression> conditions);

  /// Whether this is no filter at all.
  bool empty() const noexcept { return node_ == nullptr; }
  /// Each column that the filter names, once.
  std::vector<ColumnRef> columns() const;
  /// Text that `parse_filter` reads back as the same filter.
  std::string to_string() const;

  /// The root of the tree, for a source that translates the filter. With no filter it is the constant true.
  const ExpressionNode& node() const noexcept;

 private:
  friend compute::ExpressionMemo;

  std::shared_ptr<const ExpressionNode> node_;
  std::shared_ptr<compute::ExpressionMemo> memo_;
};

/// One operation of a filter. `between` is a conjunction of two comparisons, and `is_not_null` a negation.
struct ExpressionNode {
  enum class Kind {
    constant,         ///< One literal: true, false or null.
    boolean_column,   ///< One column.
    compare,          ///< A column, `comparison`, and a literal.
    compare_columns,  ///< Two columns and `comparison`.
    in,               ///< A column and any number of literals.
    like,             ///< A column and a pattern.
    is_null,          ///< One column.
    negation,         ///< One operand.
    conjunction,      ///< Two or more operands, none of them a conjunction.
    disjunction,      ///< Two or more operands, none of them a disjunction.
    overlaps,         ///< A column, and the four numbers of a BoundingBox.
  };

  Kind kind = Kind::constant;
  std::vector<ColumnRef> columns{};
  Comparison comparison = Comparison::equal;
  std::vector<Literal> literals{};
  std::vector<Expression> operands{};
  int depth = 1;
};

template <std::ranges::input_range Range>
  requires std::convertible_to<std::ranges::range_value_t<Range>, Literal>
Expression ColumnRef::in(Range&& values) const {
  std::vector<Literal> list;
  for (auto&& value : values) list.emplace_back(static_cast<const std::ranges::range_value_t<Range>&>(value));
  return in(std::move(list));
}

INLAY_API Expression operator&&(const Expression& left, const Expression& right);
INLAY_API Expression operator||(const Expression& left, const Expression& right);
INLAY_API Expression operator!(const Expression& condition);

namespace detail {
template <class Right, class Left>
concept ComparableInFilter = requires(const Left& left, const Right& right) {
  requires std::same_as<Left, ColumnRef> || std::same_as<Right, ColumnRef>;
  Expression::compare(left, Comparison::equal, right);
};
}  // namespace detail

template <class Left, detail::ComparableInFilter<Left> Right>
Expression operator==(const Left& left, const Right& right) {
  return Expression::compare(left, Comparison::equal, right);
}
template <class Left, detail::ComparableInFilter<Left> Right>
Expression operator!=(const Left& left, const Right& right) {
  return Expression::compare(left, Comparison::not_equal, right);
}
template <class Left, detail::ComparableInFilter<Left> Right>
Expression operator<(const Left& left, const Right& right) {
  return Expression::compare(left, Comparison::less, right);
}
template <class Left, detail::ComparableInFilter<Left> Right>
Expression operator<=(const Left& left, const Right& right) {
  return Expression::compare(left, Comparison::less_equal, right);
}
template <class Left, detail::ComparableInFilter<Left> Right>
Expression operator>(const Left& left, const Right& right) {
  return Expression::compare(left, Comparison::greater, right);
}
template <class Left, detail::ComparableInFilter<Left> Right>
Expression operator>=(const Left& left, const Right& right) {
  return Expression::compare(left, Comparison::greater_equal, right);
}

inline namespace literals {

/// `"year"_ == 2019 && "address.city"_ != "Tokyo"`
inline ColumnRef operator""_(const char* path, std::size_t size) { return ColumnRef::dotted({path, size}); }

}  // namespace literals

/// Reads `year == 2019 && sales > 100.0` or `origin = 'SFO' AND NOT (delay <= 0)`. Blank text is no filter.
/// Throws ErrorKind::invalid_input, saying where the text goes wrong.
INLAY_API Expression parse_filter(std::string_view text, const Limits& limits = {});

/// The rows that `filter` keeps, in their order.
INLAY_API RecordBatch filter_rows(const RecordBatch& batch, const Expression& filter,
                                  const AllocatorPtr& allocator = {});
INLAY_API Table filter_rows(const Table& table, const Expression& filter, const AllocatorPtr& allocator = {});

}  // namespace inlay
