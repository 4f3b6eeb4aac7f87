#pragma once

#include <inlay/settings.h>
#include <pybind11/pybind11.h>

#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace inlay::python {

/// Gives each note as an `inlay.Note` warning, `level` Python frames up. Needs the GIL.
void warn(const Job::Notes& notes, int level);

/// Python's `Table`.
struct LoadedRows {
  Table table;
  std::optional<Schema> stored{};  ///< See PlannedScan::stored_schema.

  const Schema& schema() const noexcept { return table.schema(); }
  const std::optional<Schema>& stored_schema() const noexcept { return stored; }
  BatchStream stream() const { return table.stream(); }
};

/// Python's `Scan`, which warns of each note once. Its members are called with the GIL.
class PlannedScan {
 public:
  explicit PlannedScan(Job job);

  const Schema& schema() const noexcept { return scanner_.schema(); }
  /// If inlay has chosen views for some columns, the schema that the rows would have had without.
  std::optional<Schema> stored_schema() const;
  /// Needs no GIL. Its reader may be any library's thread, so the main thread gives the warnings, when it next can.
  BatchStream stream() const;
  /// For a query. Needs no GIL.
  Scanner as_source() const;
  const Keys& keys() const noexcept { return job_.settings().open.decryption.keys; }
  LoadedRows to_table(int level) const;
  std::uint64_t count() const;
  std::vector<pybind11::bytes> splits(std::uint64_t bytes) const;

 private:
  struct GivenNotes {
    /// Those of `notes` that have not been here before.
    Job::Notes fresh(Job::Notes notes);

    std::mutex mutex;
    std::set<std::string> texts;
  };

  Job job_;
  Scanner scanner_;
  std::shared_ptr<GivenNotes> given_ = std::make_shared<GivenNotes>();
};

}  // namespace inlay::python
