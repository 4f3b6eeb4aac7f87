#include "parquet/write/statistics.h"

#include <algorithm>

#include "base/utf8.h"

namespace inlay::parquet {
namespace {

using encoding::WordOrder;

/// A bound that cannot be shortened is left out when it is longer than this, or than `statistics_bytes` if that is
/// more.
constexpr std::size_t max_whole_bound_bytes = 4096;

WordOrder word_order_of(SortOrder order) noexcept {
  if (order == SortOrder::floating) return WordOrder::floating;
  return order == SortOrder::unsigned_integer ? WordOrder::unsigned_integer : WordOrder::signed_integer;
}

/// Eight of a string's bytes, with zeros past its end, as a number that orders as they do.
std::uint64_t leading_word(std::string_view string, std::size_t index) noexcept {
  const encoding::StringMask mask(std::min(string.size(), 8 * index + 8));
  return __builtin_bswap64(mask.word(string.data(), index));
}

bool is_text_column(const ColumnDescriptor& column) noexcept {
  using Kind = LogicalType::Kind;
  const Kind kind = column.logical_type.kind;
  return kind == Kind::string || kind == Kind::enumeration;
}

/// A bound must be a value of the column's type, which a part of a decimal or of a document is not.
bool can_cut_bounds(const ColumnDescriptor& column) noexcept {
  const bool is_any_bytes = column.logical_type.kind == LogicalType::Kind::none;
  return column.physical_type == PhysicalType::byte_array && (is_any_bytes || is_text_column(column));
}

/// The longest prefix of at most `size` bytes. Text is cut between characters.
std::string_view prefix_of(std::string_view value, std::size_t size, bool is_text) noexcept {
  while (is_text && size != 0 && is_utf8_continuation(value[size])) --size;
  return value.substr(0, size);
}

/// Raises the last byte of `prefix` that can be, and drops those after it. In text only a character's last byte rises,
/// and only within its range, which keeps the character valid and its length as it is.
std::optional<std::string> successor_of(std::string_view prefix, bool is_text) {
  while (!prefix.empty()) {
    const auto last = static_cast<std::uint8_t>(prefix.back());
    if (is_text ? last != 0x7F && last != 0xBF : last != 0xFF) {
      std::string successor(prefix);
      successor.back() = static_cast<char>(last + 1);
      return successor;
    }
    prefix = prefix_of(prefix, prefix.size() - 1, is_text);
  }
  return {};
}

std::optional<std::pair<Bound, Bound>> string_bounds(const ColumnPlan& plan, Bound min, Bound max) {
  const std::size_t size = plan.statistics_bytes;
  if (can_cut_bounds(*plan.column)) {
    // An ENUM can be given bytes that are no text.
    const auto is_text = [&](const Bound& bound) { return is_text_column(*plan.column) && is_utf8(bound.value); };
    if (min.value.size() > size) min = {std::string(prefix_of(min.value, size, is_text(min))), false};
    if (max.value.size() > size) {
      const bool is_max_text = is_text(max);
      if (auto above = successor_of(prefix_of(max.value, size, is_max_text), is_max_text))
        max = {std::move(*above), false};
    }
  }
  if (std::max(min.value.size(), max.value.size()) > std::max(size, max_whole_bound_bytes)) return {};
  return std::pair(std::move(min), std::move(max));
}

/// Keeps the bound that lies further towards `side`, and an exact one of two that are equal.
void widen(const Bound*& bound, const Bound& other, SortOrder order, std::partial_ordering side) {
  const std::partial_ordering relation = bound == nullptr ? side : compare_plain(order, other.value, bound->value);
  if (relation == side || (relation == 0 && other.is_exact)) bound = &other;
}

bool are_all_bounded(std::span<const PageSummary> pages) {
  return std::ranges::all_of(pages, [](const PageSummary& page) { return page.bounds || page.values == 0; });
}

}  // namespace

BoundaryOrder boundary_order_of(SortOrder order, std::span<const PageSummary> pages) {
  bool rises = false;
  bool falls = false;
  const std::pair<Bound, Bound>* previous = nullptr;
  for (const PageSummary& page : pages) {
    if (!page.bounds) continue;
    if (previous != nullptr) {
      const std::partial_ordering low = compare_plain(order, page.bounds->first.value, previous->first.value);
      const std::partial_ordering high = compare_plain(order, page.bounds->second.value, previous->second.value);
      rises |= low > 0 || high > 0;
      falls |= low < 0 || high < 0;
    }
    previous = &*page.bounds;
  }
  return !falls ? BoundaryOrder::ascending : !rises ? BoundaryOrder::descending : BoundaryOrder::unordered;
}

void BoundsFinder::add(const encoding::ValueBlock& values) {
  if (!plan_.statistics || plan_.order == SortOrder::none || values.count == 0) return;
  if (plan_.format.has_strings()) {
    return plan_.order == SortOrder::floating ? add_halves(values.as<std::string_view>())
                                              : add_strings(values.as<std::string_view>());
  }
  if (plan_.format.width == 4) return add_words(values.as<std::uint32_t>());
  if (plan_.format.width == 8) return add_words(values.as<std::uint64_t>());
  std::uint8_t all = 1;
  std::uint8_t any = 0;
  for (const std::uint8_t boolean : values.as<std::uint8_t>()) {
    all &= boolean;
    any |= boolean;
  }
  ranks_.include({all, any});
}

template <class Word>
void BoundsFinder::add_words(std::span<const Word> words) {
  const encoding::RankRange ranks = encoding::rank_range(words, word_order_of(plan_.order));
  ranks_.include(ranks);
  const std::int64_t infinity = infinity_bits(sizeof(Word));
  if (plan_.order == SortOrder::floating && (ranks.high > infinity || ranks.low < ~infinity)) {
    nan_count_ +=
        std::ranges::count_if(words, [=](Word word) { return static_cast<Word>(word << 1) >> 1 > Word(infinity); });
  }
}

void BoundsFinder::add_halves(std::span<const std::string_view> halves) {
  encoding::RankRange ranks;
  for (const std::string_view half : halves) {
    const auto bits = load<std::uint16_t>(half.data());
    const auto rank = static_cast<std::int16_t>(bits ^ (bits >> 15) * 0x7FFF);
    ranks.include({rank, rank});
    nan_count_ += (bits & 0x7FFF) > infinity_bits(2) ? 1 : 0;
  }
  ranks_.include(ranks);
}

/// Most strings are seen to lie between the bounds from their first 16 bytes alone.
void BoundsFinder::add_strings(std::span<const std::string_view> strings) {
  const SortOrder order = plan_.order;
  const bool is_signed = order == SortOrder::big_endian;
  const std::uint64_t sign = std::uint64_t{is_signed ? 1U : 0U} << 63;
  // Leading bytes tell nothing of numbers whose lengths differ, or which end with their highest byte.
  const bool are_keys_ordered = !(is_signed && plan_.format.width == 0) && order != SortOrder::wide_timestamp;
  const auto head_of = [=](std::string_view string) { return leading_word(string, 0) ^ sign; };
  const auto key_of = [=](std::string_view string) {
    return are_keys_ordered ? UInt128{head_of(string)} << 64 | leading_word(string, 1) : 0;
  };

  std::string_view min = strings[0];
  std::string_view max = min;
  UInt128 min_key = key_of(min);
  UInt128 max_key = min_key;
  for (const std::string_view string : strings.subspan(1)) {
    // The first word alone mostly decides.
    if (const std::uint64_t head = head_of(string); head > min_key >> 64 && head < max_key >> 64) [[likely]]
      continue;
    const UInt128 key = key_of(string);
    if (key > max_key || (key == max_key && compare_plain(order, string, max) > 0)) {
      max = string;
      max_key = key;
    } else if (key < min_key || (key == min_key && compare_plain(order, string, min) < 0)) {
      min = string;
      min_key = key;
    }
  }
  if (!strings_) strings_.emplace(min, max);
  if (compare_plain(order, min, strings_->first) < 0) strings_->first = min;
  if (compare_plain(order, max, strings_->second) > 0) strings_->second = max;
}

std::pair<Bound, Bound> BoundsFinder::word_bounds() const {
  const std::size_t width = plan_.format.width;
  const WordOrder order = word_order_of(plan_.order);
  const auto bound_of = [&](std::int64_t rank) {
    const std::uint64_t word = width == 8   ? encoding::rank_of<std::uint64_t>(rank, order)
                               : width == 4 ? encoding::rank_of<std::uint32_t>(rank, order)
                               : width == 2 ? encoding::rank_of<std::uint16_t>(rank, order)
                                            : rank;
    return Bound{std::string(reinterpret_cast<const char*>(&word), std::min(width, sizeof word))};
  };
  // The format wants a zero bound to cover both zeros, whose ranks are -1 and 0.
  const bool is_floating = order == WordOrder::floating;
  return {bound_of(is_floating && ranks_.low == 0 ? -1 : ranks_.low),
          bound_of(is_floating && ranks_.high == -1 ? 0 : ranks_.high)};
}

void BoundsFinder::finish(PageSummary& page) {
  page.nan_count = nan_count_;
  // DuckDB ranks NaN above all numbers and yet prunes by the maximum, so it would lose rows to bounds that leave NaN
  // out.
  if (ranks_.low <= ranks_.high && page.nan_count == 0) page.bounds = word_bounds();
  if (strings_) page.bounds = string_bounds(plan_, {std::move(strings_->first)}, {std::move(strings_->second)});
  nan_count_ = 0;
  ranks_ = {};
  strings_.reset();
}

thrift::Statistics chunk_statistics(const ColumnPlan& plan, std::span<const PageSummary> pages) {
  std::size_t nulls = 0;
  std::size_t nans = 0;
  const Bound* min = nullptr;
  const Bound* max = nullptr;
  for (const PageSummary& page : pages) {
    nulls += page.levels - page.values;
    nans += page.nan_count;
    if (!page.bounds) continue;
    widen(min, page.bounds->first, plan.order, std::partial_ordering::less);
    widen(max, page.bounds->second, plan.order, std::partial_ordering::greater);
  }
  thrift::Statistics statistics;
  statistics.__set_null_count(static_cast<std::int64_t>(nulls));
  if (plan.order == SortOrder::floating) statistics.__set_nan_count(static_cast<std::int64_t>(nans));
  if (min == nullptr || !are_all_bounded(pages)) return statistics;
  statistics.__set_min_value(min->value);
  statistics.__set_max_value(max->value);
  statistics.__set_is_min_value_exact(min->is_exact);
  statistics.__set_is_max_value_exact(max->is_exact);
  // Old readers know only these two fields, which they compare as signed numbers.
  if (!plan.format.has_strings() && (plan.order != SortOrder::unsigned_integer || plan.format.width == 1)) {
    statistics.__set_min(min->value);
    statistics.__set_max(max->value);
  }
  return statistics;
}

std::optional<thrift::ColumnIndex> column_index(const ColumnPlan& plan, std::span<const PageSummary> pages) {
  if (!plan.statistics || plan.order == SortOrder::none || !are_all_bounded(pages)) return {};
  thrift::ColumnIndex index;
  index.boundary_order = static_cast<std::int32_t>(boundary_order_of(plan.order, pages));
  index.__isset.null_counts = true;
  for (const PageSummary& page : pages) {
    index.null_pages.push_back(!page.bounds);
    index.min_values.push_back(page.bounds ? page.bounds->first.value : std::string());
    index.max_values.push_back(page.bounds ? page.bounds->second.value : std::string());
    index.null_counts.push_back(static_cast<std::int64_t>(page.levels - page.values));
  }
  if (plan.order == SortOrder::floating) index.__set_nan_counts(std::vector<std::int64_t>(pages.size()));
  return index;
}

}  // namespace inlay::parquet
