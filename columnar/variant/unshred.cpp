#include <algorithm>

#include "base/fail.h"
#include "columnar/structs.h"
#include "columnar/variant/encoder.h"
#include "columnar/variant/fields.h"
#include "columnar/variant/primitives.h"
#include "columnar/variant/shredded_keys.h"
#include "columnar/variant/shredding.h"

namespace inlay::variant {
namespace {

/// The arrays of one group, and of those below it. A part that is null in every row is left out.
struct ShreddedGroup {
  ShreddedGroup(const Array& group, const ShreddedKeys& keys, const AllocatorPtr& allocator)
      : value(Group{group}.part(value_name, allocator)), typed(Group{group}.part(typed_value_name, allocator)) {
    if (value && value->null_count() == value->length()) value.reset();
    if (!typed) return;
    type = shredded_type(*inlay::find_field(group.type().fields(), typed_value_name));
    scale = typed->type().value_type().scale();
    if (type == VariantType::array) children.emplace_back(typed->items(), keys, allocator);
    if (type != VariantType::object) return;
    for (const std::size_t position : keys.order_of(typed->type())) {
      children.emplace_back(typed->field(position), keys, allocator);
      children.back().key = keys.key_of(typed->type().fields()[position].name);
    }
  }

  std::optional<Array> value;
  std::optional<Array> typed;
  VariantType type = VariantType::null;
  int scale = 0;
  std::uint32_t key = 0;                ///< Of an object's field.
  std::vector<ShreddedGroup> children;  ///< An object's fields in the order of their names, or an array's elements.
};

class Unshredder {
 public:
  Unshredder(const Group& group, const AllocatorPtr& allocator)
      : group_(group), keys_(group.values.type()), root_(group.values, keys_, allocator), column_(allocator) {}

  /// A Variant that has neither `value` nor `typed_value` is the Variant null, and a field is missing.
  Array run(bool is_field) && {
    const std::optional<Array>& metadata = group_.metadata;
    const bool keeps_metadata =
        !is_field && metadata && metadata->type().id() == TypeId::binary && metadata->null_count() == 0;
    for (row_ = 0; row_ < group_.values.length(); ++row_) {
      ids_ = nullptr;
      const std::size_t start = out_.size();
      if (!append(root_, row_)) {
        if (is_field || group_.values.is_null(row_)) {
          column_.append_null();
          continue;
        }
        append_null(out_);
      }
      const bool may_have_names = Node::type_of(static_cast<char>(out_[start])) >= VariantType::object;
      column_.end_row(keeps_metadata ? "" : may_have_names ? row_metadata() : empty_metadata);
    }
    return std::move(column_).finish(keeps_metadata ? &*metadata : nullptr);
  }

 private:
  std::string_view row_metadata() const {
    if (!group_.metadata || group_.metadata->is_null(row_)) fail_malformed("it has no metadata");
    return group_.metadata->bytes_at(row_);
  }

  /// Returns false if the value is missing.
  bool append(const ShreddedGroup& group, std::size_t slot) {
    const bool has_value = group.value && !group.value->is_null(slot);
    if (!group.typed || group.typed->is_null(slot)) {
      if (has_value) out_.append(bytes_of(Node(group.value->bytes_at(slot)).bytes()));
      return has_value;
    }
    if (group.type == VariantType::object) {
      append_object(group, slot, has_value);
    } else if (has_value) {
      fail_malformed("it has both a value and a typed_value");
    } else if (group.type == VariantType::array) {
      append_array(group, slot);
    } else {
      append_primitive(group, slot);
    }
    return true;
  }

  void append_primitive(const ShreddedGroup& group, std::size_t slot) {
    if (group.type == VariantType::boolean) return append_boolean(group.typed->unchecked_bits()[slot], out_);
    const std::string_view bytes = group.typed->bytes_at(slot);
    if (is_bytes(group.type)) return append_bytes(group.type, bytes, out_);
    if (!is_decimal(group.type)) return append_fixed(group.type, bytes.data(), out_);
    // A file's value can have more digits than its type says.
    const Int128 unscaled = read_signed(bytes);
    const VariantType needed = unscaled == static_cast<std::int32_t>(unscaled)   ? VariantType::decimal4
                               : unscaled == static_cast<std::int64_t>(unscaled) ? VariantType::decimal8
                                                                                 : VariantType::decimal16;
    append_decimal(std::max(group.type, needed), unscaled, group.scale, out_);
  }

  void append_array(const ShreddedGroup& group, std::size_t slot) {
    const std::size_t start = out_.size();
    const std::size_t first_member = members_.size();
    const ItemRange elements = group.typed->items_at(slot);
    for (std::size_t i = 0; i < elements.count; ++i) {
      members_.push_back({0, static_cast<std::uint32_t>(out_.size() - start)});
      if (!append(group.children[0], elements.first + i)) append_null(out_);
    }
    wrap_members(VariantType::array, std::span(members_).subspan(first_member), start, out_);
    members_.resize(first_member);
  }

  void append_object(const ShreddedGroup& group, std::size_t slot, bool is_partly_shredded) {
    if (ids_ == nullptr) ids_ = &keys_.in(row_metadata());
    const std::size_t start = out_.size();
    const std::size_t first_member = members_.size();
    if (is_partly_shredded) append_other_fields(group, Node(group.value->bytes_at(slot)));
    for (const ShreddedGroup& field : group.children) {
      const auto offset = static_cast<std::uint32_t>(out_.size() - start);
      if (!append(field, slot)) continue;
      const std::uint32_t id = ids_->id_of_key[field.key];
      if (id == ShreddedKeys::none) {
        fail_malformed(fmt::format("its metadata lacks the shredded field {}", quote(keys_.name_of(field.key))));
      }
      members_.push_back({id, offset});
    }
    const std::span<Member> fields = std::span(members_).subspan(first_member);
    if (is_partly_shredded) sort_by_name(fields);
    wrap_members(VariantType::object, fields, start, out_);
    members_.resize(first_member);
  }

  /// Their values are copied in one piece, so that any which overlap still do.
  void append_other_fields(const ShreddedGroup& group, Node object) {
    if (object.type() != VariantType::object) fail_malformed("it has shredded fields, and a value that is no object");
    const Container fields(object);
    out_.append(bytes_of(fields.values()));
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string_view name = ids_->names[fields.id(i)];
      if (std::ranges::binary_search(group.children, ids_->key_of_id[fields.id(i)], {}, &ShreddedGroup::key)) {
        fail_malformed(fmt::format("the shredded field {} is also in its object's value", quote(name)));
      }
      members_.push_back({fields.id(i), fields.offset(i)});
    }
  }

  void sort_by_name(std::span<Member> fields) const {
    const auto name = [&](const Member& field) { return ids_->names[field.id]; };
    std::ranges::sort(fields, is_less_in_utf8, name);
    if (const auto twice = std::ranges::adjacent_find(fields, {}, name); twice != fields.end()) {
      fail_malformed(fmt::format("an object has the key {} twice", quote(name(*twice))));
    }
  }

  const Group& group_;
  ShreddedKeys keys_;
  const ShreddedGroup root_;
  ColumnBuilder column_;
  ByteVector& out_ = column_.values();
  std::vector<Member> members_;  // Of all the objects and arrays that are open.
  std::size_t row_ = 0;
  const ShreddedKeys::Ids* ids_ = nullptr;  // Of this row, once an object needs them.
};

}  // namespace

Group Group::of(const Array& variants) {
  const std::span<const Field> parts = variants.type().fields();
  const Field* metadata = inlay::find_field(parts, metadata_name);
  return {variants, metadata != nullptr ? std::optional(variants.field(metadata - parts.data())) : std::nullopt};
}

std::optional<Array> Group::part(std::string_view name, const AllocatorPtr& allocator) const {
  const std::span<const Field> parts = values.type().fields();
  const Field* found = inlay::find_field(parts, name);
  return found != nullptr ? std::optional(field_with_nulls(values, found - parts.data(), allocator)) : std::nullopt;
}

Array unshred(const Array& variants, const AllocatorPtr& allocator) {
  if (variants.type() == storage_type()) return variants;
  return Unshredder(Group::of(variants), allocator).run(false);
}

Array unshred_field(const Group& field, const AllocatorPtr& allocator) {
  const std::optional<Array> value = field.part(value_name, allocator);
  const std::optional<Array> typed = field.part(typed_value_name, allocator);
  if (typed && (!value || value->null_count() == value->length())) {
    const VariantType type = shredded_type(*inlay::find_field(field.values.type().fields(), typed_value_name));
    if (std::optional<Array> variants = encode_primitives(*typed, type, allocator)) return std::move(*variants);
  }
  return Unshredder(field, allocator).run(true);
}

}  // namespace inlay::variant
