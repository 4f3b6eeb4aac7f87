#pragma once

#include <inlay/compression.h>
#include <inlay/file_system.h>
#include <inlay/limits.h>
#include <inlay/record_batch.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace inlay {

enum class IpcFormat {
  file,    ///< `.arrow`, also called Feather: batches, and a footer that lists them.
  stream,  ///< `.arrows`: batches that a reader can take as they come.
};

struct IpcReadOptions {
  std::vector<std::string> columns{};  ///< Top-level columns, in the order wanted. Empty for all.

  FileSystemPtr file_system{};
  int threads = 0;
  AllocatorPtr allocator{};
  Limits limits{};
};

/// Reads Arrow IPC in either format, which the first bytes tell apart. Reads the schema at once, and each batch when
/// it is asked for. Every offset, index and string is validated; damage throws ErrorKind::corrupt.
INLAY_API BatchStream read_ipc(const std::string& path, const IpcReadOptions& options = {});
/// From `memory_file` or `map_file`, uncompressed batches point into that memory and keep it alive.
INLAY_API BatchStream read_ipc(std::shared_ptr<const RandomAccessFile> file, const IpcReadOptions& options = {});
/// The file format ends in its index, so it is first copied to a temporary file.
INLAY_API BatchStream read_ipc(std::unique_ptr<InputStream> stream, const IpcReadOptions& options = {});

struct IpcWriteOptions {
  IpcFormat format = IpcFormat::file;
  Compression compression = Compression::uncompressed;  ///< Or `lz4` or `zstd`.
  std::optional<int> compression_level{};
  /// Also stores the entries of an unordered dictionary that no row uses, such as the values that a filter took out.
  bool keep_unused_entries = false;
  bool sync = true;  ///< As in WriteOptions.

  FileSystemPtr file_system{};
  int threads = 0;
  AllocatorPtr allocator{};
};

/// Writes each batch as it comes. An invalid batch is refused whole (ErrorKind::invalid_input), and the writer goes on.
INLAY_API std::unique_ptr<RecordBatchWriter> create_ipc_writer(const std::string& path, const Schema& schema,
                                                               const IpcWriteOptions& options = {});
/// The writer closes or discards `output` as it is itself.
INLAY_API std::unique_ptr<RecordBatchWriter> create_ipc_writer(std::shared_ptr<OutputStream> output,
                                                               const Schema& schema,
                                                               const IpcWriteOptions& options = {});

}  // namespace inlay
