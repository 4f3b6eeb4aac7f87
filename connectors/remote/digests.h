// Digests and signatures, from OpenSSL. Digests are raw bytes in a string.

#pragma once

#include <inlay/buffer.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace inlay::remote {

/// MD5 of bytes that come in pieces.
class Md5 {
 public:
  Md5();
  Md5& add(Bytes bytes);
  /// Nothing may be added afterwards.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

inline std::string md5(Bytes bytes) { return Md5().add(bytes).finish(); }
std::string sha256(Bytes bytes);
std::string hmac_sha256(std::string_view key, std::string_view text);
/// RSASSA-PKCS1-v1_5 with SHA-256. Nothing unless `pem_key` is a private RSA key without a passphrase.
std::optional<std::string> sign_rsa_sha256(std::string_view pem_key, std::string_view text);

/// 24 hexadecimal digits that no other writer has.
std::string random_mark();

std::string to_hex(std::string_view bytes);

}  // namespace inlay::remote
