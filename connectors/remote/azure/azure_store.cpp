// Azure Blob Storage. Accounts with a hierarchical namespace (Data Lake Storage) answer the same requests.

#include <fmt/format.h>

#include <algorithm>

#include "base/base64.h"
#include "base/uri.h"
#include "connectors/remote/azure/azure_settings.h"
#include "connectors/remote/azure/shared_key.h"
#include "connectors/remote/store/bearer.h"
#include "connectors/remote/store/object_upload.h"

namespace inlay::remote {
namespace {

constexpr std::size_t max_blob_name_characters = 1024;

/// The bytes were altered on their way.
bool is_transient_azure_reply(const Response& response) { return response.header("x-ms-error-code") == "Md5Mismatch"; }

/// A name that XML cannot carry is listed with escapes.
std::string blob_name_in(pugi::xml_node entry) {
  const pugi::xml_node name = entry.child("Name");
  return name.attribute("Encoded").as_bool() ? percent_unescape(name.child_value()) : name.child_value();
}

bool is_folder_blob(pugi::xml_node blob) {
  return equal_ignoring_case(blob.child("Metadata").child_value("hdi_isfolder"), "true") ||
         equal_ignoring_case(blob.child("Properties").child_value("ResourceType"), "directory");
}

/// Blocks cannot be taken back. Azure drops those that no list names at the blob's next write, or after a week.
class BlockUpload final : public ParallelUpload {
 public:
  using ParallelUpload::ParallelUpload;

 private:
  std::vector<std::string> whole_object_headers() const override { return {"x-ms-blob-type: BlockBlob"}; }
  std::size_t max_parts() const noexcept override { return 50'000; }

  /// All writers of a blob share its blocks, so the mark keeps theirs apart. Their ids must have one length.
  std::string block_id(std::size_t number) const { return to_base64(fmt::format("{}{:040}", mark(), number)); }

  Query part_query(std::size_t number) override { return {{"comp", "block"}, {"blockid", block_id(number)}}; }

  std::optional<Response> commit(const std::vector<std::string>& part_tags) override {
    pugi::xml_document document;
    pugi::xml_node list = document.append_child("BlockList");
    // `Latest` also finds a block that an attempt before this one has committed.
    for (std::size_t i = 0; i < part_tags.size(); ++i) list.append_child("Latest").text() = block_id(i + 1).c_str();
    Buffer body = Buffer::copy_of(bytes_of(to_text(document)));
    return if_failed(send_publishing(marked(store().request("PUT", path(), {{"comp", "blocklist"}}, std::move(body)))));
  }
};

class AzureStore final : public ObjectStore {
 public:
  AzureStore(AzureSettings settings, const AzureOptions& options)
      : ObjectStore({.name = "Azure Blob Storage",
                     .identity = fmt::format("azure {} {}", settings.account, settings.endpoint),
                     .mark_header = "x-ms-meta-inlayupload",
                     .list_right = "List",
                     .part_bytes = options.part_bytes,
                     .network = resolve_network_options(options.network)}),
        settings_(std::move(settings)),
        tokens_(settings_.token_provider ? std::make_shared<TokenCache>(settings_.token_provider) : nullptr) {}

  StorePath parse(const std::string& uri) const override {
    refuse_secrets_in(uri, "AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_CONNECTION_STRING");
    StorePath path = StorePath::split(uri);
    if (!is_azure_scheme(path.scheme)) refuse_path(uri, "an Azure path is az://container/name");
    locate_container(settings_, path);
    if (path.key.find('\\') != std::string::npos) refuse_path(uri, "Azure would take a backslash for a slash");
    const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
    if (std::cmp_greater(std::ranges::count_if(path.key, starts_character), max_blob_name_characters)) {
      refuse_path(uri, "the name of a blob has at most 1024 characters");
    }
    return path;
  }

  std::unique_ptr<Upload> create_upload(StorePath path, std::optional<std::string> expected_version) override {
    return std::make_unique<BlockUpload>(shared_from_this(), std::move(path), std::move(expected_version));
  }

  Request page_request(const StorePath& prefix, Depth depth, const std::string& token) override {
    Query query = {{"restype", "container"}, {"comp", "list"}, {"include", "metadata"}};
    if (!prefix.key.empty()) query["prefix"] = prefix.key;
    if (depth != Depth::all_levels) query["delimiter"] = "/";
    if (depth == Depth::first_key) query["maxresults"] = "1";
    if (!token.empty()) query["marker"] = token;
    return request("GET", prefix.with_key(""), query);
  }

  Page read_page(const StorePath& prefix, const Response& response) const override {
    const pugi::xml_document document = parse_listing(prefix, response, "EnumerationResults");
    const pugi::xml_node entries = document.document_element().child("Blobs");
    if (entries.empty()) fail_damaged_listing(prefix);
    Page page{.next_token = document.document_element().child_value("NextMarker")};
    for (const pugi::xml_node folder : entries.children("BlobPrefix")) page.folders.push_back(blob_name_in(folder));
    for (const pugi::xml_node blob : entries.children("Blob")) add_blob(prefix, blob, page);
    return page;
  }

  bool has_folder_objects() const noexcept override { return true; }
  bool marks_folder(const Response& head) const override {
    return equal_ignoring_case(head.header("x-ms-meta-hdi_isfolder"), "true") ||
           head.header("x-ms-resource-type") == "directory";
  }

  bool is_denied(const Response& response) const override {
    return response.status == 403 && response.header("x-ms-error-code") != "AuthenticationFailed";
  }

 private:
  static void add_blob(const StorePath& prefix, pugi::xml_node blob, Page& page) {
    std::string name = blob_name_in(blob);
    if (name.ends_with('/') || is_folder_blob(blob)) {
      if (!name.ends_with('/')) page.folders.push_back(name + '/');
      page.folder_marks.push_back(std::move(name));
      return;
    }
    const pugi::xml_node properties = blob.child("Properties");
    const std::optional<std::uint64_t> size = parse_count(properties.child_value("Content-Length"));
    if (!size) fail_damaged_listing(prefix);
    page.files.push_back({.path = prefix.with_key(std::move(name)).uri(),
                          .size = *size,
                          .version = bare_tag(properties.child_value("Etag"))});
  }

  void address(Request& request, const StorePath& path, const Query& query) override {
    const AzureContainer container = locate_container(settings_, path);
    const bool uses_sas = container.is_in_own_account && !settings_.sas.empty();
    Query parameters = query;
    if (uses_sas) parameters.insert(settings_.sas.begin(), settings_.sas.end());
    request.url = url_of(container.url, path.key, parameters);
    request.headers.emplace_back("x-ms-version: 2021-08-06");
    request.is_transient = is_transient_azure_reply;
    if (uses_sas) {
      request.authorization.add_secret(settings_.sas.at("sig"));
    } else if (container.is_in_own_account && !settings_.key.empty()) {
      request.authorization = shared_key_authorization(container.account, settings_.key);
    } else if (tokens_) {
      authorize_as_bearer(request, tokens_);
    }
  }

  std::string_view advice_on_credentials() const noexcept override {
    return "for this account, set AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or "
           "AZURE_STORAGE_TOKEN";
  }

  const AzureSettings settings_;
  const std::shared_ptr<TokenCache> tokens_;
};

}  // namespace
}  // namespace inlay::remote

inlay::FileSystemPtr inlay::azure_file_system(const AzureOptions& options) {
  remote::check_part_bytes(options.part_bytes, 1, 4000);
  return remote::object_file_system(
      std::make_shared<remote::AzureStore>(remote::resolve_azure_settings(options), options));
}
