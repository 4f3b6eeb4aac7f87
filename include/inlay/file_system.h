#pragma once

#include <inlay/buffer.h>
#include <inlay/compression.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlay {

struct ByteRange {
  std::uint64_t offset = 0;
  std::size_t length = 0;
};

/// One version of a file, read by position. All members may be called concurrently.
class INLAY_API RandomAccessFile {
 public:
  virtual ~RandomAccessFile() = default;
  /// What errors call it.
  virtual const std::string& name() const noexcept = 0;
  virtual std::uint64_t size() const noexcept = 0;
  /// As in FileInfo. Empty if the file has none.
  virtual std::string version() const { return {}; }

  /// Fills all of `out`. A range past the end throws ErrorKind::corrupt.
  virtual void read_into(std::uint64_t offset, MutableBytes out) const = 0;
  /// Checks the range before it allocates. A file in memory answers with a slice, which may have no padding.
  virtual Buffer read(ByteRange range, const AllocatorPtr& allocator = {}) const;
  /// One buffer for each range. A remote file joins neighbours and fetches concurrently.
  virtual std::vector<Buffer> read_ranges(std::span<const ByteRange> ranges, const AllocatorPtr& allocator = {}) const;
  /// Whether each read costs a round trip, so that few large ones beat many small ones.
  virtual bool is_remote() const noexcept { return false; }
  /// A hint that returns at once: a remote file starts to fetch the ranges, and holds each until it is read.
  virtual void prefetch(std::span<const ByteRange> /*ranges*/) const {}

 protected:
  /// Throws ErrorKind::corrupt unless the range lies inside the file.
  void check_range(ByteRange range) const;
};

/// Bytes read once, from the front: a file, a pipe or a decompressor.
class INLAY_API InputStream {
 public:
  virtual ~InputStream() = default;
  virtual const std::string& name() const noexcept = 0;
  /// Waits for at least one byte and returns how many it stored, which is 0 only at the end.
  virtual std::size_t read(MutableBytes out) = 0;
  /// Whether `read` would return within `milliseconds`. Only a pipe or a terminal makes it wait.
  virtual bool wait_until_ready(int /*milliseconds*/) { return true; }
};

/// Bytes written once, from the front, by one thread at a time. Derive from it to send output anywhere.
class INLAY_API OutputStream {
 public:
  virtual ~OutputStream() = default;
  virtual const std::string& name() const noexcept = 0;
  /// Local output is not buffered: what was written survives a kill, and each call is a system call.
  virtual void write(Bytes bytes) = 0;
  /// As `write` for each piece in turn, in fewer system calls.
  virtual void write_pieces(std::span<const Bytes> pieces);
  /// Makes what was written survive a power cut, where the destination can.
  virtual void sync() {}
  /// Gives up the file descriptor until the next call. Recoverable output keeps it, because it holds the lock.
  virtual void suspend() {}
  /// Ends the output and publishes it. A second call does nothing.
  virtual void close() {}
  /// Gives the output up, and removes what was staged.
  virtual void discard() noexcept {}
};

/// Collects output in memory.
class INLAY_API MemoryOutput final : public OutputStream {
 public:
  explicit MemoryOutput(AllocatorPtr allocator = {}) : bytes_(std::move(allocator)) {}
  const std::string& name() const noexcept override;
  void write(Bytes bytes) override { bytes_.append(bytes); }
  /// Hands over all that was written.
  Buffer finish() { return bytes_.finish(); }

 private:
  ByteVector bytes_;
};

struct FileInfo {
  std::string path{};
  bool is_folder = false;
  std::uint64_t size = 0;
  /// Changes whenever the content does. One that starts with `W/` is weak, as in HTTP: it may miss a change.
  std::string version{};
  /// Set if `stat` had to fetch the file to learn its size. `open_listed` then reads this copy, and fetches no other.
  std::shared_ptr<RandomAccessFile> content{};
};

struct CreateOptions {
  /// If set, `close()` throws unless the path still has this version. An empty one stands for no file.
  std::optional<std::string> expected_version{};
  /// Whether output that is neither closed nor discarded stays behind as a Leftover. Otherwise it is removed.
  bool recoverable = false;
  /// Whether `close()` syncs. Writers of many files turn this off, and call FileSystem::sync once.
  bool sync = true;
  /// Files whose content goes into this one. On a local disk, it gets the permissions of the most private of them.
  std::vector<std::string> made_from{};
};

/// The recoverable output of a writer that has ended. Nobody else can claim it while this object lives, and
/// destroying the object leaves the output where it is.
class INLAY_API Leftover {
 public:
  virtual ~Leftover() = default;
  /// What the writer wrote, under a name that no other leftover has. The end may be torn.
  virtual std::shared_ptr<RandomAccessFile> content() const = 0;
  /// Whether a file has been published under its path, or changed there, since the writer began.
  virtual bool is_superseded() const = 0;
  /// Cuts the output to `size` bytes and goes on writing it, as recoverable output that `close()` publishes under
  /// `path`, in the same folder. The claim passes to the stream.
  virtual std::unique_ptr<OutputStream> resume(std::uint64_t size, const std::string& path,
                                               std::optional<std::string> expected_version) = 0;
  virtual void remove() = 0;
};

/// An exclusive lock. Destroying it releases the lock, and so does the end of its process.
class INLAY_API FileLock {
 public:
  virtual ~FileLock() = default;
};

/// Files under `/`-separated paths. All members may be called concurrently, and failures throw ErrorKind::io.
class INLAY_API FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Two file systems have the same identity if a path means the same file in both. A wrapper, such as a cache, returns
  /// that of its source. By default each object has its own.
  virtual std::string identity() const;
  /// Whether its paths are those of the operating system.
  bool is_local() const;
  /// Whether each call may cost a round trip. Datasets then make many calls at once, and list only where a filter
  /// leads.
  virtual bool has_latency() const { return !is_local(); }

  /// Nothing if the path does not exist.
  virtual std::optional<FileInfo> stat(const std::string& path) = 0;
  /// As `stat`, for a path that one file is about to be written to. It also gives nothing if the store takes writes but
  /// will not tell what it holds, so a writer that must not replace a file still sets `expected_version`.
  virtual std::optional<FileInfo> stat_destination(const std::string& path) { return stat(path); }
  /// A folder's files and folders, sorted by path.
  virtual std::vector<FileInfo> list(const std::string& folder) = 0;
  /// The files at any depth below `folder`, sorted by path. Enters only the folders whose path `enter` accepts, and
  /// calls it on this thread. A remote file system lists many folders at a time.
  virtual std::vector<FileInfo> list_tree(const std::string& folder,
                                          const std::function<bool(const std::string&)>& enter);
  /// When an entry of `folder` was last added, removed or renamed, in nanoseconds since 1970. Nothing if unknown.
  virtual std::optional<std::uint64_t> folder_change_time(const std::string& /*folder*/) { return {}; }

  virtual std::shared_ptr<RandomAccessFile> open(const std::string& path) = 0;
  /// Opens what `stat` or a listing found. A remote file system returns at once, starts to fetch the file's end, and
  /// pins reads to that version.
  virtual std::shared_ptr<RandomAccessFile> open_listed(const FileInfo& file) { return open(file.path); }
  /// Also opens what cannot seek, such as a named pipe.
  virtual std::unique_ptr<InputStream> open_stream(const std::string& path);

  /// Staged output: the path shows the old file, or none, until `close()` replaces it whole.
  std::unique_ptr<OutputStream> create(const std::string& path, const CreateOptions& options = {}) {
    return create_output(path, options);
  }
  /// With its parents. Does nothing where folders exist only as prefixes.
  virtual void create_folder(const std::string& path) = 0;
  /// A file or an empty folder. Does nothing if the path does not exist.
  virtual void remove(const std::string& path) = 0;
  /// A file, or a folder with all it holds. Links are removed, never followed.
  virtual void remove_tree(const std::string& path);
  /// Object stores cannot.
  virtual bool can_rename() const noexcept { return false; }
  /// Moves a file or a folder in one step, replacing a file at `to`. Does not sync.
  virtual void rename(const std::string& from, const std::string& to);
  /// Makes a file, or a folder and all below it, survive a power cut under that name.
  virtual void sync(const std::string& /*path*/) {}
  /// Makes these files' bytes and these folders' entries survive a power cut. It need not sync anything below or above
  /// them, and may wait for all at once.
  virtual void sync_each(std::span<const std::string> paths);

  /// Object stores cannot.
  virtual bool can_lock() const noexcept { return false; }
  /// Takes the lock that `path` names, or returns null at once if it is held, also by this process. An empty file
  /// stands at the path until the lock is released, or longer if its holder is killed. The folder must exist.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& path);

  /// The leftovers of `path`, oldest first. Never the output of a live writer, nor one that is claimed.
  virtual std::vector<std::unique_ptr<Leftover>> claim_leftovers(const std::string& /*path*/) { return {}; }
  /// The paths directly in `folder` that have recoverable output, live or left over; sorted.
  virtual std::vector<std::string> staged_paths(const std::string& /*folder*/) { return {}; }

 protected:
  virtual std::unique_ptr<OutputStream> create_output(const std::string& path, const CreateOptions& options) = 0;
};

using FileSystemPtr = std::shared_ptr<FileSystem>;

INLAY_API FileSystemPtr local_file_system();
/// A new, empty file system in memory. Writing a file creates the folders above it.
INLAY_API FileSystemPtr memory_file_system();
/// `chosen` if there is one, and otherwise the file system that serves a path or a URI.
INLAY_API FileSystemPtr file_system_for(const std::string& path, const FileSystemPtr& chosen = {});
/// Is given a URI's scheme in lower case, and returns a file system whose paths are whole URIs.
using FileSystemFactory = std::function<FileSystemPtr(const std::string& scheme)>;
/// Has `file_system_for` call `factory` for each URI of this scheme, in place of any that served it before.
INLAY_API void register_file_system(std::string_view scheme, FileSystemFactory factory);

INLAY_API std::shared_ptr<RandomAccessFile> memory_file(Buffer content, std::string name = "memory");
/// Maps a local file, so that reads copy nothing. If the file shrinks while it is mapped, the process is killed.
INLAY_API std::shared_ptr<RandomAccessFile> map_file(const std::string& path);

/// Reads a file from its start.
INLAY_API std::unique_ptr<InputStream> stream_of(std::shared_ptr<const RandomAccessFile> file);
INLAY_API std::unique_ptr<InputStream> standard_input();
INLAY_API std::unique_ptr<OutputStream> standard_output();
/// All that is left of a stream.
INLAY_API Buffer read_all(InputStream& stream, const AllocatorPtr& allocator = {});

/// Unpacks `stream` if its first bytes are those of gzip or Zstandard, and otherwise passes it through.
INLAY_API std::unique_ptr<InputStream> decompressing(std::unique_ptr<InputStream> stream);
/// Packs what is written as a gzip or Zstandard file. With Compression::uncompressed it returns `stream`.
INLAY_API std::unique_ptr<OutputStream> compressing(std::unique_ptr<OutputStream> stream, Compression compression,
                                                    std::optional<int> level = {});

/// A path split at its ending `.gz` or `.zst`, if it has one: `a.csv.gz` is `a.csv` and gzip.
struct CompressedPath {
  std::string_view stem{};
  Compression compression = Compression::uncompressed;
};
INLAY_API CompressedPath split_compression(std::string_view path) noexcept;

}  // namespace inlay
