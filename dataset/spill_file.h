#pragma once

#include <inlay/record_batch.h>

#include <mutex>
#include <optional>
#include <string>

#include "io/local_file.h"
#include "source/keys/scratch_encryption.h"

namespace inlay::dataset {

/// Holds rows that do not fit in memory. The file has no name, and exists from the first `append` until this object or
/// its process ends. Members may be called concurrently.
class SpillFile {
 public:
  /// With `keeps_unused_entries`, each batch is stored with its whole dictionaries. The file is encrypted if the rows'
  /// `output` is.
  SpillFile(std::string folder, bool keeps_unused_entries, const Encryption& output, AllocatorPtr allocator)
      : folder_(std::move(folder)),
        keeps_unused_entries_(keeps_unused_entries),
        allocator_(std::move(allocator)),
        encryption_(source::encrypt_scratch_files(output)) {}

  /// Stores batches of one schema, at least one, in one write.
  ByteRange append(std::span<const RecordBatch> batches);
  /// The batches that `append` has stored there, loaded one at a time. The stream must not outlive this object.
  BatchStream read(ByteRange range) const;

 private:
  const std::string folder_;
  const bool keeps_unused_entries_;
  const AllocatorPtr allocator_;
  const std::shared_ptr<const void> encryption_;
  std::mutex mutex_;
  std::optional<ScratchFile> file_;
};

}  // namespace inlay::dataset
