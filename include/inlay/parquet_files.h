#pragma once

#include <inlay/allocator.h>
#include <inlay/encryption.h>
#include <inlay/file_system.h>
#include <inlay/limits.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Work on whole Parquet files that decodes no value.

namespace inlay {

struct PublishedFile {
  std::string path{};
  std::uint64_t rows = 0;
  std::size_t row_groups = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> notes{};  ///< From `merge`: sentences for the user.
};

struct MergeOptions {
  bool replace = true;  ///< Whether a file at the output's path is replaced. Otherwise it is an error.
  bool sync = true;     ///< As in WriteOptions.
  FileSystemPtr file_system{};
  AllocatorPtr allocator{};
  Limits limits{};
  Encryption encryption{};  ///< Of the output. Its keys open the inputs too.
};

/// Writes the inputs' row groups, in order, as one file, with their page indexes and bloom filters. Checks the inputs'
/// checksums on the way. Throws ErrorKind::invalid_input, naming the field, if their schemas differ, or if the
/// output is in a partition by time that a row does not belong in. A failure leaves nothing behind.
INLAY_API PublishedFile merge(std::span<const std::string> inputs, const std::string& output,
                              const MergeOptions& options = {});

struct RecoverOptions {
  FileSystemPtr file_system{};
  AllocatorPtr allocator{};
  Limits limits{};
  /// What an encrypting writer has left is recovered only with its keys. Without them, recovery throws and keeps it.
  Decryption decryption{};
};

/// Publishes the finished row groups of each writer of `path` that ended without `close`, and returns those files:
/// none if there was nothing to recover. Leaves live writers alone, and may itself be interrupted and run again.
///
/// The rows go to `path` if that is as their writer found it. If it has changed since, they go beside it, to a name
/// such as `users.recovered-1.parquet`, so that recovery never replaces newer data. Of an append, only the rows that it
/// added go there.
///
/// For a file of a RollingWriter, it also publishes the rows in that writer's journal.
INLAY_API std::vector<PublishedFile> recover(const std::string& path, const RecoverOptions& options = {});

struct FolderRecovery {
  std::vector<PublishedFile> files{};  ///< What `recover` has published.
  std::size_t finished_writes = 0;     ///< Writes to a folder that were killed after their commit.
  std::size_t undone_writes = 0;       ///< Those that were killed before it.
};

/// Calls `recover` for every file at any depth below `folder`, and finishes or undoes each killed write to the folder
/// itself, which need not exist. Leaves live writers alone where a lock shows them. A DistributedWrite and a write to
/// an object store hold none: they are undone, and fail if they still run.
INLAY_API FolderRecovery recover_folder(const std::string& folder, const RecoverOptions& options = {});

}  // namespace inlay
