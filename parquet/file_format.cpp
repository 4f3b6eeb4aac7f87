// Parquet as one of a dataset's formats.

#include "parquet/file_format.h"
#include "columnar/variant/fields.h"

#include <inlay/dataset.h>

#include <algorithm>

#include "base/fail.h"
#include "io/locations.h"
#include "parquet/format/variant_schema.h"
#include "parquet/format/wide_timestamp.h"
#include "parquet/read/file_scan.h"
#include "parquet/read/projection.h"
#include "parquet/read/scan_plan.h"
#include "parquet/write/file_writer.h"
#include "parquet/write/kept_secrets.h"
#include "schema/dotted_path.h"
#include "source/magic.h"

namespace inlay::parquet {
namespace {

bool has_int96_column(std::span<const ColumnDescriptor> columns) {
  return std::ranges::any_of(columns, obeys_int96_unit);
}

class ParquetFragment final : public Fragment {
 public:
  explicit ParquetFragment(InspectRequest& request)
      : file_(std::make_shared<ParquetFile>(request.inputs[0].open(), request.options.verify_checksums,
                                            request.options.limits, request.options.allocator,
                                            request.options.decryption)),
        int96_unit_(request.int96_unit),
        settles_int96_(request.int96_unit || request.is_whole_dataset),
        threads_(request.threads) {}

  Schema schema() const override {
    const Schema& stored = whole_schema(*file_);
    return settles_int96_ && has_int96_column(file_->message_type().columns()) ? with_int96_units({}) : stored;
  }

  Schema fields_named(std::span<const std::string> names) const override {
    const std::vector<ChosenField> fields = map_named_fields(*file_, names);
    if (!settles_int96_ || std::ranges::none_of(fields, has_int96_column, &ChosenField::columns)) {
      return schema_of(*file_, fields);
    }
    std::vector<std::string> columns;
    for (const ChosenField& field : fields) columns.push_back(field.node.field.name);
    return with_int96_units(std::move(columns));
  }

  BatchStream read() const override { return scan({}); }
  bool applies(const Expression& /*condition*/) const override { return true; }

  BatchStream scan(const ScanRequest& request) const override {
    ReadOptions options{.filter = request.filter,
                        .row_groups = request.parts,
                        .limit = request.limit,
                        .no_columns = request.columns && request.columns->empty(),
                        .no_metadata = true,
                        .strings = request.strings,
                        .as_binary = request.as_binary,
                        .int96_unit = int96_unit_,
                        .batch_rows = request.batch_rows,
                        .read_ahead_bytes = request.read_ahead_bytes,
                        .prune = request.prune,
                        .threads = request.threads,
                        .allocator = request.allocator};
    if (request.columns) {
      for (const ColumnPath& path : *request.columns) options.columns.push_back(schema::dotted_path(path));
    }
    return start_scan(file_, options, request.rows ? *request.rows : std::span<const RowRange>(&options.rows, 1),
                      request.keeps_dictionaries);
  }

  bool selects_rows() const override { return true; }

  std::vector<std::string> notes() const override {
    if (!has_int96_seconds_) return {};
    return {
        "no timestamp holds both the years and the fractions of an INT96 column, so it is read as seconds since "
        "1970; option `int96_unit` gives timestamps, and drops what is finer"};
  }

  std::vector<std::uint64_t> part_rows() const override {
    std::vector<std::uint64_t> rows;
    for (const auto& group : file_->footer().row_groups()) rows.push_back(group.num_rows);
    return rows;
  }

 private:
  /// Unless the unit is given, this reads the INT96 values. That is too costly for each of many files.
  Schema with_int96_units(std::vector<std::string> columns) const {
    const ScanPlan plan(
        file_, {.columns = std::move(columns), .no_metadata = true, .int96_unit = int96_unit_, .threads = threads_},
        std::array{RowRange()});
    const auto is_seconds = [](const Leaf& leaf) {
      return leaf.descriptor.physical_type == PhysicalType::int96 && leaf.type.is_decimal();
    };
    if (std::ranges::any_of(plan.leaves, is_seconds)) has_int96_seconds_ = true;
    return Schema({plan.schema.fields().begin(), plan.schema.fields().end()}, file_->schema_metadata());
  }

  std::shared_ptr<const ParquetFile> file_;
  std::optional<TimeUnit> int96_unit_;
  bool settles_int96_;
  mutable std::atomic<bool> has_int96_seconds_ = false;
  int threads_;
};

class ParquetFormatWriter final : public FormatWriter {
 public:
  ParquetFormatWriter(Destination destination, const Schema& schema, const DatasetWriteOptions& options)
      : allocator_(Allocator::create("output file", Allocator::unlimited, options.allocator)) {
    WriteOptions settings = options.parquet;
    settings.compression = options.compression.value_or(settings.compression);
    if (options.compression_level) settings.compression_level = options.compression_level;
    settings.append = std::holds_alternative<std::string>(destination) && options.if_exists == IfExists::append;
    settings.replace = options.if_exists != IfExists::refuse;
    settings.sync = options.sync;
    settings.file_system = options.file_system;
    settings.threads = options.threads;
    settings.allocator = allocator_;
    if (options.message_type) {
      writer_.emplace(std::move(destination), *options.message_type, settings, schema.metadata());
    } else {
      writer_.emplace(std::move(destination), schema, settings);
    }
  }

  void write_behind() noexcept { writer_->write_behind(); }
  void write(const RecordBatch& batch) override { writer_->write(batch); }
  void close() override { writer_->close(); }
  void discard() noexcept override { writer_->discard(); }
  std::uint64_t bytes_written() const noexcept override { return writer_->bytes_written(); }
  std::uint64_t expected_bytes() const noexcept override { return bytes_written() + writer_->bytes_buffered(); }

  std::size_t buffered_memory() override {
    writer_->wait_for_pages();
    return std::max(allocator_->live_bytes(), footer_bytes_) - footer_bytes_;
  }

  void flush_rows() override {
    writer_->end_row_group();
    footer_bytes_ = allocator_->live_bytes();
  }

 private:
  AllocatorPtr allocator_;        // Of this writer alone.
  std::size_t footer_bytes_ = 0;  // What it holds between row groups.
  std::optional<FileWriter> writer_;
};

class ParquetFormat final : public FileFormat {
 public:
  std::string name() const override { return "parquet"; }
  std::vector<std::string> extensions() const override { return {".parquet", ".parq", ".pq"}; }
  bool recognizes(std::string_view start) const override {
    return start.starts_with(magic) || source::starts_with_letter_magic(start, encrypted_magic);
  }

  FormatTraits traits() const override {
    return {.stores_metadata = true,
            .needs_columns = true,
            .takes_any_layout = true,
            .can_append = true,
            .is_table_storage = true};
  }

  std::unique_ptr<Fragment> inspect(InspectRequest request) const override {
    return std::make_unique<ParquetFragment>(request);
  }

  std::unique_ptr<FormatWriter> create_writer(std::unique_ptr<OutputStream> output, const Schema& schema,
                                              const DatasetWriteOptions& options) const override {
    return std::make_unique<ParquetFormatWriter>(std::shared_ptr<OutputStream>(std::move(output)), schema, options);
  }

  /// A writer that has the path can append to the file, and leaves one that can be recovered if it is killed.
  std::unique_ptr<FormatWriter> create_file(const std::string& path, const Schema& schema,
                                            const DatasetWriteOptions& options) const override {
    auto writer = std::make_unique<ParquetFormatWriter>(path, schema, options);
    if (is_staged(*file_system_for(path, options.file_system), path)) writer->write_behind();
    return writer;
  }
};

}  // namespace

FileFormatPtr make_format() { return std::make_shared<ParquetFormat>(); }

void check_stays_encrypted(const FileInfo& file, const DatasetWriteOptions& options) {
  const Encryption& encryption = options.parquet.encryption;
  if (!may_expose_columns(encryption) && !may_drop_aad_prefix(encryption)) return;
  const SourceFile stored(file_system_for(file.path, options.file_system)->open_listed(file), options.parquet.limits,
                          options.allocator, encryption.for_inputs());
  check_stays_encrypted(stored, encryption);
}

void take_settings_of(const FileInfo& model, const Schema& schema, DatasetWriteOptions& options) {
  const ParquetReader file(options.file_system->open_listed(model),
                           {.limits = options.parquet.limits, .decryption = options.parquet.encryption.for_inputs()});
  const ParquetMetadata metadata = file.metadata();
  // An Arrow schema says more than the Parquet schema. Without one, the Parquet schema says more, as of INT96.
  const bool has_arrow_schema = find_metadata(metadata.key_values(), arrow_schema_key).has_value();
  // A Variant's shredding would show the keys of encrypted values.
  const bool may_show_keys = !options.parquet.encryption.footer_key.empty() &&
                             std::ranges::any_of(file.message_type().fields(), has_variant_group);
  if (!has_arrow_schema && !may_show_keys && file.schema() == schema) options.message_type = file.message_type();
  if (metadata.num_row_groups() == 0) return;

  const bool has_own_filters = !options.parquet.bloom_filters.empty();
  for (std::size_t column = 0; column < metadata.num_columns(); ++column) {
    const ColumnChunkMetadata chunk = metadata.column_chunk(0, column);
    const ColumnDescriptor& stored = file.message_type().columns()[column];
    // A new sample need not shred the same paths.
    const bool is_kept = schema.find(stored.path[0]) &&
                         (options.message_type || std::ranges::count(stored.path, variant::typed_value_name) == 0);
    if (chunk.has_bloom_filter && !has_own_filters && stored.max_repetition_level == 0 && is_kept) {
      options.parquet.bloom_filters.push_back(stored.dotted_path());
    }
    const auto* const codec = std::ranges::find(codec_infos, chunk.codec, &CodecInfo::name);
    if (!options.compression && codec != codec_infos.end()) options.compression = codec->rewritten_as;
  }
}

}  // namespace inlay::parquet
