// A flight as a source of rows.

#include <inlay/dataset.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/fail.h"
#include "connectors/database/server_address.h"
#include "connectors/flight/client.h"
#include "connectors/flight/request.h"
#include "source/connector_entry.h"

namespace inlay::flight {
namespace {

/// The rows of a flight's endpoints, one after another.
class FlightReader final : public RecordBatchReader {
 public:
  FlightReader(Client client, Schema schema, std::vector<FlightEndpoint> endpoints, IpcReadOptions options)
      : client_(std::move(client)),
        schema_(std::move(schema)),
        endpoints_(std::move(endpoints)),
        options_(std::move(options)) {}

  const Schema& schema() const noexcept override { return schema_; }

  std::optional<RecordBatch> next() override {
    while (current_ || next_endpoint_ < endpoints_.size()) {
      if (!current_) {
        current_ = open(endpoints_[next_endpoint_++]);
      } else if (std::optional<RecordBatch> batch = current_->next()) {
        return batch;
      } else {
        current_.reset();
      }
    }
    return std::nullopt;
  }

 private:
  /// The dataset casts other types exactly, but would take a missing column for nulls.
  BatchStream open(const FlightEndpoint& endpoint) const {
    BatchStream stream = client_.do_get(endpoint, options_);
    if (stream && !std::ranges::equal(stream->schema().fields(), schema_.fields(), {}, &Field::name, &Field::name)) {
      fail(ErrorKind::corrupt, "the server has announced the columns {}, and sends {}", quote(schema_.to_string()),
           quote(stream->schema().to_string()));
    }
    return stream;
  }

  Client client_;
  Schema schema_;
  std::vector<FlightEndpoint> endpoints_;
  IpcReadOptions options_;
  std::size_t next_endpoint_ = 0;
  BatchStream current_;
};

Client client_for(const std::string& location) {
  const Address server = *Client::address_in(location);
  return {server, token_or_default(database::ServerAddress(location, {"token"}).parameters["token"])};
}

FlightDescriptor only_flight_of(const Client& client) {
  constexpr std::size_t most_shown = 20;
  const std::vector<FlightInfo> flights = client.list_flights();
  if (flights.size() == 1) return flights[0].descriptor;
  std::string names;
  for (const FlightInfo& flight : std::span(flights).first(std::min(flights.size(), most_shown))) {
    const FlightDescriptor& descriptor = flight.descriptor;
    names += (names.empty() ? ": " : ", ") + quote(descriptor.cmd.value_or(path_name(descriptor)));
  }
  fail(ErrorKind::invalid_input, "the URI needs a dataset's name after its port; the server lists {}{}{}",
       flights.size(), names, flights.size() > most_shown ? ", ..." : "");
}

FlightDescriptor descriptor_for(const source::DatabaseRequest& request, const Client& client) {
  const DatasetOptions& options = request.options;
  const std::string path = database::ServerAddress(request.location, {"token"}).database;
  if (std::ranges::count(std::array{path.empty(), options.table.empty(), options.query.empty()}, false) > 1) {
    fail(ErrorKind::invalid_input, "give only one of a path in the URI, option `table` and option `query`");
  }
  if (!options.query.empty()) return {.cmd = options.query};
  if (!options.table.empty()) return {.path = {options.table}};
  FlightDescriptor descriptor;
  for (std::size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    descriptor.path.push_back(path.substr(start, end - start));
  }
  return descriptor.path.empty() ? only_flight_of(client) : descriptor;
}

/// The top-level fields that a scan needs, in the schema's order. Rows that are only counted need one.
std::vector<Field> fields_needed(const Schema& schema, const ScanRequest& request) {
  std::vector<Field> fields(schema.fields().begin(), schema.fields().end());
  if (!request.columns || fields.empty()) return fields;
  if (request.columns->empty()) {
    const auto is_narrow = [](const Field& field) { return field.type.layout() == Layout::fixed; };
    const auto narrow = std::ranges::find_if(fields, is_narrow);
    return {narrow != fields.end() ? *narrow : fields[0]};
  }
  std::set<std::string_view> names;
  for (const ColumnPath& path : *request.columns) names.insert(path[0]);
  std::erase_if(fields, [&](const Field& field) { return !names.contains(field.name); });
  return fields;
}

class FlightFragment final : public source::DatabaseFragment {
 public:
  explicit FlightFragment(const source::DatabaseRequest& request)
      : client_(client_for(request.location)), limits_(request.options.limits) {
    if (request.is_whole_dataset && !request.options.text.types.empty()) {
      fail(ErrorKind::invalid_input, "option `types` does not apply to Arrow Flight; option `schema` does");
    }
    if (!request.split.empty() && request.split_schema) {
      FlightInfo split = decode_info(request.split);
      schema_ = split.schema.empty() ? *request.split_schema : decode_schema(split.schema, limits_);
      unused_endpoints_ = std::move(split.endpoints);
      return;
    }
    descriptor_ = descriptor_for(request, client_);
    FlightInfo info = client_.get_flight_info(*descriptor_);
    takes_requests_ = info.app_metadata == takes_requests_mark && !descriptor_->cmd;
    if (!info.schema.empty()) schema_ = decode_schema(info.schema, limits_);
    if (schema_.size() != 0) {
      unused_endpoints_ = std::move(info.endpoints);
    } else {
      take_schema_of_rows(info.endpoints);
    }
  }

  Schema schema() const override { return schema_; }
  BatchStream read() const override { return scan({}); }

  /// The filter only saves work: it is applied again here, where its meaning is sure.
  BatchStream scan(const ScanRequest& request) const override {
    const IpcReadOptions options{.threads = request.threads, .allocator = request.allocator, .limits = limits_};
    auto [sent, endpoints] = plan(request);
    return std::make_unique<FlightReader>(client_, std::move(sent), std::move(endpoints), options);
  }

  /// Each is a FlightInfo with one of the endpoints, and with their schema if they have only some of the columns.
  std::vector<std::string> splits(std::uint64_t /*bytes*/, const Schema& needed) const override {
    ScanRequest request;
    if (needed.size() < schema_.size()) {
      request.columns.emplace();
      for (const Field& field : needed.fields()) request.columns->push_back({field.name});
    }
    const auto [sent, endpoints] = plan(request);
    const std::string schema = sent == schema_ ? "" : encode_schema(sent);
    std::vector<std::string> splits;
    for (const FlightEndpoint& endpoint : endpoints)
      splits.push_back(encode_info({.schema = schema, .endpoints = {endpoint}}));
    if (splits.empty()) splits.push_back(encode_info({}));
    return splits;
  }

 private:
  struct Plan {
    Schema sent;
    std::vector<FlightEndpoint> endpoints;
  };

  /// Leaves as much of the request to the server as that can do.
  Plan plan(const ScanRequest& request) const {
    if (takes_requests_ && (request.columns || !request.filter.empty() || request.limit)) {
      const Schema wanted(fields_needed(schema_, request));
      Request narrowed{.dataset = path_name(*descriptor_), .limit = request.limit};
      if (request.columns) std::ranges::transform(wanted.fields(), std::back_inserter(narrowed.columns), &Field::name);
      std::optional<std::vector<FlightEndpoint>> endpoints;
      if (!request.filter.empty())
        endpoints = endpoints_with(wanted, {narrowed.dataset, narrowed.columns, request.filter.to_string()});
      if (!endpoints) endpoints = endpoints_with(wanted, narrowed);
      if (endpoints) return {wanted, std::move(*endpoints)};
    }
    return {schema_, take_endpoints()};
  }

  /// A server need not know a flight's schema beforehand.
  void take_schema_of_rows(std::span<const FlightEndpoint> endpoints) {
    for (const FlightEndpoint& endpoint : endpoints) {
      const BatchStream stream = client_.do_get(endpoint, {.limits = limits_});
      if (!stream) continue;
      schema_ = stream->schema();
      return;
    }
  }

  /// A ticket may be good only once, so each scan but the first asks for new ones. A split has only its own.
  std::vector<FlightEndpoint> take_endpoints() const {
    if (!descriptor_) return *unused_endpoints_;
    std::unique_lock lock(mutex_);
    std::optional<std::vector<FlightEndpoint>> unused = std::exchange(unused_endpoints_, std::nullopt);
    lock.unlock();
    return unused ? std::move(*unused) : client_.get_flight_info(*descriptor_).endpoints;
  }

  /// Nothing unless the server can give exactly those fields. The files that a filter leaves may have other types than
  /// the whole dataset, and a name with a dot may stand for a struct's field.
  std::optional<std::vector<FlightEndpoint>> endpoints_with(const Schema& wanted, const Request& narrowed) const {
    const std::string command = to_json(narrowed);
    if (command.size() > max_command_bytes) return std::nullopt;
    try {
      FlightInfo info = client_.get_flight_info({.cmd = command});
      const auto is_alike = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
      const Schema given = decode_schema(info.schema, limits_);
      if (std::ranges::equal(given.fields(), wanted.fields(), is_alike)) return std::move(info.endpoints);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_input) throw;
    }
    return std::nullopt;
  }

  static constexpr std::size_t max_command_bytes = std::size_t{1} << 20;

  const Client client_;
  const Limits limits_;
  std::optional<FlightDescriptor> descriptor_;  // A split has none.
  bool takes_requests_ = false;
  Schema schema_;
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<FlightEndpoint>> unused_endpoints_;
};

}  // namespace
}  // namespace inlay::flight

extern "C" INLAY_API inlay::source::OpenDatabase inlay_flight_open;

void inlay_flight_open(const inlay::source::DatabaseRequest& request, inlay::source::DatabasePtr& out) {
  out = std::make_shared<inlay::flight::FlightFragment>(request);
}
