#include "connectors/remote/digests.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <random>

#include "connectors/remote/support.h"

namespace inlay::remote {
namespace {

constexpr std::size_t md5_bytes = 16;
constexpr std::size_t sha256_bytes = 32;

unsigned char* writable(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

void check_computed(bool has_succeeded, std::string_view algorithm) {
  if (!has_succeeded) fail_io("", fmt::format("OpenSSL cannot compute {}", algorithm));
}

}  // namespace

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // A system in FIPS mode offers MD5 only to a caller that says it needs no approved algorithm.
  const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> algorithm(EVP_MD_fetch(nullptr, "MD5", "-fips"), EVP_MD_free);
  check_computed(context_ && algorithm && EVP_DigestInit(context_.get(), algorithm.get()) == 1, "MD5");
}

Md5& Md5::add(Bytes bytes) {
  check_computed(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "MD5");
  return *this;
}

std::string Md5::finish() {
  std::string digest(md5_bytes, '\0');
  check_computed(EVP_DigestFinal(context_.get(), writable(digest), nullptr) == 1, "MD5");
  return digest;
}

std::string sha256(Bytes bytes) {
  std::string digest(sha256_bytes, '\0');
  check_computed(EVP_Q_digest(nullptr, "SHA256", nullptr, bytes.data(), bytes.size(), writable(digest), nullptr) == 1,
                 "SHA-256");
  return digest;
}

std::string hmac_sha256(std::string_view key, std::string_view text) {
  std::string code(sha256_bytes, '\0');
  check_computed(EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, key.data(), key.size(), bytes_of(text).data(),
                           text.size(), writable(code), code.size(), nullptr) != nullptr,
                 "HMAC");
  return code;
}

std::optional<std::string> sign_rsa_sha256(std::string_view pem_key, std::string_view text) {
  const std::unique_ptr<BIO, int (*)(BIO*)> source(BIO_new_mem_buf(pem_key.data(), static_cast<int>(pem_key.size())),
                                                   BIO_free);
  pem_password_cb* const ask_nobody = [](char*, int, int, void*) { return -1; };
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      source ? PEM_read_bio_PrivateKey(source.get(), nullptr, ask_nobody, nullptr) : nullptr, EVP_PKEY_free);
  ERR_clear_error();
  if (!key || EVP_PKEY_is_a(key.get(), "RSA") != 1) return std::nullopt;

  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_get_size(key.get()), '\0');
  std::size_t size = signature.size();
  check_computed(context && EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
                     EVP_DigestSign(context.get(), writable(signature), &size, bytes_of(text).data(), text.size()) == 1,
                 "an RSA signature");
  signature.resize(size);
  return signature;
}

std::string random_mark() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

std::string to_hex(std::string_view bytes) { return fmt::format("{:02x}", fmt::join(bytes_of(bytes), "")); }

}  // namespace inlay::remote
