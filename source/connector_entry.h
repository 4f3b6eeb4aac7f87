#pragma once

#include <inlay/file_format.h>
#include <inlay/file_system.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

// What connectors export. Each is a library `libinlay_<name>` of the same build, which the core loads when it is
// needed.

/// What the remote library exports for `file_system_for`: it sets `out` to the file system of a lower-case scheme.
/// It is weak, and so null in a program that does not link that library.
extern "C" [[gnu::weak]] INLAY_API void inlay_remote_file_system(const std::string& scheme, inlay::FileSystemPtr& out);

namespace inlay::source {

struct DatabaseRequest {
  std::string location;           ///< A URI, an `odbc:` string, or the path of an SQLite file.
  const DatasetOptions& options;  ///< Lasts only for the call.
  bool is_whole_dataset = false;  ///< As in InspectRequest, and so is the next.
  bool may_revise = false;
  /// One of DatabaseFragment::splits, and the schema that went with it.
  std::string split{};
  std::optional<Schema> split_schema{};
};

/// A table or a query.
class INLAY_API DatabaseFragment : public Fragment {
 public:
  /// Texts that each stand for about so many bytes of the rows. There is at least one, and none holds a secret. Their
  /// scans need only the fields `needed`.
  virtual std::vector<std::string> splits(std::uint64_t bytes, const Schema& needed) const = 0;
};

using DatabasePtr = std::shared_ptr<const DatabaseFragment>;

/// What a database's connector exports as `inlay_<name>_open`.
using OpenDatabase = void(const DatabaseRequest& request, DatabasePtr& out);

/// What a format's connector exports as `inlay_<name>_format`.
using MakeFormat = void(FileFormatPtr& out);

}  // namespace inlay::source
