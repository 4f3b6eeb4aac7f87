#include "parquet/write/leaf_check.h"

#include <algorithm>

#include "base/fail.h"
#include "columnar/entry_marks.h"
#include "columnar/layouts.h"
#include "columnar/map_keys.h"
#include "columnar/validate.h"
#include "parquet/write/leaf_values.h"
#include "parquet/write/shredder.h"

namespace inlay::parquet {
namespace {

constexpr std::size_t levels_checked_at_once = 8192;
/// A page holds whole rows and less than 2 GiB.
constexpr std::size_t max_row_bytes = std::size_t{5} << 28;

[[noreturn]] void refuse_row(ErrorKind kind, std::size_t row, std::string reason) {
  throw Error(kind, std::move(reason), {.row = static_cast<std::int64_t>(row)});
}

/// Reads only the slots that the batch spans, so that writing a large array slice by slice takes linear time.
void check_arrays(const LeafSource& source, DictionaryWatch& dictionary, std::size_t rows, int threads) {
  const std::span<const LeafSource::Step> steps = source.steps();
  ItemRange slots{0, rows};
  for (std::size_t depth = 0; depth < steps.size(); ++depth) {
    const Array& array = *steps[depth].array;
    try {
      validate_top_level(slots.count == array.length() ? array : Array(array.slice(slots.first, slots.count).parts()),
                         threads);
    } catch (const Error& error) {
      if (!error.place().row) throw;
      refuse_row(error.kind(), source.row_of(slots.first + *error.place().row, depth), error.message());
    }
    if (depth + 1 < steps.size()) slots = steps[depth].descend(slots);
  }
  if (!source.is_dictionary()) return;
  checked_offset<std::uint32_t>(source.values().length());
  try {
    // The watch keeps a dictionary alive, which pays only for one that is much work beside the rows.
    constexpr std::size_t few_entries = 4096;
    const bool is_long = source.values().length() > std::max(slots.count, few_entries);
    is_long ? dictionary.validate(source.values()) : source.values().validate();
  } catch (const Error& error) {
    fail(error.kind(), "in the dictionary, {}", error.message());
  }
}

/// Checks the maps of which this is the first column, so that each is checked once.
void check_map_keys(const LeafSource& source, std::size_t rows) {
  const std::span<const LeafSource::Step> steps = source.steps();
  for (std::size_t depth = 0; depth < steps.size(); ++depth) {
    const LeafSource::Step& step = steps[depth];
    if (step.array->type().id() != TypeId::map || step.node->first_column != steps.back().node->first_column) continue;
    const ItemRange slots = source.slots_of({0, rows}, depth);
    const Array maps = step.array->slice(slots.first, slots.count);
    // A key of several columns has arrays that are not on this column's path, and may not have been checked yet.
    if (step.node->children[0].children[0].column_count > 1) spanned_items(maps).field(0).validate();
    for (RepeatedKey& key : find_repeated_keys(maps)) {
      const std::size_t slot = slots.first + key.row;
      if (source.is_below_null(slot, depth)) continue;
      refuse_row(ErrorKind::invalid_input, source.row_of(slot, depth), std::move(key.message));
    }
  }
}

void check_row_sizes(const LeafSource& source, std::size_t rows, const Limits& limits) {
  const std::size_t most = std::min(limits.max_record_bytes, max_row_bytes);
  if (source.raw_size({0, rows}) <= most) return;
  const auto check = [&](const auto& self, ItemRange part) -> void {
    const std::size_t size = source.raw_size(part);
    if (size <= most) return;
    if (part.count == 1) {
      refuse_row(ErrorKind::limit, part.first,
                 fmt::format("the row takes about {} bytes, and max_record_bytes allows {}", size, most));
    }
    self(self, {part.first, part.count / 2});
    self(self, {part.first + part.count / 2, part.count - part.count / 2});
  };
  check(check, {0, rows});
}

bool may_have_refused_null(const LeafSource& source) {
  const auto is_refused = [](const LeafSource::Step& step) {
    return !step.node->field.nullable && step.array->null_count() != 0;
  };
  return std::ranges::any_of(source.steps(), is_refused) || is_refused({source.steps().back().node, &source.values()});
}

/// The next rows to shred at once, from `first` on.
ItemRange rows_from(const LeafSource& source, std::size_t first, std::size_t rows) {
  return {first, source.rows_within({first, std::min(levels_checked_at_once, rows - first)}, levels_checked_at_once)};
}

/// A refused null, or a value that the column cannot store, is an error only if it would be written. It is none below a
/// null list or struct, or in a dictionary's unused entry.
void check_present_values(const LeafSource& source, const LeafValues& values, std::size_t rows,
                          const AllocatorPtr& allocator) {
  Shredder shredder(source, allocator);
  for (ItemRange part; part.first < rows; part.first += part.count) {
    part = rows_from(source, part.first, rows);
    if (!values.find_unstorable(shredder.shred(part).values)) continue;
    for (std::size_t row = part.first; row < part.first + part.count; ++row) {
      if (auto reason = values.find_unstorable(shredder.shred({row, 1}).values)) {
        refuse_row(ErrorKind::invalid_input, row, std::move(*reason));
      }
    }
  }
}

/// A byte for each entry of the dictionary. The first rows often use them all, which ends the search.
Buffer find_used_entries(const LeafSource& source, std::size_t rows, const AllocatorPtr& allocator) {
  EntryMarks marks(source.values().length(), allocator);
  Shredder shredder(source, allocator);
  for (ItemRange part; part.first < rows && !marks.are_all_used(); part.first += part.count) {
    part = rows_from(source, part.first, rows);
    const SlotList entries = shredder.shred(part).values;
    marks.mark(std::span(entries.positions, entries.count));
  }
  return marks.finish();
}

}  // namespace

void check_leaf(LeafSource& source, DictionaryWatch& dictionary, const ColumnPlan& plan, const Limits& limits,
                int threads, const AllocatorPtr& allocator) {
  const std::size_t rows = source.steps()[0].array->length();
  at_place([&] { return Place{.column = plan.column->dotted_path()}; },
           [&] {
             check_arrays(source, dictionary, rows, threads);
             check_map_keys(source, rows);
             source.measure_strings();
             check_row_sizes(source, rows, limits);
             const LeafValues values(source.values(), plan, allocator);
             const ItemRange slots =
                 source.is_dictionary() ? ItemRange{0, source.values().length()} : source.leaf_slots_of({0, rows});
             if (may_have_refused_null(source) || values.find_unstorable({slots.first, slots.count})) {
               check_present_values(source, values, rows, allocator);
             }
             if (source.has_categories()) source.set_used_categories(find_used_entries(source, rows, allocator));
           });
}

}  // namespace inlay::parquet
