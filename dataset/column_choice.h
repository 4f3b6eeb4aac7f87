#pragma once

#include <inlay/scan.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

// The options `drop` and `rename` of a scan.

namespace inlay::dataset {

/// What a scan of `whole` must have as `columns` to give the `given` ones, or else all, without those of `drop`. Throws
/// ErrorKind::invalid_input for an unknown column, or if none is left.
std::vector<std::string> columns_without(const Schema& whole, std::span<const std::string> given,
                                         std::span<const std::string> drop);

/// `schema` with new names, all given at once, so that two fields can swap theirs. Throws ErrorKind::invalid_input
/// for an unknown column, or if two fields would have one name.
Schema with_renamed_columns(const Schema& schema, const Metadata& renames);

/// The batches of `scan` under a schema that differs only in its names.
std::unique_ptr<Scan> under_names(std::unique_ptr<Scan> scan, Schema schema);

}  // namespace inlay::dataset
