#include "metadata/pandas.h"

#include <fmt/format.h>
#include <inlay/array_builder.h>

#include <algorithm>
#include <array>

#include "base/words.h"

namespace inlay::metadata::pandas {
namespace {

/// The names that a number or a boolean has as a NumPy dtype, as a nullable dtype, and as a dtype backed by Arrow.
struct NumericDtypes {
  TypeId type;
  std::string_view numpy;
  std::string_view nullable;
  std::string_view arrow;
};

constexpr auto numeric_dtypes = std::to_array<NumericDtypes>({
    {TypeId::boolean, "bool", "boolean", "bool[pyarrow]"},
    {TypeId::int8, "int8", "Int8", "int8[pyarrow]"},
    {TypeId::int16, "int16", "Int16", "int16[pyarrow]"},
    {TypeId::int32, "int32", "Int32", "int32[pyarrow]"},
    {TypeId::int64, "int64", "Int64", "int64[pyarrow]"},
    {TypeId::uint8, "uint8", "UInt8", "uint8[pyarrow]"},
    {TypeId::uint16, "uint16", "UInt16", "uint16[pyarrow]"},
    {TypeId::uint32, "uint32", "UInt32", "uint32[pyarrow]"},
    {TypeId::uint64, "uint64", "UInt64", "uint64[pyarrow]"},
    {TypeId::float16, "float16", "float16", "halffloat[pyarrow]"},
    {TypeId::float32, "float32", "Float32", "float[pyarrow]"},
    {TypeId::float64, "float64", "Float64", "double[pyarrow]"},
});

const NumericDtypes* dtypes_of_type(const DataType& type) {
  const auto* found = std::ranges::find(numeric_dtypes, type.id(), &NumericDtypes::type);
  return found != numeric_dtypes.end() ? found : nullptr;
}

const NumericDtypes* dtypes_of_entry(const Json& entry) {
  const std::string_view dtype = entry["numpy_type"].text();
  const auto* found = std::ranges::find_if(numeric_dtypes, [&](const NumericDtypes& names) {
    return dtype == names.numpy || dtype == names.nullable || dtype == names.arrow;
  });
  return found != numeric_dtypes.end() ? found : nullptr;
}

std::string_view column_name(const Json& entry) {
  return entry[entry["field_name"].is_string() ? "field_name" : "name"].text();
}

bool is_categorical(const Json& entry) { return entry["pandas_type"].text() == "categorical"; }

/// pyarrow names a nullable dtype in `numpy_type`, and fastparquet in `pandas_type`.
bool is_nullable_number(const Json& entry) {
  const NumericDtypes* names = dtypes_of_entry(entry);
  if (names == nullptr || is_categorical(entry)) return false;
  return entry["numpy_type"].text() != names->numpy || entry["pandas_type"].text() == names->nullable;
}

/// Whether its dtype cannot hold null, which makes fastparquet fail on a column that has one.
bool excludes_null(const Json& entry) {
  const NumericDtypes* names = dtypes_of_entry(entry);
  return names != nullptr && !DataType(names->type).is_floating() && !is_categorical(entry) &&
         !is_nullable_number(entry);
}

std::string_view unit_suffix(const DataType& type) {
  constexpr std::array<std::string_view, 4> suffixes = {"[s", "[ms", "[us", "[ns"};
  return suffixes[static_cast<std::size_t>(type.unit())];
}

/// The entry with other types, and the same names.
Json retyped(Json entry, std::string_view pandas_type, std::string_view numpy_type, Json details = {}) {
  entry.set("pandas_type", Json::string(pandas_type));
  entry.set("numpy_type", Json::string(numpy_type));
  entry.set("metadata", std::move(details));
  return entry;
}

/// With the dtype `object`, both engines go by the stored type. Only times need more: fastparquet takes their unit and
/// their zone from the entry.
Json with_default_dtype(Json entry, const DataType& stored) {
  const DataType& type = stored.value_type();
  if (type.id() == TypeId::duration) {
    return retyped(std::move(entry), "object", fmt::format("timedelta64{}]", unit_suffix(type)));
  }
  if (type.id() != TypeId::timestamp)
    return retyped(std::move(entry), type.is_string() ? "unicode" : "object", "object");
  const std::string dtype = fmt::format("datetime64{}]", unit_suffix(type));
  if (type.time_zone().empty()) return retyped(std::move(entry), "datetime", dtype);
  return retyped(std::move(entry), "datetimetz", dtype, Json::object({{"timezone", Json::string(type.time_zone())}}));
}

Json fit_timestamp_entry(Json entry, const DataType& type) {
  const Json zone = entry["metadata"]["timezone"];
  // fastparquet stores the zone nowhere else, so the column itself says UTC, or nothing at all for INT96.
  const bool is_zone_stored = !type.time_zone().empty() && type.time_zone() != "UTC";
  const bool has_zone =
      zone.is_string() ? !is_zone_stored || zone.text() == type.time_zone() : type.time_zone().empty();
  const std::string_view dtype = entry["numpy_type"].text();
  const std::string unit(unit_suffix(type));
  if (has_zone && (dtype.starts_with("datetime64" + unit) || dtype.starts_with("timestamp" + unit))) return entry;
  const bool keeps_zone = has_zone && zone.is_string();
  return with_default_dtype(std::move(entry),
                            keeps_zone ? DataType::timestamp(type.unit(), std::string(zone.text())) : type);
}

/// For a column that is neither a number, a boolean nor a timestamp.
bool suits_other_type(const Json& entry, const DataType& type) {
  const std::string_view dtype = entry["numpy_type"].text();
  if (dtypes_of_entry(entry) != nullptr || dtype.starts_with("datetime64") || dtype.starts_with("timestamp")) {
    return false;
  }
  if (dtype == "str" || dtype.starts_with("string") || dtype.starts_with("large_string")) {
    return type.value_type().is_string();
  }
  if (!dtype.starts_with("timedelta64")) return true;
  // fastparquet stores a timedelta as a time of day.
  return type.id() == TypeId::duration ? dtype.find(unit_suffix(type)) != std::string_view::npos : type.is_temporal();
}

Json fit_entry(Json entry, const Field& field) {
  const DataType& type = field.type;
  if (is_categorical(entry)) {
    const bool fits = type.id() == TypeId::dictionary && type.is_ordered() == entry["metadata"]["ordered"].is_true();
    return fits ? entry : with_default_dtype(std::move(entry), type);
  }
  if (field.extension_name().starts_with("pandas.")) return entry;
  if (type.id() == TypeId::timestamp) return fit_timestamp_entry(std::move(entry), type);
  const NumericDtypes* names = dtypes_of_type(type);
  if (names == nullptr) return suits_other_type(entry, type) ? entry : with_default_dtype(std::move(entry), type);
  if (names == dtypes_of_entry(entry) || entry["numpy_type"].text() == "object") return entry;
  if (is_nullable_number(entry)) return retyped(std::move(entry), names->numpy, names->nullable);
  return with_default_dtype(std::move(entry), type);
}

/// Whether columns may have any names. With integer or tuple labels, pandas parses each name, and fails on a new one.
bool has_text_labels(const Json& document) {
  const std::span<const Json> levels = document["column_indexes"].items();
  if (levels.size() != 1) return levels.empty();
  const std::string_view dtype = levels[0]["numpy_type"].text();
  return dtype == "object" || dtype.starts_with("str");
}

bool is_index_column(const Json& document, std::string_view name) {
  return std::ranges::count(document["index_columns"].items(), Json::string(name)) != 0;
}

/// The entry for a column that both inputs have. `other` is null if its input has no entry for it.
Json join_entries(Json entry, const Json& other) {
  if (entry == other) return entry;
  if (is_nullable_number(entry)) return entry;
  if (is_nullable_number(other)) return other;
  const bool agree = other.is_null()
                         ? !excludes_null(entry)
                         : entry["numpy_type"] == other["numpy_type"] && entry["metadata"] == other["metadata"];
  return agree ? entry : retyped(std::move(entry), "object", "object");
}

/// The entry for a column that one input lacks. Without a nullable dtype, pandas would round its integers to floats.
Json with_nulls(Json entry) {
  if (!excludes_null(entry)) return entry;
  const NumericDtypes& names = *dtypes_of_entry(entry);
  return retyped(std::move(entry), names.numpy, names.nullable);
}

/// A RangeIndex, in a form that no arithmetic on 64-bit labels overflows.
struct Range {
  Json name;
  Int128 start = 0;
  Int128 step = 1;
  Int128 length = 0;

  Int128 stop() const noexcept { return start + step * length; }
};

std::optional<Range> range_index_of(const Json& document) {
  const std::span<const Json> levels = document["index_columns"].items();
  if (levels.size() != 1) return std::nullopt;
  const auto start = to_integer<std::int64_t>(levels[0]["start"].text());
  const auto stop = to_integer<std::int64_t>(levels[0]["stop"].text());
  const auto step = to_integer<std::int64_t>(levels[0]["step"].text());
  if (!start || !stop || !step || *step == 0) return std::nullopt;
  const Int128 rounding = *step > 0 ? *step - 1 : *step + 1;
  return Range{levels[0]["name"], *start, *step, std::max<Int128>((Int128{*stop} - *start + rounding) / *step, 0)};
}

/// The value of `index_columns` for the range.
Json index_from(const Range& range) {
  if (range.stop() < INT64_MIN || range.stop() > INT64_MAX) return Json::array();
  const auto number = [](Int128 value) { return Json::integer(static_cast<std::int64_t>(value)); };
  return Json::array({Json::object({{"kind", Json::string("range")},
                                    {"name", range.name},
                                    {"start", number(range.start)},
                                    {"stop", number(range.stop())},
                                    {"step", number(range.step)}})});
}

/// Two ranges make one index only if the second continues the first.
Json join_ranges(Range first, const Range& second) {
  if (first.length == 0) return index_from(second);
  const bool continues = second.name == first.name && second.start == first.stop() && second.step == first.step;
  if (!continues && second.length != 0) return Json::array();
  first.length += second.length;
  return index_from(first);
}

/// Index columns stay only if both inputs have them, or if the one without a document has columns of their names.
Json join_indexes(const JoinInput& described, const JoinInput& other) {
  const std::optional<Range> first = range_index_of(described.document);
  const std::optional<Range> second = range_index_of(other.document);
  if (first && second) return join_ranges(*first, *second);
  const Json& index = described.document["index_columns"];
  if (!std::ranges::all_of(index.items(), &Json::is_string)) return Json::array();
  const bool is_shared =
      other.document.is_null()
          ? std::ranges::all_of(index.items(),
                                [&](const Json& level) { return other.schema.find(level.text()).has_value(); })
          : index == other.document["index_columns"];
  return is_shared ? index : Json::array();
}

}  // namespace

bool is_document(const Json& value) { return value["columns"].is_array() && value["index_columns"].is_array(); }

Json fit(Json document, const Schema& schema) {
  std::vector<Json> levels;
  std::ranges::copy_if(document["index_columns"].items(), std::back_inserter(levels),
                       [&](const Json& level) { return !level.is_string() || schema.find(level.text()); });
  document.set("index_columns", Json::array(std::move(levels)));

  const EntryIndex stated(document["columns"], column_name);
  std::vector<Json> entries;
  bool has_new_column = false;
  for (const Field& field : schema.fields()) {
    const Json name = Json::string(field.name);
    if (stated[field.name].is_null()) {
      entries.push_back(with_default_dtype(Json::object({{"name", name}, {"field_name", name}}), field.type));
      has_new_column = true;
      continue;
    }
    Json& entry = entries.emplace_back(fit_entry(stated[field.name], field));
    // An index needs no name, but a column that has ceased to be the index does.
    if (entry["name"].is_null() && field.name.starts_with("__index_level_") && !is_index_column(document, field.name)) {
      entry.set("name", name);
    }
  }
  document.set("columns", Json::array(std::move(entries)));
  if (has_new_column && !has_text_labels(document)) document.set("column_indexes", Json::array());
  return document;
}

Json join(const JoinInput& a, const JoinInput& b) {
  if (a.document.is_null()) return join(b, a);
  const EntryIndex b_entries(b.document["columns"], column_name);
  const EntryIndex a_entries(a.document["columns"], column_name);
  const auto is_described_by_a = [&](std::string_view name) {
    return a.typed_column(name) && !a_entries[name].is_null();
  };
  std::vector<Json> entries;
  for (const Json& entry : a.document["columns"].items()) {
    const std::string_view name = column_name(entry);
    if (!entry.is_object() || !is_described_by_a(name)) continue;
    entries.push_back(b.typed_column(name) ? join_entries(entry, b_entries[name]) : with_nulls(entry));
  }
  for (const Json& entry : b.document["columns"].items()) {
    const std::string_view name = column_name(entry);
    if (!entry.is_object() || is_described_by_a(name) || !b.typed_column(name)) continue;
    entries.push_back(a.typed_column(name) ? join_entries(entry, {}) : with_nulls(entry));
  }

  Json joined = a.document;
  joined.set("columns", Json::array(std::move(entries)));
  joined.set("index_columns", join_indexes(a, b));
  if (!b.document.is_null()) {
    if (joined["attributes"] != b.document["attributes"]) joined.erase("attributes");
    if (joined["column_indexes"] != b.document["column_indexes"]) joined.set("column_indexes", Json::array());
  }
  joined = without_categoricals(std::move(joined), a.schema);
  return without_categoricals(std::move(joined), b.schema);
}

Json rename(Json document, const NewNames& names) {
  std::vector<Json> entries(document["columns"].items().begin(), document["columns"].items().end());
  for (Json& entry : entries) {
    const Json old_name = Json::string(column_name(entry));
    for (const std::string_view member : {"name", "field_name"}) {
      if (entry[member] == old_name) entry.set(member, renamed_string(old_name, names));
    }
  }
  document.set("columns", Json::array(std::move(entries)));
  std::vector<Json> levels;
  for (const Json& level : document["index_columns"].items()) levels.push_back(renamed_string(level, names));
  document.set("index_columns", Json::array(std::move(levels)));
  return document;
}

Json without_range_index(Json document) {
  if (std::ranges::any_of(document["index_columns"].items(), &Json::is_object)) {
    document.set("index_columns", Json::array());
  }
  return document;
}

bool has_labelled_range(const Json& document) {
  const std::optional<Range> range = range_index_of(document);
  return range && (range->start != 0 || range->step != 1 || !range->name.is_null());
}

Json slice_range_index(Json document, std::uint64_t total, std::uint64_t first, std::uint64_t count) {
  std::optional<Range> range = range_index_of(document);
  if (!range || range->length != total) return without_range_index(std::move(document));
  if (count == total) return document;
  range->start += range->step * first;
  range->length = count;
  document.set("index_columns", index_from(*range));
  return document;
}

Json without_categoricals(Json document, const Schema& schema) {
  if (std::ranges::none_of(document["columns"].items(), is_categorical)) return document;
  std::vector<Json> entries;
  for (const Json& entry : document["columns"].items()) {
    const auto index = is_categorical(entry) ? schema.find(column_name(entry)) : std::nullopt;
    entries.push_back(index ? with_default_dtype(entry, schema[*index].type) : entry);
  }
  document.set("columns", Json::array(std::move(entries)));
  return document;
}

}  // namespace inlay::metadata::pandas
