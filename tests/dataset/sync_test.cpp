// What each way of writing syncs: all that it has changed by default, nothing else, and with `sync = false` nothing.

#include <inlay/inlay.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <set>

#include "dataset/helpers.h"
#include "io/posix.h"
#include "support/temp_folder.h"

namespace inlay::test {
namespace {

using Inodes = std::set<ino_t>;

ino_t inode_at(const std::filesystem::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// Knows which files and folders a power cut would leave as they are.
class SyncWatchingDisk final : public Disk {
 public:
  Inodes synced;  ///< Since their last change.
  std::size_t syncs = 0;
  bool has_shown_unsynced_file = false;

  ssize_t write(int file, std::span<const iovec> pieces) override {
    const std::lock_guard lock(mutex_);
    synced.erase(inode_of(file));
    return Disk::write(file, pieces);
  }
  int sync(int file) override {
    const std::lock_guard lock(mutex_);
    synced.insert(inode_of(file));
    ++syncs;
    return 0;
  }
  int rename(const std::string& from, const std::string& to, bool may_replace) override {
    const std::lock_guard lock(mutex_);
    const bool is_hidden = to.find("/.inlay-") != std::string::npos;
    has_shown_unsynced_file |= !is_hidden && !synced.contains(inode_at(from));
    synced.erase(inode_at(std::filesystem::path(to).parent_path()));
    return Disk::rename(from, to, may_replace);
  }

 private:
  static ino_t inode_of(int file) { return inode_at("/proc/self/fd/" + std::to_string(file)); }

  std::mutex mutex_;
};

std::set<std::filesystem::path> tree_of(const std::string& folder) {
  return {std::filesystem::recursive_directory_iterator(folder), {}};
}

TEST_CASE("every way of writing syncs what it has changed, unless it is told not to") {
  const TempFolder temp;
  const auto disk = std::make_shared<SyncWatchingDisk>();
  const FileSystemPtr files = local_file_system_on(disk);
  const bool sync = GENERATE(true, false);
  const Table rows =
      table_from_text({{{"v", TypeId::int64}, {"7", "8", "9"}}, {{"k", TypeId::int32}, {"0", "1", "2"}}});
  const std::string old_file = temp / "old.parquet";
  const std::string old_folder = temp / "old";
  write_parquet(rows, old_file);
  for (int i = 0; i < 2; ++i) write_dataset(rows, old_folder, {.partition_by = {"k"}, .if_exists = IfExists::append});

  const auto finish = [&](auto&& writer) {
    writer.write(rows.batches()[0]);
    writer.close();
  };
  const auto to_dataset = [&](const std::string& path, std::vector<std::string> keys, IfExists if_exists) {
    write_dataset(rows, path,
                  {.partition_by = std::move(keys), .if_exists = if_exists, .sync = sync, .file_system = files});
  };
  const std::string path = temp / "new";
  const WriteOptions parquet{.sync = sync, .file_system = files};
  struct Way {
    std::size_t syncs;
    std::function<void()> write;
  };
  const std::map<std::string, Way> ways = {
      {"Parquet", {2, [&] { write_parquet(rows, path, parquet); }}},
      {"IPC", {2, [&] { finish(*create_ipc_writer(path, rows.schema(), {.sync = sync, .file_system = files})); }}},
      {"text", {2, [&] { finish(TextWriter(path, rows.schema(), {.sync = sync, .file_system = files})); }}},
      {"merge", {2, [&] { merge({&old_file, 1}, path, {.sync = sync, .file_system = files}); }}},
      {"Parquet as a dataset", {2, [&] { to_dataset(path, {}, IfExists::refuse); }}},
      {"Avro as a dataset", {2, [&] { to_dataset(path + ".avro", {}, IfExists::refuse); }}},
      {"a new folder", {9, [&] { to_dataset(path, {"k"}, IfExists::refuse); }}},
      {"an append to a folder", {12, [&] { to_dataset(old_folder, {"k"}, IfExists::append); }}},
      {"a replaced folder", {17, [&] { to_dataset(old_folder, {"k"}, IfExists::replace); }}},
      {"compaction", {17, [&] { compact(old_folder, {.sync = sync, .file_system = files}); }}},
      {"rolling",
       {10,
        [&] {
          finish(RollingWriter(path, rows.schema(), {.partition_by = {"k"}, .max_loss = {}, .write = parquet}));
        }}},
  };
  const auto& [name, way] = *std::next(ways.begin(), GENERATE_REF(range(0, static_cast<int>(ways.size()))));
  CAPTURE(name, sync);

  const std::set<std::filesystem::path> before = tree_of(temp.path());
  way.write();
  CHECK(disk->syncs == (sync ? way.syncs : 0));
  CHECK(disk->has_shown_unsynced_file == !sync);
  for (const std::filesystem::path& added : tree_of(temp.path())) {
    if (!sync || before.contains(added)) continue;
    CAPTURE(added);
    CHECK(disk->synced.contains(inode_at(added)));
    CHECK(disk->synced.contains(inode_at(added.parent_path())));
  }
}

}  // namespace
}  // namespace inlay::test
