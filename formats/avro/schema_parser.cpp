#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "base/nesting.h"
#include "base/words.h"
#include "columnar/json_cursor.h"
#include "formats/avro/schema.h"
#include "metadata/entries.h"
#include "metadata/json.h"

namespace inlay::avro {
namespace {

using metadata::Json;

struct Primitive {
  std::string_view name;
  Kind kind;
  TypeId type;
  std::size_t size = 0;
};

constexpr Primitive primitives[] = {
    {"null", Kind::null, TypeId::null},           {"boolean", Kind::boolean, TypeId::boolean, 1},
    {"int", Kind::int32, TypeId::int32},          {"long", Kind::int64, TypeId::int64},
    {"float", Kind::float32, TypeId::float32, 4}, {"double", Kind::float64, TypeId::float64, 8},
    {"bytes", Kind::bytes, TypeId::binary},       {"string", Kind::string, TypeId::string},
};

/// For what Arrow has no type for. It is read as the Parquet annotation that has the same bytes.
void annotate(Type& type, std::string annotation) {
  set_entry(type.field.metadata, std::string(annotation_key), std::move(annotation));
}

void apply_decimal(const Json& json, Type& type) {
  constexpr int widest_arrow_decimal = 76;
  const int precision = to_integer<int>(json["precision"].text()).value_or(0);
  const int scale = json.contains("scale") ? to_integer<int>(json["scale"].text()).value_or(-1) : 0;
  const double digits_in_fixed = (8 * static_cast<double>(type.size) - 1) * std::numbers::ln2 / std::numbers::ln10;
  if (precision < 1 || scale < 0 || scale > precision) return;
  if (type.kind == Kind::fixed && precision > digits_in_fixed) return;
  if (precision > widest_arrow_decimal) return annotate(type, fmt::format("DECIMAL({},{})", precision, scale));
  type.field.type = DataType::decimal(precision, scale);
}

/// The specification has a reader ignore a logical type that is unknown or invalid.
void apply_logical_type(const Json& json, Type& type) {
  const std::string_view name = json["logicalType"].text();
  if (name.empty()) return;
  const auto is_fixed = [&](std::size_t size) { return type.kind == Kind::fixed && type.size == size; };
  for (const TemporalType& temporal : temporal_types()) {
    if (name == temporal.name && type.kind == temporal.kind) type.field.type = temporal.type;
  }
  if (name == "decimal" && (type.kind == Kind::bytes || type.kind == Kind::fixed)) apply_decimal(json, type);
  if (name == "big-decimal" && type.kind == Kind::bytes) type.field.type = TypeId::string;
  if (name == "duration" && is_fixed(12)) annotate(type, "INTERVAL");
  if (name == "uuid" && (type.kind == Kind::string || is_fixed(16))) {
    type.field.type = DataType::fixed_binary(16);
    set_entry(type.field.metadata, std::string(extension_name_key), std::string(uuid_extension));
    set_entry(type.field.metadata, std::string(extension_metadata_key), "");
  }
}

/// `holder` is the record's field, the array or the map whose value has this type.
Member member_of(std::string_view name, TypePtr type, const Json& holder = {}) {
  Field field = type->field;
  field.name = name;
  const Json& entries = holder[metadata_attribute];
  if (entries.is_object()) field.metadata.clear();
  for (std::size_t i = 0; i < entries.names().size(); ++i) {
    field.metadata.emplace_back(entries.names()[i], entries.items()[i].text());
  }
  return {std::move(field), std::move(type)};
}

DataType struct_of(std::span<const Member> members) {
  std::vector<Field> fields;
  for (const Member& member : members) fields.push_back(member.field);
  return DataType::structure(std::move(fields));
}

std::string_view without_namespace(std::string_view name) { return name.substr(name.rfind('.') + 1); }

std::string full_name(std::string_view name, std::string_view space) {
  if (name.starts_with('.')) return std::string(name.substr(1));
  return space.empty() || name.find('.') != name.npos ? std::string(name) : fmt::format("{}.{}", space, name);
}

[[noreturn]] void refuse_schema(std::string_view why) {
  fail(ErrorKind::invalid_input, "the Avro schema is not valid: {}", why);
}

const Json& attribute(const Json& json, std::string_view name) {
  if (!json.contains(name)) refuse_schema(fmt::format("{} lacks \"{}\"", quote(json.to_string()), name));
  return json[name];
}

std::span<const Json> list_attribute(const Json& json, std::string_view name) {
  if (!attribute(json, name).is_array()) refuse_schema(fmt::format("\"{}\" is not an array", name));
  return json[name].items();
}

/// Takes any name, as most readers do: Polars, for one, writes column names as they are.
class SchemaParser {
 public:
  explicit SchemaParser(const Limits& limits) : limits_(limits) {}

  TypePtr parse_row(const Json& json) {
    TypePtr type = parse(json, "");
    return type->kind == Kind::record ? type : finish(record_of({member_of("value", std::move(type))}));
  }

 private:
  /// `space` is the namespace of the nearest named type around it.
  TypePtr parse(const Json& json, std::string_view space) {
    if (json.is_array()) return finish(parse_union(json.items(), space));
    if (!json.is_string() && !json.is_object()) refuse_schema(fmt::format("{} is no type", quote(json.to_string())));
    const Json& stated = json.is_string() ? json : attribute(json, "type");
    if (!stated.is_string()) return parse(stated, space);
    const std::string_view name = stated.text();
    if (const auto* found = std::ranges::find(primitives, name, &Primitive::name); found != std::end(primitives)) {
      Type type{found->kind, std::string(name), {.type = found->type, .nullable = found->kind == Kind::null}};
      type.size = found->size;
      apply_logical_type(json, type);
      return finish(std::move(type));
    }
    if (json.is_object()) {
      if (name == "array") return finish(parse_array(json, space));
      if (name == "map") return finish(parse_map(json, space));
      if (name == "record" || name == "error" || name == "enum" || name == "fixed") return define(json, name, space);
    }
    return find(name, space);
  }

  TypePtr find(std::string_view name, std::string_view space) {
    charge_name(space);
    auto found = named_.find(full_name(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) refuse_schema(fmt::format("the type {} is not defined", quote(name)));
    if (!found->second) {
      fail(ErrorKind::unsupported, "the Avro schema is recursive: {} holds itself, as no column can",
           quote(found->first));
    }
    return found->second;
  }

  TypePtr define(const Json& json, std::string_view kind, std::string_view outer_space) {
    const std::string name =
        full_name(json["name"].text(), json["namespace"].is_string() ? json["namespace"].text() : outer_space);
    charge_name(name);
    named_[name] = nullptr;
    const std::size_t dot = name.rfind('.');
    const std::string_view space = std::string_view(name).substr(0, dot == name.npos ? 0 : dot);
    Type type = kind == "enum" ? parse_enum(json) : kind == "fixed" ? parse_fixed(json) : parse_record(json, space);
    type.name = name;
    return named_[name] = finish(std::move(type));
  }

  static Type parse_enum(const Json& json) {
    Type type{.kind = Kind::enumeration, .field = {.type = TypeId::string, .nullable = false}};
    for (const Json& symbol : list_attribute(json, "symbols")) type.symbols.emplace_back(symbol.text());
    return type;
  }

  static Type parse_fixed(const Json& json) {
    const int size = to_integer<int>(attribute(json, "size").text()).value_or(-1);
    if (size < 0) refuse_schema(fmt::format("a fixed cannot have the size {}", quote(json["size"].to_string())));
    Type type{.kind = Kind::fixed, .field = {.type = DataType::fixed_binary(size), .nullable = false}};
    type.size = size;
    apply_logical_type(json, type);
    return type;
  }

  Type parse_record(const Json& json, std::string_view space) {
    std::vector<Member> members;
    for (const Json& field : list_attribute(json, "fields")) {
      const Json& original = field[original_name_attribute];
      const std::string_view name = (original.is_string() ? original : attribute(field, "name")).text();
      members.push_back(member_of(name, parse(attribute(field, "type"), space), field));
      members.back().aliases = field["aliases"];
      members.back().default_value = field["default"];
    }
    return record_of(std::move(members));
  }

  static Type record_of(std::vector<Member> members) {
    return {Kind::record, "record", {.type = struct_of(members), .nullable = false}, std::move(members)};
  }

  static Type array_of(std::string_view name, Member items, bool is_map) {
    const DataType type = is_map ? DataType::map(items.field) : DataType::list(items.field);
    return {Kind::array, std::string(name), {.type = type, .nullable = false}, {std::move(items)}};
  }

  /// Apache Iceberg gives the logical type `map` to an array of pairs, for keys that are not strings.
  Type parse_array(const Json& json, std::string_view space) {
    const TypePtr items = parse(attribute(json, "items"), space);
    const bool is_map = json["logicalType"].text() == "map" && items->kind == Kind::record &&
                        items->members.size() == 2 && !items->members[0].field.nullable;
    return array_of("array", member_of(is_map ? "entries" : "item", items, json), is_map);
  }

  Type parse_map(const Json& json, std::string_view space) {
    const TypePtr entries = finish(record_of({member_of("key", parse(Json::string("string"), space)),
                                              member_of("value", parse(attribute(json, "values"), space), json)}));
    return array_of("map", member_of("entries", entries), true);
  }

  Type parse_union(std::span<const Json> branches, std::string_view space) {
    Type type{.kind = Kind::choice, .name = "union"};
    for (const Json& json : branches) {
      const TypePtr branch = parse(json, space);
      if (branch->kind == Kind::optional || branch->kind == Kind::choice) refuse_schema("a union holds a union");
      if (branch->kind == Kind::null && type.null_branch) refuse_schema("a union has null twice");
      if (branch->kind == Kind::null) type.null_branch = type.members.size();
      if (branch->kind != Kind::null || branches.size() == 1) type.members.push_back(member_of("", branch));
    }
    if (type.members.size() == 1) {
      type.kind = Kind::optional;
      type.field = type.members[0].field;
    } else {
      name_branches(type.members);
      type.field.type = struct_of(type.members);
    }
    type.field.nullable = type.null_branch.has_value();
    return type;
  }

  /// Names, unlike positions, still mean the same in a file whose union has gained a branch.
  void name_branches(std::span<Member> branches) {
    std::map<std::string_view, int> uses;
    for (const Member& branch : branches) ++uses[without_namespace(branch.type->name)];
    std::map<std::string_view, int> earlier;
    for (Member& branch : branches) {
      const std::string_view name = branch.type->name;
      charge_name(name);
      branch.field.name = uses[without_namespace(name)] == 1 ? without_namespace(name) : name;
      // The specification forbids this, but writers do put a timestamp beside a plain long.
      if (const int count = earlier[name]++; count != 0) branch.field.name += fmt::format(" {}", count + 1);
      branch.field.nullable = true;
    }
  }

  /// A long namespace is repeated in every name within it.
  void charge_name(std::string_view name) {
    name_bytes_ += name.size();
    check_schema_bytes(name_bytes_);
  }

  void check_schema_bytes(std::size_t bytes) const {
    if (bytes <= limits_.max_footer_bytes) return;
    fail(ErrorKind::limit, "written out in full, the schema takes over {} bytes (option `max_footer_bytes`)",
         limits_.max_footer_bytes);
  }

  /// Measures a type whose members are complete.
  TypePtr finish(Type type) const {
    constexpr std::size_t bytes_of_a_null = 8;
    constexpr std::size_t bytes_of_a_node = 512;
    Type::Extent& extent = type.extent;
    const bool is_level = type.kind != Kind::optional;
    type.is_zero_width =
        type.kind == Kind::null || type.kind == Kind::record || (type.kind == Kind::fixed && type.size == 0);
    type.slot_bytes = is_level ? std::max(type.field.type.byte_width(), bytes_of_a_null) : 0;
    extent.nodes = is_level ? 1 : 0;
    extent.leaves = type.members.empty() ? 1 : 0;
    for (const auto& [field, member, aliases, default_value] : type.members) {
      type.is_zero_width &= member->is_zero_width;
      if (type.kind != Kind::array) type.slot_bytes += member->slot_bytes;
      extent.nodes += member->extent.nodes;
      extent.leaves += member->extent.leaves;
      extent.label_bytes += member->extent.label_bytes + member->extent.nodes * field.name.size();
      for (const auto& [key, value] : field.metadata) extent.label_bytes += key.size() + value.size();
      extent.depth = std::max(extent.depth, member->extent.depth + (is_level ? 1 : 0));
      if (extent.leaves > limits_.max_columns) {
        fail(ErrorKind::limit, "the schema has more than {} columns (option `max_columns`)", limits_.max_columns);
      }
      check_schema_bytes(extent.label_bytes + (extent.nodes - extent.leaves) * bytes_of_a_node);
    }
    check_nesting("the schema", extent.depth, limits_);
    return std::make_shared<const Type>(std::move(type));
  }

  const Limits& limits_;
  std::map<std::string, TypePtr, std::less<>> named_;  // Null while the type's own definition is parsed.
  std::size_t name_bytes_ = 0;
};

}  // namespace

TypePtr parse_schema(std::string_view json, const Limits& limits) {
  const Json parsed = Json::parse(json);
  if (parsed.is_null() && trim(json) != "null") {
    JsonTokenizer tokenizer;
    if (const std::optional<std::string> fault = json_syntax_error(json, tokenizer)) refuse_schema(*fault);
    fail(ErrorKind::limit, "the JSON of the Avro schema is nested too deeply");
  }
  return SchemaParser(limits).parse_row(parsed);
}

}  // namespace inlay::avro
