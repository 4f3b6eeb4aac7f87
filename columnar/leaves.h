#pragma once

#include <inlay/data_type.h>

#include <algorithm>
#include <span>
#include <vector>

// The leaves of a schema are its fields that are not nested, depth first. A dictionary is a leaf.

namespace inlay {

template <class Visit>
void for_each_leaf_type(std::span<const Field> fields, Visit&& visit) {
  for (const Field& field : fields)
    field.type.is_nested() ? for_each_leaf_type(field.type.fields(), visit) : visit(field.type);
}

inline std::vector<DataType> leaf_types(const Schema& schema) {
  std::vector<DataType> types;
  for_each_leaf_type(schema.fields(), [&](const DataType& type) { types.push_back(type); });
  return types;
}

/// The fields, with `change(leaf)` in place of each leaf.
template <class Change>
std::vector<Field> with_leaves(std::span<const Field> given, Change&& change) {
  std::vector<Field> fields(given.begin(), given.end());
  for (Field& field : fields) {
    if (field.type.is_nested()) {
      field.type = field.type.with_fields(with_leaves(field.type.fields(), change));
    } else {
      field = change(std::move(field));
    }
  }
  return fields;
}

/// The fields, with `change(type)` in place of each leaf's type.
template <class Change>
std::vector<Field> with_leaf_types(std::span<const Field> given, Change&& change) {
  return with_leaves(given, [&](Field leaf) {
    leaf.type = change(leaf.type);
    return leaf;
  });
}

/// The fields, with binary in place of the text in those that are named. See ScanRequest::as_binary.
inline std::vector<Field> with_text_as_binary(std::vector<Field> fields, std::span<const std::string> names) {
  const auto as_binary = [](const DataType& type) { return type.is_string() ? TypeId::binary : type; };
  for (Field& field : fields) {
    if (std::ranges::count(names, field.name) != 0) field = with_leaf_types({&field, 1}, as_binary)[0];
  }
  return fields;
}

}  // namespace inlay
