#include "connectors/remote/azure/shared_key.h"

#include <fmt/format.h>

#include "base/base64.h"
#include "connectors/remote/digests.h"
#include "connectors/remote/http/url.h"

namespace inlay::remote {
namespace {

std::string string_to_sign(const Request& request, const std::string& account, const std::string& date) {
  std::map<std::string, std::string> headers = parse_headers(request.headers);
  headers["x-ms-date"] = date;
  if (request.has_body()) headers["content-type"] = request.content_type;
  if (!request.body.empty()) headers["content-length"] = std::to_string(request.body.size());
  if (request.range) headers["range"] = "bytes=" + request.range_text();

  std::string text = request.method + '\n';
  for (const char* name : {"content-encoding", "content-language", "content-length", "content-md5", "content-type",
                           "date", "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"}) {
    text += headers[name] + '\n';
  }
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-ms-")) text += fmt::format("{}:{}\n", name, value);
  }
  // The canonicalized resource keeps the escapes of the path, and not those of the query.
  const UrlParts url = split_url(request.url);
  text += fmt::format("/{}{}", account, url.path);
  for (const auto& [name, value] : decode_query(url.query)) text += fmt::format("\n{}:{}", name, value);
  return text;
}

}  // namespace

Authorization shared_key_authorization(const std::string& account, const std::string& key) {
  const auto sign = [account, key](const Request& request) -> std::vector<std::string> {
    const std::string date = format_now("{:%a, %d %b %Y %H:%M:%S} GMT");
    const std::string signature = to_base64(hmac_sha256(key, string_to_sign(request, account, date)));
    return {"x-ms-date: " + date, fmt::format("Authorization: SharedKey {}:{}", account, signature)};
  };
  return {.sign = sign, .secrets = {to_base64(key), fmt::format("SharedKey {}:", account)}};
}

}  // namespace inlay::remote
