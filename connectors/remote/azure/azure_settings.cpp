#include "connectors/remote/azure/azure_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/base64.h"
#include "connectors/remote/store/bearer.h"

namespace inlay::remote {
namespace {

/// What `UseDevelopmentStorage=true` stands for. Microsoft publishes this key, which opens only emulators.
constexpr std::string_view development_storage =
    "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;"
    "AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

bool has_only_alphanumerics_and(std::string_view others, std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [&](char c) {
    return is_letter(c) || is_digit(c) || others.find(c) != std::string_view::npos;
  });
}

bool has_credentials(const AzureOptions& options) {
  return !options.account_key.empty() || !options.sas_token.empty() || options.token_provider;
}

/// By lower-case name. No message quotes it, since any part of a mistyped one may be the key.
std::map<std::string, std::string> parse_connection_string(std::string_view text) {
  std::map<std::string, std::string> values;
  for (const std::string_view setting : split_words_at(text, ';')) {
    const auto [name, value] = split_once(setting, '=');
    if (name.size() == setting.size()) fail_setting("an Azure connection string is Name=value;Name=value");
    values[to_lower(trim(name))] = trim(value);
  }
  return to_lower(values["usedevelopmentstorage"]) == "true" ? parse_connection_string(development_storage) : values;
}

void apply_connection_string(AzureOptions& options, AzureSettings& settings) {
  std::map<std::string, std::string> values = parse_connection_string(options.connection_string);
  if (values["accountname"].empty() && values["blobendpoint"].empty()) {
    fail_setting("the Azure connection string has neither AccountName nor BlobEndpoint");
  }
  if (options.account.empty()) options.account = values["accountname"];
  if (options.endpoint.empty()) options.endpoint = values["blobendpoint"];
  if (!has_credentials(options)) {
    options.account_key = values["accountkey"];
    options.sas_token = values["sharedaccesssignature"];
  }
  if (to_lower(values["defaultendpointsprotocol"]) == "http") settings.protocol = "http";
  if (!values["endpointsuffix"].empty()) settings.endpoint_suffix = to_lower(values["endpointsuffix"]);
  if (!has_only_alphanumerics_and(".-", settings.endpoint_suffix)) {
    fail_setting("the EndpointSuffix of the Azure connection string is no domain");
  }
}

void apply_environment(AzureOptions& options, AzureSettings& settings) {
  options.connection_string = environment({"AZURE_STORAGE_CONNECTION_STRING"});
  if (options.connection_string.empty()) {
    options.account = environment({"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"});
    options.endpoint = environment({"AZURE_STORAGE_SERVICE_ENDPOINT"});
  } else {
    apply_connection_string(options, settings);
  }
  if (has_credentials(options)) return;
  options.account_key = environment({"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"});
  options.sas_token = environment({"AZURE_STORAGE_SAS_TOKEN"});
  options.token_provider = token_from_environment("AZURE_STORAGE_TOKEN");
}

void choose_credentials(const AzureOptions& options, AzureSettings& settings) {
  if (!options.account_key.empty()) {
    const std::optional<ByteVector> key = from_base64(trim(options.account_key));
    if (!key || to_base64(*key) != trim(options.account_key)) fail_setting("the Azure account key is not in Base64");
    settings.key = text_of(*key);
  } else if (const std::string_view sas = trim(options.sas_token); !sas.empty()) {
    settings.sas = decode_query(sas.substr(sas.find('?') + 1));
    if (!settings.sas.contains("sig")) fail_setting("the Azure SAS token has no signature (sig=...)");
  } else {
    settings.token_provider = options.token_provider;
  }
}

/// An emulator has the account in its path, and Azure in its host.
std::string account_of_endpoint(const std::string& endpoint) {
  const std::string_view path = split_url(endpoint).path;
  return std::string(path.empty() ? split_once(host_of(endpoint), '.').first : path.substr(1));
}

}  // namespace

AzureSettings resolve_azure_settings(AzureOptions options) {
  AzureSettings settings;
  if (!options.connection_string.empty()) {
    apply_connection_string(options, settings);
  } else if (options.account.empty() && options.endpoint.empty() && !has_credentials(options)) {
    apply_environment(options, settings);
  }
  if (!options.account.empty() && !has_only_alphanumerics_and("", options.account)) {
    fail_setting("the name of an Azure account has only letters and digits");
  }
  settings.endpoint = checked_endpoint(options.endpoint, "an Azure endpoint");
  settings.account = options.account.empty() ? account_of_endpoint(settings.endpoint) : to_lower(options.account);
  choose_credentials(options, settings);
  return settings;
}

AzureContainer locate_container(const AzureSettings& settings, const StorePath& path) {
  const auto [container, host] = split_once(path.bucket, '@');
  if (!has_only_alphanumerics_and("-$", container)) {
    refuse_path(path.uri(), "the name of a container has only letters, digits and dashes");
  }
  const std::string account = host.empty() ? settings.account : to_lower(split_once(host, '.').first);
  if (account.empty()) {
    refuse_path(path.uri(),
                "no Azure account is known; set AZURE_STORAGE_CONNECTION_STRING or AZURE_STORAGE_ACCOUNT, or write "
                "abfss://container@account.dfs.core.windows.net/name");
  }
  const bool is_own = account == settings.account || settings.account.empty();
  if (is_own && !settings.endpoint.empty()) return {account, fmt::format("{}/{}", settings.endpoint, container), true};

  // A path may come from anywhere, so it cannot choose the host that a token goes to.
  const std::string domain = to_lower(split_once(host, '.').second);
  const std::string& suffix = settings.endpoint_suffix;
  if (!has_only_alphanumerics_and("", account) ||
      (!domain.empty() && domain != "dfs." + suffix && domain != "blob." + suffix)) {
    refuse_path(path.uri(), fmt::format("the host is no account under dfs.{}; another cloud takes an EndpointSuffix in "
                                        "AZURE_STORAGE_CONNECTION_STRING",
                                        suffix));
  }
  return {account, fmt::format("{}://{}.blob.{}/{}", settings.protocol, account, suffix, container), is_own};
}

}  // namespace inlay::remote
