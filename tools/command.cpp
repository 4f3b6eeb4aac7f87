#include "command.h"

#include <fmt/format.h>
#include <inlay/error.h>

#include <algorithm>
#include <charconv>

namespace inlay::tools {
namespace {

[[noreturn]] void refuse_value(const Option& option, std::string_view value, std::string_view wanted) {
  throw UsageError(fmt::format("--{} takes {}, not \"{}\"", option.name, wanted, printable(value)));
}

/// Takes a name, and the comma after it, off the front of `rest`. Nothing if there is no name.
std::optional<std::string> take_name(std::string_view& rest) {
  const auto skip_spaces = [&] { rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size())); };
  std::string name;
  skip_spaces();
  if (!rest.starts_with('"')) {
    name = rest.substr(0, rest.find(','));
    rest.remove_prefix(name.size());
    name.erase(name.find_last_not_of(' ') + 1);
    if (name.empty()) return {};
  }
  while (rest.starts_with('"')) {
    const std::size_t end = rest.find('"', 1);
    if (end == std::string_view::npos) return {};
    name += rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    if (rest.starts_with('"')) name += '"';
  }
  skip_spaces();
  if (!rest.empty() && !rest.starts_with(',')) return {};
  if (!rest.empty()) rest.remove_prefix(1);
  return name;
}

/// `k`, `M`, `G` or `T`, which may go on with `B` or, for powers of 1024, with `iB`.
std::optional<std::uint64_t> bytes_in_unit(std::string unit) {
  for (char& letter : unit) letter |= ' ';  // To lower case.
  if (unit.ends_with('b')) unit.pop_back();
  if (unit.empty()) return 1;
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  if (power == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "i")) return {};
  std::uint64_t bytes = 1;
  for (std::size_t i = 0; i <= power; ++i) bytes *= unit.size() > 1 ? 1024 : 1000;
  return bytes;
}

}  // namespace

std::vector<std::string> Arguments::all(const Option& option) const {
  return has(option) ? options_.at(option.name) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(const Option& option) const {
  if (!has(option)) return {};
  return options_.at(option.name).back();
}

std::optional<std::size_t> Arguments::choice(const Option& option) const {
  if (!has(option)) return {};
  const std::vector<std::string_view> choices = split(option.choices, ' ');
  return std::ranges::find(choices, *text(option)) - choices.begin();
}

void Arguments::refuse_both(const Option& a, const Option& b) const {
  if (has(a) && has(b)) throw UsageError(fmt::format("--{} and --{} exclude each other", a.name, b.name));
}

std::vector<std::string> Arguments::names(const Option& option) const {
  std::vector<std::string> names;
  for (const std::string& list : all(option)) {
    std::string_view rest = list;
    do {
      std::optional<std::string> name = take_name(rest);
      if (!name) refuse_value(option, list, "names with commas between them");
      names.push_back(std::move(*name));
    } while (!rest.empty());
  }
  return names;
}

std::optional<std::int64_t> Arguments::number(const Option& option, std::int64_t least, std::int64_t most) const {
  const std::optional<std::string> value = text(option);
  if (!value) return {};
  std::int64_t number = 0;
  const char* const end = value->data() + value->size();
  const auto parsed = std::from_chars(value->data(), end, number);
  if (parsed.ec != std::errc{} || parsed.ptr != end || number < least || number > most) {
    const std::string upper = most == INT64_MAX ? "up" : fmt::format("to {}", most);
    refuse_value(option, *value, fmt::format("a whole number from {} {}", least, upper));
  }
  return number;
}

std::optional<std::uint64_t> Arguments::byte_size(const Option& option) const {
  const std::optional<std::string> value = text(option);
  if (!value) return {};
  std::uint64_t count = 0;
  const char* const end = value->data() + value->size();
  const auto parsed = std::from_chars(value->data(), end, count);
  const std::optional<std::uint64_t> unit = bytes_in_unit({parsed.ptr, end});
  if (parsed.ec != std::errc{} || count == 0 || !unit || count > UINT64_MAX / *unit) {
    refuse_value(option, *value, "a size such as 500MB or 1GiB");
  }
  return count * *unit;
}

std::vector<Option> Command::options() const {
  std::vector<Option> all;
  for (const OptionGroup& group : groups) all.insert(all.end(), group.options.begin(), group.options.end());
  return all;
}

std::string Command::synopsis() const {
  std::string line(name);
  if (!operand.name.empty()) line += fmt::format(" {}{}", operand.name, operand.is_repeatable ? "..." : "");
  for (const Option& option : options()) {
    if (option.is_required) line += fmt::format(" -{} {}", option.letter, option.value);
  }
  return groups.empty() ? line : line + " [OPTION]...";
}

const Program& program() {
  static const Program inlay{
      .summary = "Convert, print and check Parquet files",
      .exit_status = "The exit status is 0 on success, 1 for bad data or a failed read or write, and 2 for bad usage.",
      .commands = {convert_command(), cat_command(), schema_command(), inspect_command(), verify_command(),
                   merge_command(), recover_command(), completion_command(), manual_command()},
  };
  return inlay;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

}  // namespace inlay::tools
