#include "parser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <inlay/error.h>

#include <CLI/CLI.hpp>
#include <algorithm>

namespace inlay::tools {
namespace {

/// `value` as its description spells it, whatever its letter case.
std::string chosen(const std::string& value, std::string_view choices, std::string_view what) {
  if (choices.empty()) return value;
  const std::vector<std::string_view> allowed = split(choices, ' ');
  const auto found = std::ranges::find_if(allowed, [&](std::string_view choice) {
    return choice.size() == value.size() && ::strncasecmp(choice.data(), value.data(), value.size()) == 0;
  });
  if (found == allowed.end()) {
    throw UsageError(fmt::format("{} takes one of {}, not \"{}\"", what, fmt::join(allowed, ", "), printable(value)));
  }
  return std::string(*found);
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  std::string names = fmt::format("--{}", option.name);
  if (option.letter != '\0') names += fmt::format(",-{}", option.letter);
  if (option.value.empty()) return app.add_flag(names)->disable_flag_override();
  return app.add_option(names)
      ->type_name(std::string(option.value))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

std::vector<std::string> checked_values(const Option& option, std::vector<std::string> values) {
  const std::string name = fmt::format("--{}", option.name);
  if (values.size() > 1 && !option.is_repeatable && !option.value.empty()) {
    throw UsageError(name + " is given more than once");
  }
  for (std::string& value : values) {
    const bool is_next_option = value.size() > 2 && value.starts_with("--") && value[2] != '-';
    if (is_next_option || (value.empty() && option.takes_file())) {
      throw UsageError(fmt::format("{} lacks its {}", name, option.value));
    }
    value = chosen(value, option.choices, name);
  }
  return values;
}

/// `words` are those that no option took. After `--`, a word is an operand whatever it starts with.
std::vector<std::string> checked_operands(const Command& command, std::vector<std::string> words) {
  const auto options_end = std::ranges::find(words, "--");
  const auto unknown = std::find_if(words.begin(), options_end,
                                    [](const std::string& word) { return word.size() > 1 && word.front() == '-'; });
  if (unknown != options_end) throw UsageError("there is no option " + printable(*unknown));
  if (options_end != words.end()) words.erase(options_end);

  const Operand& operand = command.operand;
  if (words.empty() && !operand.name.empty()) throw UsageError(fmt::format("{} is missing", operand.name));
  if (const std::size_t most = operand.name.empty() ? 0 : 1; words.size() > most && !operand.is_repeatable) {
    throw UsageError(fmt::format("\"{}\" is one argument too many", printable(words[most])));
  }
  for (std::string& word : words) word = chosen(word, operand.choices, command.name);
  return words;
}

}  // namespace

std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  app.allow_extras();
  const std::vector<Option> options = command.options();
  std::vector<const CLI::Option*> declared;
  declared.reserve(options.size());
  for (const Option& option : options) declared.push_back(declare(app, option));
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {};
  } catch (const CLI::ParseError& error) {
    throw UsageError(printable(error.what()));
  }

  std::vector<std::string> operands = checked_operands(command, app.remaining());
  Arguments::Values values;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const Option& option = options[i];
    if (declared[i]->count() != 0) {
      values[option.name] = checked_values(option, declared[i]->results());
    } else if (option.is_required) {
      throw UsageError(fmt::format("-{} {} is missing", option.letter, option.value));
    }
  }
  return Arguments(std::move(operands), std::move(values));
}

}  // namespace inlay::tools
