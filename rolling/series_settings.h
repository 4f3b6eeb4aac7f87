#pragma once

#include <inlay/rolling_writer.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "parquet/journal/file_template.h"
#include "parquet/journal/series_name.h"

namespace inlay::rolling {

/// What the files of all of a RollingWriter's partitions have in common. Members may be called concurrently.
class SeriesSettings {
 public:
  /// Checks the options, and creates `folder`, which is in the file system of `file_template`.
  SeriesSettings(std::string folder, parquet::FileTemplate file_template, const RollingOptions& options);

  const std::string& folder() const noexcept { return folder_; }
  const parquet::FileTemplate& file_template() const noexcept { return file_template_; }
  const FileSystemPtr& file_system() const noexcept { return file_template_.options.file_system; }
  /// Whether the file system keeps the row groups of a writer that is killed.
  bool is_recoverable() const noexcept { return file_system()->can_rename(); }
  /// What a journal stores of the template. Empty if there is to be no journal.
  const Buffer& journal_template() const noexcept { return journal_template_; }

  /// Opens what this writer and its predecessors have written.
  Decryption decryption() const {
    const Encryption& own = file_template_.options.encryption;
    return {own.keys, own.aad_prefix};
  }

  /// Creates the folder and those above it, unless it exists. They survive a power cut as the files do.
  void create_folder(const std::string& folder) const;
  /// A new name in a partition's folder, which sorts behind all earlier ones.
  parquet::SeriesName next_name(const std::string& partition) const;
  /// Whether a writer with this prefix has named the file.
  bool is_own(const std::string& path) const;
  /// The folder, and if there are partitions all that it has.
  std::vector<std::string> all_folders() const;
  /// Publishes what earlier writers of this prefix have left behind, and tells `on_published` of each file.
  void recover(const std::function<void(const PublishedFile&)>& on_published) const;

  const std::uint64_t max_bytes;
  const std::optional<std::uint64_t> max_rows;

 private:
  const std::string folder_;
  const std::string prefix_;
  const bool has_partitions_;
  const parquet::FileTemplate file_template_;
  const std::uint32_t writer_;
  Buffer journal_template_;
  mutable std::atomic<std::uint64_t> latest_number_ = 0;
};

/// Throws ErrorKind::invalid_input for the first option that is out of its range.
void check_rolling_options(const RollingOptions& options);

}  // namespace inlay::rolling
