#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ipc/framed_messages.h"

// The messages of flight.proto. Each `decode` function throws ErrorKind::corrupt for damage.

namespace inlay::flight {

/// What stands before a method's name in a call.
constexpr std::string_view service_path = "/arrow.flight.protocol.FlightService/";

struct FlightDescriptor {
  std::vector<std::string> path{};
  std::optional<std::string> cmd{};  ///< Takes the place of the path.
};

struct FlightEndpoint {
  std::string ticket{};
  std::vector<std::string> locations{};
};

struct FlightInfo {
  std::string schema{};
  FlightDescriptor descriptor{};
  std::vector<FlightEndpoint> endpoints{};
  std::string app_metadata{};
};

/// The parts of the path, with slashes between them.
std::string path_name(const FlightDescriptor& descriptor);

std::string encode_descriptor(const FlightDescriptor& descriptor);
FlightDescriptor decode_descriptor(std::string_view message);

/// Says that the endpoints are in order, and that the totals are unknown.
std::string encode_info(const FlightInfo& info);
FlightInfo decode_info(std::string_view message);

std::string encode_ticket(std::string_view ticket);
std::string decode_ticket(std::string_view message);

std::string encode_schema_result(std::string_view schema);

/// The pieces of a FlightData, which share the body's memory.
std::vector<Buffer> encode_data(const Buffer& metadata, std::span<const Buffer> body);
/// The result shares the message's memory where that is aligned. Nothing if there is no IPC message in it.
std::optional<ipc::FramedMessage> decode_data(const Buffer& message, const AllocatorPtr& allocator);

/// A schema as FlightInfo and SchemaResult hold it.
std::string encode_schema(const Schema& schema);
Schema decode_schema(std::string_view bytes, const Limits& limits);

}  // namespace inlay::flight
