#pragma once

#include <inlay/rolling_writer.h>

#include <optional>
#include <string>
#include <vector>

#include "dataset/folder_layout.h"
#include "parquet/journal/file_template.h"

namespace inlay::rolling {

/// Divides a RollingWriter's rows among its partitions. Const members may be called concurrently.
class RowRouter {
 public:
  struct Piece {
    std::string partition;
    RecordBatch rows;
  };
  struct Division {
    std::vector<Piece> pieces;
    bool is_copy = false;  ///< The pieces are slices of one copy, which lacks the columns that no file stores.
  };

  /// Checks the schema and the options, and creates nothing. `allocator` takes the place of the options' memory
  /// settings.
  RowRouter(const parquet::AnySchema& schema, const RollingOptions& options, AllocatorPtr allocator);

  /// A writer of all the columns, which has no file.
  const parquet::FileWriter& model() const noexcept { return *model_; }
  /// For the files, which lack the columns that their folders supply.
  parquet::FileTemplate file_template(FileSystemPtr file_system) const;

  /// The partition keys whose values may be of any length.
  std::vector<std::size_t> columns_of_long_keys() const;
  /// Throws ErrorKind::invalid_input if no folder can have a name for this value of such a column.
  void check_key(std::size_t column, std::string_view value) const;

  /// A caller's batch in the layouts that rows are staged in. Throws ErrorKind::invalid_input for a bad value.
  RecordBatch as_staged(const RecordBatch& batch) const;
  /// Each partition's rows, in their order.
  Division divide(const RecordBatch& rows, bool must_copy, const AllocatorPtr& allocator) const;
  /// The columns of a piece that its file stores.
  RecordBatch stored_columns(const RecordBatch& rows) const;

 private:
  parquet::FileTemplate template_;
  std::unique_ptr<parquet::FileWriter> model_;
  Schema staged_;
  std::optional<dataset::FolderLayout> layout_;  // Set if there are partitions.
  Schema staged_stored_;
};

}  // namespace inlay::rolling
