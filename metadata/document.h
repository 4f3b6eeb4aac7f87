#pragma once

#include <inlay/data_type.h>

#include <string_view>
#include <unordered_map>

#include "metadata/json.h"

namespace inlay::metadata {

/// The new name of each column that gets one, by its old name.
using NewNames = std::unordered_map<std::string_view, std::string_view>;

/// The new name, if `value` is a string with an old one, and otherwise `value`.
inline Json renamed_string(const Json& value, const NewNames& names) {
  const auto found = value.is_string() ? names.find(value.text()) : names.end();
  return found != names.end() ? Json::string(found->second) : value;
}

/// One side of a join: its columns, and the JSON document that one tool keeps about them.
struct JoinInput {
  const Schema& schema;
  Json document;  ///< Null if the input has none.

  /// The column of that name, unless the input lacks it or it has the null type.
  const Field* typed_column(std::string_view name) const {
    const auto index = schema.find(name);
    return index && schema[*index].type.id() != TypeId::null ? &schema[*index] : nullptr;
  }
};

/// Finds the objects of a JSON array by name. The array must outlive it.
class EntryIndex {
 public:
  template <class NameOf>
  EntryIndex(const Json& array, NameOf name_of) {
    for (const Json& entry : array.items()) {
      if (entry.is_object()) entries_.emplace(name_of(entry), &entry);
    }
  }

  /// Null if there is none.
  const Json& operator[](std::string_view name) const {
    const auto found = entries_.find(name);
    return found != entries_.end() ? *found->second : none_;
  }

 private:
  std::unordered_map<std::string_view, const Json*> entries_;
  Json none_;
};

}  // namespace inlay::metadata
