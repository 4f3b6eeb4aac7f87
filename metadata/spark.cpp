#include "metadata/spark.h"

#include <fmt/format.h>

#include <algorithm>

#include "metadata/entries.h"
#include "metadata/meaning.h"

namespace inlay::metadata::spark {
namespace {

constexpr int max_decimal_precision = 38;

std::string_view field_name(const Json& entry) { return entry["name"].text(); }

/// The type that Spark infers for a Parquet column of this Arrow type. Empty if it has none.
std::string inferred_leaf_type(const Field& field) {
  const DataType& type = field.type.value_type();
  const Meaning::Kind kind = meaning_of(field).kind;
  if (kind == Meaning::Kind::json || find_metadata(field.metadata, annotation_key) == "ENUM") return "string";
  if (kind == Meaning::Kind::uuid || (kind != Meaning::Kind::plain && field.extension_name().empty())) return {};
  if (type.is_bytes()) return type.is_string() ? "string" : "binary";
  if (type.is_decimal()) {
    return type.precision() > max_decimal_precision ? ""
                                                    : fmt::format("decimal({},{})", type.precision(), type.scale());
  }
  switch (type.id()) {
    case TypeId::boolean: return "boolean";
    case TypeId::int8: return "byte";
    case TypeId::uint8:
    case TypeId::int16: return "short";
    case TypeId::uint16:
    case TypeId::int32: return "integer";
    case TypeId::uint32:
    case TypeId::duration:
    case TypeId::int64: return "long";
    case TypeId::uint64: return "decimal(20,0)";
    case TypeId::float32: return "float";
    case TypeId::float64: return "double";
    case TypeId::date32:
    case TypeId::date64: return "date";
    case TypeId::timestamp:
      if (type.unit() == TimeUnit::nanoseconds) return {};
      return type.time_zone().empty() ? "timestamp_ntz" : "timestamp";
    default: return {};
  }
}

/// Whether Spark stores the type `stated` as such a column, although it would infer another from it.
bool is_stored_as(std::string_view stated, const Field& field) {
  const DataType& type = field.type.value_type();
  if (stated == "timestamp") return type.id() == TypeId::timestamp;  // INT96 states no zone.
  if (stated == "void") return type.id() == TypeId::null;
  if (stated == "variant") return type.id() == TypeId::structure && type.fields().size() >= 2;
  if (stated.starts_with("time(")) return type.id() == TypeId::time64;
  if (stated.starts_with("geo")) return meaning_of(field).kind == Meaning::Kind::geometry;
  if (stated.starts_with("interval year") || stated.starts_with("interval month")) return type.id() == TypeId::int32;
  if (stated.starts_with("interval ")) return type.id() == TypeId::int64;
  const bool is_text = stated.starts_with("string") || stated.starts_with("char(") || stated.starts_with("varchar(");
  return is_text && type.is_string();
}

Json fit_type(const Json& stated, const Field& field);

Json fit_struct(const Json& stated, std::span<const Field> fields) {
  const EntryIndex entries(stated["fields"], field_name);
  std::vector<Json> fitted;
  for (const Field& field : fields) {
    const Json& entry = entries[field.name];
    Json type = fit_type(entry["type"], field);
    if (type.is_null()) return {};
    fitted.push_back(Json::object({{"name", Json::string(field.name)},
                                   {"type", std::move(type)},
                                   {"nullable", Json::boolean(field.nullable || entry["nullable"].is_true())},
                                   {"metadata", entry["metadata"].is_object() ? entry["metadata"] : Json::object()}}));
  }
  return Json::object({{"type", Json::string("struct")}, {"fields", Json::array(std::move(fitted))}});
}

Json fit_array(const Json& stated, const Field& element) {
  Json type = fit_type(stated["elementType"], element);
  if (type.is_null()) return {};
  return Json::object({{"type", Json::string("array")},
                       {"elementType", std::move(type)},
                       {"containsNull", Json::boolean(element.nullable || stated["containsNull"].is_true())}});
}

Json fit_map(const Json& stated, const Field& keys, const Field& values) {
  Json key_type = fit_type(stated["keyType"], keys);
  Json value_type = fit_type(stated["valueType"], values);
  if (key_type.is_null() || value_type.is_null()) return {};
  return Json::object({{"type", Json::string("map")},
                       {"keyType", std::move(key_type)},
                       {"valueType", std::move(value_type)},
                       {"valueContainsNull", Json::boolean(values.nullable || stated["valueContainsNull"].is_true())}});
}

/// A user-defined type, such as an ML vector, stays while its column has the type that it is stored as.
Json fit_user_type(const Json& stated, const Field& field) {
  Json storage = fit_type(stated["sqlType"], field);
  return storage.sorted() == stated["sqlType"].sorted() ? stated : storage;
}

/// As much of `stated`, which may be null, as is true of the field. Null if Spark has no type for the field.
Json fit_type(const Json& stated, const Field& field) {
  const DataType& type = field.type;
  if (stated["type"].text() == "udt") return fit_user_type(stated, field);
  if (stated.is_string() && is_stored_as(stated.text(), field)) return stated;
  if (type.id() == TypeId::map)
    return fit_map(stated, type.fields()[0].type.fields()[0], type.fields()[0].type.fields()[1]);
  if (type.is_list()) return fit_array(stated, type.fields()[0]);
  if (type.id() == TypeId::structure) {
    return meaning_of(field).kind == Meaning::Kind::variant ? Json::string("variant")
                                                            : fit_struct(stated, type.fields());
  }
  const std::string inferred = inferred_leaf_type(field);
  return inferred.empty() ? Json() : Json::string(inferred);
}

}  // namespace

bool is_document(const Json& value) { return value["fields"].is_array(); }

Json fit(Json document, const Schema& schema) {
  Json fitted = fit_struct(document, schema.fields());
  return fitted.sorted() == document.sorted() ? std::move(document) : std::move(fitted);
}

Json join(const JoinInput& a, const JoinInput& b) {
  const EntryIndex a_entries(a.document["fields"], field_name);
  const EntryIndex b_entries(b.document["fields"], field_name);
  std::vector<Json> entries;
  for (Json entry : a.document["fields"].items()) {
    const Json& other = b_entries[field_name(entry)];
    // What the two disagree on is inferred again by `fit`.
    for (const std::string_view member : {"type", "metadata"}) {
      if (!other.is_null() && entry[member] != other[member]) entry.erase(member);
    }
    entries.push_back(std::move(entry));
  }
  std::ranges::copy_if(b.document["fields"].items(), std::back_inserter(entries),
                       [&](const Json& entry) { return a_entries[field_name(entry)].is_null(); });
  return Json::object({{"type", Json::string("struct")}, {"fields", Json::array(std::move(entries))}});
}

Json rename(Json document, const NewNames& names) {
  std::vector<Json> entries(document["fields"].items().begin(), document["fields"].items().end());
  for (Json& entry : entries) {
    if (entry["name"].is_string()) entry.set("name", renamed_string(entry["name"], names));
  }
  document.set("fields", Json::array(std::move(entries)));
  return document;
}

bool asks_for_rebasing(const Metadata::value_type& entry) {
  const auto& [name, value] = entry;
  // Spark compares versions as text. It rebases dates from before 3.0, and INT96 from before 3.1.
  if (name == version_key) return value < "3.1.0";
  return name == "org.apache.spark.legacyDateTime" || name == "org.apache.spark.legacyINT96" ||
         name == "org.apache.spark.timeZone";
}

}  // namespace inlay::metadata::spark
