#include "connectors/remote/s3/aws_credential_sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/uri.h"
#include "connectors/remote/s3/aws_protocol.h"
#include "connectors/remote/s3/command.h"
#include "connectors/remote/store/object_store.h"
#include "connectors/remote/support.h"

namespace inlay::remote {
namespace {

using std::chrono::system_clock;

[[noreturn]] void fail_source(std::string_view source, std::string_view reason) {
  fail_io("", fmt::format("cannot get AWS credentials from {}: {}", source, reason));
}

/// Takes ISO 8601, such as `2031-02-01T09:30:00.5+01:00`. A time without an offset is in UTC.
std::optional<system_clock::time_point> parse_expiration(const std::string& text) {
  std::tm fields{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr) return std::nullopt;
  while (*rest == '.' || is_digit(*rest)) ++rest;
  std::tm zone{};
  if (*rest != '\0') rest = ::strptime(rest, "%z", &zone);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  // Some issuers say "never" with the year 9999, which the clock cannot hold.
  constexpr std::time_t year_2200 = 7'258'118'400;
  return system_clock::from_time_t(std::clamp<std::time_t>(::timegm(&fields) - zone.tm_gmtoff, 0, year_2200));
}

/// `field(name)` gives a value of the source's answer, or nothing. Sources differ in the name of the session token.
template <class Field>
S3Credentials credentials_from(std::string_view source, const Field& field, const char* token_name) {
  S3Credentials credentials{field("AccessKeyId"), field("SecretAccessKey"), field(token_name)};
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty()) {
    fail_source(source, "its answer lacks AccessKeyId or SecretAccessKey");
  }
  if (const std::string expiration = field("Expiration"); !expiration.empty()) {
    credentials.expires = parse_expiration(expiration);
    if (!credentials.expires) fail_source(source, "the Expiration in its answer is no ISO 8601 time");
  }
  return credentials;
}

S3Credentials credentials_in_json(std::string_view source, const JsonObject& answer, const char* token_name) {
  if (!answer.is_valid()) fail_source(source, "its answer is no JSON object");
  return credentials_from(source, [&](const char* name) { return text_in(answer[name]); }, token_name);
}

std::string read_token_file(std::string_view source, const std::string& path) {
  std::string token(trim(read_text_file(path)));
  if (token.empty()) fail_source(source, fmt::format("the token file {} is empty or cannot be read", printable(path)));
  return token;
}

bool is_transient_sts_reply(const Response& response) {
  const std::string code = response.status == 400 ? error_code_in(response) : "";
  return code == "Throttling" || code == "IDPCommunicationError";
}

std::string sts_source_name(const Query& role) { return "STS for the role " + printable(role.at("RoleArn")); }

S3Credentials call_sts(const StsService& sts, const std::string& action, Query role, Authorization authorization) {
  const std::string source = sts_source_name(role);
  std::erase_if(role, [](const auto& parameter) { return parameter.second.empty(); });
  role.try_emplace("RoleSessionName", fmt::format("inlay-{}", system_clock::to_time_t(system_clock::now())));
  role["Action"] = action;
  role["Version"] = "2011-06-15";
  const Response response = send({.name = sts.url,
                                  .method = "POST",
                                  .url = sts.url,
                                  .body = Buffer::copy_of(bytes_of(encode_query(role))),
                                  .content_type = "application/x-www-form-urlencoded",
                                  .authorization = std::move(authorization),
                                  .network = sts.network,
                                  .is_transient = is_transient_sts_reply});
  if (!response.is_success()) fail_source(source, describe_xml_failure(response));
  const pugi::xml_document document = parse_xml(response.body.text());
  const pugi::xml_node issued = document.document_element().child((action + "Result").c_str()).child("Credentials");
  return credentials_from(
      source, [&](const char* name) { return std::string(trim(issued.child_value(name))); }, "SessionToken");
}

/// Asks a service on this host or its link, which no proxy can reach or should see, and which answers at once if it is
/// there at all.
std::string ask_agent(std::string_view source, Request request) {
  using namespace std::chrono_literals;
  request.name = without_secrets(request.url);
  request.bypasses_proxy = !is_https(request.url);
  request.network.connect_timeout = std::min<std::chrono::milliseconds>(request.network.connect_timeout, 2s);
  request.network.stall_timeout = std::min(request.network.stall_timeout, 5s);
  request.network.max_attempts = std::min(request.network.max_attempts, 3);
  const Response response = send(std::move(request));
  if (!response.is_success()) fail_source(source, response.describe());
  return std::string(trim(response.body.text()));
}

}  // namespace

S3Credentials assume_role(const StsService& sts, Query role, const S3Credentials& caller) {
  return call_sts(sts, "AssumeRole", std::move(role), aws_authorization(caller, sts.region, "sts"));
}

S3Credentials assume_role_with_web_identity(const StsService& sts, Query role, const std::string& token_file) {
  const std::string token = read_token_file(sts_source_name(role), token_file);
  role["WebIdentityToken"] = token;
  return call_sts(sts, "AssumeRoleWithWebIdentity", std::move(role), {.secrets = {token, escape_for_url(token)}});
}

S3Credentials fetch_container_credentials(const std::string& url, const NetworkOptions& network) {
  constexpr std::string_view source = "the container's agent";
  const std::string token_file = environment({"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"});
  const std::string token =
      token_file.empty() ? environment({"AWS_CONTAINER_AUTHORIZATION_TOKEN"}) : read_token_file(source, token_file);
  Request request{.url = url, .headers = {"Accept: application/json"}, .network = network};
  if (!token.empty()) request.headers.push_back("Authorization: " + token);
  return credentials_in_json(source, JsonObject(ask_agent(source, std::move(request))), "Token");
}

S3Credentials fetch_instance_credentials(const std::string& url, const NetworkOptions& network) {
  constexpr std::string_view source = "the instance metadata service";
  const std::string token = ask_agent(source, {.method = "PUT",
                                               .url = url + "/latest/api/token",
                                               .headers = {"x-aws-ec2-metadata-token-ttl-seconds: 300"},
                                               .network = network});
  Request request{.url = url + "/latest/meta-data/iam/security-credentials/",
                  .headers = {"x-aws-ec2-metadata-token: " + token},
                  .network = network};
  const std::string role = ask_agent(source, request);
  request.url += escape_for_url(role, "+=,@");
  return credentials_in_json(source, JsonObject(ask_agent(source, std::move(request))), "Token");
}

S3Credentials run_credential_process(const std::string& command_line) {
  constexpr std::string_view source = "credential_process";
  std::vector<std::string> words = shell_words(command_line);
  if (words.empty()) fail_source(source, "a quote in its command is not closed");
  std::string output;
  try {
    output = output_of_command(std::move(words));
  } catch (const Error& error) {
    fail_source(source, error.what());
  }
  const JsonObject answer(output);
  if (answer.is_valid() && json_as<std::int64_t>(answer["Version"]) != 1)
    fail_source(source, "its answer lacks \"Version\": 1");
  return credentials_in_json(source, answer, "SessionToken");
}

}  // namespace inlay::remote
