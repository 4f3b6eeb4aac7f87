#include "parquet/read/variant_projection.h"

#include <algorithm>
#include <cassert>

#include "columnar/variant/fields.h"
#include "compute/cast.h"
#include "metadata/entries.h"

namespace inlay::parquet {
namespace {

const FieldNode* struct_child(const FieldNode* parent, std::string_view name) noexcept {
  if (parent == nullptr || parent->field.type.id() != TypeId::structure) return nullptr;
  const auto found = std::ranges::find(parent->children, name,
                                       [](const FieldNode& child) { return std::string_view(child.field.name); });
  return found != parent->children.end() ? &*found : nullptr;
}

/// Returns whether the metadata is needed too.
bool want_of_group(ChosenField& field, const FieldNode& group, const Field& projected, const IsAllNull& is_all_null) {
  const FieldNode* typed = struct_child(&group, variant::typed_value_name);
  const FieldNode* value = struct_child(&group, variant::value_name);
  if (!variant::is_group(group.field.type) || (typed == nullptr && value == nullptr)) {
    field.want(group);  // It holds no value, or is to be refused as its rows are read.
    return false;
  }
  if (projected.type.id() == TypeId::structure && !variant::is_variant(projected)) {
    bool needs_metadata = false;
    for (const Field& member : projected.type.fields()) {
      const FieldNode* shredded = struct_child(typed, member.name);
      if (shredded == nullptr && value != nullptr) field.want(*value);
      needs_metadata |= shredded == nullptr || want_of_group(field, *shredded, member, is_all_null);
    }
    return needs_metadata;
  }

  if (typed != nullptr) field.want(*typed);
  const bool needs_value =
      value != nullptr &&
      (typed == nullptr ||
       !is_all_null(value->first_column, field.columns[value->first_column - field.node.first_column]));
  if (needs_value) field.want(*value);
  const bool may_be_object = needs_value || typed == nullptr || !typed->children.empty();
  return may_be_object && (variant::is_variant(projected) || projected.extension_name() == json_extension);
}

}  // namespace

void want_of_variant(ChosenField& field, const FieldNode& node, const Field& projected, const IsAllNull& is_all_null) {
  const FieldNode* metadata = struct_child(&node, variant::metadata_name);
  if (variant::is_variant(projected) || metadata == nullptr) return field.want(node);
  if (want_of_group(field, node, projected, is_all_null)) field.want(*metadata);
}

bool lies_in_variant(const FieldNode& node, std::size_t column) noexcept {
  if (variant::is_variant(node.field)) return true;
  const auto after = std::ranges::upper_bound(node.children, column, {}, &FieldNode::first_column);
  return after != node.children.begin() && lies_in_variant(after[-1], column);
}

StringLayout layout_in_variant(const FieldNode& leaf, bool is_whole, StringLayout wanted) noexcept {
  if (leaf.field.name == variant::typed_value_name) return wanted;
  // A whole Variant hands its bytes on as they are. A part of one looks at few of them.
  return is_whole ? StringLayout::offsets : StringLayout::view;
}

Field with_projected_variants(Field stored, const Field& projected, StringLayout strings) {
  if (variant::is_variant(stored)) {
    stored = projected;
    stored.type = compute::with_string_layout(projected, strings);
  } else if (variant::holds_variant(stored)) {
    std::vector<Field> children;
    assert(stored.type.fields().size() == projected.type.fields().size());
    for (const Field& child : stored.type.fields()) {
      children.push_back(with_projected_variants(child, projected.type.fields()[children.size()], strings));
    }
    stored.type = stored.type.with_fields(std::move(children));
  }
  return stored;
}

}  // namespace inlay::parquet
