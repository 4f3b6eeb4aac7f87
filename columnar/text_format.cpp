#include "columnar/text_format.h"

#include <inlay/value.h>

#include <algorithm>

#include "base/bits.h"
#include "base/byte_search.h"
#include "base/utf8.h"
#include "base/words.h"
#include "columnar/geometry/wkb.h"
#include "columnar/geometry/wkt.h"
#include "columnar/json_cursor.h"
#include "columnar/layouts.h"
#include "columnar/variant/fields.h"
#include "columnar/variant/json.h"
#include "columnar/variant/shredding.h"

namespace inlay {
namespace {

[[gnu::always_inline]] inline void append_chars(std::string_view text, ByteVector& out) { out.append(bytes_of(text)); }

/// Text that starts with `\x` would be taken for hex digits.
bool prints_as_text(std::string_view bytes) noexcept { return !bytes.starts_with("\\x") && is_utf8(bytes); }

void append_hex_escape(std::string_view bytes, ByteVector& out) {
  append_chars("\\x", out);
  print_hex(reinterpret_cast<char*>(out.extend(2 * bytes.size())), bytes_of(bytes).data(), bytes.size());
}

void append_json_escape(std::uint8_t byte, ByteVector& out) {
  switch (byte) {
    case '"': return append_chars("\\\"", out);
    case '\\': return append_chars("\\\\", out);
    case '\n': return append_chars("\\n", out);
    case '\r': return append_chars("\\r", out);
    case '\t': return append_chars("\\t", out);
    default: append_chars("\\u00", out);
  }
  print_hex(reinterpret_cast<char*>(out.extend(2)), &byte, 1);
}

void append_geometry_json(std::string_view wkb, ByteVector& out) {
  out.push_back('"');
  if (!geometry::append_wkt(wkb, out)) {
    out.push_back('\\');
    append_hex_escape(wkb, out);
  }
  out.push_back('"');
}

/// Line breaks in valid JSON stand between tokens, where a space means the same.
void append_embedded_json(std::string_view json, ByteVector& out) {
  if (!is_json(json)) return append_json_string(json, out);
  std::ranges::replace_copy_if(json, out.extend(json.size()), is_json_space, ' ');
}

}  // namespace

void append_json_string(std::string_view text, ByteVector& out) {
  out.push_back('"');
  while (true) {
    const std::size_t plain = find_control_or(text, '"', '\\');
    append_chars(text.substr(0, plain), out);
    if (plain == text.size()) break;
    append_json_escape(text[plain], out);
    text.remove_prefix(plain + 1);
  }
  out.push_back('"');
}

void append_binary_json(std::string_view bytes, ByteVector& out) {
  if (prints_as_text(bytes)) return append_json_string(bytes, out);
  append_chars("\"\\", out);
  append_hex_escape(bytes, out);
  out.push_back('"');
}

std::string json_string(std::string_view text) {
  ByteVector json;
  append_json_string(text, json);
  return std::string(text_of(json));
}

std::vector<FixedText> json_member_prefixes(std::span<const Field> fields) {
  std::vector<FixedText> prefixes;
  prefixes.reserve(fields.size());
  for (const Field& field : fields) prefixes.emplace_back("," + json_string(field.name) + ":");
  return prefixes;
}

ValueFormatter::ValueFormatter(const Field& field, const Array& array)
    : rows_(array),
      values_(array.type().id() == TypeId::dictionary ? array.dictionary() : array),
      is_dictionary_(array.type().id() == TypeId::dictionary),
      has_nulls_(rows_.null_count() != 0 || values_.null_count() != 0),
      printer_(scalar_printer(values_.type())) {
  is_variant_ = variant::is_variant(field);
  if (is_variant_) values_ = variant::unshred(values_, {});
  const DataType& type = values_.type();
  if (type.is_nested()) {
    kind_ = Kind::nested;
    prepare_children();
  } else if (type.is_string()) {
    kind_ = field.extension_name() == "arrow.json" ? Kind::json : Kind::string;
  } else if (type.id() == TypeId::fixed_binary && type.byte_width() == 16 && field.extension_name() == "arrow.uuid") {
    kind_ = Kind::word;
    printer_ = print_uuid;
  } else if (type.is_bytes()) {
    kind_ = geometry::holds_wkb(field) ? Kind::geometry : Kind::binary;
  } else if (type.is_floating()) {
    kind_ = Kind::floating;
  } else if (printer_ != nullptr && !type.is_integer() && !type.is_decimal() && type.id() != TypeId::duration) {
    kind_ = Kind::word;
  }
  if (values_.length() == 0) return;
  if (printer_ != nullptr) {
    byte_width_ = type.byte_width();
    fixed_values_ = value_bytes(values_).data();
  } else if (kind_ == Kind::string) {
    strings_ = ByteValues(values_);
  }
}

void ValueFormatter::prepare_children() {
  const std::span<const Field> fields = values_.type().fields();
  if (values_.type().is_list()) {
    children_.emplace_back(fields[0], values_.items());
    return;
  }
  for (std::size_t i = 0; i < fields.size(); ++i) children_.emplace_back(fields[i], values_.field(i));
  member_prefixes_ = json_member_prefixes(fields);
}

std::string_view ValueFormatter::text(std::size_t row, ByteVector& scratch) const {
  scratch.clear();
  if (!is_free_text()) {
    append_fixed(row, scratch);
  } else if (kind_ == Kind::nested) {
    append_nested(value_index(row), scratch);
  } else if (kind_ == Kind::geometry) {
    const std::string_view wkb = values_.bytes_at(value_index(row));
    if (!geometry::append_wkt(wkb, scratch)) append_hex_escape(wkb, scratch);
  } else if (const std::string_view bytes = values_.bytes_at(value_index(row));
             kind_ != Kind::binary || prints_as_text(bytes)) {
    return bytes;
  } else {
    append_hex_escape(bytes, scratch);
  }
  return text_of(scratch);
}

inline void ValueFormatter::append_string_json(std::size_t row, ByteVector& out) const {
  if (const std::optional<std::string_view> padded = padded_string(row)) {
    out.push_back('"');
    if (append_if_plain(*padded, '"', '\\', out)) return out.push_back('"');
    out.resize(out.size() - 1);
  }
  append_json_string(values_.bytes_at(value_index(row)), out);
}

void ValueFormatter::append_other_json(std::size_t row, ByteVector& out) const {
  if (is_null(row)) return append_chars("null", out);
  switch (kind_) {
    case Kind::literal: return append_fixed(row, out);
    case Kind::string: return append_string_json(row, out);
    case Kind::json: return append_embedded_json(values_.bytes_at(value_index(row)), out);
    case Kind::nested: return append_nested(value_index(row), out);
    case Kind::floating: {
      const std::size_t start = out.size();
      append_fixed(row, out);
      if (is_digit(static_cast<char>(out.back()))) return;
      out.resize(start);
      [[fallthrough]];
    }
    case Kind::word:
      out.push_back('"');
      append_fixed(row, out);
      return out.push_back('"');
    case Kind::geometry: return append_geometry_json(values_.bytes_at(value_index(row)), out);
    case Kind::binary: return append_binary_json(values_.bytes_at(value_index(row)), out);
  }
}

void ValueFormatter::append_nested(std::size_t index, ByteVector& out) const {
  const DataType& type = values_.type();
  if (is_variant_) {
    return variant::append_json(children_[0].values_.bytes_at(index), children_[1].values_.bytes_at(index), out);
  }
  if (type.id() == TypeId::structure) return append_json_object(member_prefixes_, children_, index, out);
  if (type.id() == TypeId::map && children_[0].children_[0].kind_ != Kind::nested) return append_map(index, out);
  const ItemRange items = values_.items_at(index);
  out.push_back('[');
  for (std::size_t i = 0; i < items.count; ++i) {
    if (i != 0) out.push_back(',');
    children_[0].append_json(items.first + i, out);
  }
  out.push_back(']');
}

/// An object, with each key's text as a name. A map of nested keys is printed as the list of its entries instead.
void ValueFormatter::append_map(std::size_t index, ByteVector& out) const {
  const ValueFormatter& keys = children_[0].children_[0];
  const ValueFormatter& values = children_[0].children_[1];
  const ItemRange entries = values_.items_at(index);
  ByteVector scratch(out.allocator());
  out.push_back('{');
  for (std::size_t entry = entries.first; entry < entries.first + entries.count; ++entry) {
    if (entry != entries.first) out.push_back(',');
    append_json_string(keys.is_null(entry) ? "null" : keys.text(entry, scratch), out);
    out.push_back(':');
    values.append_json(entry, out);
  }
  out.push_back('}');
}

std::string Value::to_string() const {
  if (is_null()) return "null";
  ByteVector scratch;
  return std::string(ValueFormatter(field(), array()).text(row(), scratch));
}

}  // namespace inlay
