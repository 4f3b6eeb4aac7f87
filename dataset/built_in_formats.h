#pragma once

#include <inlay/dataset_writer.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "source/format_registry.h"

// The only part of this folder that knows which formats there are.

namespace inlay::dataset {

/// The formats of some options, and then the registered and the built-in ones.
source::FormatRegistry formats_with(std::span<const FileFormatPtr> given);
/// The format of a file about which nothing else tells.
const FileFormatPtr& default_format();

/// These settings have their place among the default format's own.
bool keeps_unused_entries(const FileFormat& format, const DatasetWriteOptions& options) noexcept;
const Limits& limits_of(const DatasetWriteOptions& options) noexcept;
inline const Encryption& encryption_of(const DatasetWriteOptions& options) noexcept {
  return options.parquet.encryption;
}

void set_recorded_order(DatasetWriteOptions& options, std::vector<SortKey> keys);
/// Has files of the default format written as `model` is, as far as `options` leave that open.
void take_settings_of(const FileInfo& model, const Schema& schema, DatasetWriteOptions& options);
/// Whether a file of the default format ends as a finished one does.
bool has_footer(const RandomAccessFile& file);
/// Refuses options that would, unasked, leave in the clear a column that a file of the default format encrypts.
void check_stays_encrypted(const FileInfo& file, const DatasetWriteOptions& options);

/// Rows as they wait in a temporary file.
void encode_spilled_rows(std::span<const RecordBatch> batches, bool keeps_unused_entries,
                         std::shared_ptr<OutputStream> output, const AllocatorPtr& allocator);
BatchStream decode_spilled_rows(std::shared_ptr<const RandomAccessFile> bytes, const AllocatorPtr& allocator);

/// A schema as ASCII text, for a split. Damaged text gives nothing.
std::string encode_schema(const Schema& schema);
std::optional<Schema> decode_schema(std::string_view text, const Limits& limits);

}  // namespace inlay::dataset
