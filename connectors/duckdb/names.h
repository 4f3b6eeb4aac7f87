#pragma once

#include <fmt/format.h>
#include <inlay/data_type.h>

#include <algorithm>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "base/words.h"

namespace inlay::sql {

/// Gives each name that repeats an earlier one, in any case, the first of the endings `_1`, `_2` and so on that is
/// free.
inline void make_distinct(std::span<std::string> names) {
  std::unordered_set<std::string> taken;
  for (const std::string& name : names) taken.insert(to_lower(name));
  std::unordered_map<std::string, int> endings;
  for (std::string& name : names) {
    const auto [ending, is_first] = endings.emplace(to_lower(name), 0);
    if (is_first) continue;
    const std::string stem = name;
    do {
      name = fmt::format("{}_{}", stem, ++ending->second);
    } while (!taken.insert(to_lower(name)).second);
  }
}

/// Whether scans and filters can tell this column from all others by its name.
inline bool has_own_name(const Schema& schema, std::size_t column) {
  const std::string& name = schema[column].name;
  const auto is_confusable = [&](const Field& other) {
    return other.name == name || (other.type.is_nested() && name.starts_with(other.name + '.'));
  };
  return !name.empty() && std::ranges::count_if(schema.fields(), is_confusable) == 1;
}

}  // namespace inlay::sql
