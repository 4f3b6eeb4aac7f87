// Arrow's PyCapsule protocol.

#pragma once

#include <inlay/arrow_c.h>
#include <inlay/dataset.h>
#include <pybind11/pybind11.h>

#include "calls.h"

namespace inlay::python {

namespace py = pybind11;

/// A capsule of Arrow's PyCapsule protocol, which releases the struct unless a consumer has taken it.
template <class Struct, class Export>
py::capsule arrow_capsule(const char* name, Export&& fill) {
  auto* const exported = new Struct{};
  py::capsule capsule(exported, name, [](PyObject* self) {
    const std::unique_ptr<Struct> owned(static_cast<Struct*>(PyCapsule_GetPointer(self, PyCapsule_GetName(self))));
    // Releasing a stream waits for its workers, and they may need the GIL to free a Python producer's buffers.
    const ReleasedGil released;
    if (owned->release != nullptr) owned->release(owned.get());
  });
  const NativeCall call;
  fill(exported);
  return capsule;
}

/// The stream that `open` returns, cast to the `requested` schema if there is one.
template <class Open>
py::capsule stream_capsule(Open&& open, const std::optional<Schema>& requested) {
  return arrow_capsule<ArrowArrayStream>("arrow_array_stream", [&](auto* out) {
    export_stream(interruptible(requested ? cast_batches(open(), *requested) : open()), out);
  });
}

inline py::capsule schema_capsule(const Schema& schema) {
  return arrow_capsule<ArrowSchema>("arrow_schema", [&](auto* out) { export_schema(schema, out); });
}

template <class Struct>
Struct* struct_in(const py::capsule& capsule, const char* name) {
  auto* const held = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (held == nullptr) throw py::error_already_set();
  return held;
}

/// Reads the argument of `__arrow_c_stream__`. The capsule stays its consumer's, so it is not released.
inline std::optional<Schema> requested_in(const std::optional<py::capsule>& capsule) {
  if (!capsule) return std::nullopt;
  ArrowSchema borrowed = *struct_in<ArrowSchema>(*capsule, "arrow_schema");
  if (borrowed.release != nullptr) borrowed.release = [](ArrowSchema* schema) { schema->release = nullptr; };
  return import_schema(&borrowed);
}

inline Schema schema_in(const py::handle& schema) {
  const py::capsule capsule = schema.attr("__arrow_c_schema__")();
  return import_schema(struct_in<ArrowSchema>(capsule, "arrow_schema"));
}

}  // namespace inlay::python
