#include "metadata/geoparquet.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

#include "columnar/structs.h"

namespace inlay::metadata::geoparquet {
namespace {

/// The document with `change(name, column)` in place of each column. A null leaves the column out.
template <class Change>
Json with_columns(Json document, const Change& change) {
  const Json& stated = document["columns"];
  Json columns = Json::object();
  for (std::size_t i = 0; i < stated.names().size(); ++i) {
    Json column = change(stated.names()[i], stated.items()[i]);
    if (!column.is_null()) columns.set(stated.names()[i], std::move(column));
  }
  document.set("columns", std::move(columns));
  return document;
}

/// Whether the schema has the struct field that a path such as `["bbox", "xmin"]` names.
bool has_path(const Schema& schema, const Json& path) {
  std::span<const Field> fields = schema.fields();
  return std::ranges::all_of(path.items(), [&](const Json& name) {
    const Field* field = find_field(fields, name.text());
    if (field != nullptr) fields = field->type.fields();
    return field != nullptr;
  });
}

/// Nothing unless the box has a lower and an upper corner. One that crosses the antimeridian has its xmin above xmax.
std::optional<std::vector<double>> box_bounds(const Json& box) {
  std::vector<double> bounds;
  for (const Json& item : box.items()) {
    const std::string_view text = item.text();
    fast_float::from_chars(text.data(), text.data() + text.size(), bounds.emplace_back(NAN));
  }
  if (bounds.empty() || bounds.size() % 2 != 0) return std::nullopt;
  const std::size_t axes = bounds.size() / 2;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (!std::islessequal(bounds[axis], bounds[axes + axis])) return std::nullopt;
  }
  return bounds;
}

/// The box that encloses both, or null if that is not known.
Json enclosing_box(const Json& a, const Json& b) {
  const auto a_bounds = box_bounds(a);
  const auto b_bounds = box_bounds(b);
  if (!a_bounds || !b_bounds || a_bounds->size() != b_bounds->size()) return {};
  std::vector<Json> bounds;
  for (std::size_t i = 0; i < a_bounds->size(); ++i) {
    const bool is_lower_corner = i < a_bounds->size() / 2;
    const bool takes_a = is_lower_corner == ((*a_bounds)[i] <= (*b_bounds)[i]);
    bounds.push_back((takes_a ? a : b).items()[i]);
  }
  return Json::array(std::move(bounds));
}

/// True also of a box that cannot be checked.
bool encloses(const Json& box, const geometry::Extent& extent) {
  const std::optional<std::vector<double>> bounds = box_bounds(box);
  const std::size_t axes = bounds ? bounds->size() / 2 : 0;
  for (std::size_t axis = 0; axis < std::min(axes, extent.axes().size()); ++axis) {
    if (extent.axes()[axis].min < (*bounds)[axis] || extent.axes()[axis].max > (*bounds)[axes + axis]) return false;
  }
  return true;
}

/// An empty list stands for unknown types.
Json all_geometry_types(const Json& a, const Json& b) {
  if (a.items().empty() || b.items().empty()) return Json::array();
  std::vector<Json> types(a.items().begin(), a.items().end());
  std::ranges::copy_if(b.items(), std::back_inserter(types),
                       [&](const Json& type) { return std::ranges::count(a.items(), type) == 0; });
  return Json::array(std::move(types));
}

/// `other` is null for geometries of which nothing more is known.
Json join_columns(Json column, const Json& other) {
  column.set("geometry_types", all_geometry_types(column["geometry_types"], other["geometry_types"]));
  column.set("bbox", enclosing_box(column["bbox"], other["bbox"]));
  if (column["bbox"].is_null()) column.erase("bbox");
  // Versions before 1.0 call the list of types `geometry_type`.
  for (const std::string_view member : {"orientation", "covering", "geometry_type"}) {
    if (column[member].sorted() != other[member].sorted()) column.erase(member);
  }
  return column;
}

}  // namespace

bool is_document(const Json& value) {
  return value["columns"].is_object() && std::ranges::all_of(value["columns"].items(), &Json::is_object);
}

Meaning column_meaning(const Json& document, const Field& field) {
  const Json& column = document["columns"][field.name];
  if (column.is_null()) return meaning_of(field);
  const Json crs = column.contains("crs") ? column["crs"] : Json::string(default_crs);
  Meaning meaning = geometry_meaning(column["encoding"].text(), crs, column["edges"].text());
  if (!column["epoch"].is_null()) meaning.name.append(" at the epoch ").append(column["epoch"].text());
  return meaning;
}

Json fit(Json document, const Schema& schema) {
  document = with_columns(std::move(document), [&](const std::string& name, Json column) {
    const auto index = schema.find(name);
    if (!index || schema[*index].type.value_type().is_string()) return Json();
    const auto is_present = [&](const Json& path) { return has_path(schema, path); };
    if (!std::ranges::all_of(column["covering"]["bbox"].items(), is_present)) column.erase("covering");
    return column;
  });
  const Json& columns = document["columns"];
  if (columns.names().empty()) return {};
  if (!columns.contains(document["primary_column"].text())) {
    document.set("primary_column", Json::string(columns.names().front()));
  }
  return document;
}

Json join(const JoinInput& a, const JoinInput& b) {
  if (a.document.is_null()) return join(b, a);
  const Json& a_columns = a.document["columns"];
  const Json& b_columns = b.document["columns"];
  Json joined = with_columns(a.document, [&](const std::string& name, const Json& column) {
    return b.typed_column(name) != nullptr ? join_columns(column, b_columns[name]) : column;
  });
  Json columns = joined["columns"];
  for (const std::string& name : b_columns.names()) {
    if (a.typed_column(name) == nullptr) {
      if (b.typed_column(name) != nullptr || !a_columns.contains(name)) columns.set(name, b_columns[name]);
    } else if (!a_columns.contains(name)) {
      columns.set(name, join_columns(b_columns[name], {}));
    }
  }
  joined.set("columns", std::move(columns));
  if (joined["version"].text() < b.document["version"].text()) joined.set("version", b.document["version"]);
  return joined;
}

Json rename(Json document, const NewNames& names) {
  const Json& old = document["columns"];
  Json columns = Json::object();
  for (std::size_t i = 0; i < old.names().size(); ++i) {
    const Json name = renamed_string(Json::string(old.names()[i]), names);
    // A column that takes the name of one that is no longer there also takes its place.
    if (names.contains(old.names()[i]) || !columns.contains(name.text())) columns.set(name.text(), old.items()[i]);
  }
  document.set("columns", std::move(columns));
  if (const Json& primary = document["primary_column"]; primary.is_string()) {
    document.set("primary_column", renamed_string(primary, names));
  }
  return document;
}

Json for_some_rows(Json document) {
  return with_columns(std::move(document), [](const std::string& /*name*/, Json column) {
    column.erase("bbox");
    if (column["geometry_types"].items().size() > 1) column.set("geometry_types", Json::array());
    return column;
  });
}

Json for_extent(Json document, std::string_view column_name, const geometry::Extent& extent) {
  return with_columns(std::move(document), [&](const std::string& name, Json column) {
    if (name != column_name) return column;
    if (!encloses(column["bbox"], extent)) column.erase("bbox");
    const std::span<const Json> listed = column["geometry_types"].items();
    const auto is_listed = [&](int type) {
      return std::ranges::count(listed, Json::string(geometry_type_name(type))) != 0;
    };
    if (!listed.empty() && !std::ranges::all_of(extent.statistics().types, is_listed))
      column.set("geometry_types", Json::array());
    return column;
  });
}

}  // namespace inlay::metadata::geoparquet
