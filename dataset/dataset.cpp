#include <inlay/dataset.h>

#include <algorithm>

#include "base/fail.h"
#include "dataset/joining_scan.h"
#include "dataset/scan_plan.h"
#include "dataset/text_notes.h"
#include "source/fragments.h"

namespace inlay {

std::shared_ptr<dataset::ScanPlan> dataset::plan_current_files(ScanPlan::Sources sources, const ScanOptions& options,
                                                               bool may_revise) {
  std::vector<std::shared_ptr<const Source>> current(sources.begin(), sources.end());
  const auto list_again_if_lost = [&](const std::string& path) {
    const auto loser = std::ranges::find_if(current, [&](const auto& source) { return source->has_lost(path); });
    if (loser == current.end()) return false;
    *loser = (*loser)->listed_again();
    return true;
  };
  return retry_if(list_again_if_lost, [&] { return std::make_shared<ScanPlan>(current, options, may_revise); });
}

std::shared_ptr<dataset::ScanPlan> dataset::ScanPlan::replanned_after(const Error& error) const {
  const auto is_typed_file = [](const PlannedFragment& planned) {
    return planned.first().is_file() && !planned.first().is_text();
  };
  const auto has_lost_it = [&](const auto& source) { return source->has_lost(error.place().file); };
  const bool is_lost =
      error.kind() == ErrorKind::io && !error.place().file.empty() && std::ranges::any_of(sources_, has_lost_it);
  if (!is_lost || !std::ranges::all_of(fragments_, is_typed_file)) return nullptr;
  std::vector<std::shared_ptr<const Source>> current;
  for (const auto& source : sources_) current.push_back(source->listed_again());
  return plan_current_files(current, given_options_);
}

const Schema& Scanner::schema() const& noexcept { return plan_->schema(); }

Schema Scanner::stored_schema() const { return plan_->stored_schema(); }

std::vector<std::string> Scanner::notes() const {
  return dataset::with_text_notes(plan_->notes(), plan_->text_summary());
}

std::optional<TextSummary> Scanner::text_summary() const { return plan_->text_summary(); }

std::unique_ptr<Scan> Scanner::stream() const { return plan_->stream(false); }

Table Scanner::to_table() const {
  return dataset::run_on_current_files(
      plan_, [](const dataset::ScanPlan& plan) { return Table(*stream_joined(plan, dataset::Delivery::all_at_once)); });
}

std::uint64_t Scanner::count() const {
  return dataset::run_on_current_files(plan_, [](const dataset::ScanPlan& plan) {
    std::uint64_t rows = 0;
    const std::unique_ptr<Scan> scan = plan.stream(true);
    while (const std::optional<RecordBatch> batch = scan->next()) rows += batch->num_rows();
    return rows;
  });
}

Dataset Dataset::open(const std::string& source, const DatasetOptions& options) {
  return open(std::span(&source, 1), options);
}

Dataset Dataset::open(std::span<const std::string> sources, const DatasetOptions& options) {
  return Dataset(Sources{std::make_shared<dataset::Source>(sources, options)});
}

Dataset Dataset::open(std::initializer_list<std::string> sources, const DatasetOptions& options) {
  return open(std::span(sources.begin(), sources.size()), options);
}

Dataset Dataset::open(std::unique_ptr<InputStream> stream, const DatasetOptions& options) {
  return Dataset(Sources{std::make_shared<dataset::Source>(std::move(stream), options)});
}

Dataset::Dataset(std::shared_ptr<const Fragment> source, const std::string& name)
    : sources_{std::make_shared<dataset::Source>(std::move(source), name)} {}

Dataset::Dataset(Table table)
    : Dataset(std::make_shared<source::TableFragment>(std::move(table)), "the table in memory") {}

Dataset::Dataset(BatchStream batches)
    : Dataset(batches ? std::make_shared<source::StreamFragment>(std::move(batches)) : nullptr, "the stream") {}

Dataset Dataset::concatenate(const std::vector<Dataset>& parts) {
  if (parts.empty()) fail(ErrorKind::invalid_input, "a dataset needs a source");
  Sources sources;
  for (const Dataset& part : parts) sources.insert(sources.end(), part.sources_.begin(), part.sources_.end());
  return Dataset(std::move(sources));
}

std::vector<FileInfo> Dataset::files() const {
  std::vector<FileInfo> files;
  for (const auto& source : sources_) {
    for (dataset::DataFile& file : source->all_files()) {
      if (file.has_format() || file.file_system) files.push_back(std::move(file.info));
    }
  }
  return files;
}

std::vector<FileInfo> Dataset::skipped_files() const {
  std::vector<FileInfo> files;
  for (const auto& source : sources_) std::ranges::move(source->list_all().empty_files, std::back_inserter(files));
  return files;
}

Schema Dataset::schema() const { return scan().schema(); }

Scanner Dataset::scan(const ScanOptions& options) const {
  return Scanner(dataset::plan_current_files(sources_, options));
}

}  // namespace inlay
