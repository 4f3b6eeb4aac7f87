#pragma once

#include <inlay/data_type.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace inlay {

// Keys of a field's metadata.
constexpr std::string_view field_id_key = "PARQUET:field_id";
constexpr std::string_view annotation_key = "inlay:annotation";
constexpr std::string_view extension_name_key = "ARROW:extension:name";
constexpr std::string_view extension_metadata_key = "ARROW:extension:metadata";

constexpr std::string_view uuid_extension = "arrow.uuid";
constexpr std::string_view json_extension = "arrow.json";
constexpr std::string_view variant_extension = "arrow.parquet.variant";

/// Replaces the value of `key`, or adds it.
inline void set_entry(Metadata& entries, std::string key, std::string value) {
  const auto entry = std::ranges::find(entries, key, &Metadata::value_type::first);
  if (entry != entries.end()) {
    entry->second = std::move(value);
  } else {
    entries.emplace_back(std::move(key), std::move(value));
  }
}

/// As `set_entry` for each of `more`, in linear time.
void set_entries(Metadata& entries, const Metadata& more);

inline void erase_entry(Metadata& entries, std::string_view key) {
  std::erase_if(entries, [&](const auto& entry) { return entry.first == key; });
}

/// Whether two fields of one type have the same metadata at every depth.
inline bool have_same_metadata(const Field& a, const Field& b) {
  return a.metadata == b.metadata && std::ranges::equal(a.type.fields(), b.type.fields(), have_same_metadata);
}

/// The pairs that are in both.
Metadata common_entries(const Metadata& a, const Metadata& b);

}  // namespace inlay
