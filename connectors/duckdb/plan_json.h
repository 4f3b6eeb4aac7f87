#pragma once

#include <simdjson.h>

#include <string_view>

// The optimised plan, as `json_serialize_plan` gives it. A member that is missing throws simdjson::simdjson_error.

namespace inlay::sql {

using Json = simdjson::dom::element;

/// Empty unless the node is an object with such a text.
inline std::string_view text_in(Json node, std::string_view key) {
  std::string_view text;
  return node[key].get(text) == simdjson::SUCCESS ? text : "";
}

/// Calls `action` for each item of an array, or each member of an object.
template <class Action>
void for_each_part(Json node, const Action& action) {
  if (node.is_array()) {
    for (const Json item : node) action(item);
  } else if (node.is_object()) {
    for (const auto member : simdjson::dom::object(node)) action(member.value);
  }
}

/// Calls `action` for each object at any depth whose `type` is this.
template <class Action>
void for_each_node(Json node, std::string_view type, const Action& action) {
  if (text_in(node, "type") == type) action(node);
  for_each_part(node, [&](Json part) { for_each_node(part, type, action); });
}

}  // namespace inlay::sql
