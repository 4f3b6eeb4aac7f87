#include "parquet/write/footer_metadata.h"

#include <algorithm>
#include <cassert>

#include "columnar/leaves.h"
#include "columnar/variant/fields.h"
#include "metadata/entries.h"
#include "metadata/field_metadata.h"
#include "metadata/meaning.h"
#include "metadata/schema_metadata.h"
#include "parquet/format/arrow_schema.h"

namespace inlay::parquet {
namespace {

Schema schema_with_metadata(const SourceFile& file) {
  const Schema columns = schema_of(file.fields());
  return Schema({columns.fields().begin(), columns.fields().end()}, file.schema_metadata());
}

/// The fields of `a`, with the metadata that is also true of `b`, which maps the same Parquet schema.
std::vector<Field> with_joined_metadata(std::span<const Field> a, std::span<const Field> b) {
  assert(a.size() == b.size());
  std::vector<Field> fields(a.begin(), a.end());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i].metadata = metadata::join_field_metadata(a[i], b[i]);
    if (a[i].type.is_nested() && !variant::is_variant(a[i])) {
      fields[i].type = a[i].type.with_fields(with_joined_metadata(a[i].type.fields(), b[i].type.fields()));
    }
  }
  return fields;
}

Field without_enum_labels(Field leaf) {
  metadata::erase_enum_labels(leaf.metadata);
  return leaf;
}

}  // namespace

FooterMetadata::FooterMetadata(const Schema& schema, bool stores_arrow_schema)
    : schema_(schema),
      stores_arrow_schema_(stores_arrow_schema),
      geometry_columns_(metadata::geometry_columns(schema.metadata())) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (metadata::holds_enum(schema[i])) enum_columns_.push_back(i);
  }
}

FooterMetadata::FooterMetadata(const SourceFile& file)
    : FooterMetadata(schema_with_metadata(file), file.has_arrow_schema()) {}

void FooterMetadata::set_schema(std::vector<Field> fields, Metadata entries) {
  schema_ = Schema(std::move(fields), std::move(entries));
  has_changed_ = true;
}

void FooterMetadata::set_fields(std::vector<Field> fields) { set_schema(std::move(fields), schema_.metadata()); }

void FooterMetadata::set(std::string key, std::string value) {
  if (own_entries_.size() == own_entries_.capacity()) {  // Before the list grows, a key set twice gives up its room.
    Metadata distinct;
    set_entries(distinct, own_entries_);
    distinct.reserve(2 * distinct.size());
    own_entries_ = std::move(distinct);
  }
  own_entries_.emplace_back(std::move(key), std::move(value));
  has_changed_ = true;
}

void FooterMetadata::merge_file(const SourceFile& file) {
  const Schema other = schema_with_metadata(file);
  Metadata entries = metadata::joined(schema_, other);
  metadata::check_meanings_kept(other, schema_);
  metadata::check_meanings_kept(schema_, other);
  set_schema(with_joined_metadata(fields(), other.fields()), std::move(entries));
}

void FooterMetadata::append_rows(const Schema& rows) {
  set_schema({fields().begin(), fields().end()}, metadata::appended(schema_, rows));
}

void FooterMetadata::accept_batch(const Schema& batch) {
  if (latest_batch_ && latest_batch_->fields().data() == batch.fields().data()) return;
  for (std::size_t i = 0; i < std::min(batch.size(), schema_.size()); ++i) {
    metadata::check_meaning_kept(batch[i], schema_[i], metadata::PlainTarget::allowed);
  }
  const bool is_new = !latest_batch_ || latest_batch_->metadata() != batch.metadata();
  if (is_new && metadata::have_other_geometries(schema_.metadata(), batch.metadata())) append_rows(batch);
  latest_batch_ = batch;
}

void FooterMetadata::note_values(const RecordBatch& batch) {
  note_geometries(batch);
  note_enum_values(batch);
}

void FooterMetadata::note_geometries(const RecordBatch& batch) {
  for (const std::string& name : geometry_columns_) {
    const std::optional<std::size_t> index = batch.schema().find(name);
    if (!index) continue;
    Metadata entries = metadata::for_geometries(schema_.metadata(), name, batch.column(*index));
    if (entries != schema_.metadata()) set_schema({fields().begin(), fields().end()}, std::move(entries));
  }
}

void FooterMetadata::note_enum_values(const RecordBatch& batch) {
  for (const std::size_t column : enum_columns_) {
    if (!metadata::find_unlisted_value(schema_[column], batch.column(column))) continue;
    std::vector<Field> changed(fields().begin(), fields().end());
    changed[column] = with_leaves(fields().subspan(column, 1), without_enum_labels).front();
    set_fields(std::move(changed));
  }
}

void FooterMetadata::finish(std::uint64_t rows, std::size_t row_groups) {
  size_ = {rows, row_groups};
  has_changed_ |= metadata::depends_on_row_count(schema_.metadata());
}

void FooterMetadata::keep_secrets(const FileEncryptor* encryptor, const MessageType& stored) {
  for (std::size_t column = 0; encryptor != nullptr && column < stored.columns().size(); ++column) {
    if (encryptor->hides_from_footer(column)) secret_fields_.insert(stored.columns()[column].path[0]);
  }
}

Schema FooterMetadata::without_secrets(const Schema& schema) const {
  if (secret_fields_.empty()) return schema;
  const auto is_secret = [this](std::string_view name) { return secret_fields_.contains(name); };
  std::vector<Field> shown(schema.fields().begin(), schema.fields().end());
  for (Field& field : shown) {
    if (is_secret(field.name)) field = with_leaves({&field, 1}, without_enum_labels).front();
  }
  const Schema result(std::move(shown), schema.metadata());
  const bool has_secret_boxes = std::ranges::any_of(metadata::geometry_columns(schema.metadata()), is_secret);
  return has_secret_boxes ? metadata::for_some_rows(result) : result;
}

std::optional<Metadata> FooterMetadata::take_if_changed() {
  if (!has_changed_) return std::nullopt;
  has_changed_ = false;
  const Schema shown = without_secrets(schema_);
  const Schema fitted = metadata::fitted(shown);
  Metadata entries = size_ ? metadata::for_file(fitted, size_->rows, size_->row_groups).metadata()
                           : metadata::for_any_row_count(fitted).metadata();
  erase_entry(entries, arrow_schema_key);
  set_entries(entries, own_entries_);
  if (stores_arrow_schema_ && !find_metadata(entries, arrow_schema_key)) {
    std::string encoded = encode_arrow_schema(Schema({shown.fields().begin(), shown.fields().end()}, entries));
    entries.emplace_back(arrow_schema_key, std::move(encoded));
  }
  return entries;
}

}  // namespace inlay::parquet
