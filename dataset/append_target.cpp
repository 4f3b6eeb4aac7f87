#include "dataset/append_target.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "columnar/structs.h"
#include "columnar/validate.h"
#include "columnar/variant/fields.h"
#include "compute/cast.h"
#include "dataset/data_file.h"
#include "dataset/field_ids.h"
#include "dataset/folder_layout.h"
#include "dataset/folder_listing.h"
#include "dataset/key_types.h"
#include "dataset/part_names.h"
#include "dataset/schema_binding.h"
#include "dataset/time_key.h"
#include "io/paths.h"
#include "metadata/field_metadata.h"
#include "metadata/meaning.h"
#include "metadata/schema_metadata.h"
#include "source/probes.h"
#include "source/reshape.h"

namespace inlay::dataset {
namespace {

/// Keeps the files that pass the test, unless none does.
void prefer(std::vector<FileInfo>& files, const std::function<bool(const FileInfo&)>& test) {
  if (std::ranges::any_of(files, test)) std::erase_if(files, std::not_fn(test));
}

/// The files that best stand for a folder, which may also hold notes, other formats and files without partitions.
std::vector<FileInfo> typical_files(std::span<const FileInfo> all, const FileFormat& wanted,
                                    const DatasetWriteOptions& options) {
  std::vector<FileInfo> files;
  std::ranges::copy_if(all, std::back_inserter(files),
                       [](const FileInfo& file) { return file.size != 0 && !is_hidden(file.path, false); });
  if (files.empty()) return files;
  const auto depth = [](const FileInfo& file) { return std::ranges::count(file.path, '/'); };
  const auto deepest = depth(std::ranges::max(files, {}, depth));
  prefer(files, [&](const FileInfo& file) { return depth(file) == deepest; });
  const source::FormatRegistry formats = formats_with(options.formats);
  prefer(files, [&](const FileInfo& file) { return formats.of_path(file.path) != nullptr; });
  prefer(files, [&](const FileInfo& file) { return formats.of_path(file.path).get() == &wanted; });
  return files;
}

struct Sample {
  Schema schema{};
  bool has_rows = true;
};

Sample read_sample(const FileInfo& info, const FileFormatPtr& format, const DatasetWriteOptions& options) {
  const FormatTraits traits = format->traits();
  if (!traits.is_readable) return {};
  const DatasetOptions settings{.format = format->name(),
                                .text = {.header = options.header},
                                .file_system = options.file_system,
                                .limits = limits_of(options),
                                .decryption = encryption_of(options).for_inputs()};
  const DataFile file{.options = std::make_shared<DatasetOptions>(settings),
                      .file_system = file_system_for(info.path, options.file_system),
                      .info = info,
                      .known_format = format};
  // As a schema that may be revised, that of text comes from its first rows alone.
  const std::shared_ptr<const Fragment> fragment = open_fragment({&file, 1}, {.may_revise = true, .threads = 1});
  const bool has_fixed_columns = !traits.is_text || (traits.has_header && options.header);
  return in_file(info.path,
                 [&] { return Sample{has_fixed_columns ? fragment->schema() : Schema(), source::has_rows(fragment)}; });
}

/// Position comes first, so that columns which share a name stay apart.
std::optional<std::size_t> find_column(const Schema& schema, const std::string& name, std::size_t position) {
  return position < schema.size() && schema[position].name == name ? position : schema.find(name);
}

/// Polars refuses a folder whose files have different Enums, so the new files cannot drop or add a label.
void check_enum_labels(const Field& field, const Array& values) {
  if (const std::optional<std::string_view> value = metadata::find_unlisted_value(field, values)) {
    fail(ErrorKind::invalid_input, "cannot append {}: the folder's Polars Enum has no such label", quote(*value));
  }
}

/// Plain text may or may not be JSON, and to parse it would turn "12" into 12.
void refuse_text_for_variant(const Field& own, const Field& given, const std::string& destination) {
  if (!variant::is_variant(own) || !given.type.value_type().is_string()) return;
  if (metadata::meaning_of(given).kind != metadata::Meaning::Kind::plain) return;
  throw Error(ErrorKind::invalid_input,
              "cannot append text to a Variant; if the text is JSON, read it with a schema that says `variant`",
              {.file = destination, .column = own.name});
}

class ConformingSink final : public ForwardingSink {
 public:
  ConformingSink(std::unique_ptr<Sink> sink, Schema schema, std::map<std::string, Field> renamed, bool checks_enums,
                 AllocatorPtr allocator)
      : ForwardingSink(std::move(sink)),
        schema_(std::move(schema)),
        renamed_(std::move(renamed)),
        checks_enums_(checks_enums),
        allocator_(std::move(allocator)) {}

  void write(const RecordBatch& rows) override {
    const RecordBatch batch = source::with_new_names(rows, renamed_);
    std::vector<Array> columns;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      in_column(schema_[i].name, [&] {
        columns.push_back(column_for(i, batch));
        if (checks_enums_) check_enum_labels(schema_[i], columns.back());
      });
    }
    const auto is_known = [&](const Field& field) { return schema_.find(field.name).has_value(); };
    if (!std::ranges::all_of(batch.schema().fields(), is_known)) {
      fail(ErrorKind::invalid_input, "a batch has another schema than its writer");
    }
    next().write(RecordBatch(schema_, std::move(columns), batch.num_rows()));
  }

 private:
  Array column_for(std::size_t position, const RecordBatch& batch) const {
    const Field& field = schema_[position];
    const Schema& given = batch.schema();
    const std::optional<std::size_t> index = find_column(given, field.name, position);
    if (!index) return Array::nulls(field.type, batch.num_rows());
    // Writers check the caller's arrays, but a cast trusts them.
    if (checks_enums_ || given[*index].type != field.type) validate_own_rows(batch.column(*index));
    return compute::cast(batch.column(*index), given[*index], field, allocator_);
  }

  Schema schema_;
  std::map<std::string, Field> renamed_;
  bool checks_enums_;
  AllocatorPtr allocator_;
};

}  // namespace

std::optional<AppendTarget> AppendTarget::of_destination(const std::string& destination,
                                                         const DatasetWriteOptions& options) {
  if (!joins_existing_data(options.if_exists) || destination == "-") return std::nullopt;
  const FileSystemPtr file_system = file_system_for(destination, options.file_system);
  const std::string path = folder_path(destination);
  const std::optional<FileInfo> found = file_system->stat_destination(path);
  if (!found) return is_folder_destination(destination, options) ? of_folder(path, {}, options) : std::nullopt;
  if (found->is_folder) {
    return retry_if_files_vanish(*file_system,
                                 [&] { return of_folder(path, list_once(*file_system, path).files, options); });
  }
  AppendTarget target;
  target.destination_ = path;
  target.format_ = output_format(path, options);
  if (!target.format_->traits().can_append || !is_staged(path, options)) return std::nullopt;
  check_table_folder(path, *target.format_, options);
  target.read_samples({&*found, 1}, options);
  return target;
}

std::optional<AppendTarget> AppendTarget::of_folder(const std::string& folder, std::span<const FileInfo> files,
                                                    const DatasetWriteOptions& options) {
  if (!joins_existing_data(options.if_exists)) return std::nullopt;
  std::optional<AppendTarget> target = of_files(folder, files, options);
  if (target) return target;
  const FileSystemPtr file_system = file_system_for(folder, options.file_system);
  find_sibling_partition(*file_system, folder, [&](const std::string& sibling) {
    target = of_files(sibling, list_once(*file_system, sibling).files, options);
    if (target && target->is_empty_folder()) target.reset();
    return target.has_value();
  });
  if (target) {
    target->destination_ = folder;
    target->is_new_partition_ = true;
  }
  return target;
}

std::optional<AppendTarget> AppendTarget::of_files(const std::string& folder, std::span<const FileInfo> files,
                                                   const DatasetWriteOptions& options) {
  const std::vector<FileInfo> typical = typical_files(files, *output_format(folder, options), options);
  if (typical.empty()) return std::nullopt;
  AppendTarget target;
  target.destination_ = folder;
  target.is_folder_ = true;
  // A format may share its extension with another, or have none, so the options come first.
  target.format_ = output_format(folder, options);
  const FileFormatPtr found = formats_with(options.formats).of_path(typical[0].path);
  if (found && source::extension_of(*found) != source::extension_of(*target.format_)) target.format_ = found;
  target.read_samples(typical, options);
  return target;
}

/// A file without rows may have any types, so it counts only if there is no other.
void AppendTarget::read_samples(std::span<const FileInfo> files, const DatasetWriteOptions& options) {
  std::size_t first = 0;
  Sample sample = read_sample(files[0], format_, options);
  while (!sample.has_rows && first + 1 < files.size()) sample = read_sample(files[++first], format_, options);
  has_rows_ = sample.has_rows;
  metadata_ = sample.schema.metadata();
  samples_ = {files[first]};
  columns_.assign(sample.schema.fields().begin(), sample.schema.fields().end());
  if (first + 1 < files.size() && !is_text()) {
    samples_.push_back(files.back());
    if (const Sample last = read_sample(files.back(), format_, options); last.has_rows) join_with_last(last.schema);
  }
  if (!is_folder_) return;
  add_keys(files.subspan(first));
  if (format_ != default_format()) return;
  for (const FileInfo& file : samples_) check_stays_encrypted(file, options);
}

/// As in a scan, columns with field ids have the names that the last file gives them.
void AppendTarget::join_with_last(const Schema& last) {
  if (have_field_ids(columns_) && have_field_ids(last.fields())) {
    FieldNames names;
    names.add(last.fields());
    const Schema renamed = names.apply(Schema(columns_, metadata_));
    columns_.assign(renamed.fields().begin(), renamed.fields().end());
    metadata_ = renamed.metadata();
  }
  add_columns(last);
}

void AppendTarget::add_columns(const Schema& schema) {
  for (Field field : schema.fields()) {
    field.nullable = true;
    if (find_field(columns_, field.name) == nullptr) columns_.push_back(std::move(field));
  }
}

void AppendTarget::add_keys(std::span<const FileInfo> files) {
  const auto keys_of = [&](const FileInfo& file) {
    return Partitioning("").keys_of(parent_path(path_below(destination_, file.path)), false);
  };
  const DataFile first{.info = files[0], .keys = keys_of(files[0])};
  const std::vector<Field> written = written_keys(first, metadata_);
  are_keys_typed_ = std::ranges::all_of(first.keys, [&](const KeyText& key) { return find_field(written, key.name); });
  for (const KeyText& key : first.keys) {
    if (are_keys_typed_) {
      keys_.push_back(*find_field(written, key.name));
      continue;
    }
    std::set<std::string> values;
    for (const FileInfo& file : files) {
      for (KeyText& other : keys_of(file)) {
        if (other.name == key.name && other.value) values.insert(std::move(*other.value));
      }
    }
    keys_.push_back({key.name, infer_key_type(std::vector<std::string_view>(values.begin(), values.end()))});
  }
  if (!columns_.empty()) add_columns(Schema(keys_));
}

/// A folder without rows has no partitions yet, and its one file records which it is to have.
std::vector<std::string> AppendTarget::partition_by() const {
  const bool is_planned = is_empty_folder() && keys_.empty();
  std::vector<std::string> texts;
  for (const Field& key : is_planned ? written_keys({.info = samples_[0]}, metadata_) : keys_) {
    const std::optional<TimeKey> time = TimeKey::of_field(key);
    texts.push_back(time ? time->to_string() : key.name);
    // The files of a partition record the keys of the folders above it, and lack those columns.
    if (is_planned && find_field(columns_, time ? time->column : key.name) == nullptr) return {};
  }
  return is_planned && is_key_folder(file_name(destination_)) ? std::vector<std::string>() : texts;
}

DatasetWriteOptions AppendTarget::adopt(DatasetWriteOptions options) const {
  const Place place{.file = samples_[0].path};
  if (!options.format.empty() && formats_with(options.formats).named(options.format) != format_) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("cannot append {} files to {} files", printable(options.format), format_->name()), place);
  }
  options.format = format_->name();
  if (is_text() && !options.compression) options.compression = split_compression(place.file).compression;
  if (!is_text()) options.message_type.reset();
  const std::vector<std::string> own = partition_by();
  if (options.partition_by.empty()) options.partition_by = own;
  const auto is_same_key = [](const std::string& given, const std::string& text) {
    const std::optional<TimeKey> time = TimeKey::parse(given);
    return given == text || (time && time->to_string() == text);
  };
  if (!std::ranges::equal(options.partition_by, own, is_same_key) && !(is_empty_folder() && keys_.empty())) {
    throw Error(ErrorKind::invalid_input, "cannot append with other partition keys than this file has", place);
  }
  return options;
}

void AppendTarget::fail_extra_column(const std::string& column) const {
  throw Error(ErrorKind::invalid_input,
              "cannot append: the new rows have this column, and the destination does not; leave it out, or rewrite "
              "the destination with it",
              {.file = destination_, .column = column});
}

Field AppendTarget::field_for(const Field& own, const Field& given) const {
  if (const Field* key = find_field(keys_, own.name)) return are_keys_typed_ ? *key : given;
  if (is_text()) return given;
  Field field = own;
  const bool is_dictionary = own.type.id() == TypeId::dictionary;
  const bool has_same_entries =
      given.type.id() == TypeId::dictionary && given.type.value_type() == own.type.value_type();
  if (has_same_entries && (is_dictionary || !is_folder_)) {
    field.type = given.type;  // The writers settle what two dictionaries' orders mean together.
  } else if (is_dictionary) {
    // Plain values have no order to claim, and may be more than the destination's indices can count.
    field.type = is_folder_ ? DataType::dictionary(TypeId::int32, own.type.value_type()) : own.type.value_type();
  }
  return field;
}

/// Matches names as DatasetOptions::schema does.
SchemaBinding AppendTarget::bind(const Schema& given) const {
  if (columns_.empty() || std::ranges::equal(columns_, given.fields())) return {.schema = given};
  std::vector<Field> wanted = columns_;
  // The folders supply a time key, so rows that lack it have no misspelt column.
  std::erase_if(wanted, [&](const Field& field) { return TimeKey::of_field(field) && !given.find(field.name); });
  for (Field& field : wanted) {
    // A column of text holds any value, nested ones too.
    const Field* match = is_text() ? find_field(given.fields(), field.name) : nullptr;
    if (match != nullptr) field.type = match->type;
  }
  SchemaBinding binding = in_file(destination_, [&] { return bind_to_schema(given, Schema(std::move(wanted)), {}); });
  if (!binding.left_out.empty()) fail_extra_column(binding.left_out[0]);
  return binding;
}

Schema AppendTarget::schema_for(const Schema& given) const {
  const Schema rows = bind(given).schema;
  const std::span<const Field> columns = columns_.empty() ? rows.fields() : columns_;
  std::vector<Field> fields;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::optional<std::size_t> index = find_column(rows, columns[i].name, i);
    if (index && !is_text()) refuse_text_for_variant(columns[i], rows[*index], destination_);
    fields.push_back(field_for(columns[i], index ? rows[*index] : columns[i]));
  }
  if (is_text()) return Schema(std::move(fields), rows.metadata());
  // This throws if a meaning would be lost. A file's writer joins the metadata itself.
  Metadata joined = in_file(destination_, [&] { return metadata::appended(Schema(columns_, metadata_), rows); });
  if (!is_folder_) return Schema(std::move(fields), rows.metadata());
  return metadata::for_some_rows(Schema(std::move(fields), std::move(joined)));
}

std::unique_ptr<Sink> AppendTarget::conforming(std::unique_ptr<Sink> sink, const Schema& given,
                                               const AllocatorPtr& allocator) const {
  Schema schema = schema_for(given);
  const bool checks_enums = is_folder_ && std::ranges::any_of(schema.fields(), metadata::holds_enum);
  if (schema == given && !checks_enums) return sink;
  return std::make_unique<ConformingSink>(std::move(sink), std::move(schema), bind(given).renamed, checks_enums,
                                          allocator);
}

std::vector<std::string> AppendTarget::notes_for(const Schema& given) const {
  if (!metadata::holds_row_labels(metadata_) && !metadata::holds_row_labels(given.metadata())) return {};
  if (metadata::has_range_index(metadata::appended(Schema(columns_, metadata_), bind(given).schema))) return {};
  return {std::string(metadata::lost_row_labels_note)};
}

void AppendTarget::check_fits(const Schema& written) const {
  const Schema wanted = schema_for(written);
  for (const Field& field : wanted.fields()) {
    const Field* own = TimeKey::of_field(field) ? &field : find_field(written.fields(), field.name);
    if (own != nullptr && self_contained(own->type) == self_contained(field.type)) continue;
    throw Error(ErrorKind::invalid_input,
                fmt::format("cannot append: another writer has meanwhile given the destination this column as {}",
                            printable(field.type.to_string())),
                {.file = destination_, .column = field.name});
  }
}

std::optional<Schema> AppendTarget::text_schema() const {
  if (is_text()) return std::nullopt;
  std::vector<Field> fields = columns_;
  std::erase_if(fields, [](const Field& field) { return TimeKey::of_field(field).has_value(); });
  for (Field& field : fields) field.type = self_contained(field.type);
  return Schema(std::move(fields));
}

}  // namespace inlay::dataset
