#pragma once

#include <inlay/dataset.h>

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "dataset/filter_reducer.h"
#include "dataset/row_choice.h"
#include "dataset/selection.h"

namespace inlay::dataset {

/// What a Scanner has settled. Its streams share it, and only `revise` changes it.
class ScanPlan : public std::enable_shared_from_this<ScanPlan> {
 public:
  using Sources = std::span<const std::shared_ptr<const Source>>;
  /// What a split carries, so that its rows have the whole scan's schema.
  struct Schemas {
    Schema merged{};  ///< The top-level fields that the columns and the filter need, whole.
    Schema output{};  ///< Before any renaming.
    bool matches_field_ids = false;
  };

  /// With `may_revise`, the first rows may decide the schema, and the caller must call `revise` after its one scan.
  ScanPlan(Sources sources, const ScanOptions& options, bool may_revise);
  /// For a split, whose schemas are settled.
  ScanPlan(std::vector<PlannedFragment> fragments, Schemas schemas, ScanOptions options,
           const DatasetOptions& settings);

  const Schema& schema() const noexcept { return named_output_; }
  Schema stored_schema() const { return with_new_names(output_with(StringLayout::offsets)); }
  const Schemas& schemas() const noexcept { return schemas_; }
  const ScanOptions& options() const noexcept { return options_; }
  const AllocatorPtr& allocator() const noexcept { return allocator_; }
  const OpenContext& open_context() const noexcept { return context_; }
  std::span<const PlannedFragment> fragments() const noexcept { return fragments_; }
  bool picks_by_position() const noexcept { return options_.limit || !row_choice_.empty(); }
  std::size_t files_skipped() const noexcept { return files_skipped_; }
  std::optional<TextSummary> text_summary() const { return tally_->total(); }
  std::vector<std::string> notes() const { return notes_->all(); }

  /// For a copy: adds a note if a file has a pandas RangeIndex of its own that the output cannot keep.
  void note_lost_row_labels(bool are_rows_regrouped) const;

  /// Whether a late value has changed the schema, so that the rows so far are void and must be scanned again.
  bool revise();

  /// A plan of the files that are there now, if `error` is about one that a commit has removed from a folder. Null
  /// otherwise, and for text, whose rows are counted and reported as they are read.
  std::shared_ptr<ScanPlan> replanned_after(const Error& error) const;

  /// The two steps of Scanner::narrowed. The second is for the copy that the first returns. It changes nothing and
  /// returns false if the result's columns are not the sources' own, or its rows are picked by their position.
  std::shared_ptr<ScanPlan> with_resources(int threads, const AllocatorPtr& allocator) const;
  bool narrow(const ScanOptions& options);

  /// As in Scanner.
  std::vector<Scanner::Piece> pieces() const;
  /// With `no_columns`, the batches only count rows.
  std::unique_ptr<Scan> stream(bool no_columns) const;
  /// One fragment's rows under the scan's schema, up to the scan's limit. Null if the filter keeps none, whatever they
  /// are. `allocator`, unless it is null, takes the place of the scan's.
  std::unique_ptr<Scan> scan_fragment(const PlannedFragment& planned, bool no_columns, int threads,
                                      const AllocatorPtr& allocator) const;

 private:
  ScanPlan(ScanOptions options, const DatasetOptions& settings);
  void add_fragments(Selection& selection);
  std::size_t max_fragments_at_once() const;
  void open_fragments(bool needs_all_fields);
  void match_by_field_ids(Sources sources, bool has_all_files);
  Schema schema_of_last_file(const Source& source) const;
  void use_field_names(std::shared_ptr<const FieldNames> names);
  void collect_notes();
  std::vector<Schema> schemas_in_use(const std::set<std::string>& disputed) const;
  Schema bind_with_notes(const PlannedFragment& planned) const;
  Schema merge_schemas(Sources sources, std::span<const Selection> selections, bool needs_all_fields) const;
  void compare_keys_as_numbers(std::span<const Selection> selections);
  bool has_all_columns() const;
  Schema with_true_rows(const Schema& schema) const;
  Schema with_new_names(const Schema& schema) const;
  Schema output_with(StringLayout strings) const;
  void settle_output();

  std::vector<std::shared_ptr<const Source>> sources_;  // None for a split.
  const ScanOptions given_options_;
  ScanOptions options_;
  RowChoice row_choice_;
  AllocatorPtr allocator_;
  OpenContext context_;
  std::vector<std::string> needed_names_;
  std::shared_ptr<TextTally> tally_ = std::make_shared<TextTally>();
  std::shared_ptr<Notes> notes_ = std::make_shared<Notes>();
  std::vector<PlannedFragment> fragments_;
  std::size_t files_skipped_ = 0;
  bool keeps_dictionaries_ = false;  // As in ScanRequest.
  Schemas schemas_;
  Schema named_output_;
  std::optional<FilterReducer> reducer_;
};

/// Returns what `run` makes of a plan. While it fails for a file that a commit has removed, it is run with a new plan.
template <class Plan, class Run>
auto run_on_current_files(std::shared_ptr<Plan> plan, const Run& run) {
  constexpr int max_attempts = 20;
  for (int attempt = 1;; ++attempt) {
    try {
      return run(*plan);
    } catch (const Error& error) {
      plan = attempt == max_attempts ? nullptr : plan->replanned_after(error);
      if (!plan) throw;
    }
  }
}

/// Plans a scan. If a commit has removed files since they were listed, it lists again and plans with the new ones.
std::shared_ptr<ScanPlan> plan_current_files(ScanPlan::Sources sources, const ScanOptions& options,
                                             bool may_revise = false);

}  // namespace inlay::dataset
