#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/data_file.h"

// The files of a folder are named `part-<stamp>-<number><extension>`, with one stamp for each write. Where the format
// has no metadata, the partition keys' types stand before the extension, as in `~int32~string.csv`.

namespace inlay::dataset {

/// Unique, and sorts behind earlier ones.
std::string new_write_stamp();
/// `ending` is the extension, after any `key_types_tag`.
std::string part_name(std::string_view stamp, std::size_t number, std::string_view ending);
/// Nothing for a file that is named otherwise.
std::optional<std::string_view> stamp_of_part(std::string_view path) noexcept;

std::string key_types_tag(std::span<const Field> keys);
/// The keys as the file's writer typed them, if its `metadata` or its name tells.
std::vector<Field> written_keys(const DataFile& file, const Metadata& metadata);

}  // namespace inlay::dataset
