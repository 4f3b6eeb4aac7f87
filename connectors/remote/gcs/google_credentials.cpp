#include "connectors/remote/gcs/google_credentials.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/base64.h"
#include "base/uri.h"
#include "connectors/remote/digests.h"
#include "connectors/remote/documents.h"
#include "connectors/remote/http/url.h"
#include "connectors/remote/store/bearer.h"

namespace inlay::remote {
namespace {

constexpr std::string_view default_token_url = "https://oauth2.googleapis.com/token";
constexpr std::string_view storage_scope = "https://www.googleapis.com/auth/devstorage.read_write";
constexpr std::chrono::seconds assertion_lifetime = std::chrono::hours(1);
constexpr std::chrono::seconds longest_token_lifetime = std::chrono::hours(12);

/// The hash of the canonical request, and the names of the headers in it. The URL is in canonical form already.
std::pair<std::string, std::string> canonical_request(const Request& request, const std::string& time) {
  const UrlParts url = split_url(request.url);
  std::map<std::string, std::string> headers = parse_headers(request.headers);
  headers.erase("accept-encoding");  // Google's front end alters it.
  headers.insert(
      {{"host", std::string(url.authority)}, {"x-goog-content-sha256", "UNSIGNED-PAYLOAD"}, {"x-goog-date", time}});
  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    lines += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }
  const auto text =
      fmt::format("{}\n{}\n{}\n{}\n{}\nUNSIGNED-PAYLOAD", request.method, url.path, url.query, lines, names);
  return {to_hex(sha256(bytes_of(text))), names};
}

std::string to_base64_url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

/// What a credentials file holds.
struct GoogleAccount {
  std::string file;
  std::string token_url;
  std::string email{};  ///< Of a service account, and so is the next.
  std::string private_key{};
  Query refresh_grant{};  ///< Of a user.
};

[[noreturn]] void refuse_credentials_file(const std::string& file, std::string_view reason) {
  fail_setting(fmt::format("cannot use the Google credentials in {}: {}", printable(file), reason));
}

/// Whether `text` can stand between the quotes of a JSON string as it is.
bool needs_no_json_escape(std::string_view text) {
  return !has_control_character(text) && text.find_first_of("\"\\") == std::string_view::npos;
}

GoogleAccount read_google_account(const std::string& file) {
  // People put the content where its path belongs, and a message would then show the key.
  if (trim(file).starts_with('{')) fail_setting("Google credentials are given by the path of their file, not as JSON");
  const JsonObject json(read_text_file(file));
  if (!json.is_valid()) refuse_credentials_file(file, "the file cannot be read, or is no JSON object");
  const auto required = [&](const char* name) {
    std::string value = text_in(json[name]);
    if (value.empty()) refuse_credentials_file(file, fmt::format("it lacks \"{}\"", name));
    return value;
  };
  GoogleAccount account{file, std::string(json_as<std::string_view>(json["token_uri"]).value_or(default_token_url))};
  if (const std::string type = required("type"); type == "service_account") {
    account.email = required("client_email");
    account.private_key = required("private_key");
    if (!needs_no_json_escape(account.email + account.token_url)) refuse_credentials_file(file, "it is malformed");
  } else if (type == "authorized_user") {
    account.refresh_grant["grant_type"] = "refresh_token";
    for (const char* name : {"client_id", "client_secret", "refresh_token"})
      account.refresh_grant[name] = required(name);
  } else {
    refuse_credentials_file(
        file, fmt::format("the type {} is not supported; set GOOGLE_OAUTH_ACCESS_TOKEN instead", printable(type)));
  }
  return account;
}

/// A JSON Web Token in which a service account asks for access, as in RFC 7523.
Query assertion_grant(const GoogleAccount& account) {
  const std::time_t now = std::time(nullptr);
  const std::string claims = fmt::format(R"({{"iss":"{}","scope":"{}","aud":"{}","iat":{},"exp":{}}})", account.email,
                                         storage_scope, account.token_url, now, now + assertion_lifetime.count());
  const std::string text = to_base64_url(R"({"alg":"RS256","typ":"JWT"})") + '.' + to_base64_url(claims);
  const std::optional<std::string> signature = sign_rsa_sha256(account.private_key, text);
  if (!signature) refuse_credentials_file(account.file, "its private_key is no RSA key in PEM");
  return {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
          {"assertion", text + '.' + to_base64_url(*signature)}};
}

AccessToken fetch_google_token(const GoogleAccount& account, const NetworkOptions& network) {
  require_privacy_for_tokens(account.token_url);
  const Query grant = account.email.empty() ? account.refresh_grant : assertion_grant(account);
  Request request{.name = without_secrets(account.token_url),
                  .method = "POST",
                  .url = account.token_url,
                  .body = Buffer::copy_of(bytes_of(encode_query(grant))),
                  .content_type = "application/x-www-form-urlencoded",
                  .bypasses_proxy = !is_https(account.token_url),
                  .network = network};
  for (const auto& [name, value] : grant) {
    if (name != "grant_type") request.authorization.add_secret(value);
  }
  const auto asked = std::chrono::system_clock::now();
  const Response response = send(std::move(request));
  const JsonObject answer(response.body.text());
  AccessToken token{text_in(answer["access_token"])};
  if (!response.is_success() || token.value.empty()) {
    const std::string code = text_in(answer["error"]);
    fail_io("", fmt::format("cannot get a token for the Google credentials in {}: {}", printable(account.file),
                            code.empty() ? response.describe()
                                         : response.describe(code, text_in(answer["error_description"]))));
  }
  if (const auto seconds = json_as<std::int64_t>(answer["expires_in"])) {
    token.expires = asked + std::clamp(std::chrono::seconds(*seconds), {}, longest_token_lifetime);
  }
  return token;
}

}  // namespace

Authorization google_hmac_authorization(const std::string& access_id, const std::string& secret) {
  const auto sign = [access_id, secret](const Request& request) -> std::vector<std::string> {
    const std::string time = format_now("{:%Y%m%dT%H%M%SZ}");
    const std::string scope = time.substr(0, time.find('T')) + "/auto/storage/goog4_request";
    std::string key = "GOOG4" + secret;
    for (const std::string_view part : split_words_at(scope, '/')) key = hmac_sha256(key, part);
    const auto [hash, names] = canonical_request(request, time);
    const std::string signature =
        to_hex(hmac_sha256(key, fmt::format("GOOG4-HMAC-SHA256\n{}\n{}\n{}", time, scope, hash)));
    return {"x-goog-date: " + time, "x-goog-content-sha256: UNSIGNED-PAYLOAD",
            fmt::format("Authorization: GOOG4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", access_id,
                        scope, names, signature)};
  };
  return {.sign = sign, .secrets = {access_id, secret}};
}

TokenProvider google_token_provider(const std::string& credentials_file, const NetworkOptions& network) {
  return [account = read_google_account(credentials_file), network] { return fetch_google_token(account, network); };
}

std::string default_google_credentials_file() {
  if (std::string named = environment({"GOOGLE_APPLICATION_CREDENTIALS"}); !named.empty()) return named;
  std::string folder = environment({"CLOUDSDK_CONFIG"});
  if (folder.empty()) folder = environment({"HOME"}) + "/.config/gcloud";
  const std::string file = folder + "/application_default_credentials.json";
  return ::access(file.c_str(), F_OK) == 0 ? file : "";
}

}  // namespace inlay::remote
