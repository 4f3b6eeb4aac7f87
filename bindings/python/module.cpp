// The native half of the Python package. inlay/__init__.py is the API, and checks the types of what it passes here.

#include <inlay/compact.h>
#include <inlay/distributed_write.h>
#include <inlay/inspect.h>
#include <inlay/parquet_schema.h>
#include <pybind11/stl.h>

#include <numeric>

#include "capsules.h"
#include "keys.h"
#include "query.h"
#include "scan.h"

namespace inlay::python {
namespace {

using WithoutGil = py::call_guard<NativeCall>;
/// A path, or the name and the content of a file object.
using Source = std::pair<std::string, std::optional<std::string_view>>;

/// A MessageType or an Arrow schema, which the table of options takes only as text.
void set_schema(const py::handle& schema, Settings& settings) {
  if (py::isinstance<MessageType>(schema)) settings.write.message_type = schema.cast<MessageType>();
  if (settings.call != Call::write) {
    settings.open.schema = schema_in(schema);
    return;
  }
  if (!settings.write.message_type) settings.write.message_type = to_message_type(schema_in(schema));
  settings.write.format_options["schema"] = settings.write.message_type->to_string();
}

/// These two are objects, which the table of options cannot take.
bool is_source_of_keys(std::string_view name) noexcept { return name == "key_callback" || name == "kms_client"; }

void set_keys(const py::dict& options, Settings& settings) {
  for (const auto& [key, value] : options) {
    const auto name = key.cast<std::string>();
    if (!is_source_of_keys(name) || value.is_none()) continue;
    Keys& keys = settings.open.decryption.keys;
    if (!keys.empty()) throw py::type_error("give only one of key_file, key_callback and kms_client");
    keys = name == "kms_client" ? keys_from_kms(value) : keys_from_callback(value);
    settings.write.parquet.encryption.keys = keys;
  }
}

Settings settings_from(Call call, const py::dict& options) {
  Settings settings{.call = call, .write = {.if_exists = IfExists::replace_file}};
  // Polars and DuckDB keep text as views, and would have to convert any other layout.
  if (call == Call::read) settings.scan.strings = StringLayout::automatic;
  for (const auto& [key, value] : options) {
    const auto name = key.cast<std::string>();
    if (is_source_of_keys(name)) continue;
    const bool is_schema = name == "schema" && py::hasattr(value, "__arrow_c_schema__");
    try {
      settings.set(name, is_schema ? std::nullopt : value.cast<std::optional<OptionValue>>());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::misuse) throw;
      throw py::type_error(error.message());  // As for any function's unknown keyword.
    }
    if (is_schema) set_schema(value, settings);
  }
  set_keys(options, settings);
  return settings;
}

Dataset open_source(const Source& source, DatasetOptions options) {
  const auto& [path, content] = source;
  if (content) {
    options.file_system = memory_file_system();
    const std::unique_ptr<OutputStream> file = options.file_system->create(path);
    file->write(bytes_of(*content));
    file->close();
  }
  return Dataset::open(path, options);
}

/// Paths are opened together, so that they share their partition keys and the types of their text.
Dataset open_sources(const std::vector<Source>& sources, const DatasetOptions& options) {
  std::vector<std::string> paths;
  for (const auto& [path, content] : sources) {
    if (!content) paths.push_back(path);
  }
  if (paths.size() == sources.size()) return Dataset::open(paths, options);
  std::vector<Dataset> parts;
  parts.reserve(sources.size());
  for (const Source& source : sources) parts.push_back(open_source(source, options));
  return Dataset::concatenate(parts);
}

Job open_job(Call call, const std::vector<Source>& sources, const py::dict& options) {
  const Settings settings = settings_from(call, options);
  const NativeCall native;
  return {settings, Spelling::python, [&](const DatasetOptions& open) { return open_sources(sources, open); }};
}

WriteSummary write_stream(const py::capsule& capsule, const std::string& destination, const py::dict& options) {
  const Settings settings = settings_from(Call::write, options);
  auto* const stream = struct_in<ArrowArrayStream>(capsule, "arrow_array_stream");
  const auto [written, notes] = without_gil([&] {
    const BatchStream batches = settings.reshape(import_stream(stream));
    DatasetWriter writer(destination, batches->schema(), settings.write);
    while (const auto batch = batches->next()) {
      writer.write(*batch);
      check_signals();
    }
    writer.close();
    return std::pair(writer.summary(), writer.notes());
  });
  warn(notes, 2);
  return written;
}

WriteSummary convert(const std::vector<Source>& sources, const std::string& destination, const py::dict& options) {
  const Job job = open_job(Call::copy, sources, options);
  const CopySummary done =
      without_gil([&] { return job.copy_to(destination, [](const CopySummary&) { check_signals(); }); });
  warn(done.notes, 2);
  return done.written;
}

WriteSummary compact_folder(const std::string& folder, const py::dict& options) {
  const Settings settings = settings_from(Call::compact, options);
  const CompactSummary done = without_gil([&] { return compact(folder, settings.write, settings.scan.int96_unit); });
  warn(done.notes, 2);
  return done.written;
}

py::list paths_of(const std::vector<FileInfo>& files) {
  py::list paths;
  for (const FileInfo& file : files) paths.append(py::module_::import("os").attr("fsdecode")(py::bytes(file.path)));
  return paths;
}

std::string footer_as_json(const Source& source, const py::dict& options) {
  const DatasetOptions open = settings_from(Call::split, options).open;
  const NativeCall call;
  const auto& [path, content] = source;
  const ParquetReader file(
      content ? memory_file(Buffer::copy_of(bytes_of(*content)), path) : file_system_for(path)->open(path),
      {.verify_checksums = open.verify_checksums, .limits = open.limits, .decryption = open.decryption});
  std::vector<std::size_t> row_groups(file.metadata().num_row_groups());
  std::iota(row_groups.begin(), row_groups.end(), 0);
  return metadata_as_json(file, row_groups);
}

std::vector<std::string> names_in(const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema.fields()) names.push_back(field.name);
  return names;
}

/// A heading, and a line for each column.
std::string describe(std::string heading, const Schema& schema) {
  for (const Field& field : schema.fields()) heading += "\n  " + printable(field.to_string());
  return heading;
}

/// Most of pyarrow's functions refuse views, so its table gets the stored layout.
py::object to_arrow(const py::object& rows) {
  const py::object reader = py::module_::import("pyarrow").attr("RecordBatchReader");
  return reader.attr("from_stream")(rows, rows.attr("_stored_schema")).attr("read_all")();
}

/// Binds what every source of rows has.
template <class Rows>
py::class_<Rows> bind_rows(py::module_& module, const char* name, const char* doc) {
  return py::class_<Rows>(module, name, doc)
      .def("__arrow_c_schema__", [](const Rows& rows) { return schema_capsule(rows.schema()); })
      .def(
          "__arrow_c_stream__",
          [](const Rows& rows, const std::optional<py::capsule>& requested) {
            return stream_capsule([&] { return rows.stream(); }, requested_in(requested));
          },
          py::arg("requested_schema") = py::none())
      .def_property_readonly("_stored_schema", &Rows::stored_schema)
      .def_property_readonly("schema", [](const Rows& rows) { return Schema(rows.schema()); })
      .def_property_readonly("column_names", [](const Rows& rows) { return names_in(rows.schema()); })
      .def("to_arrow", &to_arrow)
      .def("to_pandas", [](const py::object& rows) { return to_arrow(rows).attr("to_pandas")(); });
}

void bind_results(py::module_& module) {
  py::class_<Schema>(module, "Schema", "The columns' names and types, which any Arrow library can take.")
      .def("__arrow_c_schema__", &schema_capsule)
      .def("__eq__", &Schema::operator==, py::is_operator())
      .def("__repr__", [](const Schema& schema) { return describe("inlay.Schema", schema); })
      .def_property_readonly("names", &names_in);
  bind_rows<LoadedRows>(module, "Table", "Rows in memory, which any Arrow library can take without a copy.")
      .def("__len__", [](const LoadedRows& rows) { return rows.table.num_rows(); })
      .def("__repr__",
           [](const LoadedRows& rows) {
             const std::size_t count = rows.table.num_rows();
             return describe("inlay.Table of " + std::to_string(count) + (count == 1 ? " row" : " rows"),
                             rows.schema());
           })
      .def("to_tsv", [](const LoadedRows& rows) { return rows.table.to_tsv(); }, WithoutGil());
  bind_rows<PlannedScan>(module, "Scan", "Rows that are read anew, batch by batch, for each consumer.")
      .def("__repr__", [](const PlannedScan& scan) { return describe("inlay.Scan", scan.schema()); })
      .def("to_table", [](const PlannedScan& scan) { return scan.to_table(1); })
      .def("count", &PlannedScan::count)
      .def("splits", &PlannedScan::splits, py::arg("size") = std::uint64_t{128} << 20);
  py::class_<MessageType>(module, "MessageType", "A Parquet schema.")
      .def("__arrow_c_schema__", [](const MessageType& schema) { return schema_capsule(to_arrow_schema(schema)); })
      .def("__eq__", &MessageType::operator==, py::is_operator())
      .def("__repr__", &MessageType::to_string);
  py::class_<WriteSummary>(module, "WriteSummary")
      .def_readonly("rows", &WriteSummary::rows)
      .def_readonly("bytes", &WriteSummary::bytes)
      .def_readonly("files", &WriteSummary::files)
      .def_property_readonly("removed", [](const WriteSummary& done) { return paths_of(done.removed); })
      .def("__repr__", [](const WriteSummary& done) {
        return py::str("WriteSummary(rows={}, bytes={}, files={})").format(done.rows, done.bytes, done.files);
      });
}

/// The table of options, for the Spark source and for the tests that hold the stubs and the docs to it.
void bind_options(py::module_& module) {
  py::enum_<Call>(module, "Call")
      .value("read", Call::read)
      .value("split", Call::split)
      .value("write", Call::write)
      .value("copy", Call::copy)
      .value("compact", Call::compact);
  py::class_<Option>(module, "Option")
      .def_readonly("name", &Option::name)
      .def_readonly("help", &Option::help)
      .def_readonly("choices", &Option::choices)
      .def_readonly("default", &Option::default_value)
      .def_property_readonly("flag", &flag_name)
      .def_property_readonly("type", [](const Option& option) {
        constexpr std::array names = {"flag",      "integer", "size",  "number", "text",
                                      "character", "names",   "texts", "pairs"};
        return names.at(static_cast<std::size_t>(option.type));
      });
  module.def("options", [](Call call) { return Settings{call}.options(); });
  module.def("split_names", &split_names);
}

void bind_calls(py::module_& module) {
  using Sources = const std::vector<Source>&;
  module.def("read_schema_file", [](const std::string& path) { return read_schema_file(path).message_type; });
  module.def("parse_schema", [](std::string_view text, const std::string& name) { return parse_schema(text, name); });
  module.def("footer_as_json", &footer_as_json);
  module.def("write", &write_stream);
  module.def("convert", &convert);
  module.def("compact", &compact_folder);
  module.def("scan", [](Sources sources, const py::dict& options) {
    return PlannedScan(open_job(Call::read, sources, options));
  });
  module.def("read", [](Sources sources, const py::dict& options) {
    return PlannedScan(open_job(Call::read, sources, options)).to_table(2);
  });
  module.def("read_split",
             [](const std::string& split, const py::dict& options, const std::optional<py::capsule>& requested) {
               const Settings settings = settings_from(Call::split, options);
               return stream_capsule([&] { return read_split(split, settings.open); }, requested_in(requested));
             });
}

void bind_distributed_write(py::module_& module) {
  py::class_<StagedFiles>(module, "StagedFiles")
      .def_readonly("files", &StagedFiles::files)
      .def_property_readonly("notes", [](StagedFiles staged) {
        for (std::string& note : staged.notes) note = respell_options(note, Spelling::python);
        return staged.notes;
      });
  py::class_<DistributedWrite>(module, "DistributedWrite")
      .def(py::init([](std::string folder, const py::object& schema, const py::dict& options) {
        return DistributedWrite(std::move(folder), schema_in(schema), settings_from(Call::write, options).write);
      }))
      .def("begin", &DistributedWrite::begin, WithoutGil())
      .def("stage",
           [](const DistributedWrite& write, const std::string& ticket, std::uint32_t task, const py::capsule& rows) {
             auto* const stream = struct_in<ArrowArrayStream>(rows, "arrow_array_stream");
             const NativeCall call;
             return write.stage(ticket, task, *import_stream(stream));
           })
      .def("commit",
           [](const DistributedWrite& write, const std::string& ticket, const std::vector<std::string>& files) {
             return paths_of(without_gil([&] { return write.commit(ticket, files); }));
           })
      .def("abort", &DistributedWrite::abort, WithoutGil());
}

}  // namespace
}  // namespace inlay::python

PYBIND11_MODULE(_inlay, module) {
  // Classes take their module's name, and users know them as inlay's.
  const pybind11::object own_name = module.attr("__name__");
  module.attr("__name__") = "inlay";
  module.attr("__version__") = INLAY_VERSION;
  inlay::python::set_up_calls(module);
  inlay::python::bind_results(module);
  inlay::python::bind_options(module);
  inlay::python::bind_calls(module);
  inlay::python::bind_query(module);
  inlay::python::bind_distributed_write(module);
  module.attr("__name__") = own_name;
}
