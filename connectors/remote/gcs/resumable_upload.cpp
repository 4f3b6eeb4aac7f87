#include "connectors/remote/gcs/resumable_upload.h"

#include <fmt/format.h>

#include <utility>

#include "base/base64.h"
#include "connectors/remote/store/object_upload.h"
#include "connectors/remote/support.h"

namespace inlay::remote {
namespace {

constexpr int resume_incomplete = 308;

/// How many bytes the store has kept, from a `Range` such as `bytes=0-99`.
std::uint64_t persisted_bytes(const Response& response) {
  const std::optional<std::uint64_t> last = parse_count(split_once(response.header("range"), '-').second);
  return last ? *last + 1 : 0;
}

class ResumableUpload final : public ObjectUpload {
 public:
  using ObjectUpload::ObjectUpload;

  void await_parts() override {
    if (!in_flight_) return;
    const Response response = await_chunk();
    if (response.status != resume_incomplete) fail_publishing(response);
  }

  void abort() override {
    in_flight_.reset();
    chunk_ = {};
    if (session_url_.empty()) return;
    Request request = session_request("DELETE");
    request.outlasts_interrupt = true;
    session_url_.clear();
    send(std::move(request));
  }

 private:
  void send_part(std::size_t number, Buffer part) override {
    if (number == 1) begin();
    digest_.add(part.bytes());
    await_parts();
    chunk_ = std::move(part);
    end_ += chunk_.size();
    send_chunk();
  }

  std::optional<Response> complete(std::size_t /*number*/, Buffer last_part) override {
    await_parts();
    chunk_ = std::move(last_part);
    end_ += chunk_.size();
    checksum_ = to_base64(digest_.add(chunk_.bytes()).finish());
    send_chunk();
    return if_failed(await_chunk());
  }

  /// The condition is checked now, and again when the last chunk arrives.
  void begin() {
    Request request = marked(store().request("POST", path()));
    request.headers.emplace_back("x-goog-resumable: start");
    request.outlasts_interrupt = true;  // Only its reply tells what to abort.
    const std::string asked_url = request.url;
    const Response response = send_publishing(std::move(request));
    if (!response.is_success()) fail_publishing(response);
    if (!is_safe_redirect(asked_url, response.header("location"))) store().fail_foreign_reply("write", path());
    session_url_ = response.header("location");
  }

  /// The session's URL is its own credential, so no other goes with it.
  Request session_request(std::string method) const {
    Request request{
        .name = path().uri(), .method = std::move(method), .url = session_url_, .network = store().traits().network};
    request.authorization.add_secret(decode_query(split_url(session_url_).query)["upload_id"]);
    return request;
  }

  /// A retry does no harm, because the store passes over the bytes that it already has.
  void send_chunk() {
    Request request = session_request("PUT");
    request.body = chunk_;
    const std::string total = is_last() ? std::to_string(end_) : "*";
    request.headers.push_back(fmt::format("content-range: bytes {}-{}/{}", end_ - chunk_.size(), end_ - 1, total));
    if (is_last()) request.headers.push_back("x-goog-hash: md5=" + checksum_);
    in_flight_.emplace(std::move(request));
  }

  /// The store may keep only the start of a chunk. This sends the rest until it has all, or refuses.
  Response await_chunk() {
    for (int fruitless_rounds = 0;; send_chunk()) {
      Response response = in_flight_->wait();
      in_flight_.reset();
      const std::uint64_t kept = persisted_bytes(response);
      if (response.status != resume_incomplete || kept == end_) {
        chunk_ = {};
        return response;
      }
      const std::uint64_t start = end_ - chunk_.size();
      if (kept < start || kept > end_ ||
          (kept == start && ++fruitless_rounds == store().traits().network.max_attempts)) {
        fail_to("write", path(), "the server does not keep the bytes that it is sent");
      }
      chunk_ = chunk_.slice(kept - start, end_ - kept);
    }
  }

  bool is_last() const noexcept { return !checksum_.empty(); }

  std::string session_url_;
  Buffer chunk_;           ///< What the store has not confirmed.
  std::uint64_t end_ = 0;  ///< Of `chunk_`, in the object.
  std::optional<Exchange> in_flight_;
  Md5 digest_;
  std::string checksum_;  ///< Of the whole object.
};

}  // namespace

std::unique_ptr<Upload> create_resumable_upload(std::shared_ptr<ObjectStore> store, StorePath path,
                                                std::optional<std::string> expected_version) {
  return std::make_unique<ResumableUpload>(std::move(store), std::move(path), std::move(expected_version));
}

}  // namespace inlay::remote
