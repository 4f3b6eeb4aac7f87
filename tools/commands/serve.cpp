#include <fmt/format.h>
#include <inlay/flight.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>

#include "command.h"
#include "input.h"
#include "named_operand.h"
#include "terminal.h"

namespace inlay::tools {
namespace {

constexpr std::string_view default_address = "127.0.0.1:8815";

ServedDataset served_dataset(const std::string& word, const DatasetOptions& options) {
  const NamedOperand operand(word);
  if (is_stream(operand.source)) throw UsageError("a pipe can be read only once, and so cannot be served");
  std::string name = operand.name.empty() ? options.table : operand.name;
  if (name.empty() && options.query.empty()) name = operand.base_name();
  if (name.empty()) throw UsageError("this source needs a name, as in NAME=SOURCE");
  return {name, operand.source, options};
}

/// The name as the path of a URI.
std::string escaped_name(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
    escaped += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

std::string token_in(const std::string& path) {
  const Buffer content = read_all(*local_file_system()->open_stream(path));
  const std::string_view token = content.text().substr(0, content.text().find_last_not_of(" \t\r\n") + 1);
  if (token.empty()) throw Error(ErrorKind::invalid_input, "the file has no token", {.file = path});
  return std::string(token);
}

FlightServerOptions server_options(const Arguments& arguments, const DatasetOptions& open) {
  FlightServerOptions options{.listen = value_or(arguments.values, "listen", std::string(default_address)),
                              .tls_certificate = arguments.text("tls_certificate"),
                              .tls_key = arguments.text("tls_key")};
  if (arguments.values.contains("token_file")) options.token = token_in(arguments.text("token_file"));
  options.split_bytes = value_or(arguments.values, "split_bytes", static_cast<std::int64_t>(options.split_bytes));
  options.stream_memory_limit = open.memory_limit.value_or(options.stream_memory_limit);
  options.on_error = [](const std::string& dataset, const std::exception& error) {
    report(fmt::format("inlay: {}: {}", printable(dataset),
                       printable(respell_options(error.what(), Spelling::command_line))));
  };
  return options;
}

int serve(const Arguments& arguments) {
  const DatasetOptions open = arguments.settings().open;
  std::vector<ServedDataset> datasets;
  for (const std::string& operand : arguments.operands) datasets.push_back(served_dataset(operand, open));
  const FlightServer server(datasets, server_options(arguments, open));
  // There is nothing to save, and closing the connections one by one could wait for a client that has frozen.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int /*signal*/) { std::_Exit(0); });
  std::string lines;
  for (const ServedDataset& dataset : datasets)
    lines += fmt::format("{}/{}\n", server.uri(), escaped_name(dataset.name));
  print(lines);
  while (true) ::pause();
}

}  // namespace

Command serve_command() {
  OptionGroup resources = table_group(Topic::resources);
  std::ranges::find(resources.options, "memory_limit", &Option::name)->help =
      "The most memory for each stream, 256MiB unless given";
  return {
      .name = "serve",
      .summary = "Serve files and folders by Arrow Flight",
      .details =
          "Serves each SOURCE read-only, under NAME or else its base name, until it is interrupted. Once it listens, "
          "it prints the URI of each, which every command takes as a source.\n"
          "Any address but loopback needs a token, from --token-file or INLAY_FLIGHT_TOKEN. Without TLS, the token and "
          "the rows cross the network unencrypted.",
      .operand = {"[NAME=]SOURCE", true},
      .groups = {{"Server",
                  {{.name = "listen",
                    .help = "The address, 127.0.0.1:8815 unless given; port 0 takes a free one",
                    .placeholder = "HOST:PORT"},
                   {.name = "token_file", .help = "Refuse calls without the token in this file", .placeholder = "FILE"},
                   {.name = "tls_certificate", .help = "Use TLS, with this PEM certificate", .placeholder = "FILE"},
                   {.name = "tls_key", .help = "The certificate's private key, as PEM", .placeholder = "FILE"},
                   {.name = "split_bytes",
                    .type = OptionType::size,
                    .help = "The stored bytes behind each endpoint, 128MiB unless given"}}},
                 table_group(Topic::input),
                 table_group(Topic::database),
                 table_group(Topic::text_input),
                 table_group(Topic::keys),
                 resources},
      .examples = {{"A folder and a file, for this machine", "inlay serve sales people=users.parquet"},
                   {"For other machines too", "inlay serve sales --listen 0.0.0.0:8815 --token-file token.txt"}},
      .run = serve,
  };
}

}  // namespace inlay::tools
