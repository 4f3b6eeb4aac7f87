#include "dataset/scan_plan.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/fail.h"
#include "base/machine.h"
#include "base/tasks.h"
#include "base/uri.h"
#include "compute/cast.h"
#include "dataset/built_in_formats.h"
#include "dataset/column_choice.h"
#include "dataset/empty_columns.h"
#include "dataset/memory_limit.h"
#include "dataset/numeric_keys.h"
#include "dataset/schema_binding.h"
#include "dataset/schema_merger.h"
#include "dataset/text_types.h"
#include "io/pinned_file.h"
#include "metadata/entries.h"
#include "metadata/schema_metadata.h"
#include "source/option_table.h"

namespace inlay::dataset {
namespace {

/// Decides which files stay open from planning to scanning. The others have their footers read again.
class OpenFileBudget {
 public:
  /// A compaction has many plans at once, and starts again if a file goes, so those keep few.
  OpenFileBudget(const AllocatorPtr& allocator, bool keeps_few)
      : descriptors_(static_cast<std::int64_t>(open_file_allowance() / (keeps_few ? 64 : 1))),
        bytes_(static_cast<std::int64_t>(std::min(std::size_t{keeps_few ? 4U : 128U} << 20, limit_of(allocator) / 8))) {
  }

  bool admits(const DataFile& file) {
    // Text must not be inspected again, and its fragments hold no open file.
    if (!file.is_file() || file.is_text()) return true;
    if (!file.has_latency() && file.info.size > small_file_bytes) return descriptors_-- > 0;
    bytes_ -= static_cast<std::int64_t>(std::min(file.info.size, 2 * small_file_bytes));
    return bytes_ > 0;
  }

 private:
  std::int64_t descriptors_;
  std::int64_t bytes_;
};

/// With `pins`, a local file stays readable if a commit removes it meanwhile.
void close_until_scanned(PlannedFragment& planned, bool pins) {
  // An inspection that has a result to keep is not repeated.
  if (!planned.fragment->state(0).empty() || !planned.fragment->notes().empty()) return;
  const DataFile& file = planned.first();
  if (pins && !planned.pin && file.file_system->is_local()) planned.pin = pin_local_file(file.info.path);
  planned.fragment = nullptr;
}

bool are_identical(const Schema& a, const Schema& b) {
  if (a.fields().data() == b.fields().data() && a.size() != 0) return true;
  return a == b && a.metadata() == b.metadata() && std::ranges::equal(a.fields(), b.fields(), have_same_metadata);
}

/// Finds the format of each of one source's files, and refuses the options that none of those formats takes.
void settle_formats(std::span<DataFile> files, int threads) {
  if (files.empty() || files[0].fragment) return;
  const DatasetOptions& options = *files[0].options;
  const bool reads_first_bytes = !formats_with(options.formats).added().empty();
  parallel_for(files.size(), reads_first_bytes ? threads : 1, open_file_allowance(),
               [&](std::size_t i) { files[i].known_format = files[i].has_format() ? files[i].format() : nullptr; });
  std::vector<FileFormatPtr> formats;
  OptionValues given = options.format_options;
  for (const DataFile& file : files) {
    if (!file.has_format()) given.erase("types");
    if (file.has_format() && std::ranges::count(formats, file.known_format) == 0) formats.push_back(file.known_format);
  }
  if (formats.empty() && !given.empty()) {
    fail(ErrorKind::invalid_input, "option `{}` does not apply to a database", printable(given.begin()->first));
  }
  refuse_foreign_options(Call::read, given, formats);
}

bool shares_schema(const PlannedFragment& a, const PlannedFragment& b) noexcept {
  return a.schema.fields().data() == b.schema.fields().data();
}

/// Whether views cost no copy. A given schema keeps its own types.
bool decodes_to_views(const PlannedFragment& planned) {
  const DataFile& file = planned.first();
  return file.has_format() && file.format() == default_format() && !file.options->schema;
}

/// Partition keys have no ids.
std::vector<Field> fields_with_ids(const Schema& schema) {
  std::vector<Field> fields;
  std::ranges::copy_if(schema.fields(), std::back_inserter(fields),
                       [](const Field& field) { return have_field_ids({&field, 1}); });
  return fields;
}

/// What a message calls a fragment's files.
std::string describe_files(const PlannedFragment& planned) {
  std::string first = without_secrets(planned.first().info.path);
  if (planned.files.size() == 1) return first;
  return fmt::format("the files from {} to {}", first, without_secrets(planned.files.back().info.path));
}

/// The files of one partition are inspected together if their format allows it. Those of different partitions are not,
/// or else a file's values would depend on which other partitions the filter leaves.
bool share_a_fragment(const DataFile& a, const DataFile& b) {
  return a.is_file() && b.is_file() && a.options == b.options && a.format()->reads_with(*b.format()) &&
         a.keys == b.keys;
}

}  // namespace

ScanPlan::ScanPlan(ScanOptions options, const DatasetOptions& settings)
    : given_options_(std::move(options)),
      options_(given_options_),
      row_choice_(options_),
      allocator_(within_limit(settings.allocator, settings.memory_limit)),
      needed_names_(compute::possible_field_names(options_.filter, options_.columns)) {
  if (options_.threads == 0) options_.threads = settings.threads;
  resolve_threads(options_.threads);
  if (options_.batch_rows == 0) fail(ErrorKind::invalid_input, "batch_rows must be at least 1");
  if (allocator_) options_.read_ahead_bytes = std::min(options_.read_ahead_bytes, allocator_->tightest_limit() / 4);
  context_ = {
      .int96_unit = options_.int96_unit, .read_ahead_bytes = options_.read_ahead_bytes, .threads = options_.threads};
}

ScanPlan::ScanPlan(Sources sources, const ScanOptions& options, bool may_revise)
    : ScanPlan(options, sources[0]->options()) {
  sources_.assign(sources.begin(), sources.end());
  std::vector<Selection> selections;
  for (const auto& source : sources) {
    add_fragments(selections.emplace_back(select_files(*source, options.filter, context_, *notes_)));
  }
  const bool has_keys = !selections[0].keys.empty() || selections[0].sample;
  context_.is_whole_dataset = sources.size() == 1 && fragments_.size() == 1 && !has_keys;
  context_.may_revise = may_revise && context_.is_whole_dataset;

  open_fragments(options.columns.empty());
  match_by_field_ids(sources, selections.back().is_whole);
  schemas_.merged = merge_schemas(sources, selections, options.columns.empty());
  if (!has_all_columns()) {
    // The error that follows can suggest a name only if it knows them all.
    open_fragments(true);
    match_by_field_ids(sources, selections.back().is_whole);
    schemas_.merged = merge_schemas(sources, selections, true);
  }
  compare_keys_as_numbers(selections);
  in_file(context_.is_whole_dataset ? fragments_[0].first().info.path : "", [this] { settle_output(); });
  row_choice_.hand_to(fragments_);
  collect_notes();
}

ScanPlan::ScanPlan(std::vector<PlannedFragment> fragments, Schemas schemas, ScanOptions options,
                   const DatasetOptions& settings)
    : ScanPlan(std::move(options), settings) {
  fragments_ = std::move(fragments);
  schemas_ = std::move(schemas);
  reducer_.emplace(options_.filter, schemas_.merged);
  named_output_ = with_new_names(schemas_.output);
  open_fragments(options_.columns.empty() || schemas_.matches_field_ids);
  if (!schemas_.matches_field_ids) return;
  const auto names = std::make_shared<FieldNames>();
  names->add(fields_with_ids(schemas_.merged));
  use_field_names(names);
}

Schema ScanPlan::schema_of_last_file(const Source& source) const {
  const std::optional<DataFile> last = source.last_file();
  if (!last || !last->is_file() || last->is_text()) return {};
  const auto fragment = open_fragment({&*last, 1}, {.int96_unit = options_.int96_unit, .threads = 1});
  return in_file(last->info.path, [&] { return fragment->schema(); });
}

/// The names of a given schema count most, and then those of the dataset's last file, which is most often the newest.
/// That holds even if the filter leaves the file out, or else a filter would change what a name means.
void ScanPlan::match_by_field_ids(Sources sources, bool has_all_files) {
  const auto has_ids = [](const PlannedFragment& planned) { return have_field_ids(planned.schema.fields()); };
  const auto may_have_ids = [&](const PlannedFragment& planned) {
    return planned.schema.size() == 0 || has_ids(planned);
  };
  const std::optional<Schema>& given = sources[0]->options().schema;
  if (fragments_.size() < 2 && !given && has_all_files) return;
  if (std::ranges::none_of(fragments_, has_ids)) return;
  if (!std::ranges::all_of(fragments_, may_have_ids)) return;
  // A file may have a column that is needed under any name.
  if (!options_.columns.empty() || context_.field_names) open_fragments(true);
  if (!std::ranges::all_of(fragments_, has_ids) || (given && fields_with_ids(*given).empty())) return;

  const auto names = std::make_shared<FieldNames>();
  if (given) names->add(fields_with_ids(*given));
  if (!has_all_files) names->add(schema_of_last_file(*sources.back()).fields());
  for (std::size_t i = fragments_.size(); i-- != 0;) {
    const bool is_like_next = i + 1 != fragments_.size() && shares_schema(fragments_[i], fragments_[i + 1]);
    if (!is_like_next) names->add(fragments_[i].schema.fields());
  }
  use_field_names(names);
}

void ScanPlan::use_field_names(std::shared_ptr<const FieldNames> names) {
  bool renames_any = false;
  Schema stored;
  Schema renamed;
  for (PlannedFragment& planned : fragments_) {
    if (planned.schema.fields().data() != stored.fields().data()) {
      stored = planned.schema;
      renamed = names->apply(stored);
      renames_any |= renamed != stored;
    }
    planned.schema = renamed;
  }
  schemas_.matches_field_ids = renames_any;
  context_.field_names = renames_any ? std::move(names) : nullptr;
}

void ScanPlan::add_fragments(Selection& selection) {
  files_skipped_ += selection.files_skipped;
  std::vector<DataFile>& files = selection.files;
  settle_formats(files, options_.threads);
  for (DataFile& file : files) {
    const bool is_sample = selection.sample && selection.sample->info.path == file.info.path;
    const bool has_other_keys = file.options->schema && adopt_key_names(file.keys, *file.options->schema);
    const bool is_new = fragments_.empty() || !share_a_fragment(fragments_.back().first(), file);
    PlannedFragment& planned = is_new ? fragments_.emplace_back() : fragments_.back();
    planned.fragment = is_new && is_sample && !has_other_keys ? selection.opened_sample : nullptr;
    planned.files.push_back(std::move(file));
  }
}

/// Only a key that every source takes from its folders has no other values than those which were seen.
void ScanPlan::compare_keys_as_numbers(std::span<const Selection> selections) {
  for (const KeyColumn& first : selections[0].keys) {
    const std::optional<std::size_t> column = schemas_.merged.find(first.field.name);
    std::vector<std::string> spellings;
    std::size_t sources = 0;
    for (const Selection& selection : selections) {
      for (const KeyColumn& key : selection.keys) {
        if (key.field.name != first.field.name) continue;
        std::ranges::copy(key.spellings, std::back_inserter(spellings));
        ++sources;
      }
    }
    const auto stores_it = [&](const PlannedFragment& planned) {
      return planned.schema.find(first.field.name).has_value();
    };
    if (!column || sources != selections.size() || std::ranges::any_of(fragments_, stores_it)) continue;
    options_.filter = comparing_as_numbers(options_.filter, schemas_.merged[*column], spellings);
  }
}

bool ScanPlan::has_all_columns() const {
  const Schema& merged = schemas_.merged;
  const auto is_column = [&](const std::string& name) {
    return compute::find_projected_column(name, merged).has_value();
  };
  const auto is_tested = [&](const ColumnRef& column) { return compute::find_column(column, merged).has_value(); };
  return std::ranges::all_of(options_.columns, is_column) && std::ranges::all_of(options_.filter.columns(), is_tested);
}

Schema ScanPlan::with_new_names(const Schema& schema) const {
  return options_.rename.empty() ? schema : with_renamed_columns(schema, options_.rename);
}

/// The chosen columns, before any renaming.
Schema ScanPlan::output_with(StringLayout strings) const {
  const Schema& merged = schemas_.merged;
  const auto has_other_layout = [&](const Field& field) {
    return compute::with_string_layout(field, strings) != field.type;
  };
  if (options_.columns.empty() && std::ranges::none_of(merged.fields(), has_other_layout))
    return with_true_rows(merged);
  std::vector<Field> fields = options_.columns.empty() ? std::vector(merged.fields().begin(), merged.fields().end())
                                                       : compute::project(merged, options_.columns);
  for (Field& field : fields) field.type = compute::with_string_layout(field, strings);
  return with_true_rows(options_.columns.empty() ? metadata::fitted(Schema(std::move(fields), merged.metadata()))
                                                 : metadata::for_other_columns(std::move(fields), merged.metadata()));
}

/// Throws ErrorKind::invalid_input if the columns or the filter do not fit the merged schema.
void ScanPlan::settle_output() {
  const Schema& merged = schemas_.merged;
  if (!options_.drop.empty()) {
    options_.columns = columns_without(merged, options_.columns, std::exchange(options_.drop, {}));
  }
  if (options_.strings == StringLayout::automatic && !std::ranges::all_of(fragments_, decodes_to_views)) {
    options_.strings = StringLayout::offsets;
  }
  schemas_.output = output_with(options_.strings);
  named_output_ = with_new_names(schemas_.output);
  const compute::BoundFilter checked(options_.filter, merged);
  reducer_.emplace(options_.filter, merged);
}

/// Keeps only the metadata that is true of the rows which the filter and the limit leave.
Schema ScanPlan::with_true_rows(const Schema& schema) const {
  if (!options_.filter.empty() || !row_choice_.empty()) return metadata::for_some_rows(schema);
  if (!options_.limit) return schema;
  if (!context_.is_whole_dataset) return metadata::for_some_rows(schema);
  const std::vector<std::uint64_t> rows = fragment_of(fragments_[0], context_)->part_rows();
  if (rows.empty()) return metadata::for_some_rows(schema);
  const std::uint64_t total = std::reduce(rows.begin(), rows.end());
  return metadata::for_row_range(schema, total, 0, std::min(total, *options_.limit));
}

bool ScanPlan::revise() {
  if (!context_.may_revise || !fragments_[0].fragment || !fragments_[0].fragment->revise_schema()) return false;
  tally_->clear();
  open_fragments(true);
  schemas_.merged = fragments_[0].schema;
  settle_output();
  collect_notes();
  return true;
}

void ScanPlan::collect_notes() {
  for (const PlannedFragment& planned : fragments_) {
    if (!planned.fragment) continue;
    for (std::string& note : planned.fragment->notes()) {
      planned.first().is_text() ? tally_->add({.notes = {std::move(note)}}) : notes_->add(std::move(note));
    }
  }
}

/// Each file's schema, with the null type for the columns that have no value to decide a type by.
std::vector<Schema> ScanPlan::schemas_in_use(const std::set<std::string>& disputed) const {
  std::vector<Schema> schemas;
  std::ranges::transform(fragments_, std::back_inserter(schemas), &PlannedFragment::schema);
  if (!disputed.empty()) {
    parallel_for(schemas.size(), options_.threads, max_fragments_at_once(),
                 [&](std::size_t i) { schemas[i] = schema_in_use(fragments_[i], disputed); });
  }
  untype_empty_columns(fragments_, schemas, context_);
  return schemas;
}

/// The file's schema under the names of the given one. Notes what only one of the two has.
Schema ScanPlan::bind_with_notes(const PlannedFragment& planned) const {
  const DataFile& file = planned.first();
  if (file.is_text()) return planned.schema;
  const SchemaBinding binding =
      in_file(file.info.path, [&] { return bind_to_schema(planned.schema, *file.options->schema, file.keys); });
  for (const std::string& name : binding.left_out)
    notes_->add(fmt::format("{} is left out, as the schema lacks it", quote(name)));
  for (const std::string& name : binding.absent)
    notes_->add(fmt::format("{} is read as null from the files that lack it", quote(name)));
  return binding.schema;
}

Schema ScanPlan::merge_schemas(Sources sources, std::span<const Selection> selections, bool needs_all_fields) const {
  if (context_.is_whole_dataset) {
    // There is nothing to merge, so names may repeat and the metadata stays whole. Text has any given schema already.
    const PlannedFragment& only = fragments_[0];
    if (!only.first().options->schema || (only.first().is_text() && only.schema.size() != 0)) return only.schema;
  }
  SchemaMerger merger;
  const auto needed = [&](const Schema& schema) {
    return needs_all_fields ? schema : compute::only_fields(schema, needed_names_);
  };
  const std::set<std::string> disputed = disputed_columns(fragments_);
  const std::vector<Schema> schemas = schemas_in_use(disputed);
  const auto is_like_previous = [&](std::size_t i) {
    return schemas[i].fields().data() == schemas[i - 1].fields().data() &&
           fragments_[i].first().options == fragments_[i - 1].first().options &&
           fragments_[i].first().keys.size() == fragments_[i - 1].first().keys.size();
  };
  for (std::size_t i = 0; i < fragments_.size(); ++i) {
    if (i != 0 && is_like_previous(i) && !metadata::depends_on_row_count(schemas[i].metadata())) continue;
    const DataFile& file = fragments_[i].first();
    if (file.options->schema) {
      merger.add_metadata(needed(bind_with_notes(fragments_[i])), without_secrets(file.info.path));
    } else {
      merger.add(needed(schemas[i]), describe_files(fragments_[i]), file.is_text());
    }
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Selection& selection = selections[i];
    if (const auto& schema = sources[i]->options().schema) {
      merger.add_given(needed(*schema), without_secrets(sources[i]->description()));
    } else if (selection.files.empty()) {
      if (!selection.sample)
        throw Error(ErrorKind::invalid_input, "there are no data files", {.file = sources[i]->description()});
      merger.add(needed(selection.opened_sample->schema()), without_secrets(selection.sample->info.path),
                 selection.sample->is_text());
    }
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    for (const KeyColumn& key : selections[i].keys) {
      if (sources[i]->options().schema && key.is_inferred) continue;
      merger.add_key(key.field, sources[i]->description(), key.is_inferred);
    }
  }
  return disputed.empty() ? merger.finish() : with_text_for_null(merger.finish(), disputed);
}

/// Each file that is being examined holds a descriptor, and text also holds the blocks that its types are inferred
/// from.
std::size_t ScanPlan::max_fragments_at_once() const {
  constexpr std::size_t text_survey_bytes = std::size_t{16} << 20;
  const bool has_text = !fragments_.empty() && fragments_[0].first().is_text();
  const std::size_t affordable = has_text ? options_.read_ahead_bytes / text_survey_bytes : SIZE_MAX;
  return std::clamp<std::size_t>(affordable, 1, open_file_allowance());
}

void ScanPlan::open_fragments(bool needs_all_fields) {
  // A remote file starts to fetch its footer as it is opened, so a block of them shares one round trip.
  constexpr std::size_t block_files = 256;
  const bool is_for_compaction = !sources_.empty() && sources_[0]->is_part_of_dataset();
  OpenFileBudget budget(allocator_, is_for_compaction);
  for (std::size_t first = 0; first < fragments_.size(); first += block_files) {
    const std::span<PlannedFragment> block =
        std::span(fragments_).subspan(first, std::min(block_files, fragments_.size() - first));
    std::vector<std::shared_ptr<RandomAccessFile>> contents(block.size());
    std::vector<bool> stays_open;
    for (std::size_t i = 0; i < block.size(); ++i) {
      const DataFile& file = block[i].first();
      stays_open.push_back(budget.admits(file));
      const bool is_fetched = file.is_file() && file.has_latency() && !block[i].fragment && !file.is_text();
      if (is_fetched) contents[i] = file.file_system->open_listed(file.info);
    }
    parallel_for(block.size(), options_.threads, max_fragments_at_once(), [&](std::size_t i) {
      PlannedFragment& planned = block[i];
      if (!planned.fragment) planned.fragment = open_fragment(planned.files, context_, std::move(contents[i]));
      const bool needs_all = needs_all_fields || planned.first().is_text() || planned.first().options->schema;
      in_file(planned.first().info.path, [&] {
        planned.schema = needs_all ? planned.fragment->schema() : planned.fragment->fields_named(needed_names_);
      });
      if (!row_choice_.empty() && options_.filter.empty() && planned.fragment->selects_rows()) {
        const std::vector<std::uint64_t> rows = planned.fragment->part_rows();
        planned.row_count = std::reduce(rows.begin(), rows.end());
      }
      if (fragments_.size() > 1) planned.schema = metadata::for_joining(planned.schema);
      if (!stays_open[i]) close_until_scanned(planned, !is_for_compaction);
    });
    // Most files have the schema of the one before. Sharing it saves memory, and the work of merging it.
    for (std::size_t i = std::max<std::size_t>(first, 1); i < first + block.size(); ++i) {
      const PlannedFragment& before = fragments_[i - 1];
      if (are_identical(before.schema, fragments_[i].schema) &&
          before.first().is_text() == fragments_[i].first().is_text()) {
        fragments_[i].schema = before.schema;
      }
    }
  }
}

void ScanPlan::note_lost_row_labels(bool are_rows_regrouped) const {
  if (!are_rows_regrouped && metadata::holds_row_labels(schema().metadata())) return;
  const auto has_labels = [&](const PlannedFragment& planned) {
    return metadata::holds_row_labels(planned.schema.metadata());
  };
  if (std::ranges::none_of(fragments_, has_labels)) return;
  notes_->add(std::string(metadata::lost_row_labels_note));
}

}  // namespace inlay::dataset
