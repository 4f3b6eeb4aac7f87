#include "formats/avro/resolution.h"

#include <algorithm>

#include "base/utf8.h"
#include "base/words.h"
#include "columnar/names.h"
#include "columnar/text_parse.h"
#include "formats/avro/binary.h"

namespace inlay::avro {
namespace {

using metadata::Json;

/// Appends the binary encoding of a default. Like its helpers, it returns false if that is no value of the type.
bool append_default(const Json& value, const Type& type, ByteVector& out);

template <class Float>
bool append_default_float(const Json& value, ByteVector& out) {
  Float number = 0;
  if (parse_float(value.text(), number) != ParseStatus::ok) return false;
  store(out.extend(sizeof(Float)), number);
  return true;
}

/// Each character stands for one byte.
bool append_default_bytes(const Json& value, const Type& type, ByteVector& out) {
  ByteVector bytes;
  for (std::string_view rest = value.text(); !rest.empty();) {
    const std::size_t size = utf8_character_size(rest);
    if (size == 0 || code_point(rest.substr(0, size)) > UINT8_MAX) return false;
    bytes.push_back(code_point(rest.substr(0, size)));
    rest.remove_prefix(size);
  }
  type.kind == Kind::fixed ? out.append(bytes) : append_bytes(bytes, out);
  return value.is_string() && (type.kind != Kind::fixed || bytes.size() == type.size);
}

bool append_default_items(const Json& value, const Type& array, ByteVector& out) {
  const bool is_map = array.name == "map";
  if (is_map ? !value.is_object() : !value.is_array()) return false;
  const Type& item = *array.members[0].type;
  if (!value.items().empty()) append_long(std::ssize(value.items()), out);
  for (std::size_t i = 0; i < value.items().size(); ++i) {
    if (is_map) append_bytes(bytes_of(value.names()[i]), out);
    if (!append_default(value.items()[i], is_map ? *item.members[1].type : item, out)) return false;
  }
  append_long(0, out);
  return true;
}

/// The value is of the first branch that it fits.
bool append_default_branch(const Json& value, const Type& type, ByteVector& out) {
  if (value.is_null() && type.null_branch) {
    append_long(static_cast<std::int64_t>(*type.null_branch), out);
    return true;
  }
  const std::size_t start = out.size();
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    append_long(static_cast<std::int64_t>(i < type.null_branch.value_or(SIZE_MAX) ? i : i + 1), out);
    if (append_default(value, *type.members[i].type, out)) return true;
    out.resize(start);
  }
  return false;
}

bool append_default(const Json& value, const Type& type, ByteVector& out) {
  const std::string_view text = value.text();
  const auto append_number = [&](std::optional<std::int64_t> number) {
    if (number) append_long(*number, out);
    return number.has_value();
  };
  switch (type.kind) {
    case Kind::null: return value.is_null();
    case Kind::boolean: out.push_back(value.is_true() ? 1 : 0); return value == Json::boolean(value.is_true());
    case Kind::int32: return !value.is_string() && append_number(to_integer<std::int32_t>(text));
    case Kind::int64: return !value.is_string() && append_number(to_integer<std::int64_t>(text));
    case Kind::float32: return append_default_float<float>(value, out);
    case Kind::float64: return append_default_float<double>(value, out);
    case Kind::string: append_bytes(bytes_of(text), out); return value.is_string();
    case Kind::bytes:
    case Kind::fixed: return append_default_bytes(value, type, out);
    case Kind::enumeration: {
      const auto symbol = std::ranges::find(type.symbols, text);
      return symbol != type.symbols.end() && append_number(symbol - type.symbols.begin());
    }
    case Kind::array: return append_default_items(value, type, out);
    case Kind::record:
      return value.is_object() && std::ranges::all_of(type.members, [&](const Member& member) {
               const std::string& name = member.field.name;
               return append_default(value.contains(name) ? value[name] : member.default_value, *member.type, out);
             });
    default: return append_default_branch(value, type, out);
  }
}

/// A field that takes no bytes in a file, and always has the reader's default.
Member constant_for(const Member& field) {
  ByteVector encoded;
  encoded.reserve(1);  // Even no bytes need their padding.
  if (!append_default(field.default_value, *field.type, encoded)) {
    fail(ErrorKind::invalid_input, "the default of the Avro field {}, {}, is no value of its type",
         quote(field.field.name), printable(field.default_value.to_string()));
  }
  Type type{.kind = Kind::constant, .field = field.type->field, .members = {{field.field, field.type}}};
  type.is_zero_width = true;
  type.slot_bytes = field.type->slot_bytes + encoded.size();
  type.encoded = encoded.finish();
  return {field.field, std::make_shared<const Type>(std::move(type))};
}

TypePtr resolve_type(const TypePtr& writer, const Type& reader, const Schema* wanted = nullptr);

/// Names match as they will when the dataset binds the file to the reader's schema.
void resolve_fields(std::vector<Member>& fields, const Type& reader, const Schema* wanted) {
  std::vector<std::string> names;
  for (const Member& field : fields) names.push_back(field.field.name);
  NameMatch match = match_names(names, NameIndex(reader.field.type.fields()));
  for (std::size_t i = 0; i < reader.members.size(); ++i) {
    const Member& known = reader.members[i];
    std::optional<std::size_t>& position = match.positions[i];
    for (const Json& alias : known.aliases.items()) {
      const auto is_named_so = [&](std::size_t other) { return names[other] == alias.text(); };
      const auto found = std::ranges::find_if(match.unmatched, is_named_so);
      if (position || found == match.unmatched.end()) continue;
      position = *found;
      fields[*found].field.name = known.field.name;
      match.unmatched.erase(found);
    }
    if (position) {
      fields[*position].type = resolve_type(fields[*position].type, *known.type);
    } else if (!known.default_value.is_null() && (wanted == nullptr || wanted->find(known.field.name))) {
      fields.push_back(constant_for(known));
    }
  }
}

/// The reader's type for a union's branch or an array's items, if it has one.
const Type* counterpart_of(const Member& member, const Type& writer, const Type& reader) {
  if (writer.kind == Kind::optional) return &reader;
  if (writer.kind != reader.kind) return nullptr;
  const auto found = std::ranges::find(reader.members, member.field.name, [](const Member& m) { return m.field.name; });
  return found != reader.members.end() ? found->type.get() : nullptr;
}

TypePtr resolve_type(const TypePtr& writer, const Type& reader, const Schema* wanted) {
  if (reader.kind == Kind::optional) return resolve_type(writer, *reader.members[0].type);
  if (!writer->field.type.is_nested()) return writer;
  Type type = *writer;
  if (type.kind == Kind::record && reader.kind == Kind::record) {
    resolve_fields(type.members, reader, wanted);
  } else {
    for (Member& member : type.members) {
      if (const Type* other = counterpart_of(member, type, reader)) member.type = resolve_type(member.type, *other);
    }
  }
  std::vector<Field> fields;
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    Member& member = type.members[i];
    member.field.type = member.type->field.type;
    fields.push_back(member.field);
    const std::size_t bytes_before = i < writer->members.size() ? writer->members[i].type->slot_bytes : 0;
    if (type.kind != Kind::array) type.slot_bytes += member.type->slot_bytes - bytes_before;
  }
  type.field.type = type.kind == Kind::optional ? fields[0].type : type.field.type.with_fields(std::move(fields));
  return std::make_shared<const Type>(std::move(type));
}

}  // namespace

bool needs_resolution(const Type& reader) {
  return std::ranges::any_of(reader.members, [](const Member& member) {
    return !member.aliases.items().empty() || !member.default_value.is_null() || needs_resolution(*member.type);
  });
}

TypePtr resolve_row(const TypePtr& writer, const Type& reader, const Schema& wanted) {
  return resolve_type(writer, reader, &wanted);
}

}  // namespace inlay::avro
