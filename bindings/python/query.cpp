#include "query.h"

#include <inlay/query.h>
#include <pybind11/stl.h>

#include <mutex>

#include "capsules.h"
#include "scan.h"

namespace inlay::python {
namespace {

/// A query's result, which like any Scan is made anew for each consumer. The first gets the run that gave the schema.
class QueryResult final : public Fragment {
 public:
  explicit QueryResult(std::function<BatchStream()> run)
      : run_(std::move(run)), first_(run_()), schema_(first_->schema()) {}

  /// Ending a run waits for the engine's threads, which may need the GIL to read a Python source.
  ~QueryResult() override {
    if (PyGILState_Check() == 0) return;
    const ReleasedGil released;
    first_.reset();
  }

  Schema schema() const override { return schema_; }
  bool can_be_reread() const override { return false; }  // Or inlay might run it just to look.

  BatchStream read() const override {
    if (const std::lock_guard lock(mutex_); first_) return std::move(first_);
    BatchStream rows = run_();
    if (rows->schema() != schema_) throw Error(ErrorKind::invalid_input, "the query now gives other columns");
    return rows;
  }

 private:
  std::function<BatchStream()> run_;
  mutable std::mutex mutex_;
  mutable BatchStream first_;
  Schema schema_;
};

NamedSource named_source(const std::string& name, const py::handle& rows, const DatasetOptions& options) {
  if (py::isinstance<PlannedScan>(rows)) {
    const auto& scan = rows.cast<const PlannedScan&>();
    return without_gil([&] { return NamedSource(name, scan.as_source()); });
  }
  if (py::isinstance<py::bytes>(rows)) {
    const auto location = rows.cast<std::string>();
    NamedSource source = without_gil([&] { return NamedSource(name, NamedSource::open(name, location, options)); });
    warn(source.rows.notes(), 2);
    return source;
  }
  // What knows its length is in memory already, and so may be read more than once at no cost.
  const bool is_in_memory = py::hasattr(rows, "__len__");
  const py::capsule capsule = rows.attr("__arrow_c_stream__")();
  auto* const exported = struct_in<ArrowArrayStream>(capsule, "arrow_array_stream");
  return without_gil([&] {
    BatchStream stream = import_stream(exported);
    return is_in_memory ? NamedSource(name, Table(*stream)) : NamedSource(name, Dataset(std::move(stream)));
  });
}

DataType parameter_type(std::string_view kind, std::string_view text) {
  constexpr TimeUnit micros = TimeUnit::microseconds;
  const std::pair<std::string_view, DataType> types[] = {
      {"bool", TypeId::boolean},
      {"int", TypeId::int64},
      {"float", TypeId::float64},
      {"str", TypeId::string},
      {"bytes", TypeId::binary},
      {"date", TypeId::date32},
      {"time", DataType::time(micros)},
      {"timedelta", DataType::duration(micros)},
      {"local", DataType::timestamp(micros)},
      {"instant", DataType::timestamp(micros, "UTC")},
  };
  for (const auto& [name, type] : types) {
    if (name == kind) return type;
  }
  const auto digits_in = [](std::string_view part) {
    return static_cast<int>(std::ranges::count_if(part, [](char c) { return c >= '0' && c <= '9'; }));
  };
  return DataType::decimal(digits_in(text), digits_in(text.substr(std::min(text.find('.'), text.size()))));
}

/// `kind` and `text` are as `native_parameters` in parameters.py gives them.
Parameter parameter_from(std::string_view kind, std::string_view text) {
  if (kind == "null") return nullptr;
  ArrayBuilder builder(parameter_type(kind, text));
  if (builder.type().is_bytes()) {
    builder.append(text);
  } else if (kind == "timedelta") {
    builder.append(std::stoll(std::string(text)));
  } else {
    builder.append_text(text);
  }
  return Value(builder.field(), builder.finish(), 0);
}

PlannedScan run_query(const std::string& sql, const py::dict& given,
                      const std::vector<std::array<std::string, 3>>& parameters, const OptionValue& threads,
                      const std::optional<OptionValue>& memory_limit) {
  Settings settings;
  settings.set("threads", threads);
  settings.set("memory_limit", memory_limit);
  QueryOptions options{.threads = settings.open.threads, .memory_limit = settings.open.memory_limit};
  for (const auto& [name, kind, text] : parameters) options.parameters.emplace_back(name, parameter_from(kind, text));
  std::vector<NamedSource> sources;
  Keys keys;
  for (const auto& [name, rows] : given) {
    sources.push_back(named_source(name.cast<std::string>(), rows, settings.open));
    if (keys.empty() && py::isinstance<PlannedScan>(rows)) keys = rows.cast<const PlannedScan&>().keys();
  }
  // The result is as secret as its sources, also to a query that reads it.
  options.may_spill = keys.empty();
  settings.open.decryption.keys = keys;

  const auto open = [&](const DatasetOptions&) {
    return Dataset(std::make_shared<QueryResult>([=] { return query(sql, sources, options); }), "");
  };
  return PlannedScan(without_gil([&] { return Job(settings, Spelling::python, open); }));
}

}  // namespace

void bind_query(py::module_& module) { module.def("query", &run_query); }

}  // namespace inlay::python
