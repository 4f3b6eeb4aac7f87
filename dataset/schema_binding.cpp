#include "dataset/schema_binding.h"

#include <algorithm>

#include "base/fail.h"
#include "columnar/geometry/wkb.h"
#include "columnar/names.h"
#include "metadata/meaning.h"
#include "metadata/schema_metadata.h"

namespace inlay::dataset {
namespace {

/// Walks a file's fields beside the given ones. Types that do not fit are left for the cast to refuse.
class SchemaBinder {
 public:
  SchemaBinding bind(const Schema& stored, const Schema& given, std::span<const KeyText> keys) && {
    std::vector<std::string> names = names_of(stored.fields());
    const NameIndex stored_names = keys.empty() ? NameIndex() : NameIndex(stored.fields());
    for (const KeyText& key : keys) {
      if (given.find(key.name) && !stored_names.find(key.name)) names.push_back(key.name);
    }
    const NameMatch match = match_level(names, given.fields(), "");
    std::vector<Field> fields(stored.fields().begin(), stored.fields().end());
    for (std::size_t i = 0; i < given.size(); ++i) {
      const std::size_t position = match.positions[i].value_or(stored.size());
      if (position >= stored.size()) continue;
      const Field& own = stored[position];
      Field& bound = fields[position];
      reads_text_as_binary_ = false;
      bound.name = given[i].name;
      bound.type = bind_type(own, given[i], bound.name);
      if (bound != own) binding_.renamed.emplace(own.name, bound);
      if (reads_text_as_binary_) binding_.as_binary.push_back(own.name);
    }
    Metadata entries = metadata::renamed(stored.metadata(), stored.fields(), fields);
    binding_.schema = Schema(std::move(fields), std::move(entries));
    return std::move(binding_);
  }

 private:
  /// `parent` is the dotted path of the struct that has the names, or empty for the file's own columns.
  NameMatch match_level(std::span<const std::string> names, std::span<const Field> given, const std::string& parent) {
    NameMatch match = match_names(names, NameIndex(given));
    const std::vector<std::string> absent =
        in_column(parent, [&] { return check_names(names, given, match, parent.empty() ? "the file" : "the struct"); });
    const std::string prefix = parent.empty() ? "" : parent + '.';
    for (const std::string& name : absent) binding_.absent.push_back(prefix + name);
    for (const std::size_t position : match.unmatched) binding_.left_out.push_back(prefix + names[position]);
    return match;
  }

  DataType bind_type(const Field& own, const Field& given, const std::string& path) {
    const DataType& type = own.type;
    const DataType& wanted = given.type.value_type();
    reads_text_as_binary_ |= type.value_type().is_string() && wanted.is_bytes() && !wanted.is_string() &&
                             metadata::meaning_of(given).kind != metadata::Meaning::Kind::uuid &&
                             !geometry::holds_wkb(given);
    if (type.id() == TypeId::map && wanted.id() == TypeId::map) {
      Field entries = type.fields()[0];
      entries.type = bind_by_position(entries.type, wanted.fields()[0].type, path);
      return type.with_fields({std::move(entries)});
    }
    if (type.is_list() && wanted.is_list()) return bind_by_position(type, wanted, path);
    const bool are_structs = type.id() == TypeId::structure && wanted.id() == TypeId::structure;
    return are_structs ? bind_struct(type, wanted, path) : type;
  }

  /// A list's item, and a map's key and value, are matched whatever their names.
  DataType bind_by_position(const DataType& type, const DataType& wanted, const std::string& path) {
    std::vector<Field> fields(type.fields().begin(), type.fields().end());
    for (std::size_t i = 0; i < fields.size(); ++i) fields[i].type = bind_type(fields[i], wanted.fields()[i], path);
    return type.with_fields(std::move(fields));
  }

  DataType bind_struct(const DataType& type, const DataType& wanted, const std::string& path) {
    const NameMatch match = match_level(names_of(type.fields()), wanted.fields(), path);
    std::vector<Field> fields(type.fields().begin(), type.fields().end());
    for (std::size_t i = 0; i < wanted.fields().size(); ++i) {
      if (!match.positions[i]) continue;
      Field& field = fields[*match.positions[i]];
      field.name = wanted.fields()[i].name;
      field.type = bind_type(field, wanted.fields()[i], path + '.' + field.name);
    }
    return DataType::structure(std::move(fields));
  }

  SchemaBinding binding_;
  bool reads_text_as_binary_ = false;  ///< In the top-level field that is being bound.
};

}  // namespace

std::vector<std::string> names_of(std::span<const Field> fields) {
  std::vector<std::string> names;
  std::ranges::transform(fields, std::back_inserter(names), &Field::name);
  return names;
}

bool SchemaBinding::is_adapted(const std::string& stored_name) const {
  return renamed.contains(stored_name) || std::ranges::count(as_binary, stored_name) != 0;
}

SchemaBinding bind_to_schema(const Schema& stored, const Schema& given, std::span<const KeyText> keys) {
  // An empty part of a dataset has no columns to misname.
  return stored.size() == 0 ? SchemaBinding{stored} : SchemaBinder().bind(stored, given, keys);
}

bool adopt_key_names(std::span<KeyText> keys, const Schema& given) {
  bool has_renamed = false;
  for (KeyText& key : keys) {
    if (given.find(key.name)) continue;
    const std::optional<std::size_t> field = NameIndex(given.fields()).find(key.name);
    if (!field || std::ranges::count(keys, given[*field].name, &KeyText::name) != 0) continue;
    key.name = given[*field].name;
    has_renamed = true;
  }
  return has_renamed;
}

}  // namespace inlay::dataset
