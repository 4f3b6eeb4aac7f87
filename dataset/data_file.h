#pragma once

#include <inlay/dataset.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "dataset/built_in_formats.h"
#include "dataset/field_ids.h"
#include "dataset/partitioning.h"

namespace inlay::dataset {

/// Input that can be read only once. Members may be called concurrently.
class Pipe {
 public:
  /// With no stream, it opens the path when it is first read.
  Pipe(std::unique_ptr<InputStream> stream, std::string path, FileSystemPtr file_system);

  /// The first bytes, which stay to be read.
  std::string peek(std::size_t wanted);
  /// All of the content, decompressed. Throws ErrorKind::misuse the second time.
  std::unique_ptr<InputStream> take();
  /// What `open` gave at the first call.
  std::shared_ptr<const Fragment> fragment(const std::function<std::shared_ptr<const Fragment>()>& open);

 private:
  InputStream& opened();

  std::recursive_mutex mutex_;
  std::unique_ptr<InputStream> stream_;
  std::string path_;
  FileSystemPtr file_system_;
  bool is_opened_ = false;
  std::optional<std::string> start_;
  std::shared_ptr<const Fragment> fragment_;
};

/// A file or a pipe that has not been opened yet, or a source that is neither.
struct DataFile {
  std::shared_ptr<const DatasetOptions> options{};
  FileSystemPtr file_system{};
  FileInfo info{};
  std::vector<KeyText> keys{};
  bool is_named = false;  ///< By the caller, and not found in a folder.
  std::shared_ptr<Pipe> pipe{};
  std::shared_ptr<const Fragment> fragment{};  ///< The source, if it has no format.
  std::string database{};  ///< The location with its password, if the source is a database. `info` has it without.
  FileFormatPtr known_format{};  ///< Saves finding it again.
  /// In a split: what an earlier inspection decided, and the schema that it found.
  std::string state{};
  std::optional<Schema> state_schema{};

  /// May read the first bytes, if the name says nothing. Only if it `has_format`.
  FileFormatPtr format() const;
  /// The stored bytes of a file.
  std::unique_ptr<InputStream> open_stream() const;
  bool has_format() const noexcept { return !fragment && database.empty(); }
  bool is_file() const noexcept { return !pipe && has_format(); }
  bool can_be_reread() const { return !pipe && (!fragment || fragment->can_be_reread()); }
  bool is_text() const { return has_format() && format()->traits().is_text; }
  bool has_latency() const { return file_system != nullptr && file_system->has_latency(); }
  Place place() const { return {.file = info.path}; }
};

/// One of the fragments that a scan is to read.
struct PlannedFragment {
  std::vector<DataFile> files{};               ///< Several only if they have the same options and keys.
  Schema schema{};                             ///< At least the stored fields that the scan needs.
  std::shared_ptr<const Fragment> fragment{};  ///< Null if it was too costly to keep open.
  std::optional<std::vector<std::size_t>> parts{};
  /// Known only if the scan picks rows by their position, and the fragment can select them. It is then given `rows`.
  std::optional<std::uint64_t> row_count{};
  std::optional<std::vector<RowRange>> rows{};
  std::shared_ptr<RandomAccessFile> pin{};  ///< May stand in for a file that is not kept open, once its name is gone.

  const DataFile& first() const noexcept { return files.front(); }
  std::uint64_t stored_bytes() const noexcept;
};

/// Adds up what text readers have done. Members may be called concurrently.
class TextTally {
 public:
  void add(const TextSummary& summary);
  /// Nothing if no text was read to its end.
  std::optional<TextSummary> total() const;
  void clear();

 private:
  mutable std::mutex mutex_;
  std::optional<TextSummary> total_;
};

/// Collects sentences for the user, each once and in the order of arrival. Members may be called concurrently.
class Notes {
 public:
  void add(std::string note);
  std::vector<std::string> all() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> notes_;
};

/// How to open files, where it is not up to their own options. The members are those of InspectRequest.
struct OpenContext {
  std::optional<TimeUnit> int96_unit{};
  bool is_whole_dataset = false;
  bool may_revise = false;
  std::size_t read_ahead_bytes = ScanRequest().read_ahead_bytes;
  int threads = 0;
  std::shared_ptr<const FieldNames> field_names{};  ///< Set if columns are matched by their ids.
};

/// A file of up to this size that has no latency is read in one call, and needs no descriptor afterwards.
inline constexpr std::uint64_t small_file_bytes = std::uint64_t{64} << 10;

/// Has the files' format inspect them. `opened` is the first one's content, if the caller has it already.
std::shared_ptr<const Fragment> open_fragment(std::span<const DataFile> files, const OpenContext& context,
                                              std::shared_ptr<RandomAccessFile> opened = {});
/// The fragment that the plan has kept open, or else a new one, of the pin if the file has been removed.
std::shared_ptr<const Fragment> fragment_of(const PlannedFragment& planned, const OpenContext& context);

}  // namespace inlay::dataset
