#include "scan.h"

#include "calls.h"

namespace py = pybind11;

namespace inlay::python {
namespace {

/// A pending call of the interpreter's, which owns `notes`.
int warn_of_pending(void* notes) {
  try {
    warn(*std::unique_ptr<Job::Notes>(static_cast<Job::Notes*>(notes)), 1);
    return 0;
  } catch (py::error_already_set& error) {
    error.restore();  // The program has asked for warnings to be errors.
    return -1;
  }
}

/// Waiting for the GIL here could deadlock with a library that holds it while it waits for this thread.
void warn_soon(Job::Notes notes) {
  if (notes.empty() || Py_IsInitialized() == 0) return;
  auto* const pending = new Job::Notes(std::move(notes));
  if (Py_AddPendingCall(warn_of_pending, pending) != 0) delete pending;
}

}  // namespace

void warn(const Job::Notes& notes, int level) {
  for (const std::string& note : notes) {
    const py::object category = py::module_::import("inlay").attr("Note");
    const std::string text = printable(respell_options(note, Spelling::python));
    if (PyErr_WarnEx(category.ptr(), text.c_str(), level) != 0) throw py::error_already_set();
  }
}

Job::Notes PlannedScan::GivenNotes::fresh(Job::Notes notes) {
  const std::lock_guard lock(mutex);
  std::erase_if(notes, [&](const std::string& note) { return !texts.insert(note).second; });
  return notes;
}

PlannedScan::PlannedScan(Job job) : job_(std::move(job)), scanner_(without_gil([&] { return job_.scan(); })) {
  warn(given_->fresh(job_.notes(scanner_)), 2);
}

std::optional<Schema> PlannedScan::stored_schema() const {
  if (job_.settings().scan.strings != StringLayout::automatic) return std::nullopt;
  Schema stored = scanner_.stored_schema();
  return stored == schema() ? std::nullopt : std::optional(std::move(stored));
}

BatchStream PlannedScan::stream() const {
  return job_.stream(scanner_, [given = given_](Job::Notes notes) { warn_soon(given->fresh(std::move(notes))); });
}

Scanner PlannedScan::as_source() const {
  // Bad rows are published only by the job's own stream.
  return job_.settings().bad_rows.empty() ? scanner_ : Dataset(stream()).scan();
}

LoadedRows PlannedScan::to_table(int level) const {
  const auto [table, notes] = without_gil([&] {
    Table rows = job_.to_table(scanner_);
    return std::pair(std::move(rows), job_.finish(scanner_));
  });
  warn(given_->fresh(notes), level);
  // The files, and so the columns, may have changed since the scan was planned.
  return {table, table.schema() == schema() ? stored_schema() : std::nullopt};
}

std::uint64_t PlannedScan::count() const {
  Job::Notes notes;
  const std::uint64_t rows = without_gil([&] {
    const std::uint64_t counted = scanner_.count();
    notes = job_.finish(scanner_);
    return counted;
  });
  warn(given_->fresh(std::move(notes)), 1);
  return rows;
}

std::vector<py::bytes> PlannedScan::splits(std::uint64_t bytes) const {
  const std::vector<std::string> splits = without_gil([&] { return scanner_.splits(bytes); });
  return {splits.begin(), splits.end()};
}

}  // namespace inlay::python
