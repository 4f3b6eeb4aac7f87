#include "dataset/folder_listing.h"

#include <inlay/dataset.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <unordered_map>

#include "dataset/exclusions.h"
#include "dataset/part_names.h"
#include "dataset/table_formats.h"
#include "io/paths.h"
#include "io/staging_names.h"
#include "io/tree_listing.h"

namespace inlay::dataset {
namespace {

constexpr int max_listing_rounds = 100;
/// A kernel stamps folders with a clock that lags by a tick.
constexpr std::chrono::milliseconds folder_clock_margin{100};
/// S3 refuses a client whose clock is off by 15 minutes, so two clients differ by less than twice that.
constexpr std::chrono::minutes client_clock_margin{30};

/// A user may be allowed to see nothing but one partition.
std::vector<FileInfo> list_if_allowed(FileSystem& file_system, const std::string& folder) {
  try {
    return file_system.list(folder.empty() ? "." : folder);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::io) throw;
    return {};
  }
}

/// Whether `accept` takes a folder below `parent` whose names have the same keys as `names`.
bool any_partition_like(FileSystem& file_system, const std::string& parent, std::span<const std::string_view> names,
                        const std::function<bool(const std::string&)>& accept) {
  if (names.empty()) return accept(parent);
  const std::string_view key = names[0].substr(0, names[0].find('=') + 1);
  return std::ranges::any_of(list_if_allowed(file_system, parent), [&](const FileInfo& entry) {
    const std::string_view name = file_name(entry.path);
    return entry.is_folder && name.starts_with(key) &&
           any_partition_like(file_system, join_path(parent, name), names.subspan(1), accept);
  });
}

/// One walk through a folder. It takes time, so it may catch a commit halfway.
struct ListingPass {
  FolderListing listing{};  ///< With nothing excluded yet.
  std::vector<std::string> folders{};
  std::optional<Exclusions> exclusions{};  ///< Nothing if a list changed before it was read.
};

/// Lists outer folders before inner ones, so that an exclusion list is met before the partitions that it covers.
class Lister {
 public:
  Lister(FileSystem& file_system, const std::string& folder, EnterTest enter, int threads = 1)
      : file_system_(file_system),
        folder_(folder),
        above_(folders_above(folder)),
        enter_(std::move(enter)),
        threads_(threads) {
    refuse_table_folder(file_system_, folder_);
  }

  ListingPass pass(bool folder_exists = true) {
    ListingPass result{.exclusions = Exclusions()};
    list_folders_above(result);
    if (!folder_exists) return result;
    result.folders.push_back(folder_);
    const auto enter = [&](const std::string& path) { return visit_folder(path, result); };
    const bool lists_in_parallel = threads_ != 1 && !file_system_.has_latency();  // A store does so by itself.
    for (FileInfo& file : lists_in_parallel ? list_by_depth(file_system_, folder_, enter, threads_)
                                            : file_system_.list_tree(folder_, enter)) {
      refuse_table_entry(file.path, folder_);
      if (!take_marker(file, result)) result.listing.files.push_back(std::move(file));
    }
    return result;
  }

 private:
  void list_folders_above(ListingPass& result) {
    for (auto folder = above_.rbegin(); folder != above_.rend(); ++folder) {
      result.folders.push_back(*folder);
      for (FileInfo& entry : list_if_allowed(file_system_, *folder)) {
        entry.path = join_path(*folder, file_name(entry.path));
        refuse_table_entry(entry.path, folder_);
        if (!take_marker(entry, result)) result.listing.above.push_back(std::move(entry));
      }
    }
  }

  bool visit_folder(const std::string& path, ListingPass& result) {
    refuse_table_entry(path, folder_);
    if (take_marker({.path = path, .is_folder = true}, result)) return false;
    const auto [answer, is_new] = answers_.try_emplace(path);
    if (is_new) answer->second = enter_(path);
    // A glob may enter an Iceberg table's data and pass by its log.
    if (is_new && answer->second) refuse_iceberg_data(file_system_, path);
    if (answer->second) result.folders.push_back(path);
    return answer->second;
  }

  bool take_marker(const FileInfo& entry, ListingPass& result) {
    if (!is_marker(entry.path)) return false;
    result.listing.markers.push_back(entry.path);
    const bool is_list = !entry.is_folder && is_exclusion_list(entry.path);
    if (is_list && result.exclusions && !result.exclusions->add(file_system_, entry)) result.exclusions.reset();
    return true;
  }

  FileSystem& file_system_;
  const std::string& folder_;
  std::vector<std::string> above_;
  EnterTest enter_;
  int threads_;
  std::unordered_map<std::string, bool> answers_;
};

FolderListing without_files(FolderListing listing, const std::function<bool(const FileInfo&)>& is_excluded) {
  const auto excluded = std::ranges::stable_partition(listing.files, std::not_fn(is_excluded));
  std::ranges::move(excluded, std::back_inserter(listing.excluded));
  listing.files.erase(excluded.begin(), excluded.end());
  return listing;
}

FolderListing without_excluded(ListingPass pass) {
  if (pass.listing.markers.empty()) return std::move(pass.listing);
  const Exclusions& exclusions = pass.exclusions.value();
  return without_files(std::move(pass.listing), [&](const FileInfo& file) { return exclusions.contains(file.path); });
}

/// Whether no commit can have overlapped a pass that began at `start`, which is the usual case.
bool was_undisturbed(FileSystem& file_system, const ListingPass& pass, std::chrono::nanoseconds start) {
  if (!pass.exclusions) return false;
  if (file_system.folder_change_time(pass.folders.front())) {
    return std::ranges::all_of(pass.folders, [&](const std::string& folder) {
      const std::optional<std::uint64_t> changed = file_system.folder_change_time(folder);
      return changed && std::chrono::nanoseconds(*changed) + folder_clock_margin < start;
    });
  }
  // In an object store a write has its list from its start. If the pass met no list, a write that overlapped it began
  // later than the pass did, and so has a recent stamp. Elsewhere a write of any age may be committing.
  return pass.listing.markers.empty() && std::ranges::none_of(pass.listing.files, [&](const FileInfo& file) {
           const std::optional<std::string_view> stamp = stamp_of_part(file.path);
           return stamp && (file_system.can_rename() || time_of_stamp(*stamp) + client_clock_margin >= start);
         });
}

/// Makes a snapshot of three passes in a row, or nothing if a commit that removes files has run among them.
///
/// A write that has a file in `first`, and no pending list afterwards, has committed before `last` began, so `last` has
/// all its files. Of a write that only `last` shows, files may be missing. If that write removes none, it can be left
/// out as a whole, which `skips_late_writes` allows so that a steady stream of appends cannot starve the reader.
std::optional<FolderListing> reconcile(const FolderListing& first, const Exclusions& afterwards, FolderListing last,
                                       bool skips_late_writes) {
  std::set<std::string_view> known_stamps;
  for (const FileInfo& file : first.files) {
    if (afterwards.contains(file.path) || is_hidden(file.path, false)) continue;
    if (!std::ranges::binary_search(last.files, file.path, {}, &FileInfo::path)) return std::nullopt;
    if (const auto stamp = stamp_of_part(file.path)) known_stamps.insert(*stamp);
  }
  const auto is_left_out = [&](const FileInfo& file) {
    const std::optional<std::string_view> stamp = stamp_of_part(file.path);
    return afterwards.contains(file.path) || (stamp && !known_stamps.contains(*stamp));
  };
  FolderListing snapshot = without_files(std::move(last), is_left_out);
  for (const FileInfo& file : snapshot.excluded) {
    if (afterwards.contains(file.path)) continue;
    if (!skips_late_writes || !only_adds_files(stamp_of_part(file.path).value())) return std::nullopt;
  }
  return snapshot;
}

[[noreturn]] void fail_unsteady(const std::string& folder) {
  throw Error(ErrorKind::io, "cannot list: files keep being removed from the folder", {.file = folder});
}

}  // namespace

bool is_ignored(std::string_view name, bool is_folder, std::span<const std::string> prefixes) {
  if (name.ends_with("_$folder$")) return true;            // Hadoop's mark for a folder in an object store.
  if (!is_folder && name.ends_with(".avsc")) return true;  // The schema of the Avro files beside it.
  if (is_folder && name.starts_with('_') && is_key_folder(name)) return false;
  return std::ranges::any_of(prefixes,
                             [&](const std::string& prefix) { return !prefix.empty() && name.starts_with(prefix); });
}

bool is_hidden(std::string_view path, bool is_folder) {
  static const std::vector<std::string> prefixes = DatasetOptions().ignore_prefixes;
  return is_ignored(file_name(path), is_folder, prefixes);
}

std::vector<std::string> folders_above(std::string_view folder) {
  std::vector<std::string> folders;
  while (is_key_folder(file_name(folder))) {
    folder = parent_path(folder);
    folders.emplace_back(folder);
  }
  return folders;
}

std::vector<std::string> with_folders_above(std::string_view folder) {
  std::vector<std::string> folders = folders_above(folder);
  folders.emplace(folders.begin(), folder);
  return folders;
}

FolderListing list_snapshot(FileSystem& file_system, const std::string& folder, const EnterTest& enter, int threads) {
  Lister lister(file_system, folder, enter, threads);
  const std::chrono::nanoseconds start(unique_stamp());
  ListingPass first = lister.pass();
  if (was_undisturbed(file_system, first, start)) return without_excluded(std::move(first));
  for (int round = 0; round < max_listing_rounds; ++round) {
    const ListingPass middle = lister.pass();
    // An object store lists by name, and so gives the lists before the files. A disk gives them in any order.
    ListingPass last = file_system.can_rename() ? lister.pass() : middle;
    if (middle.exclusions) {
      std::optional<FolderListing> snapshot = reconcile(first.listing, *middle.exclusions, last.listing, round != 0);
      if (snapshot) return std::move(*snapshot);
    }
    first = std::move(last);
    std::this_thread::sleep_for(std::chrono::milliseconds(round));
  }
  fail_unsteady(folder);
}

FolderListing list_once(FileSystem& file_system, const std::string& folder) {
  Lister lister(file_system, folder, is_visible_folder);
  for (int round = 0; round < max_listing_rounds; ++round) {
    ListingPass pass = lister.pass();
    if (pass.exclusions) return without_excluded(std::move(pass));
  }
  fail_unsteady(folder);
}

void find_sibling_partition(FileSystem& file_system, const std::string& folder,
                            const std::function<bool(const std::string&)>& accept) {
  const std::vector<std::string> above = folders_above(folder);
  if (above.empty()) return;
  any_partition_like(file_system, above.back(), split_at(path_below(above.back(), folder), '/'),
                     [&](const std::string& path) { return path != folder && accept(path); });
}

FolderListing list_above(FileSystem& file_system, const std::string& folder) {
  return Lister(file_system, folder, is_visible_folder).pass(false).listing;
}

}  // namespace inlay::dataset
