// A split is lines of text. Each is a word and its percent-escaped values, with a space before each.

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "dataset/scan_plan.h"
#include "io/paths.h"
#include "metadata/schema_metadata.h"
#include "source/connector_entry.h"
#include "source/option_table.h"

namespace inlay {
namespace dataset {
namespace {

constexpr std::string_view split_signature = "inlay-split 2";

std::string split_line(std::string_view word, const std::vector<std::string>& values) {
  std::string line = '\n' + std::string(word);
  for (const std::string& value : values) line.append(" ").append(percent_escape(value));
  return line;
}

/// What holds for all of a scan's files.
std::string split_header(const ScanPlan& plan) {
  const auto& [merged, output, matches_field_ids] = plan.schemas();
  return std::string(split_signature) +
         split_line("schemas", {encode_schema(merged), encode_schema(metadata::for_some_rows(output))}) +
         split_line("scan", options_to_text({}, plan.options())) +
         (matches_field_ids ? split_line("field-ids", {}) : "");
}

/// What holds for the files that follow.
std::string source_lines(const DatasetOptions& options) {
  const std::string text = split_line("source", options_to_text(options, {}));
  return options.schema ? text + split_line("given", {encode_schema(*options.schema)}) : text;
}

std::string key_lines(const DataFile& file) {
  std::string text;
  for (const KeyText& key : file.keys) {
    text += key.value ? split_line("key", {key.name, *key.value}) : split_line("key", {key.name});
  }
  return text;
}

std::string file_lines(const DataFile& file) {
  if (!file.is_file()) throw Error(ErrorKind::unsupported, "only files and databases can be split", file.place());
  // A local file's version names its device, which another machine numbers otherwise.
  const std::string version = uri_scheme(file.info.path).empty() || !file.has_latency() ? "" : file.info.version;
  return split_line("file", {file.info.path, std::to_string(file.info.size), version, file.format()->name()}) +
         key_lines(file);
}

/// Fills one split after another with pieces of a scan.
class SplitWriter {
 public:
  SplitWriter(const ScanPlan& plan, std::uint64_t bytes) : plan_(plan), bytes_(bytes), header_(split_header(plan)) {}

  std::vector<std::string> write() && {
    for (const PlannedFragment& planned : plan_.fragments()) {
      if (!planned.first().database.empty()) {
        add_database(planned);
        continue;
      }
      for (std::size_t i = 0; i < planned.files.size(); ++i) add_file(planned, i);
    }
    for (std::string& split : splits_) split += "\nend";
    return std::move(splits_);
  }

 private:
  void add_file(const PlannedFragment& planned, std::size_t index) {
    const DataFile& file = planned.files[index];
    const std::string lines = file_lines(file);
    const std::string state = planned.fragment ? planned.fragment->state(index) : "";
    const auto start_file = [&] {
      if (source_ != file.options.get()) splits_.back() += source_lines(*file.options);
      source_ = file.options.get();
      if (!state.empty()) describe_schema(*planned.fragment);
      splits_.back() += state.empty() ? lines : lines + split_line("state", {state});
    };
    const bool is_divided = file.info.size > bytes_ && planned.files.size() == 1;
    const std::vector<std::uint64_t> parts =
        is_divided ? fragment_of(planned, plan_.open_context())->part_sizes() : std::vector<std::uint64_t>();
    const auto size = static_cast<double>(file.info.size);
    if (parts.empty()) {
      make_room(size);
      start_file();
    }
    const double all_parts = std::accumulate(parts.begin(), parts.end(), 1.0);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (make_room(size * static_cast<double>(parts[part]) / all_parts) || part == 0) start_file();
      splits_.back() += split_line("part", {std::to_string(part)});
    }
  }

  void add_database(const PlannedFragment& planned) {
    const DataFile& source = planned.first();
    const auto& database = dynamic_cast<const source::DatabaseFragment&>(*planned.fragment);
    for (const std::string& part : in_file(source.info.path, [&] { return database.splits(bytes_, planned.schema); })) {
      make_room(std::numeric_limits<double>::infinity());
      splits_.back() += source_lines(*source.options);
      describe_schema(database);
      splits_.back() += split_line("database", {source.info.path, part}) + key_lines(source);
    }
  }

  /// The schema that goes with the states that follow. It is written only where it changes.
  void describe_schema(const Fragment& fragment) {
    std::string schema = encode_schema(fragment.schema());
    if (schema != state_schema_) splits_.back() += split_line("inspected", {schema});
    state_schema_ = std::move(schema);
  }

  /// Returns whether a piece of this size starts a new split.
  bool make_room(double size) {
    const bool is_new = splits_.empty() || size > room_;
    if (is_new) {
      splits_.push_back(header_);
      source_ = nullptr;
      state_schema_.clear();
      room_ = static_cast<double>(bytes_);
    }
    room_ -= size;
    return is_new;
  }

  const ScanPlan& plan_;
  std::uint64_t bytes_;
  std::string header_;
  std::vector<std::string> splits_;
  double room_ = 0;
  // What the last split has said so far.
  const DatasetOptions* source_ = nullptr;
  std::string state_schema_;
};

class SplitParser {
 public:
  explicit SplitParser(const DatasetOptions& settings) : settings_(settings) {}

  std::unique_ptr<Scan> run(std::string_view split) && {
    const std::vector<std::string_view> lines = split_at(trim(split), '\n');
    if (lines.front() != split_signature || lines.back() != "end") refuse();
    for (const std::string_view line : std::span(lines).subspan(1, lines.size() - 2)) {
      std::vector<std::string> words;
      for (const std::string_view word : split_at(line, ' ')) words.push_back(percent_unescape(word));
      take_line(words[0], std::span(words).subspan(1));
    }
    return std::make_shared<ScanPlan>(std::move(files_), std::move(schemas_), options_, settings_)->stream(false);
  }

 private:
  void take_line(std::string_view word, std::span<const std::string> values) {
    const auto is = [&](std::string_view wanted, std::size_t count) {
      return word == wanted && values.size() == count;
    };
    if (is("schemas", 2)) {
      schemas_ = {schema_from(values[0]), schema_from(values[1])};
    } else if (is("field-ids", 0)) {
      schemas_.matches_field_ids = true;
    } else if (word == "scan") {
      DatasetOptions unused;
      options_from_text(values, unused, options_);
    } else if (word == "source") {
      ScanOptions unused;
      source_ = std::make_shared<DatasetOptions>(settings_);
      options_from_text(values, *source_, unused);
      if (!settings_.decryption.keys.empty()) source_->decryption.keys = settings_.decryption.keys;
    } else if (is("given", 1) && source_) {
      source_->schema = schema_from(values[0]);
    } else if (is("file", 4) && source_) {
      add_file({.path = values[0], .size = number_from(values[1]), .version = values[2]}, values[3]);
    } else if (is("database", 2) && source_) {
      files_.emplace_back().files.push_back({.options = source_,
                                             .info = {values[0]},
                                             .database = values[0],
                                             .state = values[1],
                                             .state_schema = state_schema_});
    } else if (is("inspected", 1)) {
      state_schema_ = schema_from(values[0]);
    } else if (is("state", 1) && !files_.empty() && state_schema_) {
      files_.back().files[0].state = values[0];
      files_.back().files[0].state_schema = state_schema_;
    } else if ((is("key", 1) || is("key", 2)) && !files_.empty()) {
      files_.back().files[0].keys.push_back({values[0], values.size() == 2 ? std::optional(values[1]) : std::nullopt});
    } else if (is("part", 1) && !files_.empty()) {
      auto& parts = files_.back().parts;
      (parts ? *parts : parts.emplace()).push_back(number_from(values[0]));
    } else {
      refuse();
    }
  }

  void add_file(FileInfo info, const std::string& format) {
    const FileSystemPtr file_system = file_system_for(info.path, settings_.file_system);
    if (info.version.empty()) {
      std::optional<FileInfo> found = file_system->stat(info.path);
      if (!found || found->size != info.size) {
        throw Error(ErrorKind::io, "the file has changed since the scan was split", {.file = info.path});
      }
      info = std::move(*found);
    }
    files_.emplace_back().files.push_back({.options = source_,
                                           .file_system = file_system,
                                           .info = std::move(info),
                                           .known_format = formats_with(settings_.formats).named(format)});
  }

  Schema schema_from(std::string_view text) const {
    std::optional<Schema> schema = decode_schema(text, settings_.limits);
    if (!schema) refuse();
    return std::move(*schema);
  }

  static std::uint64_t number_from(std::string_view text) {
    const std::optional<std::uint64_t> number = to_integer<std::uint64_t>(text);
    if (!number) refuse();
    return *number;
  }

  [[noreturn]] static void refuse() {
    fail(ErrorKind::invalid_input, "this is not a split of this version of inlay, or it is damaged");
  }

  const DatasetOptions& settings_;
  std::shared_ptr<DatasetOptions> source_;
  std::optional<Schema> state_schema_;
  ScanOptions options_;
  ScanPlan::Schemas schemas_;
  std::vector<PlannedFragment> files_;
};

}  // namespace
}  // namespace dataset

std::vector<std::string> Scanner::splits(std::uint64_t bytes) const {
  if (plan_->picks_by_position())
    fail(ErrorKind::unsupported, "a scan with a limit, or that picks rows by number, cannot be split");
  return dataset::SplitWriter(*plan_, bytes).write();
}

std::unique_ptr<Scan> read_split(std::string_view split, const DatasetOptions& options) {
  return dataset::SplitParser(options).run(split);
}

}  // namespace inlay
