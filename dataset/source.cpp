#include "dataset/source.h"

#include <algorithm>

#include "base/fail.h"
#include "base/tasks.h"
#include "dataset/glob.h"
#include "dataset/memory_limit.h"
#include "io/locations.h"
#include "io/paths.h"
#include "source/connectors.h"

namespace inlay::dataset {
namespace {

bool any_folder(std::span<const KeyText> /*keys*/) { return true; }

[[noreturn]] void fail_not_found(std::string message, const std::string& name) {
  // Another program's way to name a database, which must not be repeated.
  const std::string lower = to_lower(name);
  const bool has_password = lower.find("password=") != std::string::npos || lower.find("pwd=") != std::string::npos;
  if (uri_scheme(name).empty() && (has_password || lower.starts_with("jdbc:"))) {
    fail(ErrorKind::invalid_input, "a database is named as in postgresql://user@host/database or odbc:DSN=name");
  }
  throw Error(ErrorKind::io, std::move(message), {.file = name}, std::errc::no_such_file_or_directory);
}

std::shared_ptr<const DatasetOptions> with_memory_limit(DatasetOptions options) {
  options.allocator = within_limit(options.allocator, options.memory_limit);
  return std::make_shared<DatasetOptions>(std::move(options));
}

bool expects_database(const DatasetOptions& options) noexcept {
  return !options.table.empty() || !options.query.empty();
}

/// A file that has a format's extension is looked at only if the options ask for a table or a query.
bool is_sqlite(const DataFile& file) {
  const DatasetOptions& options = *file.options;
  const bool has_format = !options.format.empty() || formats_with(options.formats).of_path(file.info.path) != nullptr;
  if (!expects_database(options) && (has_format || !file.file_system->is_local())) return false;
  if (!source::is_sqlite_file(*file.file_system->open_listed(file.info))) return false;
  if (file.file_system->is_local()) return true;
  throw Error(ErrorKind::unsupported, "SQLite reads only a local file", file.place());
}

/// The longest run of whole folder names that both start with, with its slash.
std::string_view common_folders(std::string_view a, std::string_view b) {
  const std::string_view common = a.substr(0, std::ranges::mismatch(a, b).in1 - a.begin());
  return common.substr(0, common.rfind('/') + 1);
}

/// The last `count` folder names of a path.
std::string_view last_folders(std::string_view folders, std::size_t count) {
  std::string_view before = folders;
  for (; count != 0 && !file_name(before).empty(); --count) before = parent_path(before);
  return folders.substr(before.size());
}

}  // namespace

void note_empty_files(const Source::Listing& listing, Notes& notes) {
  const std::vector<FileInfo>& files = listing.empty_files;
  if (files.empty()) return;
  const std::string first = without_secrets(files[0].path);
  notes.add(files.size() == 1 ? fmt::format("skipped {}, which has zero bytes", first)
                              : fmt::format("skipped {} files of zero bytes, such as {}", files.size(), first));
}

Source::Source(std::span<const std::string> names, const DatasetOptions& options)
    : options_(with_memory_limit(options)), partitioning_(options.partitioning), roots_(names.size()) {
  if (names.empty()) fail(ErrorKind::invalid_input, "a dataset needs a source");
  if (!options.format.empty()) formats_with(options.formats).named(options.format);
  parallel_for(names.size(), threads_for(names[0]), [&](std::size_t i) { roots_[i] = resolve(names[i]); });
  find_where_keys_start();
  for (Root& root : roots_) {
    if (root.is_listed()) continue;
    DataFile& file = root.files->front();
    if (!file.pipe && file.file_system) file.keys = keys_of_file(root, file.info.path);
  }
  list_quick_folders();
  const auto has_database = [](const Root& root) {
    return root.files && std::ranges::any_of(*root.files, [](const DataFile& file) { return !file.database.empty(); });
  };
  if (expects_database(options) && std::ranges::none_of(roots_, has_database)) {
    throw Error(ErrorKind::invalid_input, "option `table` and option `query` are for a database, and this is none",
                {.file = roots_[0].name});
  }
}

void Source::list_quick_folders() {
  Listing listing{.files = std::vector<std::vector<DataFile>>(roots_.size())};
  for (std::size_t i = 0; i < roots_.size(); ++i) {
    Root& root = roots_[i];
    if (!root.is_listed() || root.file_system->has_latency()) continue;
    list_below({i, root.folder}, any_folder, listing);
    if (listing.files[i].empty() && listing.empty_files.empty() && !root.is_folder) {
      fail_not_found("no file matches", root.name);
    }
    root.files = std::move(listing.files[i]);
    root.empty_files = std::exchange(listing.empty_files, {});
  }
}

std::shared_ptr<const Source> Source::listed_again() const {
  const auto copy = std::make_shared<Source>(*this);
  copy->list_quick_folders();
  return copy;
}

std::shared_ptr<const Source> Source::with_options(DatasetOptions changed) const {
  const auto options = std::make_shared<DatasetOptions>(std::move(changed));
  const auto copy = std::make_shared<Source>(*this);
  copy->options_ = options;
  for (Root& root : copy->roots_) {
    if (!root.files) continue;
    for (DataFile& file : *root.files) file.options = options;
  }
  return copy;
}

Source::Source(std::span<const FileInfo> files, const std::vector<KeyText>& keys, const FileInfo& last_file,
               const DatasetOptions& options)
    : options_(with_memory_limit(options)),
      partitioning_("none"),
      last_of_dataset_({options_, options.file_system, last_file}) {
  Root& root = roots_.emplace_back(Root{.name = files[0].path, .files = std::vector<DataFile>()});
  for (const FileInfo& file : files) root.files->push_back({options_, options.file_system, file, keys});
}

Source::Source(std::unique_ptr<InputStream> stream, const DatasetOptions& options)
    : options_(with_memory_limit(options)), partitioning_("") {
  if (!stream) fail(ErrorKind::misuse, "a dataset needs a source");
  const std::string name = stream->name();
  const DataFile file{
      .options = options_, .info = {name}, .pipe = std::make_shared<Pipe>(std::move(stream), name, nullptr)};
  roots_.push_back({.name = name, .files = std::vector{file}});
}

Source::Source(std::shared_ptr<const Fragment> fragment, const std::string& name)
    : options_(std::make_shared<DatasetOptions>()), partitioning_("") {
  if (!fragment) fail(ErrorKind::misuse, "a dataset needs a source");
  const DataFile file{.options = options_, .info = {name}, .fragment = std::move(fragment)};
  roots_.push_back({.name = name, .files = std::vector{file}});
}

int Source::threads_for(std::string_view name) const {
  return uri_scheme(name).empty() ? 1 : waiting_threads(options_->threads);
}

Source::Root Source::resolve(const std::string& name) const {
  if (name.empty()) fail(ErrorKind::invalid_input, "the path is empty");
  Root root{.name = name};
  if (name == "-") {
    root.files = Source(standard_input(), *options_).roots_[0].files;
    root.files->front().options = options_;
    return root;
  }
  if (!database_connector_of(name).empty()) {
    root.name = without_secrets(name);
    root.files = std::vector{DataFile{.options = options_, .info = {root.name}, .database = name}};
    return root;
  }
  root.file_system = file_system_for(name, options_->file_system);
  if (std::optional<FileInfo> info = root.file_system->stat(name)) {
    root.is_folder = info->is_folder;
    root.folder = root.is_folder ? without_trailing_slashes(name) : parent_path(name);
    if (root.is_folder) return root;
    DataFile file{.options = options_, .file_system = root.file_system, .info = std::move(*info), .is_named = true};
    if (is_pipe(*root.file_system, file.info)) file.pipe = std::make_shared<Pipe>(nullptr, name, root.file_system);
    if (!file.pipe && is_sqlite(file)) file.database = name;
    root.files = std::vector{std::move(file)};
    return root;
  }
  if (!has_wildcards(name) || is_web_url(name)) {
    fail_not_found("there is no such file or folder", name);
  }
  std::string_view folder = name;
  for (; has_wildcards(folder); folder = parent_path(folder)) {
    folder = without_trailing_slashes(folder);
    root.pattern.emplace(root.pattern.begin(), file_name(folder));
  }
  root.folder = folder;
  if (!root.file_system->stat(root.folder)) fail_not_found("no file matches", name);
  return root;
}

/// A folder has the keys below it, and one file has none. What a shell or a glob has picked out of a dataset keeps all
/// its keys, also those that the picked files share.
void Source::find_where_keys_start() {
  const Root& first = roots_[0];
  const bool is_one = roots_.size() == 1 && first.pattern.empty();
  const std::string start = join_path(first.folder, "");
  std::string_view shared = start;
  for (const Root& root : roots_) shared = common_folders(shared, join_path(root.folder, ""));
  if (!is_one || (!first.is_folder && !options_->partitioning.empty())) {
    shared = without_trailing_slashes(shared);
    while (is_key_folder(file_name(shared))) shared = parent_path(shared);
  }
  for (Root& root : roots_) root.keys_start = shared.size();
}

std::vector<KeyText> Source::keys_of_file(const Root& root, std::string_view path) const {
  const std::string_view folders = parent_path(path);
  const std::string_view own = folders.substr(std::min(root.keys_start, folders.size()));
  std::vector<KeyText> named = partitioning_.keys_of(own, false);
  const auto is_given = [&](const KeyText& key) {
    return std::ranges::count(partitioning_.keys(), key.name, &Field::name) != 0;
  };
  if (partitioning_.keys().empty()) return named;
  if (root.is_folder && roots_.size() == 1) return partitioning_.keys_of(own, true);
  if (std::ranges::any_of(named, is_given)) return named;
  return partitioning_.keys_of(last_folders(folders, partitioning_.keys().size()), true);
}

bool Source::admits(const Root& root, std::string_view path, bool is_folder) const {
  GlobProgress progress(root.pattern);
  const std::vector<std::string_view> names = split_at(path.substr(root.folder.size()), '/');
  for (const std::string_view& name : names) {
    const bool is_file = !is_folder && &name == &names.back();
    if (!name.empty())
      progress.step(name, is_ignored(name, !is_file, options_->ignore_prefixes), is_file || options_->recursive);
  }
  return is_folder ? progress.is_alive() : progress.is_complete();
}

void Source::list_below(const Folder& folder, const FolderTest& enter, Listing& listing) const {
  const Root& root = roots_[folder.root];
  const auto should_enter = [&](const std::string& path) {
    if (!admits(root, path, true)) return false;
    const bool by_position = root.is_folder && roots_.size() == 1;
    std::vector<KeyText> keys = partitioning_.keys_of(std::string_view(path).substr(root.keys_start), by_position);
    if (enter(keys)) return true;
    listing.left_out.push_back({folder.root, path, std::move(keys)});
    return false;
  };
  std::vector<DataFile>& files = listing.files[folder.root];
  const std::size_t known = files.size();
  for (FileInfo& info : list_snapshot(*root.file_system, folder.path, should_enter, options_->threads).files) {
    if (!admits(root, info.path, false)) continue;
    DataFile file{.options = options_, .file_system = root.file_system, .info = std::move(info)};
    if (file.info.size == 0 && !file.is_text()) {
      listing.empty_files.push_back(std::move(file.info));
      continue;
    }
    if (expects_database(*options_) && is_sqlite(file)) file.database = file.info.path;
    file.keys = keys_of_file(root, file.info.path);
    files.push_back(std::move(file));
  }
  std::ranges::inplace_merge(files, files.begin() + static_cast<std::ptrdiff_t>(known), {},
                             [](const DataFile& file) -> const std::string& { return file.info.path; });
}

Source::Listing Source::list(const FolderTest& enter) const {
  Listing listing;
  for (const Root& root : roots_) {
    listing.files.push_back(root.files.value_or(std::vector<DataFile>()));
    std::ranges::copy(root.empty_files, std::back_inserter(listing.empty_files));
    if (!root.files) list_below({listing.files.size() - 1, root.folder}, enter, listing);
  }
  return listing;
}

Source::Listing Source::list_all() const { return list(any_folder); }

std::vector<DataFile> Source::all_files() const {
  std::vector<DataFile> all;
  for (auto& files : list_all().files) std::ranges::move(files, std::back_inserter(all));
  return all;
}

std::optional<DataFile> Source::last_file() const {
  if (last_of_dataset_) return last_of_dataset_;
  const auto no_folder = [](std::span<const KeyText> /*keys*/) { return false; };
  const auto place_of = [](const Folder& folder) { return std::pair(folder.root, join_path(folder.path, "")); };
  Listing listing = list(no_folder);
  while (true) {
    std::size_t roots = listing.files.size();
    while (roots != 0 && listing.files[roots - 1].empty()) --roots;
    const DataFile* const last = roots == 0 ? nullptr : &listing.files[roots - 1].back();
    const auto latest = std::ranges::max_element(listing.left_out, {}, place_of);
    if (latest == listing.left_out.end() ||
        (last != nullptr && place_of(*latest) < std::pair(roots - 1, last->info.path))) {
      return last == nullptr ? std::nullopt : std::optional(*last);
    }
    const Folder folder = std::move(*latest);
    listing.left_out.erase(latest);
    list_below(folder, no_folder, listing);
  }
}

bool Source::has_lost(const std::string& path) const {
  return std::ranges::any_of(roots_, [&](const Root& root) {
    return root.is_listed() && path.starts_with(join_path(root.folder, "")) && !root.file_system->stat(path);
  });
}

std::optional<std::string> Source::folder_holding(const FileSystem& file_system, const std::string& path,
                                                  bool is_folder) const {
  for (const Root& root : roots_) {
    // A glob that enters a folder may still match none of the files that are written there.
    const bool may_hold = is_folder ? root.is_folder : root.is_listed();
    if (!may_hold || root.file_system->identity() != file_system.identity()) continue;
    const std::string folder = canonical_path(file_system, root.folder);
    const std::string target = canonical_path(file_system, path);
    if (!target.starts_with(join_path(folder, ""))) continue;
    if (admits(root, join_path(root.folder, path_below(folder, target)), is_folder)) return root.name;
  }
  return std::nullopt;
}

std::string Source::description() const { return roots_[0].name + (roots_.size() == 1 ? "" : " and others"); }

}  // namespace inlay::dataset
