#include "parquet/write/kept_secrets.h"

#include <algorithm>

#include "columnar/variant/fields.h"
#include "parquet/encryption/file_decryptor.h"
#include "parquet/format/variant_schema.h"
#include "parquet/write/column_plan.h"

namespace inlay::parquet {
namespace {

/// Who can read an encrypted column's path, and not its values.
enum class PathReaders { nobody, holders_of_footer_key, everybody };

PathReaders readers_of_path(const std::string& key, const std::string& footer_key, bool has_plaintext_footer) {
  if (has_plaintext_footer) return PathReaders::everybody;
  return key == footer_key ? PathReaders::nobody : PathReaders::holders_of_footer_key;
}

/// A column has one key in all row groups.
std::optional<std::string> stored_key_name(const SourceFile& file, std::size_t column) {
  return file.footer().row_groups().empty() ? std::nullopt : file.footer().key_name_of(0, column);
}

PathReaders readers_of_stored_path(const SourceFile& file, std::size_t column) {
  const FileDecryptor* const decryptor = file.footer().decryptor();
  if (decryptor == nullptr) return PathReaders::nobody;
  if (file.footer().row_groups().empty()) return PathReaders::everybody;  // No rows gave it its keys.
  const std::optional<std::string> key = stored_key_name(file, column);
  const FileEncryption& stored = decryptor->description();
  return key ? readers_of_path(*key, stored.footer_key, stored.plaintext_footer) : PathReaders::nobody;
}

[[noreturn]] void refuse_exposure(const SourceFile& file, const std::string& column, const char* reason) {
  throw Error(ErrorKind::invalid_input, reason, {.file = file.file().name(), .column = column});
}

void check_keeps_aad_prefix(const SourceFile& file, const Encryption& options) {
  const FileDecryptor* const decryptor = file.footer().decryptor();
  if (decryptor == nullptr || options.footer_key.empty()) return;
  if (decryptor->description().aad_prefix == options.aad_prefix) return;
  refuse_exposure(file, "", "the file has an AAD prefix, so option `aad_prefix` must give it");
}

}  // namespace

void check_stays_encrypted(const SourceFile& file, const Encryption& options) {
  check_keeps_aad_prefix(file, options);
  if (!may_expose_columns(options) || file.footer().decryptor() == nullptr) return;
  const std::vector<std::string> keys = plan_column_keys(file.schema(), options, UnknownColumns::ignore);
  for (std::size_t column = 0; column < keys.size(); ++column) {
    if (!keys[column].empty() || !stored_key_name(file, column)) continue;
    refuse_exposure(file, file.schema().columns()[column].dotted_path(),
                    "the column is encrypted; name it in option `column_keys`, or give option `decrypt=true` to write "
                    "it in the clear");
  }
}

void check_hides_variant_keys(const SourceFile& file, const Encryption& options) {
  if (options.footer_key.empty() || std::ranges::none_of(file.schema().fields(), has_variant_group)) return;
  const std::vector<std::string> keys = plan_column_keys(file.schema(), options);
  for (std::size_t column = 0; column < keys.size(); ++column) {
    const std::vector<std::string>& path = file.schema().columns()[column].path;
    const bool is_below_typed_value = std::count(path.begin(), path.end() - 1, variant::typed_value_name) != 0;
    if (keys[column].empty() || !is_below_typed_value) continue;
    const PathReaders readers = readers_of_path(keys[column], options.footer_key, options.plaintext_footer);
    if (readers <= readers_of_stored_path(file, column)) continue;
    refuse_exposure(file, path[0],
                    "the Variant is shredded, so the schema would show its keys to readers who lack the column's key; "
                    "convert the file with these options first");
  }
}

}  // namespace inlay::parquet
