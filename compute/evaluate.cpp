#include <algorithm>
#include <compare>

#include "columnar/layouts.h"
#include "compute/cast.h"
#include "compute/predicate.h"
#include "compute/range_kernel.h"

namespace inlay::compute {
namespace {

/// Past this many ranges, a search for each value beats a pass for each range.
constexpr std::size_t max_range_passes = 16;
/// Up to this many strings are compared one by one.
constexpr std::size_t max_compared_strings = 4;

void drop_nulls(const Array& values, RowMask& mask) {
  if (values.null_count() == values.length()) {
    mask.clear();
  } else if (values.null_count() != 0) {
    mask.intersect(values.validity());
  }
}

/// The closed ranges of a type's keys that are inside the set, or else outside it.
std::vector<KeyRange> ranges_of(const IntervalSet<Int128>& set, bool inside, KeyRange all) {
  std::vector<KeyRange> ranges;
  for (std::size_t interval = set.is_inside(0) == inside ? 0 : 1; interval <= set.edges.size(); interval += 2) {
    const KeyRange range{interval == 0 ? all.lowest : std::max(all.lowest, set.edges[interval - 1]),
                         interval == set.edges.size() ? all.highest : std::min(all.highest, set.edges[interval] - 1)};
    if (range.lowest <= range.highest) ranges.push_back(range);
  }
  return ranges;
}

void keep_range(const Array& values, KeyRange range, RowMask& mask) {
  const DataType& type = values.type();
  const Int128 low = stored_bits(range.lowest, type);
  const Int128 high = stored_bits(range.highest, type);
  if (type.id() == TypeId::boolean) {
    if (low == 1) mask.intersect(values.bits());
    if (high == 0) mask.subtract(values.bits());
  } else if (type.id() == TypeId::decimal128) {
    const std::uint8_t* data = value_bytes(values).data();
    const UInt128 span = static_cast<UInt128>(high) - low;
    mask.keep_if([&](std::size_t row) { return load<UInt128>(data + row * sizeof(Int128)) - low <= span; });
  } else {
    keep_in_range(value_bytes(values), type.byte_width(), type.is_floating(), &low, &high, mask.words().data());
  }
}

void narrow_numbers(const RangePredicate& test, const Array& values, RowMask& mask) {
  const DataType& type = values.type();
  const KeyRange all = key_range(type);
  if (type.id() == TypeId::float16 || test.numbers.edges.size() > 2 * max_range_passes) {
    mask.keep_if([&](std::size_t row) {
      const Int128 key = number_key(values, row);
      return key < all.lowest || key > all.highest ? test.keeps_nan : test.numbers.contains(key);
    });
    return;
  }
  // NaN is in no range, so where it is kept, the ranges say what to drop.
  const bool is_inverted = test.keeps_nan;
  const std::vector<KeyRange> ranges = ranges_of(test.numbers, !is_inverted, all);
  if (ranges.size() == 1 && !is_inverted) return keep_range(values, ranges[0], mask);
  RowMask found(mask.size(), false, mask.allocator());
  for (const KeyRange& range : ranges) {
    RowMask in_range = mask.copy();
    keep_range(values, range, in_range);
    found.unite(in_range.bits());
  }
  is_inverted ? mask.subtract(found.bits()) : mask.intersect(found.bits());
}

/// `RowMask::keep_if` for a test of each row's bytes, with the layout looked at once.
template <class Test>
void keep_bytes_if(const Array& values, RowMask& mask, const Test& test) {
  if (values.type().layout() == Layout::offsets) {
    const std::int32_t* offsets = values.unchecked_offsets().data();
    const char* data = values.parts().buffers[1].text().data();
    mask.keep_if([&](std::size_t row) { return test(std::string_view(data + offsets[row], data + offsets[row + 1])); });
  } else {
    std::string scratch;
    mask.keep_if([&](std::size_t row) { return test(bytes_key(values, row, scratch)); });
  }
}

/// Whether each interval between the edges holds a single value, as those of `=` and `IN` do.
bool are_single_values(std::span<const std::string> edges) {
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    if (i + 1 == edges.size() || edges[i + 1] != edges[i] + '\0') return false;
  }
  return true;
}

void narrow_bytes(const IntervalSet<std::string>& set, const Array& values, RowMask& mask) {
  if (set.edges.size() > 2 * max_compared_strings || !are_single_values(set.edges)) {
    return keep_bytes_if(values, mask, [&](std::string_view value) { return set.contains(value); });
  }
  if (values.type().layout() == Layout::views && set.edges.size() == 2) {
    // A view's first word is its size and prefix, which decide most rows.
    const BinaryView wanted = make_view(set.edges[0], 0, 0);
    const BinaryView* views = values.unchecked_values<BinaryView>().data();
    return mask.keep_if([&](std::size_t row) {
      const bool is_equal =
          load<std::uint64_t>(views + row) == load<std::uint64_t>(&wanted) && values.bytes_at(row) == set.edges[0];
      return is_equal != set.starts_inside;
    });
  }
  keep_bytes_if(values, mask, [&](std::string_view value) {
    bool is_listed = false;
    for (std::size_t i = 0; i < set.edges.size(); i += 2) is_listed = is_listed || value == set.edges[i];
    return is_listed != set.starts_inside;
  });
}

/// Holds every 64-bit integer and every double exactly.
long double widest_number(const Array& values, std::size_t row) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  return values.type().is_floating() ? values.unchecked_values<double>()[row]
                                     : static_cast<long double>(number_key(values, row));
}

}  // namespace

std::optional<std::size_t> interval_of(const RangePredicate& test, const Array& values, std::size_t row) {
  if (values.is_null(row)) return std::nullopt;
  if (std::string scratch; !has_number_key(values.type()))
    return test.bytes.interval_of(bytes_key(values, row, scratch));
  const KeyRange all = key_range(values.type());
  const Int128 key = number_key(values, row);
  return key < all.lowest || key > all.highest ? std::nullopt : std::optional(test.numbers.interval_of(key));
}

void narrow(const RangePredicate& test, const Array& values, RowMask& mask) {
  RowMask kept_nulls;
  if (test.keeps_null && values.null_count() != 0) kept_nulls = mask.copy();
  drop_nulls(values, mask);
  if (kept_nulls.size() != 0) kept_nulls.subtract(mask.bits());

  const DataType& type = values.type();
  if (!test.has_edges() && (!type.is_floating() || test.keeps_nan == test.numbers.starts_inside)) {
    if (!test.numbers.starts_inside) mask.clear();
  } else if (has_number_key(type)) {
    narrow_numbers(test, values, mask);
  } else {
    narrow_bytes(test.bytes, values, mask);
  }
  if (kept_nulls.size() != 0) mask.unite(kept_nulls.bits());
}

void narrow(const LikePredicate& test, const Array& values, RowMask& mask) {
  drop_nulls(values, mask);
  keep_bytes_if(values, mask, [&](std::string_view value) { return test.pattern.matches(value) != test.is_negated; });
}

void narrow(const OverlapPredicate& test, const Array& values, RowMask& mask) {
  drop_nulls(values, mask);
  mask.keep_if([&](std::size_t row) {
    return geometry::overlaps(values.bytes_at(row), test.box, test.edges) != test.is_negated;
  });
}

void narrow(const ColumnComparison& test, const Array& left, const Array& right, RowMask& mask) {
  const auto prepared = [&](const Array& side) {
    const DataType& own = side.type().value_type();
    const DataType type = own.is_bytes() ? own : test.type.value_or(own.is_floating() ? TypeId::float64 : own);
    Array values = cast(side, type, mask.allocator());
    drop_nulls(values, mask);
    return values;
  };
  const Array a = prepared(left);
  const Array b = prepared(right);
  const auto keep = [&](const auto& order_at) {
    mask.keep_if([&](std::size_t row) {
      const std::partial_ordering order = order_at(row);
      return order < 0    ? test.keeps_less
             : order > 0  ? test.keeps_greater
             : order == 0 ? test.keeps_equal
                          : test.keeps_unordered;
    });
  };
  const auto keep_stored = [&]<class T>(T) {
    keep([x = a.unchecked_values<T>(), y = b.unchecked_values<T>()](std::size_t row) { return x[row] <=> y[row]; });
  };
  if (!test.type) {
    keep([&](std::size_t row) { return widest_number(a, row) <=> widest_number(b, row); });
  } else if (test.type->is_floating()) {
    keep_stored(double{});
  } else if (stored_integer(*test.type) == TypeId::int32) {
    keep_stored(std::int32_t{});
  } else if (stored_integer(*test.type) == TypeId::int64) {
    keep_stored(std::int64_t{});
  } else if (has_number_key(*test.type)) {
    keep([&](std::size_t row) { return number_key(a, row) <=> number_key(b, row); });
  } else {
    std::string x;
    std::string y;
    keep([&](std::size_t row) { return bytes_key(a, row, x) <=> bytes_key(b, row, y); });
  }
}

}  // namespace inlay::compute
