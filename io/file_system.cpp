// What the interfaces do unless an implementation knows better.

#include <inlay/file_system.h>

#include <algorithm>

#include "base/fail.h"
#include "io/file_stream.h"
#include "io/paths.h"
#include "io/tree_listing.h"

namespace inlay {
namespace {

constexpr std::size_t remote_block_bytes = std::size_t{4} << 20;

/// Reads a file in order. From a remote one it takes large blocks, with the next already on their way.
class FileStream final : public InputStream {
 public:
  FileStream(std::shared_ptr<const RandomAccessFile> file, ByteRange expected)
      : file_(std::move(file)),
        position_(expected.offset),
        prefetched_(expected.offset),
        expected_end_(expected.offset + expected.length) {}

  const std::string& name() const noexcept override { return file_->name(); }

  std::size_t read(MutableBytes out) override {
    if (!file_->is_remote() || (block_.empty() && position_ >= expected_end_)) {
      const ByteRange range{position_, std::min<std::size_t>(out.size(), file_->size() - position_)};
      if (range.length == 0 && file_->is_remote()) return 0;
      file_->read_into(range.offset, out.first(range.length));
      position_ += range.length;
      return range.length;
    }
    if (block_.empty()) fetch_block();
    const std::size_t count = std::min(out.size(), block_.size());
    std::copy_n(block_.data(), count, out.data());
    block_ = block_.slice(count, block_.size() - count);
    return count;
  }

 private:
  ByteRange block_at(std::uint64_t offset) const {
    return {offset, std::min<std::size_t>(remote_block_bytes, expected_end_ - offset)};
  }

  void fetch_block() {
    // The window widens as the reader shows that it wants more than the file's start.
    const std::uint64_t window = std::clamp<std::uint64_t>(2 * position_, remote_block_bytes, 4 * remote_block_bytes);
    while (prefetched_ < std::min(expected_end_, position_ + window)) {
      const ByteRange ahead = block_at(prefetched_);
      file_->prefetch({&ahead, 1});
      prefetched_ += ahead.length;
    }
    block_ = file_->read(block_at(position_));
    position_ += block_.size();
  }

  std::shared_ptr<const RandomAccessFile> file_;
  std::uint64_t position_;
  std::uint64_t prefetched_;
  std::uint64_t expected_end_;
  Buffer block_;
};

}  // namespace

void RandomAccessFile::check_range(ByteRange range) const {
  if (range.offset <= size() && range.length <= size() - range.offset) return;
  throw Error(ErrorKind::corrupt,
              fmt::format("{} bytes from offset {} lie past the end of the file, which has {}", range.length,
                          range.offset, size()),
              {.file = name()});
}

Buffer RandomAccessFile::read(ByteRange range, const AllocatorPtr& allocator) const {
  check_range(range);
  ByteVector bytes(range.length, allocator);
  read_into(range.offset, bytes);
  return bytes.finish();
}

std::vector<Buffer> RandomAccessFile::read_ranges(std::span<const ByteRange> ranges,
                                                  const AllocatorPtr& allocator) const {
  std::vector<Buffer> buffers;
  buffers.reserve(ranges.size());
  for (const ByteRange& range : ranges) buffers.push_back(read(range, allocator));
  return buffers;
}

void OutputStream::write_pieces(std::span<const Bytes> pieces) {
  for (const Bytes piece : pieces) write(piece);
}

const std::string& MemoryOutput::name() const noexcept {
  static const std::string name = "memory";
  return name;
}

std::string FileSystem::identity() const { return fmt::format("object at {}", fmt::ptr(this)); }

bool FileSystem::is_local() const { return identity() == local_file_system()->identity(); }

std::vector<FileInfo> FileSystem::list_tree(const std::string& folder,
                                            const std::function<bool(const std::string&)>& enter) {
  return list_by_depth(*this, folder, enter, 1);
}

std::unique_ptr<InputStream> FileSystem::open_stream(const std::string& path) { return stream_of(open(path)); }

void FileSystem::remove_tree(const std::string& path) {
  if (const std::optional<FileInfo> info = stat(path); info && info->is_folder) {
    for (const FileInfo& entry : list(path)) remove_tree(entry.path);
  }
  remove(path);
}

void FileSystem::rename(const std::string& from, const std::string& /*to*/) {
  throw Error(ErrorKind::unsupported, "this file system cannot rename", {.file = from});
}

void FileSystem::sync_each(std::span<const std::string> paths) {
  for (const std::string& path : paths) sync(path);
}

std::unique_ptr<FileLock> FileSystem::try_lock(const std::string& path) {
  throw Error(ErrorKind::unsupported, "this file system cannot lock", {.file = path});
}

std::unique_ptr<InputStream> stream_of(std::shared_ptr<const RandomAccessFile> file) {
  const ByteRange all{0, file->size()};
  return stream_from(std::move(file), all);
}

std::unique_ptr<InputStream> stream_from(std::shared_ptr<const RandomAccessFile> file, ByteRange expected) {
  return std::make_unique<FileStream>(std::move(file), expected);
}

Buffer read_all(InputStream& stream, const AllocatorPtr& allocator) {
  constexpr std::size_t least_room = std::size_t{16} << 10;
  ByteVector bytes(allocator);
  while (true) {
    bytes.reserve(bytes.size() + least_room);
    const std::size_t count = stream.read({bytes.end(), bytes.capacity() - bytes.size()});
    if (count == 0) return bytes.finish();
    bytes.extend(count);
  }
}

}  // namespace inlay
