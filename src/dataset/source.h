#pragma once

#include <inlay/dataset.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dataset/data_file.h"
#include "dataset/exclusions.h"

namespace inlay::dataset {

/// Whether a file or a folder of this name is no part of a dataset.
bool is_ignored(std::string_view name, bool is_folder, std::span<const std::string> prefixes);

/// What one call of Dataset::open names. Immutable.
class Source {
 public:
  /// A folder that a walk has not entered yet.
  struct Folder {
    std::size_t root = 0;
    std::string path{};
    std::vector<KeyText> keys{};
  };
  struct Listing {
    std::vector<std::vector<DataFile>> files{};  ///< For each of the names given, in path order.
    std::vector<Folder> left_out{};
    Exclusions exclusions{};
  };
  /// Whether to enter a folder that has these keys.
  using FolderTest = std::function<bool(std::span<const KeyText>)>;

  Source(std::span<const std::string> names, const DatasetOptions& options);
  Source(std::unique_ptr<InputStream> stream, const DatasetOptions& options);
  explicit Source(Table table);

  const DatasetOptions& options() const noexcept { return *options_; }
  const Partitioning& partitioning() const noexcept { return partitioning_; }
  /// The names given, for messages.
  std::string description() const;

  /// Local folders are listed whole, whatever `enter` says.
  Listing list(const FolderTest& enter) const;
  std::vector<DataFile> all_files() const;
  /// Adds what lies below one of the folders that were left out.
  void list_below(const Folder& folder, const FolderTest& enter, Listing& listing) const;

 private:
  /// One of the names given.
  struct Root {
    std::string name{};
    FileSystemPtr file_system{};
    std::string folder{};                ///< Where the walk starts.
    std::vector<std::string> pattern{};  ///< A glob's names below `folder`.
    std::size_t keys_start = 0;          ///< Where in each path the keys begin.
    bool is_folder = false;
    std::optional<std::vector<DataFile>> files{};  ///< Unless each scan lists them.
  };

  int threads_for(std::string_view name) const;
  Root resolve(const std::string& name) const;
  void find_where_keys_start();
  bool admits(const Root& root, std::string_view path, bool is_folder) const;
  std::vector<KeyText> keys_of_file(const Root& root, std::string_view path) const;

  std::shared_ptr<const DatasetOptions> options_;
  Partitioning partitioning_;
  std::vector<Root> roots_;
};

}  // namespace inlay::dataset
