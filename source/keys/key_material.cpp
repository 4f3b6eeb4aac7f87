#include "source/keys/key_material.h"

#include <inlay/file_system.h>

#include "base/base64.h"
#include "base/fail.h"
#include "io/paths.h"
#include "metadata/json.h"

namespace inlay::source {
namespace {

using metadata::Json;

constexpr std::string_view key_material_type = "PKMT1";

/// Null unless the text is such a document.
Json parse_pkmt1(std::string_view text) {
  Json document = text.starts_with('{') ? Json::parse(text) : Json();
  return document["keyMaterialType"].text() == key_material_type ? document : Json();
}

Json read_external_material(std::string_view reference, const std::string& file) {
  constexpr std::uint64_t largest = std::uint64_t{16} << 20;
  const std::string path = join_path(parent_path(file), fmt::format("_KEY_MATERIAL_FOR_{}.json", file_name(file)));
  const FileSystemPtr files = file_system_for(path);
  const std::optional<FileInfo> found = files->stat(path);
  if (!found || found->size > largest) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("its keys are stored beside it in {}, which is missing or too large", quote(file_name(path))), {},
        std::errc::permission_denied);
  }
  return parse_pkmt1(Json::parse(files->open_listed(*found)->read({0, found->size}).text())[reference].text());
}

}  // namespace

std::optional<KeyMaterial> KeyMaterial::parse(std::string_view key_metadata, const std::string& file) {
  Json document = parse_pkmt1(key_metadata);
  if (document.is_null()) return std::nullopt;
  if (!document["internalStorage"].is_true()) document = read_external_material(document["keyReference"].text(), file);

  const auto required = [&](std::string_view name) {
    if (document[name].text().empty()) fail(ErrorKind::corrupt, "the key material lacks {}", name);
    return std::string(document[name].text());
  };
  KeyMaterial material{required("masterKeyID"), required("wrappedDEK")};
  if (!document["doubleWrapping"].is_true()) return material;
  const std::optional<ByteVector> id = from_base64(required("keyEncryptionKeyID"));
  if (!id) fail(ErrorKind::corrupt, "the key material's keyEncryptionKeyID is not Base64");
  material.kek_id = text_of(*id);
  material.wrapped_kek = required("wrappedKEK");
  return material;
}

std::string KeyMaterial::to_key_metadata(bool is_footer_key) const {
  Json document = Json::object({{"keyMaterialType", Json::string(key_material_type)},
                                {"internalStorage", Json::boolean(true)},
                                {"isFooterKey", Json::boolean(is_footer_key)},
                                {"masterKeyID", Json::string(master_key)},
                                {"wrappedDEK", Json::string(wrapped_dek)},
                                {"doubleWrapping", Json::boolean(true)},
                                {"keyEncryptionKeyID", Json::string(to_base64(kek_id))},
                                {"wrappedKEK", Json::string(wrapped_kek)}});
  if (is_footer_key) {
    document.set("kmsInstanceID", Json::string("DEFAULT"));
    document.set("kmsInstanceURL", Json::string("DEFAULT"));
  }
  return document.to_string();
}

std::string key_name_in(std::string_view key_metadata) {
  const Json document = parse_pkmt1(key_metadata);
  if (document.is_null()) return std::string(key_metadata);
  return std::string(document[document.contains("masterKeyID") ? "masterKeyID" : "keyReference"].text());
}

std::string wrap_locally(const Key& key, const Key& wrapping_key, std::string_view aad) {
  ByteVector wrapped;
  wrapping_key.encrypt(key.bytes(), bytes_of(aad), wrapped);
  return to_base64(wrapped);
}

std::optional<Key> unwrap_locally(std::string_view wrapped, const Key& wrapping_key, std::string_view aad) {
  const std::optional<ByteVector> stored = from_base64(wrapped);
  const std::optional<Buffer> key = stored ? wrapping_key.decrypt(*stored, bytes_of(aad), {}) : std::nullopt;
  return key ? Key::from_bytes(key->bytes()) : std::nullopt;
}

}  // namespace inlay::source
