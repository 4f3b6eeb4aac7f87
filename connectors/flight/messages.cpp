#include "connectors/flight/messages.h"

#include <flight_proto.h>
#include <fmt/ranges.h>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/fail.h"

namespace inlay::flight {
namespace {

using protozero::pbf_wire_type;

/// Calls `on_bytes(number, bytes)` or `on_integer(number, value)` for each field. Fields of other kinds are skipped.
template <class OnBytes, class OnInteger>
void for_each_field(std::string_view message, OnBytes on_bytes, OnInteger on_integer) try {
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
    const unsigned number = reader.tag();
    if (reader.wire_type() == pbf_wire_type::length_delimited) {
      const protozero::data_view bytes = reader.get_view();
      on_bytes(number, std::string_view(bytes.data(), bytes.size()));
    } else if (reader.wire_type() == pbf_wire_type::varint) {
      on_integer(number, reader.get_uint64());
    } else {
      reader.skip();
    }
  }
} catch (const protozero::exception&) {
  fail(ErrorKind::corrupt, "a Flight message is damaged");
}

template <class OnBytes>
void for_each_field(std::string_view message, OnBytes on_bytes) {
  for_each_field(message, on_bytes, [](unsigned /*number*/, std::uint64_t /*value*/) {});
}

/// Empty if the field is missing. Of several, the last counts.
std::string_view field_of(std::string_view message, unsigned wanted) {
  std::string_view found;
  for_each_field(message, [&](unsigned number, std::string_view bytes) {
    if (number == wanted) found = bytes;
  });
  return found;
}

std::string message_of(unsigned number, std::string_view bytes) {
  std::string message;
  protozero::pbf_writer(message).add_bytes(number, bytes.data(), bytes.size());
  return message;
}

std::string encode_endpoint(const FlightEndpoint& endpoint) {
  std::string message = message_of(proto::FlightEndpoint::ticket, encode_ticket(endpoint.ticket));
  for (const std::string& uri : endpoint.locations) {
    message += message_of(proto::FlightEndpoint::location, message_of(proto::Location::uri, uri));
  }
  return message;
}

FlightEndpoint decode_endpoint(std::string_view message) {
  FlightEndpoint endpoint;
  for_each_field(message, [&](unsigned number, std::string_view bytes) {
    if (number == proto::FlightEndpoint::ticket) endpoint.ticket = decode_ticket(bytes);
    if (number == proto::FlightEndpoint::location)
      endpoint.locations.emplace_back(field_of(bytes, proto::Location::uri));
  });
  return endpoint;
}

}  // namespace

std::string path_name(const FlightDescriptor& descriptor) { return fmt::to_string(fmt::join(descriptor.path, "/")); }

std::string encode_descriptor(const FlightDescriptor& descriptor) {
  namespace field = proto::FlightDescriptor;
  std::string message;
  protozero::pbf_writer writer(message);
  writer.add_enum(field::type, descriptor.cmd ? field::CMD : field::PATH);
  if (descriptor.cmd) writer.add_bytes(field::cmd, *descriptor.cmd);
  for (const std::string& name : descriptor.path) writer.add_string(field::path, name);
  return message;
}

FlightDescriptor decode_descriptor(std::string_view message) {
  namespace field = proto::FlightDescriptor;
  FlightDescriptor descriptor;
  bool is_cmd = false;
  const auto on_bytes = [&](unsigned number, std::string_view bytes) {
    if (number == field::path) descriptor.path.emplace_back(bytes);
  };
  for_each_field(message, on_bytes, [&](unsigned number, std::uint64_t value) {
    if (number == field::type) is_cmd = value == field::CMD;
  });
  return is_cmd ? FlightDescriptor{.cmd = std::string(field_of(message, field::cmd))} : descriptor;
}

std::string encode_info(const FlightInfo& info) {
  namespace field = proto::FlightInfo;
  std::string message;
  protozero::pbf_writer writer(message);
  writer.add_bytes(field::schema, info.schema);
  writer.add_message(field::flight_descriptor, encode_descriptor(info.descriptor));
  for (const FlightEndpoint& endpoint : info.endpoints) writer.add_message(field::endpoint, encode_endpoint(endpoint));
  writer.add_int64(field::total_records, -1);
  writer.add_int64(field::total_bytes, -1);
  writer.add_bool(field::ordered, true);
  writer.add_bytes(field::app_metadata, info.app_metadata);
  return message;
}

FlightInfo decode_info(std::string_view message) {
  namespace field = proto::FlightInfo;
  FlightInfo info;
  for_each_field(message, [&](unsigned number, std::string_view bytes) {
    if (number == field::schema) info.schema = bytes;
    if (number == field::flight_descriptor) info.descriptor = decode_descriptor(bytes);
    if (number == field::endpoint) info.endpoints.push_back(decode_endpoint(bytes));
    if (number == field::app_metadata) info.app_metadata = bytes;
  });
  return info;
}

std::string encode_ticket(std::string_view ticket) { return message_of(proto::Ticket::ticket, ticket); }

std::string decode_ticket(std::string_view message) { return std::string(field_of(message, proto::Ticket::ticket)); }

std::string encode_schema_result(std::string_view schema) { return message_of(proto::SchemaResult::schema, schema); }

std::vector<Buffer> encode_data(const Buffer& metadata, std::span<const Buffer> body) {
  constexpr std::size_t largest_message = INT32_MAX - 1024;
  std::size_t body_size = 0;
  for (const Buffer& piece : body) body_size += piece.size();
  if (metadata.size() + body_size > largest_message) {
    fail(ErrorKind::limit, "a row or a dictionary of {} bytes does not fit in a Flight message", body_size);
  }
  std::string start = message_of(proto::FlightData::data_header, metadata.text());
  protozero::add_varint_to_buffer(
      &start, protozero::tag_and_type(proto::FlightData::data_body, pbf_wire_type::length_delimited));
  protozero::add_varint_to_buffer(&start, body_size);
  std::vector<Buffer> pieces{Buffer::copy_of(bytes_of(start))};
  pieces.insert(pieces.end(), body.begin(), body.end());
  return pieces;
}

std::optional<ipc::FramedMessage> decode_data(const Buffer& message, const AllocatorPtr& allocator) {
  const auto aligned_field = [&](unsigned number) {
    const Bytes bytes = bytes_of(field_of(message.text(), number));
    if (bytes.empty()) return Buffer();
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(std::uint64_t) == 0;
    return is_aligned ? message.slice(bytes.data() - message.data(), bytes.size()) : Buffer::copy_of(bytes, allocator);
  };
  ipc::FramedMessage framed{aligned_field(proto::FlightData::data_header), aligned_field(proto::FlightData::data_body)};
  if (framed.metadata.empty() && framed.body.empty()) return std::nullopt;
  return framed;
}

std::string encode_schema(const Schema& schema) {
  const auto output = std::make_shared<MemoryOutput>();
  // A writer starts with the schema, and only closing it would add to that.
  const auto writer = create_ipc_writer(output, schema, {.format = IpcFormat::stream});
  const Buffer bytes = output->finish();
  return std::string(bytes.text());
}

Schema decode_schema(std::string_view bytes, const Limits& limits) {
  return read_ipc(memory_file(Buffer::copy_of(bytes_of(bytes)), ""), {.limits = limits})->schema();
}

}  // namespace inlay::flight
