#include "metadata/entries.h"

#include <unordered_map>

namespace inlay {
namespace {

/// Where each key first stands.
std::unordered_map<std::string_view, std::size_t> positions_of(const Metadata& entries) {
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t i = 0; i < entries.size(); ++i) positions.emplace(entries[i].first, i);
  return positions;
}

}  // namespace

void set_entries(Metadata& entries, const Metadata& more) {
  if (more.empty()) return;
  entries.reserve(entries.size() + more.size());  // The keys stay where they are.
  auto positions = positions_of(entries);
  for (const auto& [key, value] : more) {
    const auto [found, is_new] = positions.emplace(key, entries.size());
    if (is_new) entries.emplace_back(key, "");
    entries[found->second].second = value;
  }
}

Metadata common_entries(const Metadata& a, const Metadata& b) {
  if (a == b) return a;
  const auto positions = positions_of(b);
  Metadata common;
  for (const auto& entry : a) {
    const auto found = positions.find(entry.first);
    if (found != positions.end() && b[found->second] == entry) common.push_back(entry);
  }
  return common;
}

}  // namespace inlay
