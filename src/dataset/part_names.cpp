#include "dataset/part_names.h"

#include <algorithm>
#include <random>

#include "base/fail.h"
#include "dataset/key_types.h"
#include "io/paths.h"
#include "io/staging_names.h"

namespace inlay::dataset {
namespace {

constexpr std::string_view part_prefix = "part-";
constexpr std::size_t stamp_size = 24;

/// The types go with the innermost folders, since a reader may start above or below the dataset's own.
std::vector<Field> keys_in_name(const DataFile& file) {
  std::vector<Field> keys;
  if (!stamp_of_part(file.info.path)) return keys;
  const std::string_view name = file_name(file.info.path);
  const std::vector<std::string_view> types = split_at(name.substr(0, name.find('.')), '~');
  for (std::size_t left = std::min(types.size() - 1, file.keys.size()); left != 0; --left) {
    std::optional<Field> key =
        key_field(file.keys[file.keys.size() - left].name, percent_unescape(types[types.size() - left]));
    if (!key) return {};
    keys.push_back(std::move(*key));
  }
  return keys;
}

}  // namespace

std::string new_write_stamp() { return fmt::format("{:016x}{:08x}", unique_stamp(), std::random_device()()); }

std::string part_name(std::string_view stamp, std::size_t number, std::string_view ending) {
  return fmt::format("{}{}-{:06}{}", part_prefix, stamp, number, ending);
}

std::optional<std::string_view> stamp_of_part(std::string_view path) noexcept {
  std::string_view name = file_name(path);
  if (!name.starts_with(part_prefix)) return std::nullopt;
  name.remove_prefix(part_prefix.size());
  if (name.find_first_not_of("0123456789abcdef") != stamp_size || name[stamp_size] != '-') return std::nullopt;
  return name.substr(0, stamp_size);
}

std::string key_types_tag(std::span<const Field> keys) {
  std::string tag;
  for (const Field& key : keys) tag += '~' + percent_escape(key_type_name(key));
  return tag;
}

std::vector<Field> written_keys(const DataFile& file, const Metadata& metadata) {
  return in_file(file.info.path, [&] {
    const auto text = find_metadata(metadata, key_types_entry);
    if (!text) return keys_in_name(file);
    const Partitioning written(*text);
    return std::vector(written.keys().begin(), written.keys().end());
  });
}

}  // namespace inlay::dataset
