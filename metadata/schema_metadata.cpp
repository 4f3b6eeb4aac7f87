#include "metadata/schema_metadata.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "columnar/layouts.h"
#include "metadata/entries.h"
#include "metadata/geoparquet.h"
#include "metadata/pandas.h"
#include "metadata/spark.h"

namespace inlay::metadata {
namespace {

/// A key whose value is a JSON document that inlay can rewrite.
struct KnownKey {
  std::string_view key;
  bool (*is_document)(const Json&);
  Json (*fit)(Json, const Schema&);
  Json (*join)(const JoinInput&, const JoinInput&);
  Json (*rename)(Json, const NewNames&);
};

constexpr KnownKey pandas_key{pandas::key, pandas::is_document, pandas::fit, pandas::join, pandas::rename};
constexpr KnownKey spark_key{spark::key, spark::is_document, spark::fit, spark::join, spark::rename};
constexpr KnownKey geo_key{geoparquet::key, geoparquet::is_document, geoparquet::fit, geoparquet::join,
                           geoparquet::rename};
constexpr std::array known_keys = {pandas_key, spark_key, geo_key};

/// Copies of the schema in another library's terms, which its reader believes before the Parquet schema. They are
/// dropped when the columns change, and those readers then derive their own.
constexpr auto foreign_schema_keys = std::to_array<std::string_view>(
    {"parquet.avro.schema", "avro.schema", "iceberg.schema", "parquet.proto.class", "parquet.proto.descriptor",
     "thrift.class", "thrift.descriptor", "pig.schema", "huggingface"});

/// Hudi skips a file by these, so they must not outlast an append.
constexpr auto row_summary_keys = std::to_array<std::string_view>(
    {"hoodie_min_record_key", "hoodie_max_record_key", "org.apache.hudi.bloomfilter", "hoodie_bloom_filter_type_code"});

/// Null if the key is missing, or its value is not what its tool writes.
Json document_of(const Metadata& entries, const KnownKey& known) {
  const std::optional<std::string_view> text = find_metadata(entries, known.key);
  Json document = text ? Json::parse(*text) : Json();
  return known.is_document(document) ? std::move(document) : Json();
}

/// Replaces the key's document, if there is one, with `change(document)`. A null removes the key.
template <class Change>
void edit(Metadata& entries, const KnownKey& known, const Change& change) {
  const Json document = document_of(entries, known);
  if (document.is_null()) return;
  const Json changed = change(document);
  if (changed.is_null()) {
    erase_entry(entries, known.key);
  } else if (changed != document) {
    set_entry(entries, std::string(known.key), changed.to_string());
  }
}

Schema with_entries(const Schema& schema, Metadata entries) {
  if (entries == schema.metadata()) return schema;
  return Schema({schema.fields().begin(), schema.fields().end()}, std::move(entries));
}

/// Avro's and Iceberg's schemas list their fields in JSON, which shows whether the columns have changed.
bool lists_other_columns(std::string_view foreign_schema, const Schema& schema) {
  const Json document = Json::parse(foreign_schema);
  const auto name_of = [](const Json& field) { return field["name"].text(); };
  return document["fields"].is_array() &&
         !std::ranges::equal(document["fields"].items(), schema.fields(), {}, name_of, &Field::name);
}

[[noreturn]] void refuse_join(const Field& field, const Meaning& meaning, const Field& earlier,
                              const Meaning& earlier_meaning) {
  const auto describe = [](const Field& of, const Meaning& its) {
    return its.is_plain() ? describe_type(of) : its.name;
  };
  throw Error(ErrorKind::invalid_input,
              printable(fmt::format("it is {}, but {} in the rows before", describe(field, meaning),
                                    describe(earlier, earlier_meaning))),
              {.column = field.name});
}

/// What becomes of plain values that follow geometries.
enum class PlainValues { refused, adopted };

void check_geometry_columns(const Schema& a, const Schema& b, PlainValues plain_values) {
  const JoinInput first{a, document_of(a.metadata(), geo_key)};
  const JoinInput second{b, document_of(b.metadata(), geo_key)};
  for (const JoinInput* input : {&first, &second}) {
    for (const std::string& name : input->document["columns"].names()) {
      const Field* earlier = first.typed_column(name);
      const Field* later = second.typed_column(name);
      if (earlier == nullptr || later == nullptr) continue;
      const Meaning earlier_meaning = geoparquet::column_meaning(first.document, *earlier);
      const Meaning meaning = geoparquet::column_meaning(second.document, *later);
      if (meaning == earlier_meaning || (meaning.is_plain() && plain_values == PlainValues::adopted)) continue;
      refuse_join(*later, meaning, *earlier, earlier_meaning);
    }
  }
}

void join_crs_definitions(const Schema& a, const Schema& b, Metadata& entries) {
  for (const Schema* schema : {&a, &b}) {
    for (const std::string& key : crs_keys(schema->fields())) {
      const auto first = find_metadata(a.metadata(), key);
      const auto second = find_metadata(b.metadata(), key);
      if (first && second && Json::parse(*first).sorted() != Json::parse(*second).sorted()) {
        fail(ErrorKind::invalid_input, "the coordinate system {} is defined otherwise in the rows before", quote(key));
      }
      if (first || second) set_entry(entries, key, std::string(first ? *first : *second));
    }
  }
}

/// Adds the known keys of both schemas to `entries`, which has the unknown ones.
Metadata with_joined_documents(const Schema& a, const Schema& b, Metadata entries) {
  join_crs_definitions(a, b, entries);
  for (const KnownKey& known : known_keys) {
    const JoinInput first{a, document_of(a.metadata(), known)};
    const JoinInput second{b, document_of(b.metadata(), known)};
    if (first.document.is_null() && second.document.is_null()) continue;
    const Json document = known.join(first, second);
    const bool is_unchanged = document == first.document;
    set_entry(entries, std::string(known.key),
              is_unchanged ? std::string(*find_metadata(a.metadata(), known.key)) : document.to_string());
  }
  return entries;
}

}  // namespace

Metadata without_legacy_calendar(Metadata entries) {
  std::erase_if(entries, spark::asks_for_rebasing);
  return entries;
}

Schema fitted(const Schema& schema) {
  Metadata entries = without_legacy_calendar(schema.metadata());
  erase_entry(entries, avro_reader_schema_key);
  for (const KnownKey& known : known_keys) {
    edit(entries, known, [&](const Json& document) { return known.fit(document, schema); });
  }
  std::erase_if(entries, [&](const auto& entry) {
    return std::ranges::count(foreign_schema_keys, entry.first) != 0 && lists_other_columns(entry.second, schema);
  });
  return with_entries(schema, std::move(entries));
}

Schema for_other_columns(std::vector<Field> fields, Metadata entries) {
  for (const std::string_view key : foreign_schema_keys) erase_entry(entries, key);
  return fitted(Schema(std::move(fields), std::move(entries)));
}

Metadata renamed(Metadata entries, std::span<const Field> before, std::span<const Field> after) {
  NewNames names;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i].name != after[i].name) names.emplace(before[i].name, after[i].name);
  }
  if (names.empty()) return entries;
  for (const KnownKey& known : known_keys) {
    edit(entries, known, [&](const Json& document) { return known.rename(document, names); });
  }
  return entries;
}

Schema for_other_names(const Schema& schema, std::vector<Field> fields) {
  Metadata entries = renamed(schema.metadata(), schema.fields(), fields);
  return for_other_columns(std::move(fields), std::move(entries));
}

Schema for_any_row_count(const Schema& schema) {
  if (!depends_on_row_count(schema.metadata())) return schema;
  Metadata entries = schema.metadata();
  edit(entries, pandas_key, [&](const Json& document) {
    return pandas::without_categoricals(pandas::without_range_index(document), schema);
  });
  return with_entries(schema, std::move(entries));
}

Schema for_joining(const Schema& schema) {
  if (!depends_on_row_count(schema.metadata())) return schema;
  Metadata entries = schema.metadata();
  edit(entries, pandas_key, [&](const Json& document) {
    return pandas::without_categoricals(
        pandas::has_labelled_range(document) ? document : pandas::without_range_index(document), schema);
  });
  return with_entries(schema, std::move(entries));
}

bool holds_row_labels(const Metadata& entries) {
  return depends_on_row_count(entries) && pandas::has_labelled_range(document_of(entries, pandas_key));
}

bool has_range_index(const Metadata& entries) {
  const Json document = document_of(entries, pandas_key);
  return pandas::without_range_index(document) != document;
}

bool depends_on_row_count(const Metadata& entries) {
  // A search is much quicker than parsing, which a scan would do for each of its files.
  const std::string_view text = find_metadata(entries, pandas::key).value_or("");
  return text.find(R"("range")") != std::string_view::npos || text.find(R"("categorical")") != std::string_view::npos;
}

Schema for_some_rows(const Schema& schema) {
  Metadata entries = for_any_row_count(schema).metadata();
  edit(entries, geo_key, geoparquet::for_some_rows);
  return with_entries(schema, std::move(entries));
}

Schema for_row_range(const Schema& schema, std::uint64_t total, std::uint64_t first, std::uint64_t count) {
  if (count == total) return schema;
  Metadata entries = schema.metadata();
  edit(entries, pandas_key,
       [&](const Json& document) { return pandas::slice_range_index(document, total, first, count); });
  edit(entries, geo_key, geoparquet::for_some_rows);
  return with_entries(schema, std::move(entries));
}

Schema for_file(const Schema& schema, std::uint64_t rows, std::size_t row_groups) {
  Metadata entries = schema.metadata();
  edit(entries, pandas_key, [&](const Json& document) {
    Json labelled = pandas::slice_range_index(document, rows, 0, rows);
    return row_groups > 1 ? pandas::without_categoricals(std::move(labelled), schema) : labelled;
  });
  return with_entries(schema, std::move(entries));
}

Metadata joined(const Schema& a, const Schema& b) {
  check_geometry_columns(a, b, PlainValues::refused);
  Metadata entries = common_entries(a.metadata(), b.metadata());
  // Without a version, Spark refuses to guess the calendar of ancient dates. Any version from 3.1 on means the same.
  const auto a_version = find_metadata(a.metadata(), spark::version_key);
  const auto b_version = find_metadata(b.metadata(), spark::version_key);
  if (a_version && b_version)
    set_entry(entries, std::string(spark::version_key), std::string(std::max(*a_version, *b_version)));
  return with_joined_documents(a, b, std::move(entries));
}

Metadata appended(const Schema& file, const Schema& rows) {
  check_geometry_columns(file, rows, PlainValues::adopted);
  check_meanings_kept(rows, file);
  Metadata entries = file.metadata();
  std::erase_if(entries, [&](const auto& entry) {
    const auto other = find_metadata(rows.metadata(), entry.first);
    const bool is_contradicted = other && *other != entry.second && entry.first != spark::version_key;
    return is_contradicted || std::ranges::count(row_summary_keys, entry.first) != 0;
  });
  return with_joined_documents(file, rows, std::move(entries));
}

void check_meanings_kept(const Schema& from, const Schema& to) {
  std::vector<std::string> geometries = geometry_columns(from.metadata());
  std::ranges::move(geometry_columns(to.metadata()), std::back_inserter(geometries));
  for (const Field& field : from.fields()) {
    const std::optional<std::size_t> index = to.find(field.name);
    if (!index || std::ranges::count(geometries, field.name) != 0) continue;
    check_meaning_kept(field, to[*index], PlainTarget::refused);
  }
}

void check_coordinate_systems(const Schema& input, const Schema& given) {
  const Json document = document_of(input.metadata(), geo_key);
  for (const std::string& name : document["columns"].names()) {
    const std::optional<std::size_t> own = input.find(name);
    const std::optional<std::size_t> index = given.find(name);
    if (!own || !index) continue;
    const Meaning stated = geoparquet::column_meaning(document, input[*own]);
    const Meaning wanted = meaning_of(given[*index]);
    if (wanted.is_plain() || wanted == stated || wanted == meaning_of(input[*own])) continue;
    throw Error(ErrorKind::invalid_input, printable(fmt::format("{} cannot become {}", stated.name, wanted.name)),
                {.column = name});
  }
}

std::vector<std::string> geometry_columns(const Metadata& entries) {
  const Json document = document_of(entries, geo_key);
  return {document["columns"].names().begin(), document["columns"].names().end()};
}

Metadata for_geometries(Metadata entries, std::string_view column, const Array& values) {
  if (!values.type().value_type().is_bytes()) return entries;
  geometry::Extent extent;
  for_each_valid_row(values, [&](std::size_t row) { extent.add(values.bytes_at(row)); });
  edit(entries, geo_key, [&](const Json& document) { return geoparquet::for_extent(document, column, extent); });
  return entries;
}

bool have_other_geometries(const Metadata& file, const Metadata& rows) {
  const auto stated = find_metadata(file, geoparquet::key);
  const auto given = find_metadata(rows, geoparquet::key);
  return stated && given && *stated != *given;
}

}  // namespace inlay::metadata
