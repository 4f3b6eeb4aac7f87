#include <inlay/cache.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "io/block_cache.h"
#include "io/failures.h"
#include "io/paths.h"
#include "io/versions.h"

namespace inlay {
namespace {

constexpr std::size_t cache_block_bytes = std::size_t{256} << 10;

class CachedFile final : public RandomAccessFile {
 public:
  CachedFile(FileSystemPtr file_system, std::shared_ptr<BlockCache> cache, FileInfo info)
      : file_system_(std::move(file_system)),
        cache_(std::move(cache)),
        info_(std::move(info)),
        name_(without_secrets(info_.path)),
        key_(BlockCache::key_of(info_)) {
    const auto footer_bytes = std::min<std::size_t>(size(), cache_block_bytes / 4);
    const ByteRange tail{size() - footer_bytes, footer_bytes};
    prefetch({&tail, 1});
    if (!put_off_.empty()) source();
  }

  const std::string& name() const noexcept override { return name_; }
  std::uint64_t size() const noexcept override { return info_.size; }
  std::string version() const override { return info_.version; }
  bool is_remote() const noexcept override { return true; }

  void read_into(std::uint64_t offset, MutableBytes out) const override {
    const ByteRange range{offset, out.size()};
    copy_from(load_blocks({&range, 1}, {}), offset, out);
  }

  std::vector<Buffer> read_ranges(std::span<const ByteRange> ranges, const AllocatorPtr& allocator) const override {
    const Blocks blocks = load_blocks(ranges, allocator);
    std::vector<Buffer> buffers;
    for (const ByteRange& range : ranges) {
      ByteVector bytes(range.length, allocator);
      copy_from(blocks, range.offset, bytes);
      buffers.push_back(bytes.finish());
    }
    return buffers;
  }

  /// What a scan asks for and then never reads is not stored, so hints wait for a real miss: a repeat fetches nothing.
  void prefetch(std::span<const ByteRange> ranges) const override {
    const std::lock_guard lock(mutex_);
    for (const auto& [index, block] : blocks_under(ranges)) {
      if (!cache_->contains(key_, index)) put_off_.push_back(range_of(index));
    }
    if (source_ && !put_off_.empty()) source_->prefetch(std::exchange(put_off_, {}));
  }

 private:
  using Blocks = std::map<std::uint64_t, Buffer>;

  /// Opened at the first miss, because opening a remote file starts a fetch.
  const RandomAccessFile& source() const {
    const std::lock_guard lock(mutex_);
    if (!source_) {
      std::shared_ptr<RandomAccessFile> file = file_system_->open_listed(info_);
      if (file->size() != size() || (!file->version().empty() && file->version() != version())) fail_replaced(name_);
      file->prefetch(std::exchange(put_off_, {}));
      source_ = std::move(file);
    }
    return *source_;
  }

  ByteRange range_of(std::uint64_t index) const {
    const std::uint64_t offset = index * cache_block_bytes;
    return {offset, std::min<std::size_t>(cache_block_bytes, size() - offset)};
  }

  Blocks blocks_under(std::span<const ByteRange> ranges) const {
    Blocks blocks;
    for (const ByteRange& range : ranges) {
      check_range(range);
      if (range.length == 0) continue;
      const std::uint64_t last = (range.offset + range.length - 1) / cache_block_bytes;
      for (std::uint64_t index = range.offset / cache_block_bytes; index <= last; ++index) blocks[index];
    }
    return blocks;
  }

  Blocks load_blocks(std::span<const ByteRange> ranges, const AllocatorPtr& allocator) const {
    Blocks blocks = blocks_under(ranges);
    std::vector<ByteRange> missing;
    for (auto& [index, block] : blocks) {
      block = cache_->load(key_, index, range_of(index).length, allocator).value_or(Buffer());
      if (block.empty()) missing.push_back(range_of(index));
    }
    if (missing.empty()) return blocks;
    std::vector<Buffer> fetched = source().read_ranges(missing, allocator);
    for (std::size_t i = 0; i < missing.size(); ++i) {
      const std::uint64_t index = missing[i].offset / cache_block_bytes;
      cache_->store(key_, index, fetched[i].bytes());
      blocks[index] = std::move(fetched[i]);
    }
    return blocks;
  }

  static void copy_from(const Blocks& blocks, std::uint64_t offset, MutableBytes out) {
    while (!out.empty()) {
      const Bytes rest = blocks.at(offset / cache_block_bytes).bytes().subspan(offset % cache_block_bytes);
      const std::size_t count = std::min(rest.size(), out.size());
      std::copy_n(rest.begin(), count, out.begin());
      offset += count;
      out = out.subspan(count);
    }
  }

  FileSystemPtr file_system_;
  std::shared_ptr<BlockCache> cache_;
  FileInfo info_;
  std::string name_;
  std::string key_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<RandomAccessFile> source_;
  mutable std::vector<ByteRange> put_off_;
};

class CachedFileSystem final : public FileSystem {
 public:
  CachedFileSystem(FileSystemPtr source, const CacheOptions& options)
      : source_(std::move(source)), cache_(std::make_shared<BlockCache>(options)) {}

  std::shared_ptr<RandomAccessFile> open(const std::string& path) override {
    const std::optional<FileInfo> info = stat(path);
    return info && !info->is_folder ? open_listed(*info) : source_->open(path);
  }

  std::shared_ptr<RandomAccessFile> open_listed(const FileInfo& file) override {
    if (!can_cache(file)) return source_->open_listed(file);
    return std::make_shared<CachedFile>(source_, cache_, file);
  }

  std::unique_ptr<InputStream> open_stream(const std::string& path) override {
    const std::optional<FileInfo> info = stat(path);
    return info && (can_cache(*info) || info->content) ? stream_of(open_listed(*info)) : source_->open_stream(path);
  }

  std::optional<FileInfo> stat(const std::string& path) override {
    std::optional<FileInfo> info = source_->stat(path);
    // Dropping the source's copy ends its download, which the cache may make needless.
    if (info && can_cache(*info)) info->content.reset();
    return info;
  }

  std::string identity() const override { return source_->identity(); }
  bool has_latency() const override { return source_->has_latency(); }
  std::optional<FileInfo> stat_destination(const std::string& path) override { return source_->stat_destination(path); }
  std::vector<FileInfo> list(const std::string& folder) override { return source_->list(folder); }
  std::vector<FileInfo> list_tree(const std::string& folder,
                                  const std::function<bool(const std::string&)>& enter) override {
    return source_->list_tree(folder, enter);
  }
  std::optional<std::uint64_t> folder_change_time(const std::string& folder) override {
    return source_->folder_change_time(folder);
  }
  void create_folder(const std::string& path) override { source_->create_folder(path); }
  void remove(const std::string& path) override { source_->remove(path); }
  void remove_tree(const std::string& path) override { source_->remove_tree(path); }
  bool can_rename() const noexcept override { return source_->can_rename(); }
  void rename(const std::string& from, const std::string& to) override { source_->rename(from, to); }
  void sync(const std::string& path) override { source_->sync(path); }
  void sync_each(std::span<const std::string> paths) override { source_->sync_each(paths); }
  bool can_lock() const noexcept override { return source_->can_lock(); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return source_->try_lock(path); }
  std::vector<std::unique_ptr<Leftover>> claim_leftovers(const std::string& path) override {
    return source_->claim_leftovers(path);
  }
  std::vector<std::string> staged_paths(const std::string& folder) override { return source_->staged_paths(folder); }

 private:
  /// Without a strong version a change could go unseen, and a pipe has no size.
  static bool can_cache(const FileInfo& file) { return is_strong_version(file.version) && file.size != 0; }

  std::unique_ptr<OutputStream> create_output(const std::string& path, const CreateOptions& options) override {
    return source_->create(path, options);
  }

  FileSystemPtr source_;
  std::shared_ptr<BlockCache> cache_;
};

}  // namespace

FileSystemPtr cached_file_system(FileSystemPtr source, const CacheOptions& options) {
  if (!source) throw Error(ErrorKind::misuse, "a cache needs a file system to stand before");
  return std::make_shared<CachedFileSystem>(std::move(source), options);
}

}  // namespace inlay
