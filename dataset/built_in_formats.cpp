#include "dataset/built_in_formats.h"

#include "formats/avro/file_format.h"
#include "formats/ipc/file_format.h"
#include "formats/text/file_format.h"
#include "parquet/file_format.h"
#include "parquet/format/arrow_schema.h"
#include "parquet/format/constants.h"
#include "source/connector_formats.h"

namespace inlay::dataset {

source::FormatRegistry formats_with(std::span<const FileFormatPtr> given) {
  static const FileFormatPtr built_in[] = {
      default_format(),
      ipc::make_format(IpcFormat::file),
      ipc::make_format(IpcFormat::stream),
      avro::make_format(),
      source::make_orc_format(),
      text::make_format(TextStyle::csv),
      text::make_format(TextStyle::tsv),
      text::make_format(TextStyle::jsonl),
      text::make_format(TextStyle::json),
      text::make_format(TextStyle::table),
      text::make_format(TextStyle::spreadsheet),
  };
  return {given, built_in};
}

const FileFormatPtr& default_format() {
  static const FileFormatPtr format = parquet::make_format();
  return format;
}

bool keeps_unused_entries(const FileFormat& format, const DatasetWriteOptions& options) noexcept {
  return &format == default_format().get() ? options.parquet.keep_unused_entries : options.keep_unused_entries;
}

const Limits& limits_of(const DatasetWriteOptions& options) noexcept { return options.parquet.limits; }

void set_recorded_order(DatasetWriteOptions& options, std::vector<SortKey> keys) {
  options.parquet.sorting_columns = std::move(keys);
}

void take_settings_of(const FileInfo& model, const Schema& schema, DatasetWriteOptions& options) {
  parquet::take_settings_of(model, schema, options);
}

bool has_footer(const RandomAccessFile& file) {
  if (file.size() <= 2 * parquet::magic.size()) return false;
  const Buffer end = file.read({file.size() - parquet::magic.size(), parquet::magic.size()});
  return end.text() == parquet::magic || end.text() == parquet::encrypted_magic;
}

void check_stays_encrypted(const FileInfo& file, const DatasetWriteOptions& options) {
  parquet::check_stays_encrypted(file, options);
}

void encode_spilled_rows(std::span<const RecordBatch> batches, bool keeps_unused_entries,
                         std::shared_ptr<OutputStream> output, const AllocatorPtr& allocator) {
  const auto writer = create_ipc_writer(
      std::move(output), batches[0].schema(),
      {.format = IpcFormat::stream, .keep_unused_entries = keeps_unused_entries, .threads = 1, .allocator = allocator});
  for (const RecordBatch& rows : batches) writer->write(rows);
  writer->close();
}

BatchStream decode_spilled_rows(std::shared_ptr<const RandomAccessFile> bytes, const AllocatorPtr& allocator) {
  return read_ipc(std::move(bytes), {.threads = 1, .allocator = allocator});
}

std::string encode_schema(const Schema& schema) { return parquet::encode_arrow_schema(schema); }

std::optional<Schema> decode_schema(std::string_view text, const Limits& limits) {
  return parquet::decode_arrow_schema(text, limits);
}

}  // namespace inlay::dataset
