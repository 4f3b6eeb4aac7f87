#include "parquet/write/shredder.h"

#include <algorithm>
#include <cstring>

#include "columnar/layouts.h"
#include "encoding/bit_select.h"
#include "encoding/encode_kernels.h"

namespace inlay::parquet {
namespace {

/// Writes where each of a list's slots starts, and the last ends, counted from the first's items.
void copy_list_offsets(const Array& list, ItemRange slots, std::uint32_t* __restrict offsets) {
  if (list.type().layout() == Layout::fixed_list) {
    const auto size = static_cast<std::uint32_t>(list.type().list_size());
    for (std::size_t i = 0; i <= slots.count; ++i) offsets[i] = static_cast<std::uint32_t>(i) * size;
    return;
  }
  visit_offset(list.type(), [&]<class Offset>(Offset) {
    const Offset* source = list.unchecked_offsets<Offset>().data() + slots.first;
    const Offset first = source[0];
    for (std::size_t i = 0; i <= slots.count; ++i) offsets[i] = static_cast<std::uint32_t>(source[i] - first);
  });
}

/// Most lists are short, and a copy of fixed size needs no branch. The excess is overwritten, or lands in the padding.
void copy_levels(const std::uint8_t* from, std::size_t count, std::uint8_t* to) noexcept {
  constexpr std::size_t short_list = 32;
  if (count <= short_list) [[likely]] {
    std::memcpy(to, from, short_list);
  } else {
    std::memcpy(to, from, count);
  }
}

struct Splice {
  Bytes lists;            ///< Their definition levels.
  std::uint8_t present;   ///< The level of a list that is not null.
  std::uint8_t depth;     ///< The repetition level that starts one.
  std::uint32_t* starts;  ///< Where each list starts: among its items' levels before, and in the output after.
  const std::uint8_t* item_repetition;
  const std::uint8_t* item_definition;
  std::uint8_t* repetition;
  std::uint8_t* definition;
};

/// A list with items takes their levels, the first repeating at the list's own depth. Any other list has one level.
/// Levels that are the same for all items are not copied: the output has been filled with them.
template <bool copies_repetition, bool copies_definition>
void splice_lists(const Splice job) noexcept {
  const std::uint8_t filled = copies_definition ? 0 : job.definition[0];
  std::uint32_t end = 0;
  for (std::size_t i = 0; i < job.lists.size(); ++i) {
    const std::uint32_t first = job.starts[i];
    job.starts[i] = end;
    std::uint32_t size = job.starts[i + 1] - first;
    if constexpr (copies_definition) size *= job.lists[i] == job.present ? 1 : 0;  // Without gaps, nulls span nothing.
    if constexpr (copies_repetition) copy_levels(job.item_repetition + first, size, job.repetition + end);
    if constexpr (copies_definition) copy_levels(job.item_definition + first, size, job.definition + end);
    const std::uint32_t is_empty = size == 0 ? 1 : 0;
    const std::uint8_t of_item = copies_definition ? job.item_definition[first] : filled;
    // The list's own level if it has no items, and otherwise the first item's. A branch here would be mispredicted.
    job.definition[end] = of_item ^ ((of_item ^ job.lists[i]) & (0 - is_empty));
    job.repetition[end] = job.depth;
    end += size + is_empty;
  }
  job.starts[job.lists.size()] = end;
}

}  // namespace

Shredder::Shredder(const LeafSource& source, const AllocatorPtr& allocator)
    : source_(source),
      spliced_{ByteVector(allocator), ByteVector(allocator), PooledVector<std::uint32_t>(allocator)},
      spare_{ByteVector(allocator), ByteVector(allocator), PooledVector<std::uint32_t>(allocator)},
      scratch_(allocator),
      positions_(allocator) {
  const std::size_t lists = source.steps().back().node->repetition;
  for (std::size_t i = 0; i <= lists; ++i) tiers_.push_back({.definition = ByteVector(allocator)});
}

void Shredder::Tier::fill_definition() {
  if (has_gaps) return;
  has_gaps = true;
  definition.clear();
  definition.append(slots.count + 1, level);  // One more, so that even an empty tier has padding to read.
  definition.resize(slots.count);
}

ShreddedRows Shredder::shred(ItemRange rows) {
  descend(rows);
  Tier& leaf = tiers_.back();
  if (tiers_.size() == 1) return {rows.count, {}, leaf.has_gaps ? Bytes(leaf.definition) : Bytes(), find_values()};

  for (std::size_t tier = tiers_.size() - 1; tier != 0; --tier) splice(tiers_[tier - 1], tiers_[tier]);
  return {spliced_.definition.size(), spliced_.repetition, spliced_.definition, find_values()};
}

void Shredder::descend(ItemRange rows) {
  const std::span<const LeafSource::Step> steps = source_.steps();
  Tier* tier = tiers_.data();
  tier->slots = rows;
  tier->level = 0;
  tier->has_gaps = false;
  for (std::size_t depth = 0;; ++depth) {
    tier->depth = depth;
    apply_validity(*tier);
    if (depth + 1 == steps.size()) return;
    const ItemRange below = steps[depth].descend(tier->slots);
    if (!steps[depth].array->type().is_list()) {
      tier->slots = below;
      continue;
    }
    const Tier& lists = *tier++;
    tier->slots = below;
    tier->level = lists.level + 1;
    tier->has_gaps = false;
    if (lists.has_gaps) hide_items_of_nulls(lists, *tier);
  }
}

/// Leaves a byte for each slot in `scratch_`, unless the array has no nulls.
bool Shredder::find_valid_slots(const Array& array, ItemRange slots) {
  const bool has_null_entries = array.type().id() == TypeId::dictionary && array.dictionary().null_count() != 0;
  if (slots.count == 0 || (array.null_count() == 0 && !has_null_entries)) return false;
  scratch_.clear();
  if (array.validity().data != nullptr) {
    encoding::unpack_to_bytes(array.validity().subspan(slots.first, slots.count), scratch_.extend(slots.count));
  } else {
    scratch_.append(slots.count, array.null_count() == 0 ? 1 : 0);
  }
  for (std::size_t i = 0; has_null_entries && i < slots.count; ++i) {
    if (scratch_[i] != 0 && array.dictionary().is_null(array.index_at(slots.first + i))) scratch_[i] = 0;
  }
  return true;
}

void Shredder::apply_validity(Tier& tier) {
  const auto [node, array] = source_.steps()[tier.depth];
  const std::size_t count = tier.slots.count;
  const bool has_nulls = find_valid_slots(*array, tier.slots);
  if (has_nulls) tier.fill_definition();
  const std::uint8_t level = tier.level;
  tier.level = node->definition;
  std::uint8_t* __restrict definition = tier.definition.data();
  const std::uint8_t* valid = scratch_.data();

  for (std::size_t i = 0; has_nulls && !node->field.nullable && i < count; ++i) {
    if (definition[i] == level && valid[i] == 0) {
      const auto row = static_cast<std::int64_t>(source_.row_of(tier.slots.first + i, tier.depth));
      throw Error(ErrorKind::invalid_input, fmt::format("the required field {} is null", quote(node->field.name)),
                  {.row = row});
    }
  }
  if (node->definition == level || !tier.has_gaps) return;
  if (has_nulls) {
    for (std::size_t i = 0; i < count; ++i) definition[i] += (definition[i] == level ? 1 : 0) & valid[i];
  } else {
    for (std::size_t i = 0; i < count; ++i) definition[i] += definition[i] == level ? 1 : 0;
  }
}

/// Arrow lets a null list span items. They get level 0, from which nothing below a list rises.
void Shredder::hide_items_of_nulls(const Tier& lists, Tier& items) const {
  const Array& list = *source_.steps()[lists.depth].array;
  PooledVector<std::uint32_t> offsets(lists.slots.count + 1, scratch_.allocator());
  copy_list_offsets(list, lists.slots, offsets.data());
  std::uint32_t hidden = 0;
  for (std::size_t i = 0; i < lists.slots.count; ++i) {
    hidden |= (offsets[i + 1] - offsets[i]) * (lists.definition[i] != lists.level ? 1U : 0U);
  }
  if (hidden == 0) return;
  items.fill_definition();
  for (std::size_t i = 0; i < lists.slots.count; ++i) {
    if (lists.definition[i] != lists.level) std::memset(&items.definition[offsets[i]], 0, offsets[i + 1] - offsets[i]);
  }
}

void Shredder::splice(Tier& lists, const Tier& items) {
  const auto [node, array] = source_.steps()[lists.depth];
  const bool are_leaf_items = &items == &tiers_.back();
  const std::size_t count = lists.slots.count;
  std::swap(spliced_, spare_);
  spliced_.starts.clear();
  std::uint32_t* starts = spliced_.starts.extend(count + 1);
  copy_list_offsets(*array, lists.slots, starts);
  for (std::size_t i = 0; !are_leaf_items && i <= count; ++i) starts[i] = spare_.starts[starts[i]];

  lists.fill_definition();
  const std::size_t most = starts[count] + count + 1;
  spliced_.repetition.clear();
  spliced_.definition.clear();
  const Splice job{.lists = lists.definition,
                   .present = lists.level,
                   .depth = node->repetition,
                   .starts = starts,
                   .item_repetition = spare_.repetition.data(),
                   .item_definition = (are_leaf_items ? items.definition : spare_.definition).data(),
                   .repetition = spliced_.repetition.extend(most),
                   .definition = spliced_.definition.extend(most)};
  if (are_leaf_items) std::memset(job.repetition, job.depth + 1, most);
  if (are_leaf_items && !items.has_gaps) {
    std::memset(job.definition, items.level, most);
    splice_lists<false, false>(job);
  } else if (are_leaf_items) {
    splice_lists<false, true>(job);
  } else {
    splice_lists<true, true>(job);
  }
  spliced_.repetition.resize(starts[count]);
  spliced_.definition.resize(starts[count]);
}

SlotList Shredder::find_values() {
  const Tier& leaf = tiers_.back();
  SlotList slots{leaf.slots.first, leaf.slots.count};
  if (slots.count == 0 || (!leaf.has_gaps && !source_.is_dictionary())) return slots;
  positions_.clear();
  std::uint32_t* positions = positions_.extend(slots.count);
  if (leaf.has_gaps) {
    scratch_.clear();
    pack_at_least(leaf.definition, leaf.level, scratch_.extend(bytes_for_bits(slots.count)));
    slots = {slots.first, encoding::list_set_bits({scratch_.data(), 0, slots.count}, positions), positions};
  }
  if (!source_.is_dictionary()) return slots;
  visit_integer(source_.leaf().type().index_type(), [&]<class Index>(Index) {
    const Index* indices = source_.leaf().unchecked_values<Index>().data();
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 index is a number, and is known not to be negative.
    for (std::size_t i = 0; i < slots.count; ++i) positions[i] = static_cast<std::uint32_t>(indices[slots[i]]);
  });
  return {0, slots.count, positions};
}

}  // namespace inlay::parquet
