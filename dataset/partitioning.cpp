#include "dataset/partitioning.h"

#include <algorithm>

#include "base/fail.h"
#include "base/utf8.h"
#include "base/words.h"
#include "columnar/text_parse.h"
#include "compute/cast.h"
#include "dataset/key_types.h"

namespace inlay::dataset {
namespace {

constexpr std::string_view null_key = "__HIVE_DEFAULT_PARTITION__";

/// A folder from another writer may hold a `%` that is no escape.
std::string unescape_key(std::string_view text) {
  std::string plain = percent_unescape(text);
  return is_utf8(plain) ? plain : std::string(text);
}

Field parse_key_field(std::string_view text) {
  const std::size_t colon = text.find(':');
  Field field{.name = unescape_key(trim(text.substr(0, colon)))};
  if (field.name.empty()) fail(ErrorKind::invalid_input, "partitioning has a key without a name");
  if (colon == std::string_view::npos) return field;
  const std::string_view type = trim(text.substr(colon + 1));
  const std::optional<Field> typed = key_field(field.name, type);
  if (!typed) {
    fail(ErrorKind::invalid_input,
         "partitioning gives {} the type {}: write one such as int32, string, date32, timestamp[us] or decimal(9, 2)",
         quote(field.name), quote(type));
  }
  return *typed;
}

}  // namespace

Partitioning::Partitioning(std::string_view text) : is_off_(equal_ignoring_case(trim(text), "none")) {
  text = trim(text);
  if (is_off_ || equal_ignoring_case(text, "hive")) return;
  while (!text.empty()) {
    // A time zone's slash stands in brackets.
    std::size_t end = text.find_first_of("/[");
    if (end != std::string_view::npos && text[end] == '[') end = text.find('/', text.find(']', end));
    if (end != 0) {
      Field key = parse_key_field(text.substr(0, end));
      if (std::ranges::count(keys_, key.name, &Field::name) != 0) {
        fail(ErrorKind::invalid_input, "partitioning names {} twice", quote(key.name));
      }
      keys_.push_back(std::move(key));
    }
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
}

std::vector<KeyText> Partitioning::keys_of(std::string_view folders, bool by_position) const {
  std::vector<KeyText> keys;
  if (is_off_) return keys;
  std::size_t depth = 0;
  for (std::string_view folder : split_at(folders, '/')) {
    if (folder.empty()) continue;
    KeyText key;
    if (is_key_folder(folder)) {
      key.name = unescape_key(folder.substr(0, folder.find('=')));
      folder.remove_prefix(folder.find('=') + 1);
    } else if (by_position && depth < keys_.size()) {
      key.name = keys_[depth].name;
    }
    ++depth;
    if (key.name.empty()) continue;
    if (std::ranges::count(keys, key.name, &KeyText::name) != 0) {
      fail(ErrorKind::invalid_input, "the folders {} give the partition key {} twice", quote(folders), quote(key.name));
    }
    if (folder != null_key) key.value = unescape_key(folder);
    keys.push_back(std::move(key));
  }
  return keys;
}

std::string to_partitioning_text(std::span<const Field> keys) {
  std::string text;
  for (const Field& key : keys) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : "/", percent_escape(key.name), key_type_name(key));
  }
  return text;
}

bool is_key_folder(std::string_view name) noexcept {
  return name.find('=') != std::string_view::npos && name[0] != '=';
}

std::string key_folder_name(const KeyText& key) {
  const auto spelled = [](std::string_view text, bool escapes_first) {
    // Spark takes each escape for a character of its own, so UTF-8 stays as it is.
    const bool keeps_utf8 = printable(text) == text;
    return escapes_first ? escape_byte(text[0]) + percent_escape_except(text.substr(1), keeps_utf8)
                         : percent_escape_except(text, keeps_utf8);
  };
  // DuckDB takes a bare NULL for null too.
  const bool looks_null = key.value && (key.value == null_key || equal_ignoring_case(*key.value, "null"));
  std::string name = spelled(key.name, key.name.starts_with('.')) + '=' +
                     (key.value ? spelled(*key.value, looks_null) : std::string(null_key));
  // Azure and Windows may drop a dot at the end of a name, which would change the value.
  if (name.ends_with('.')) name.replace(name.size() - 1, 1, escape_byte('.'));
  return name;
}

Array key_value(const KeyText& key, const Field& field) {
  if (!key.value) return Array::nulls(field.type, 1);
  ArrayBuilder builder(field.type.value_type());
  in_column(key.name, [&] { append_text(builder, field, *key.value); });
  return compute::cast(builder.finish(), field.type);
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

}  // namespace inlay::dataset
