#include "rolling/series_settings.h"

#include <algorithm>
#include <chrono>
#include <random>

#include "base/fail.h"
#include "dataset/partitioning.h"
#include "io/paths.h"

namespace inlay::rolling {
namespace {

/// The staging name of a file must hold all of its name, or a new writer would not know it for one of its own.
constexpr std::size_t max_prefix_bytes = 150;

std::uint64_t milliseconds_since_1970() {
  using namespace std::chrono;
  return static_cast<std::uint64_t>(duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count());
}

parquet::FileTemplate with_journal_key(parquet::FileTemplate file_template) {
  if (!file_template.options.encryption.footer_key.empty()) file_template.journal_key = source::Key::random();
  return file_template;
}

}  // namespace

void check_rolling_options(const RollingOptions& options) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) fail(ErrorKind::invalid_input, "{}", rule);
  };
  const std::string& prefix = options.prefix;
  require(!prefix.empty() && prefix.find_first_of(std::string_view("/\0", 2)) == std::string::npos,
          "the prefix must be the start of a file's name");
  require(prefix.size() <= max_prefix_bytes, fmt::format("the prefix must have at most {} bytes", max_prefix_bytes));
  require(options.max_bytes > 0 && options.max_rows.value_or(1) > 0, "max_bytes and max_rows must be at least 1");
  require(!options.max_age || options.max_age->count() > 0, "max_age must be at least a millisecond");
  require(!options.max_loss || options.max_loss->count() > 0, "max_loss must be at least a millisecond");
  require(!options.max_idle || options.max_idle->count() > 0, "max_idle must be at least a millisecond");
  require(options.queue_bytes > 0 && options.max_open_files > 0, "queue_bytes and max_open_files must be at least 1");
  require(!options.write.append, "a rolling writer makes new files, so it cannot append");
}

SeriesSettings::SeriesSettings(std::string folder, parquet::FileTemplate file_template, const RollingOptions& options)
    : max_bytes(options.max_bytes),
      max_rows(options.max_rows),
      folder_(std::move(folder)),
      prefix_(options.prefix),
      has_partitions_(!options.partition_by.empty()),
      file_template_(with_journal_key(std::move(file_template))),
      writer_(std::random_device()()) {
  if (is_recoverable() && options.max_loss) journal_template_ = file_template_.encode();
  is_recoverable() ? create_folder(folder_) : file_system()->create_folder(folder_);
}

void SeriesSettings::create_folder(const std::string& folder) const {
  FileSystem& files = *file_system();
  std::vector<std::string> changed;  // The folders that gain an entry.
  for (std::string path = folder_path(folder); path != parent_path(path) && !files.stat(path); path = changed.back()) {
    changed.emplace_back(parent_path(path));
  }
  files.create_folder(folder);
  if (file_template_.options.sync) files.sync_each(changed);
}

parquet::SeriesName SeriesSettings::next_name(const std::string& partition) const {
  // The clock may stand still, or be set back.
  const std::uint64_t now = milliseconds_since_1970();
  std::uint64_t latest = latest_number_;
  while (!latest_number_.compare_exchange_weak(latest, std::max(now, latest + 1))) {
  }
  return {partition.empty() ? folder_ : join_path(folder_, partition), prefix_, std::max(now, latest + 1), writer_};
}

bool SeriesSettings::is_own(const std::string& path) const {
  const std::optional<parquet::SeriesName> name = parquet::SeriesName::parse(path);
  return name && name->prefix == prefix_;
}

std::vector<std::string> SeriesSettings::all_folders() const {
  std::vector<std::string> folders{folder_};
  const auto note_partition = [&](const std::string& path) {
    if (!dataset::is_key_folder(file_name(path))) return false;
    folders.push_back(path);
    return true;
  };
  if (has_partitions_ && is_recoverable()) file_system()->list_tree(folder_, note_partition);
  return folders;
}

void SeriesSettings::recover(const std::function<void(const PublishedFile&)>& on_published) const {
  const WriteOptions& options = file_template_.options;
  const RecoverOptions settings{options.file_system, options.allocator, options.limits, decryption()};
  for (const std::string& folder : all_folders()) {
    for (const std::string& path : file_system()->staged_paths(folder)) {
      if (is_own(path)) std::ranges::for_each(inlay::recover(path, settings), on_published);
    }
  }
}

}  // namespace inlay::rolling
