#include "metadata/meaning.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/structs.h"
#include "columnar/variant/fields.h"
#include "metadata/entries.h"
#include "metadata/geoarrow.h"
#include "schema/annotation.h"

namespace inlay::metadata {
namespace {

constexpr std::array meaning_keys = {annotation_key, extension_name_key, extension_metadata_key};

Meaning meaning_of_annotation(std::string_view text) {
  using enum LogicalType::Kind;
  const std::optional<LogicalType> annotation = schema::parse_annotation(text);
  switch (annotation ? annotation->kind : none) {
    case json: return {Meaning::Kind::json, "JSON"};
    case variant: return {Meaning::Kind::variant, "Variant"};
    case bson:
    case interval:
    case decimal:
    case file:
    case unrecognised: return {Meaning::Kind::other, annotation->to_string()};
    default: return {};
  }
}

Meaning meaning_of_extension(std::string_view name, std::string_view parameters) {
  constexpr std::string_view geoarrow_prefix = "geoarrow.";
  if (name == uuid_extension) return {Meaning::Kind::uuid, "UUID"};
  if (name == json_extension) return {Meaning::Kind::json, "JSON"};
  if (name == variant_extension) return {Meaning::Kind::variant, "Variant"};
  const Json parsed = Json::parse(parameters);
  if (name.starts_with(geoarrow_prefix)) return geoarrow::meaning_of(name.substr(geoarrow_prefix.size()), parsed);
  const std::string canonical = parsed.is_null() ? std::string(parameters) : parsed.sorted().to_string();
  return {Meaning::Kind::other, canonical.empty() ? std::string(name) : fmt::format("{}({})", name, canonical)};
}

bool is_variable_bytes(const DataType& type) { return type.is_bytes() && type.id() != TypeId::fixed_binary; }

/// Whether two Variant groups have the same fields and types, in any order and layout.
bool are_shredded_alike(const DataType& a, const DataType& b) {
  const auto are_alike = [](const Field& x, const Field& y) {
    return meaning_of(x) == meaning_of(y) && are_shredded_alike(x.type.value_type(), y.type.value_type());
  };
  if (is_variable_bytes(a) && is_variable_bytes(b)) return a.is_string() == b.is_string();
  if (a.is_list() && b.is_list()) return are_alike(a.fields()[0], b.fields()[0]);
  if (a.id() != TypeId::structure || b.id() != TypeId::structure) return a == b;
  return a.fields().size() == b.fields().size() && std::ranges::all_of(a.fields(), [&](const Field& field) {
           const Field* other = find_field(b.fields(), field.name);
           return other != nullptr && are_alike(field, *other);
         });
}

void list_inner_meanings(const DataType& type, std::string& list) {
  for (const Field& field : type.fields()) {
    if (const Meaning meaning = meaning_of(field); !meaning.is_plain()) {
      list += fmt::format("{} {} as {}", list.empty() ? " with" : ",", field.name, meaning.name);
    }
    list_inner_meanings(field.type, list);
  }
}

}  // namespace

Meaning meaning_of(const Field& field) {
  if (const auto geospatial = geoarrow::annotation_of(field)) return geoarrow::meaning_of(*geospatial);
  if (const auto annotation = find_metadata(field.metadata, annotation_key)) {
    if (Meaning meaning = meaning_of_annotation(*annotation); !meaning.is_plain()) return meaning;
  }
  const std::string_view extension = field.extension_name();
  if (extension.empty()) return {};
  return meaning_of_extension(extension, find_metadata(field.metadata, extension_metadata_key).value_or(""));
}

std::string crs_name(const Json& crs) {
  if (crs.is_null()) return "an unknown coordinate system";
  if (crs.is_string()) {
    if (const Json embedded = Json::parse(crs.text()); embedded.is_object()) return crs_name(embedded);
    // Parquet and GeoParquet always put longitude first, which is all that tells these two apart.
    return std::string(equal_ignoring_case(crs.text(), "EPSG:4326") ? default_crs : crs.text());
  }
  if (const Json& id = crs["id"]; id.contains("authority") && id.contains("code")) {
    return crs_name(Json::string(fmt::format("{}:{}", id["authority"].text(), id["code"].text())));
  }
  Json definition = crs.sorted();
  definition.erase("$schema");
  return definition.to_string();
}

Meaning geometry_meaning(std::string_view encoding, const Json& crs, std::string_view edges) {
  std::string name = "geometry in " + crs_name(crs);
  if (!edges.empty() && edges != "planar") name += fmt::format(" with {} edges", edges);
  if (!equal_ignoring_case(encoding, "WKB")) name += fmt::format(", encoded as {}", encoding);
  return {Meaning::Kind::geometry, std::move(name)};
}

std::vector<std::string> crs_keys(std::span<const Field> fields) {
  std::vector<std::string> keys;
  for (const Field& field : fields) {
    std::ranges::move(crs_keys(field.type.fields()), std::back_inserter(keys));
    if (std::optional<std::string> key = geoarrow::crs_key(field)) keys.push_back(std::move(*key));
  }
  return keys;
}

Field with_meaning_of(Field field, const Field& model) {
  for (const std::string_view key : meaning_keys) {
    if (const auto value = find_metadata(model.metadata, key)) {
      set_entry(field.metadata, std::string(key), std::string(*value));
    } else {
      erase_entry(field.metadata, key);
    }
  }
  return field;
}

bool have_same_meaning(const Field& a, const Field& b) {
  // Only a struct can be a Variant, so most fields need no look at their metadata.
  if (a.metadata == b.metadata && a.type.id() != TypeId::structure) return true;
  const Meaning meaning = meaning_of(a);
  return meaning == meaning_of(b) && (meaning.kind != Meaning::Kind::variant || are_shredded_alike(a.type, b.type));
}

void check_meaning_kept(const Field& from, const Field& to, PlainTarget plain_target) {
  if (from.metadata == to.metadata && !from.type.is_nested()) return;
  const Meaning source = meaning_of(from);
  const Meaning target = meaning_of(to);
  const bool is_kept =
      source == target || source.is_plain() || (target.is_plain() && plain_target == PlainTarget::allowed);
  const bool is_variant_or_json = variant::is_variant(from) || source.kind == Meaning::Kind::json;
  if (is_variant_or_json && (variant::is_variant(to) || target.kind == Meaning::Kind::json)) return;
  if (is_kept && variant::is_variant(from)) return;
  const bool is_other_struct =
      variant::is_variant(to) && from.type.id() == TypeId::structure && !variant::is_group(from.type);
  if (!is_kept || is_other_struct) {
    throw Error(ErrorKind::invalid_input,
                printable(fmt::format("{} cannot become {}", describe_type(from), describe_type(to))),
                {.column = to.name});
  }
  const bool are_maps = from.type.id() == TypeId::map && to.type.id() == TypeId::map;
  const DataType& parent = are_maps ? from.type.fields()[0].type : from.type;
  const std::span<const Field> sources = parent.fields();
  const std::span<const Field> targets = (are_maps ? to.type.fields()[0].type : to.type).fields();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const bool is_in_place = i < sources.size() && (to.type.is_list() || sources[i].name == targets[i].name);
    const std::optional<std::size_t> child = is_in_place ? i : parent.find(targets[i].name);
    if (child) check_meaning_kept(sources[*child], targets[i], plain_target);
  }
}

std::string describe_type(const Field& field) {
  const Meaning meaning = meaning_of(field);
  if (meaning.kind == Meaning::Kind::variant) return "a Variant stored as " + field.type.to_string();
  if (meaning.kind == Meaning::Kind::other) return fmt::format("{} stored as {}", meaning.name, field.type.to_string());
  if (!meaning.is_plain()) return meaning.name;
  std::string inner;
  list_inner_meanings(field.type, inner);
  return field.type.to_string() + inner;
}

}  // namespace inlay::metadata
