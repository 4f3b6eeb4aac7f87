#include "dataset/scan_plan.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/tasks.h"
#include "base/uri.h"
#include "columnar/layouts.h"
#include "compute/merge_types.h"
#include "dataset/reshape.h"
#include "dataset/schema_merger.h"

namespace inlay::dataset {
namespace {

/// A local file of up to this size is read in one call, and needs no descriptor afterwards.
constexpr std::uint64_t small_file_bytes = std::uint64_t{64} << 10;

/// Decides which files stay open from planning to scanning. The others have their footers read again.
class OpenFileBudget {
 public:
  bool admits(const DataFile& file) {
    if (file.pipe || file.table) return true;
    // An open text reader holds blocks of its input.
    if (file.is_text()) return false;
    if (file.is_local() && file.info.size > small_file_bytes) return std::exchange(descriptors_, descriptors_ - 1) > 0;
    bytes_ -= static_cast<std::int64_t>(std::min(file.info.size, 2 * small_file_bytes));
    return bytes_ > 0;
  }

 private:
  std::int64_t descriptors_ = 64;
  std::int64_t bytes_ = std::int64_t{128} << 20;
};

std::shared_ptr<const RandomAccessFile> content_if_small(const DataFile& file) {
  if (!file.file_system || !file.is_local() || file.pipe || file.info.size > small_file_bytes || file.is_text())
    return nullptr;
  const auto opened = file.file_system->open_listed(file.info);
  return memory_file(opened->read({0, opened->size()}, file.options->allocator), opened->name());
}

bool same_metadata(const Field& a, const Field& b) {
  return a.metadata == b.metadata && std::ranges::equal(a.type.fields(), b.type.fields(), same_metadata);
}

bool are_identical(const Schema& a, const Schema& b) {
  return a == b && a.metadata() == b.metadata() && std::ranges::equal(a.fields(), b.fields(), same_metadata);
}

Schema schema_of_scan(const Fragment& fragment, ReadOptions options) {
  options.row_groups.emplace();
  return fragment.scan(options)->schema();
}

/// Keeps a fragment alive for as long as its scan.
class HeldScan final : public Scan {
 public:
  HeldScan(std::shared_ptr<const Fragment> fragment, std::unique_ptr<Scan> scan)
      : fragment_(std::move(fragment)), scan_(std::move(scan)) {}
  const Schema& schema() const noexcept override { return scan_->schema(); }
  std::optional<RecordBatch> next() override { return scan_->next(); }
  ScanStats stats() const override { return scan_->stats(); }

 private:
  std::shared_ptr<const Fragment> fragment_;
  std::unique_ptr<Scan> scan_;
};

/// Whether a condition gives the same verdicts on a file's own values as on their casts.
bool compares_alike(const DataType& own, const DataType& merged) {
  const DataType& a = own.value_type();
  const DataType& b = merged.value_type();
  const auto is_exact = [](const DataType& type) { return type.is_integer() || type.is_decimal(); };
  return a == b || (is_exact(a) && is_exact(b)) || (a.is_string() && b.is_string()) ||
         (a.id() == TypeId::timestamp && b.id() == a.id() && a.time_zone() == b.time_zone());
}

bool can_test(const Expression& condition, const Schema& stored, const Schema& merged) {
  return std::ranges::all_of(condition.columns(), [&](const ColumnRef& reference) {
    const auto own = compute::find_column(reference, stored);
    const auto common = compute::find_column(reference, merged);
    return own && common && own->names == common->names && compares_alike(own->field.type, common->field.type) &&
           own->field.extension_name() == common->field.extension_name();
  });
}

/// The stored columns behind the scan's `columns` and `whole`: parts of a field where the file has just those parts.
std::vector<std::string> columns_to_read(const Schema& stored, const Schema& merged,
                                         std::span<const std::string> columns, const Schema& whole) {
  std::map<std::string, std::vector<std::string>> parts;
  for (const Field& field : whole.fields()) parts[field.name] = {field.name};
  for (const std::string& column : columns) {
    const auto path = resolve_column(merged, column);
    if (!path) continue;
    std::vector<std::string>& wanted = parts[path->front()];
    // Without the names of items and entries, which may be others in this file.
    std::string short_name = compute::dotted_name(*path);
    if (path->size() == 1 || resolve_column(stored, short_name) != path) {
      wanted = {path->front()};
    } else if (wanted != std::vector{path->front()}) {
      wanted.push_back(std::move(short_name));
    }
  }
  std::vector<std::string> names;
  for (const Field& field : stored.fields()) {
    if (const auto found = parts.find(field.name); found != parts.end())
      std::ranges::copy(found->second, std::back_inserter(names));
  }
  return names;
}

/// Text whose inferred type does not widen to the scan's is parsed as the scan's type from the start.
Schema text_types(const Schema& inferred, const Schema& merged) {
  std::vector<Field> fields(inferred.fields().begin(), inferred.fields().end());
  for (Field& field : fields) {
    const auto index = merged.find(field.name);
    if (index && !compute::common_type(field.type, merged[*index].type)) {
      field = {field.name, merged[*index].type.value_type(), true, merged[*index].metadata};
    }
  }
  return Schema(std::move(fields));
}

/// The columns whose types do not merge as they are, where text is among the files.
std::set<std::string> disputed_columns(std::span<const PlannedFile> files) {
  std::set<std::string> disputed;
  if (std::ranges::none_of(files, &DataFile::is_text, &PlannedFile::file)) return disputed;
  std::map<std::string_view, const DataType*> first_types;
  for (const PlannedFile& planned : files) {
    for (const Field& field : planned.schema.fields()) {
      const DataType*& first = first_types[field.name];
      if (first == nullptr || first->id() == TypeId::null) first = &field.type;
      if (first->is_nested() ? *first != field.type : !compute::common_type(*first, field.type))
        disputed.insert(field.name);
    }
  }
  return disputed;
}

/// The array's type, with null in place of any text of which it has no value.
DataType type_in_use(const Array& array) {
  const DataType& type = array.type();
  if (type.is_string() && array.null_count() == array.length()) return TypeId::null;
  if (!type.is_nested() || type.id() == TypeId::map) return type;
  std::vector<Field> fields(type.fields().begin(), type.fields().end());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i].type = type_in_use(type.is_list() ? spanned_items(array) : array.field(i));
  }
  return type.with_fields(std::move(fields));
}

/// Text is also what a column with no value is inferred as, which must not count against another file's type. So the
/// file is read until each disputed text has shown a value, and those that never do become null.
Schema schema_in_use(const PlannedFile& planned, const std::set<std::string>& disputed) {
  if (!planned.file.is_text() || planned.file.pipe || planned.file.options->schema) return planned.schema;
  std::vector<Field> fields(planned.schema.fields().begin(), planned.schema.fields().end());
  for (Field& field : fields) {
    if (disputed.contains(field.name)) field.type = type_in_use(Array::nulls(field.type, 0));
  }
  const auto is_settled = [&] {
    return std::ranges::equal(fields, planned.schema.fields(), {}, &Field::type, &Field::type);
  };
  if (is_settled()) return planned.schema;

  DataFile file = planned.file;
  auto options = std::make_shared<DatasetOptions>(*file.options);
  if (options->text.on_bad_row) options->text.on_bad_row = [](const BadRow&) {};  // The scan reports them.
  file.options = std::move(options);
  const auto reader = open_text_reader({&file, 1}, {.threads = 1, .text_schema = planned.schema}, false);
  while (const std::optional<RecordBatch> batch = is_settled() ? std::nullopt : reader->next()) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i].type = compute::common_type(fields[i].type, type_in_use(batch->column(i))).value();
    }
  }
  return Schema(std::move(fields), planned.schema.metadata());
}

DataType with_text_for_null(const DataType& type) {
  if (!type.is_nested()) return type.id() == TypeId::null ? TypeId::string : type;
  std::vector<Field> fields(type.fields().begin(), type.fields().end());
  for (Field& field : fields) field.type = with_text_for_null(field.type);
  return type.with_fields(std::move(fields));
}

/// What no file has given a type is text again.
Schema with_text_for_null(const Schema& schema, const std::set<std::string>& disputed) {
  std::vector<Field> fields(schema.fields().begin(), schema.fields().end());
  for (Field& field : fields) {
    if (disputed.contains(field.name)) field.type = with_text_for_null(field.type);
  }
  return Schema(std::move(fields), schema.metadata());
}

}  // namespace

bool is_one_text(std::span<const DataFile> files) {
  return !files.empty() && files[0].is_text() && std::ranges::all_of(files, [&](const DataFile& file) {
    return file.options == files[0].options && file.keys.empty() && (files.size() == 1 || !file.pipe) &&
           file.format().kind == files[0].format().kind;
  });
}

ScanPlan::ScanPlan(const ScanOptions& options, const DatasetOptions& settings)
    : read_{.columns = options.columns,
            .filter = options.filter,
            .limit = options.limit,
            .strings = options.strings,
            .int96_unit = options.int96_unit,
            .batch_rows = options.batch_rows,
            .prune = options.prune,
            .threads = options.threads != 0 ? options.threads : settings.threads,
            .allocator = settings.allocator},
      read_ahead_bytes_(options.read_ahead_bytes),
      needed_names_(needed_names(options.columns, options.filter)) {
  resolve_threads(read_.threads);
  if (options.batch_rows == 0) fail(ErrorKind::invalid_input, "batch_rows must be at least 1");
}

ScanPlan::ScanPlan(Sources sources, const ScanOptions& options) : ScanPlan(options, sources[0]->options()) {
  std::vector<Selection> selections;
  for (const auto& source : sources)
    selections.push_back(select_files(*source, options.filter, context(read_.threads)));
  Selection& first = selections[0];
  const bool is_plain = sources.size() == 1 && first.keys.empty() && !first.sample;
  if (is_plain && (is_one_text(first.files) || (first.files.size() == 1 && !sources[0]->options().schema))) {
    plan_directly(std::move(first.files));
  } else {
    plan_merged(sources, std::move(selections));
  }
}

ScanPlan::ScanPlan(std::vector<PlannedFile> files, Schemas schemas, const ScanOptions& options,
                   const DatasetOptions& settings)
    : ScanPlan(options, settings) {
  files_ = std::move(files);
  schemas_ = std::move(schemas);
  reducer_.emplace(read_.filter, schemas_.merged);
  open_files(read_.columns.empty());
}

void ScanPlan::plan_directly(std::vector<DataFile> files) {
  for (const DataFile& file : files) files_.push_back({file});
  const ReadContext settings = context(read_.threads);
  whole_ = files.size() == 1 ? open_fragment(files[0], settings) : open_text_fragment(std::move(files), settings);
  if (files_[0].file.is_local()) {
    first_scan_ = whole_->scan(read_);
    schemas_.output = first_scan_->schema();
  } else {
    schemas_.output = schema_of_scan(*whole_, read_);  // A remote scan starts to fetch rows as it is created.
  }
}

void ScanPlan::plan_merged(Sources sources, std::vector<Selection> selections) {
  for (Selection& selection : selections) {
    files_skipped_ += selection.files_skipped;
    for (DataFile& file : selection.files) {
      const bool is_sample = selection.sample && selection.sample->info.path == file.info.path;
      files_.push_back({.file = std::move(file), .fragment = is_sample ? selection.opened_sample : nullptr});
    }
  }
  open_files(read_.columns.empty());
  schemas_.merged = merge_schemas(sources, selections, read_.columns.empty());
  const auto is_column = [&](const std::string& column) { return resolve_column(schemas_.merged, column).has_value(); };
  const auto is_tested = [&](const ColumnRef& column) {
    return compute::find_column(column, schemas_.merged).has_value();
  };
  if (!std::ranges::all_of(read_.columns, is_column) || !std::ranges::all_of(read_.filter.columns(), is_tested)) {
    // The error that follows can suggest a name only if it knows them all.
    open_files(true);
    schemas_.merged = merge_schemas(sources, selections, true);
  }
  schemas_.output = output_schema(schemas_.merged, read_);
  const compute::BoundFilter checked(read_.filter, schemas_.merged);
  reducer_.emplace(read_.filter, schemas_.merged);
}

Schema ScanPlan::merge_schemas(Sources sources, std::span<const Selection> selections, bool needs_all_fields) const {
  SchemaMerger merger;
  const auto add = [&](const Schema& schema, const std::string& name, bool is_inferred) {
    merger.add(needs_all_fields ? schema : only_fields(schema, needed_names_), without_secrets(name), is_inferred);
  };
  const std::set<std::string> disputed = disputed_columns(files_);
  std::vector<Schema> in_use(disputed.empty() ? 0 : files_.size());
  parallel_for(in_use.size(), read_.threads, [&](std::size_t i) { in_use[i] = schema_in_use(files_[i], disputed); });
  const Schema* last = nullptr;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    const DataFile& file = files_[i].file;
    if (file.options->schema) continue;
    const Schema& schema = disputed.empty() ? files_[i].schema : in_use[i];
    const bool is_repeat = last != nullptr && last->fields().data() == schema.fields().data();
    if (!is_repeat) add(schema, file.info.path, file.is_text());
    last = &schema;
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Selection& selection = selections[i];
    if (const auto& schema = sources[i]->options().schema) {
      add(*schema, sources[i]->description(), false);
    } else if (selection.files.empty()) {
      if (!selection.sample)
        throw Error(ErrorKind::invalid_input, "there are no data files", {.file = sources[i]->description()});
      add(selection.opened_sample->schema(), selection.sample->info.path, selection.sample->is_text());
    }
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    for (const auto& [field, is_inferred] : selections[i].keys) {
      if (!sources[i]->options().schema || !is_inferred) merger.add_key(field, sources[i]->description(), is_inferred);
    }
  }
  return disputed.empty() ? merger.finish() : with_text_for_null(merger.finish(), disputed);
}

Schema ScanPlan::needed_fields(const Fragment& fragment, bool needs_all) const {
  Schema fields = needs_all ? fragment.schema() : fragment.fields_named(needed_names_);
  if (!read_.int96_unit || fields.size() == 0) return fields;
  ReadOptions options{.int96_unit = read_.int96_unit};
  for (const Field& field : fields.fields()) options.columns.push_back(field.name);
  return schema_of_scan(fragment, std::move(options));
}

void ScanPlan::open_files(bool needs_all_fields) {
  // A remote file starts to fetch its footer as it is opened, so a block of them shares one round trip.
  constexpr std::size_t block_files = 256;
  OpenFileBudget budget;
  for (std::size_t first = 0; first < files_.size(); first += block_files) {
    const std::span<PlannedFile> block = std::span(files_).subspan(first, std::min(block_files, files_.size() - first));
    std::vector<std::shared_ptr<const RandomAccessFile>> contents(block.size());
    std::vector<bool> stays_open;
    for (std::size_t i = 0; i < block.size(); ++i) {
      const DataFile& file = block[i].file;
      stays_open.push_back(budget.admits(file));
      if (!file.is_local() && !block[i].fragment && !file.is_text())
        contents[i] = file.file_system->open_listed(file.info);
    }
    parallel_for(block.size(), read_.threads, [&](std::size_t i) {
      PlannedFile& planned = block[i];
      if (!planned.fragment) {
        planned.fragment = open_fragment(planned.file, context(read_.threads),
                                         contents[i] ? std::move(contents[i]) : content_if_small(planned.file));
      }
      at_place([&] { return planned.file.place(); },
               [&] { planned.schema = needed_fields(*planned.fragment, needs_all_fields || planned.file.is_text()); });
      if (!stays_open[i]) planned.fragment = nullptr;
    });
    // Most files have the schema of the one before. Sharing it saves memory, and the work of merging it.
    for (std::size_t i = std::max<std::size_t>(first, 1); i < first + block.size(); ++i) {
      const PlannedFile& before = files_[i - 1];
      if (are_identical(before.schema, files_[i].schema) && before.file.is_text() == files_[i].file.is_text()) {
        files_[i].schema = before.schema;
      }
    }
  }
}

ScanPlan::Schemas ScanPlan::schemas() const {
  return whole_ ? Schemas{needed_fields(*whole_, read_.columns.empty()), schemas_.output} : schemas_;
}

std::vector<std::uint64_t> ScanPlan::part_rows(const PlannedFile& planned) const {
  if (planned.file.is_text()) return {};
  const auto& opened = whole_ ? whole_ : planned.fragment;
  return (opened ? opened : open_fragment(planned.file, context(read_.threads)))->part_rows();
}

std::unique_ptr<Scan> ScanPlan::stream(bool no_columns) const {
  if (!whole_) return scan_in_order(shared_from_this(), no_columns);
  if (const std::lock_guard lock(mutex_); first_scan_ && !no_columns)
    return std::make_unique<HeldScan>(whole_, std::move(first_scan_));
  ReadOptions options = read_;
  options.no_columns = no_columns;
  if (no_columns) options.columns.clear();
  return std::make_unique<HeldScan>(whole_, whole_->scan(options));
}

std::unique_ptr<Scan> ScanPlan::scan_file(const PlannedFile& planned, bool no_columns, int threads) const {
  const Schema& merged = schemas_.merged;
  const bool is_retyped = !planned.fragment && planned.file.is_text();
  const Schema stored = is_retyped ? text_types(planned.schema, merged) : planned.schema;
  Reshaping reshaping{
      .output = no_columns ? Schema() : schemas_.output, .limit = read_.limit, .allocator = read_.allocator};
  for (const KeyText& key : planned.file.keys) {
    const auto index = merged.find(key.name);
    if (index && !stored.find(key.name)) reshaping.constants.emplace(key.name, key_value(key, merged[*index]));
  }
  const std::optional<Expression> rest = reducer_->reduce([&](const Field& field) -> std::optional<Array> {
    if (stored.find(field.name)) return std::nullopt;
    const auto key = reshaping.constants.find(field.name);
    return key != reshaping.constants.end() ? key->second : Array::nulls(field.type, 1);
  });
  if (!rest) return nullptr;

  std::vector<Expression> inside;
  std::vector<Expression> after;
  for (Expression& condition : compute::split_conjuncts(*rest)) {
    (can_test(condition, stored, merged) ? inside : after).push_back(std::move(condition));
  }
  if (!after.empty()) {
    const Expression filter = Expression::all_of(after);
    reshaping.tested = only_fields(merged, compute::possible_field_names(filter));
    reshaping.filter = {filter, merged};
  }
  ReadOptions options = read_;
  options.filter = Expression::all_of(inside);
  options.row_groups = planned.parts;
  options.threads = threads;
  if (!after.empty()) options.limit.reset();
  if (no_columns || !read_.columns.empty() || planned.file.options->schema) {
    std::vector<std::string> columns = no_columns ? std::vector<std::string>() : read_.columns;
    if (!no_columns && columns.empty())
      std::ranges::transform(merged.fields(), std::back_inserter(columns), &Field::name);
    options.columns = columns_to_read(stored, merged, columns, reshaping.tested);
    options.no_columns = options.columns.empty();
  }
  ReadContext settings = context(threads);
  if (is_retyped) settings.text_schema = stored;
  auto fragment =
      planned.fragment ? planned.fragment : open_fragment(planned.file, settings, content_if_small(planned.file));
  auto scan = reshape(std::move(reshaping),
                      [&opened = *fragment, options = std::move(options)] { return opened.scan(options); });
  return std::make_unique<HeldScan>(std::move(fragment), std::move(scan));
}

}  // namespace inlay::dataset
