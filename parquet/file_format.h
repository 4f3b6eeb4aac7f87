#pragma once

#include <inlay/file_format.h>

namespace inlay::parquet {

FileFormatPtr make_format();

/// Has files of `schema` written as `model` is, as far as `options` leave that open: with its codec, its bloom filters
/// and its physical types. `options` must have a file system.
void take_settings_of(const FileInfo& model, const Schema& schema, DatasetWriteOptions& options);

/// Throws ErrorKind::invalid_input if `options` would, unasked, leave in the clear a column that `file` encrypts, or
/// drop its AAD prefix.
void check_stays_encrypted(const FileInfo& file, const DatasetWriteOptions& options);

}  // namespace inlay::parquet
