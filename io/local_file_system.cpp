#include <fcntl.h>
#include <inlay/file_system.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "io/failures.h"
#include "io/file_lock.h"
#include "io/local_file.h"
#include "io/paths.h"
#include "io/staged_output.h"
#include "io/staging_names.h"

namespace inlay {
namespace {

/// Past this many files and folders, syncing their whole file system once is faster than syncing each.
constexpr std::size_t max_single_syncs = 32;

bool is_absent(int error) { return error == ENOENT || error == ENOTDIR; }

FileInfo info_from(std::string path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return {.path = std::move(path), .is_folder = true};
  return {.path = std::move(path), .size = static_cast<std::uint64_t>(status.st_size), .version = version_of(status)};
}

/// Whether a link in `folder` leads to it or above it, where a walk would never end.
bool leads_upward(const std::string& folder, const char* link) {
  const std::string target = real_folder(join_path(folder, link));
  return !target.empty() && real_folder(folder).starts_with(target);
}

/// The names of recoverable output in `folder`, oldest first for each stem.
std::vector<std::string> recoverable_names(const std::string& folder) {
  std::vector<std::string> names;
  const auto collect = [&](int /*folder*/, const char* name) {
    if (stem_of_recoverable(name)) names.emplace_back(name);
  };
  if (!for_each_entry(folder, collect) && !is_absent(errno)) fail_system(folder, "list");
  std::sort(names.begin(), names.end());
  return names;
}

class LocalLeftover final : public Leftover {
 public:
  LocalLeftover(std::shared_ptr<Disk> disk, Descriptor file, std::string path, std::string target)
      : disk_(std::move(disk)), file_(std::move(file)), path_(std::move(path)), target_(std::move(target)) {}

  bool is_superseded() const override { return !has_same_predecessor(path_, target_); }

  std::shared_ptr<RandomAccessFile> content() const override {
    if (!file_) fail_ended_claim(path_);
    return open_local_file(path_);
  }

  std::unique_ptr<OutputStream> resume(std::uint64_t size, const std::string& path,
                                       std::optional<std::string> expected_version) override {
    if (!file_) fail_ended_claim(path_);
    OutputTarget target = resolve_output_target(path);
    if (target.is_device) throw Error(ErrorKind::io, "cannot replace a pipe or a device", {.file = path});
    if (disk_->truncate(file_.number(), size) != 0 || ::lseek(file_.number(), 0, SEEK_END) < 0) {
      fail_system(path, "cut its staging file");
    }
    CreateOptions options{.expected_version = std::move(expected_version), .recoverable = true};
    return std::make_unique<StagedOutput>(disk_, std::move(target), std::move(options), std::move(file_), path_);
  }

  void remove() override {
    if (!file_) fail_ended_claim(path_);
    if (::unlink(path_.c_str()) != 0) fail_system(path_, "remove");
    remove_host_record(path_);
    file_ = Descriptor();
  }

 private:
  std::shared_ptr<Disk> disk_;
  Descriptor file_;
  std::string path_;
  std::string target_;
};

class LocalFileSystem final : public FileSystem {
 public:
  explicit LocalFileSystem(std::shared_ptr<Disk> disk) : disk_(std::move(disk)) {}

  std::string identity() const override { return "local"; }

  std::optional<FileInfo> stat(const std::string& path) override {
    struct stat status{};
    if (::stat(native_path(path).c_str(), &status) == 0) return info_from(path, status);
    if (!is_absent(errno)) fail_system(path, "examine");
    return std::nullopt;
  }

  std::vector<FileInfo> list(const std::string& folder) override {
    const std::string native = native_path(folder);
    std::vector<FileInfo> entries;
    const auto add = [&](int descriptor, const char* name) {
      struct stat status{};
      if (::fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno == ENOENT) return;  // Removed meanwhile.
        fail_system(join_path(folder, name), "examine");
      }
      // A broken link is listed as a file, so that reading it is an error and not a silent gap.
      if (struct stat target{}; S_ISLNK(status.st_mode) && ::fstatat(descriptor, name, &target, 0) == 0) {
        if (S_ISDIR(target.st_mode) && leads_upward(native, name)) return;
        status = target;
      }
      entries.push_back(info_from(join_path(folder, name), status));
    };
    if (!for_each_entry(native, add)) fail_system(folder, "list");
    sort_by_path(entries);
    return entries;
  }

  std::optional<std::uint64_t> folder_change_time(const std::string& folder) override {
    struct stat status{};
    if (::stat(native_path(folder).c_str(), &status) != 0) return std::nullopt;
    // A time without a fraction is that of a file system that rounds down, by up to two seconds.
    const std::uint64_t seconds = status.st_ctim.tv_sec + (status.st_ctim.tv_nsec == 0 ? 2 : 0);
    return seconds * 1'000'000'000 + status.st_ctim.tv_nsec;
  }

  std::shared_ptr<RandomAccessFile> open(const std::string& path) override { return open_local_file(path); }
  std::unique_ptr<InputStream> open_stream(const std::string& path) override { return open_local_stream(path); }

  void create_folder(const std::string& path) override {
    const std::string native(without_trailing_slashes(native_path(path)));
    const auto make = [&] { return ::mkdir(native.c_str(), ACCESSPERMS) == 0; };
    if (make()) return;
    if (errno == ENOENT && !parent_path(native).empty()) {
      create_folder(std::string(parent_path(native)));
      if (make()) return;
    }
    const int error = errno;
    struct stat status{};
    if (::stat(native.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) fail_system(path, "create the folder", error);
  }

  void remove(const std::string& path) override {
    if (::remove(native_path(path).c_str()) != 0 && !is_absent(errno)) fail_system(path, "remove");
  }

  void remove_tree(const std::string& path) override {
    if (path.empty()) throw Error(ErrorKind::invalid_input, "the path is empty");
    const std::string native(without_trailing_slashes(native_path(path)));
    if (struct stat status{}; ::lstat(native.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
      std::vector<std::string> children;
      for_each_entry(native, [&](int /*folder*/, const char* name) { children.push_back(join_path(native, name)); });
      for (const std::string& child : children) remove_tree(child);
    }
    remove(native);
  }

  bool can_rename() const noexcept override { return true; }

  void rename(const std::string& from, const std::string& to) override {
    if (disk_->rename(native_path(from), native_path(to), true) != 0) {
      const int error = errno;
      fail_system(from, "rename to " + printable(to), error);
    }
  }

  void sync(const std::string& path) override {
    const std::string native(without_trailing_slashes(native_path(path)));
    std::vector<std::string> paths = {native};
    for (std::size_t i = 0; i < paths.size() && paths.size() <= max_single_syncs; ++i) {
      const std::string folder = paths[i];
      for_each_entry(folder, [&](int /*folder*/, const char* name) { paths.push_back(join_path(folder, name)); });
    }
    paths.emplace_back(parent_path(native));
    sync_each(paths);
  }

  /// The first must exist. Others may have been removed meanwhile.
  void sync_each(std::span<const std::string> paths) override {
    if (paths.size() > max_single_syncs) {
      const Descriptor first = Descriptor::open(native_path(paths[0]), O_RDONLY | O_NONBLOCK);
      if (!first || ::syncfs(first.number()) != 0) fail_system(paths[0], "sync");
      return;
    }
    // The disk works on all at once, and a journalling file system commits them together at the first sync.
    for (const std::string& path : paths) {
      const Descriptor file = Descriptor::open(native_path(path), O_RDONLY | O_NONBLOCK);
      if (file) ::sync_file_range(file.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    for (const std::string& path : paths) {
      const int error = sync_path(*disk_, native_path(path));
      if (error != 0 && (error != ENOENT || &path == paths.data())) fail_system(path, "sync", error);
    }
  }

  bool can_lock() const noexcept override { return true; }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    return try_local_lock(*disk_, native_path(path));
  }

  std::vector<std::unique_ptr<Leftover>> claim_leftovers(const std::string& path) override {
    const OutputTarget target = resolve_output_target(path);
    const std::string folder(parent_path(target.path));
    const std::string stem = staging_stem(file_name(target.path));
    std::vector<std::unique_ptr<Leftover>> leftovers;
    for (const std::string& name : recoverable_names(folder)) {
      if (stem_of_recoverable(name) != stem) continue;
      std::string staging_path = join_path(folder, name);
      Descriptor file = Descriptor::open(staging_path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
      if (!file && errno != ENOENT && errno != ELOOP && errno != EISDIR) fail_system(staging_path, "open");
      if (!file || !S_ISREG(status_of(file, staging_path).st_mode)) continue;
      const LockResult lock = lock_open_file(*disk_, file, staging_path);
      if (lock == LockResult::unavailable) fail_system(staging_path, "tell whether its writer has ended");
      if (lock == LockResult::held) {
        leftovers.push_back(
            std::make_unique<LocalLeftover>(disk_, std::move(file), std::move(staging_path), target.path));
      }
    }
    return leftovers;
  }

  std::vector<std::string> staged_paths(const std::string& folder) override {
    std::vector<std::string> paths;
    for (const std::string& name : recoverable_names(native_path(folder))) {
      paths.push_back(join_path(folder, *stem_of_recoverable(name)));
    }
    std::sort(paths.begin(), paths.end());
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    return paths;
  }

 private:
  std::unique_ptr<OutputStream> create_output(const std::string& path, const CreateOptions& options) override {
    OutputTarget target = resolve_output_target(path);
    if (target.is_device) return open_local_device(path);
    return std::make_unique<StagedOutput>(disk_, std::move(target), options);
  }

  std::shared_ptr<Disk> disk_;
};

}  // namespace

FileSystemPtr local_file_system_on(std::shared_ptr<Disk> disk) {
  return std::make_shared<LocalFileSystem>(std::move(disk));
}

FileSystemPtr local_file_system() {
  static const auto* const local = new FileSystemPtr(local_file_system_on(Disk::real()));  // Outlives `main`.
  return *local;
}

}  // namespace inlay
