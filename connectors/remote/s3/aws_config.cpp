#include "connectors/remote/s3/aws_config.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "connectors/remote/s3/command.h"
#include "connectors/remote/support.h"

namespace inlay::remote {
namespace {

/// Takes a file's lines in turn. A line that is indented further than the setting before it belongs to that setting:
/// as a nested setting if that has no value, and otherwise as more of its value.
class IniParser {
 public:
  /// False if the line is malformed.
  bool take(std::string_view line) {
    const std::string_view text = trim(line);
    if (text.empty() || text.front() == '#' || text.front() == ';') return true;
    const std::size_t indent = line.find(text.front());
    if (!last_name_.empty() && indent > last_indent_) return take_continuation(text);
    last_indent_ = indent;
    last_name_.clear();
    if (text.front() == '[') return take_heading(text);
    last_name_ = take_setting("", text);
    return !last_name_.empty();
  }

  std::map<std::string, AwsSection> finish() { return std::move(sections_); }

 private:
  bool take_heading(std::string_view text) {
    const std::size_t end = text.find(']');
    if (end == std::string_view::npos) return false;
    section_ = &sections_[std::string(trim(text.substr(1, end - 1)))];
    return true;
  }

  bool take_continuation(std::string_view text) {
    if (!section_->has(last_name_)) return !take_setting(last_name_ + '.', text).empty();
    section_->values[last_name_].append("\n").append(text);
    return true;
  }

  /// Returns the setting's name, or nothing if `text` is none.
  std::string take_setting(const std::string& prefix, std::string_view text) {
    const std::size_t separator = text.find_first_of("=:");
    if (section_ == nullptr || separator == std::string_view::npos) return {};
    std::string name = prefix + to_lower(trim(text.substr(0, separator)));
    section_->values[name] = text.substr(separator + 1);
    return name;
  }

  std::map<std::string, AwsSection> sections_;
  AwsSection* section_ = nullptr;
  std::string last_name_;
  std::size_t last_indent_ = 0;
};

}  // namespace

std::string AwsSection::get_verbatim(const std::string& name) const {
  const auto found = values.find(name);
  return found != values.end() ? std::string(trim(found->second)) : "";
}

std::string AwsSection::get(const std::string& name) const {
  const auto found = values.find(name);
  if (found == values.end()) return {};
  const std::string_view value = found->second;
  for (std::size_t i = 1; i < value.size(); ++i) {
    if ((value[i] == '#' || value[i] == ';') && is_space(value[i - 1])) return std::string(trim(value.substr(0, i)));
  }
  return std::string(trim(value));
}

AwsConfig::AwsConfig(const std::string& profile_name)
    : chosen_(profile_name.empty() ? environment({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}) : profile_name) {
  if (chosen_.empty()) chosen_ = "default";
  add_to_profile("default", {});
  for (const auto& [heading, section] : read_file("AWS_CONFIG_FILE", "~/.aws/config")) {
    add_config_section(heading, section);
  }
  for (const auto& [name, section] : read_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")) {
    add_to_profile(name, section).in_credentials_file = section;
  }
}

AwsConfig::Sections AwsConfig::read_file(const char* variable, std::string_view default_path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string path = environment({variable});
  if (path.empty()) path = default_path;
  if (path.starts_with("~/")) path.replace(0, 1, environment({"HOME"}));
  std::ifstream file(path);
  if (!file && ::access(path.c_str(), F_OK) == 0) fault_ = printable(path) + " cannot be read";
  IniParser parser;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    // The message leaves the line out, since it may hold a key.
    if (!parser.take(line) && fault_.empty()) {
      fault_ = fmt::format("line {} of {} is neither a [heading] nor a setting below one", number, printable(path));
    }
  }
  return parser.finish();
}

void AwsConfig::add_config_section(const std::string& heading, const AwsSection& section) {
  const std::vector<std::string> words = shell_words(heading == "default" ? "profile default" : heading);
  if (words.size() != 2) return;
  if (words[0] == "services") services_[words[1]] = section;
  if (words[0] != "profile") return;
  AwsProfile& profile = add_to_profile(words[1], section);
  // The default profile may have both headings, and its keys come from one of them.
  if (section.has("aws_access_key_id") || profile.in_config_file.values.empty()) profile.in_config_file = section;
}

AwsProfile& AwsConfig::add_to_profile(const std::string& name, const AwsSection& section) {
  AwsProfile& profile = profiles_[name];
  profile.name = name;
  for (const auto& [setting, value] : section.values) profile.settings.values[setting] = value;
  return profile;
}

const AwsProfile* AwsConfig::find_profile(const std::string& name) const {
  const auto found = profiles_.find(name);
  return found != profiles_.end() ? &found->second : nullptr;
}

const AwsProfile& AwsConfig::profile() const {
  if (!fault_.empty()) fail_setting(fault_);
  const AwsProfile* profile = find_profile(chosen_);
  if (profile == nullptr) fail_setting("the AWS credentials and config files have no profile " + printable(chosen_));
  return *profile;
}

std::string AwsConfig::optional_setting(Variables variables, const std::string& name) const {
  const std::string value = environment(variables);
  const AwsProfile* profile = find_profile(chosen_);
  return value.empty() && profile != nullptr ? profile->settings.get(name) : value;
}

std::optional<bool> AwsConfig::flag(Variables variables, const std::string& name) const {
  const std::string value = to_lower(optional_setting(variables, name));
  if (value.empty()) return std::nullopt;
  if (value == "true" || value == "false") return value == "true";
  fail_setting(fmt::format("the AWS setting {} is \"{}\", not true or false",
                           environment(variables).empty() ? name : *variables.begin(), printable(value)));
}

std::string AwsConfig::endpoint_url(const std::string& service) const {
  const AwsSection& settings = profile().settings;
  if (const std::string name = settings.get("services"); !name.empty()) {
    const auto section = services_.find(name);
    if (section == services_.end())
      fail_setting("the AWS config file has no section [services " + printable(name) + "]");
    if (std::string url = section->second.get(service + ".endpoint_url"); !url.empty()) return url;
  }
  // AWS's tools pass over this one. Its author meant another store, and would not want the data to go to Amazon.
  if (settings.has(service + ".endpoint_url") && !settings.has("endpoint_url")) {
    fail_setting(
        fmt::format("the AWS profile {} nests endpoint_url below {}; move it to the profile itself, or to a "
                    "[services] section",
                    printable(chosen_), service));
  }
  return settings.get("endpoint_url");
}

}  // namespace inlay::remote
