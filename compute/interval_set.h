#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace inlay::compute {

/// Any union of ranges of an ordered type, as the keys at which membership flips. For integers, `x < 3 OR x = 7` starts
/// inside and has the edges 3, 7 and 8.
template <class Key>
struct IntervalSet {
  bool starts_inside = false;  ///< Whether keys below the first edge belong.
  std::vector<Key> edges{};    ///< Strictly rising. An edge belongs to the interval above it.

  /// The number of the interval that holds `key`, which is how many edges lie at or below it.
  template <class Other>
  std::size_t interval_of(const Other& key) const {
    return std::upper_bound(edges.begin(), edges.end(), key) - edges.begin();
  }
  bool is_inside(std::size_t interval) const noexcept { return starts_inside != (interval % 2 != 0); }
  template <class Other>
  bool contains(const Other& key) const {
    return is_inside(interval_of(key));
  }

  bool operator==(const IntervalSet&) const = default;

  /// The keys that belong to at least `needed` of the sets: 1 gives their union, and their number the intersection.
  /// It sweeps over all edges in order, and counts in `depth` how many sets it is inside.
  static IntervalSet covered_by(std::span<const IntervalSet* const> sets, std::size_t needed) {
    std::size_t depth = 0;
    std::vector<std::pair<Key, bool>> entries;  // An edge, and whether its set begins there.
    for (const IntervalSet* set : sets) {
      depth += set->starts_inside ? 1 : 0;
      for (std::size_t i = 0; i < set->edges.size(); ++i) entries.emplace_back(set->edges[i], set->is_inside(i + 1));
    }
    std::ranges::sort(entries);
    IntervalSet covered{.starts_inside = depth >= needed};
    for (std::size_t i = 0; i < entries.size(); ++i) {
      depth = entries[i].second ? depth + 1 : depth - 1;
      if (i + 1 < entries.size() && entries[i + 1].first == entries[i].first) continue;
      if ((depth >= needed) != covered.is_inside(covered.edges.size())) covered.edges.push_back(entries[i].first);
    }
    return covered;
  }
};

}  // namespace inlay::compute
