#include "connectors/remote/store/object_store.h"

#include <fmt/format.h>

#include "base/base64.h"
#include "connectors/remote/digests.h"
#include "connectors/remote/support.h"

namespace inlay::remote {
namespace {

/// Stores make the error the root, and Amazon's STS wraps it.
pugi::xml_node error_in(const pugi::xml_document& document) {
  const pugi::xml_node wrapper = document.child("ErrorResponse");
  return wrapper.empty() ? document.child("Error") : wrapper.child("Error");
}

}  // namespace

std::string error_code_in(const Response& response) {
  return error_in(parse_xml(response.body.text())).child_value("Code");
}

std::string describe_xml_failure(const Response& response) {
  const pugi::xml_document document = parse_xml(response.body.text());
  const pugi::xml_node error = error_in(document);
  if (error.empty()) return response.describe();
  return response.describe(error.child_value("Code"), error.child_value("Message"));
}

void check_part_bytes(std::size_t part_bytes, std::size_t least_mebibytes, std::size_t most_mebibytes) {
  if (part_bytes >= least_mebibytes << 20 && part_bytes <= most_mebibytes << 20) return;
  fail_setting(fmt::format("part_bytes must be from {} to {} MiB", least_mebibytes, most_mebibytes));
}

Request ObjectStore::request(std::string method, const StorePath& path, const Query& query, Buffer body) {
  Request request{.name = path.uri(), .method = std::move(method), .body = std::move(body), .network = traits_.network};
  // Of all checksums, this is the one that every store verifies and that S3's Object Lock accepts.
  if (request.method == "PUT") request.headers.push_back("content-md5: " + to_base64(md5(request.body.bytes())));
  address(request, path, query);
  return request;
}

void ObjectStore::fail(std::string_view action, const StorePath& path, const Response& response) const {
  fail_to(action, path, describe(response));
}

void ObjectStore::fail_head(const StorePath& path, const Response& head) {
  if (head.status / 100 != 4) fail("examine", path, head);
  Request first_byte = request("GET", path);
  first_byte.range = ByteRange{0, 1};
  first_byte.max_body_bytes = 1;
  const Response explained = send(std::move(first_byte));
  fail("examine", path, error_code_in(explained).empty() ? head : explained);
}

void ObjectStore::fail_foreign_reply(std::string_view action, const StorePath& path) const {
  fail_to(action, path, fmt::format("the reply is not {}'s", traits_.name));
}

pugi::xml_document ObjectStore::parse_result(std::string_view action, const StorePath& path, const Response& response,
                                             const char* root) const {
  pugi::xml_document document = parse_xml(response.body.text());
  if (!response.is_success() || !document.child("Error").empty()) fail(action, path, response);
  if (document.child(root).empty()) fail_foreign_reply(action, path);
  return document;
}

pugi::xml_document ObjectStore::parse_listing(const StorePath& prefix, const Response& response,
                                              const char* root) const {
  const std::string action = is_denied(response) ? "list, which takes the right " + traits_.list_right : "list";
  return parse_result(action, prefix, response, root);
}

std::string ObjectStore::version_in(const Response& response) const { return bare_tag(response.header("etag")); }

std::optional<std::uint64_t> ObjectStore::size_in(const Response& head) const {
  return parse_count(head.header("content-length"));
}

std::string ObjectStore::condition_on(const std::string& version) const {
  return version.empty() ? "if-none-match: *" : fmt::format("if-match: \"{}\"", version);
}

Response ObjectStore::send_if_unchanged(Request request, const StorePath& /*path*/, const std::string& version) {
  request.headers.push_back(condition_on(version));
  return send(std::move(request));
}

bool ObjectStore::is_denied(const Response& response) const {
  if (response.status != 403) return false;
  const std::string code = error_code_in(response);
  return code.empty() || code == "AccessDenied";
}

std::string ObjectStore::describe(const Response& response) const {
  std::string words = describe_xml_failure(response);
  if (response.status != 401 && response.status != 403) return words;
  if (!response.secrets.empty()) return words + "; check the credentials and their rights";
  return fmt::format("{}; no credentials were found ({})", words, advice_on_credentials());
}

}  // namespace inlay::remote
