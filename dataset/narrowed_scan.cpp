// Further scans of what a Scanner has settled, for a query engine that learns only later what it needs.

#include <algorithm>
#include <numeric>

#include "dataset/memory_limit.h"
#include "dataset/scan_plan.h"

namespace inlay {
namespace {

/// The result of a scan, as a source of its own.
class ScanResult final : public Fragment {
 public:
  explicit ScanResult(Scanner scanner) : scanner_(std::move(scanner)) {}
  Schema schema() const override { return scanner_.schema(); }
  BatchStream read() const override { return scanner_.stream(); }
  bool has_keys() const { return scanner_.has_keys(); }

 private:
  Scanner scanner_;
};

}  // namespace

std::shared_ptr<dataset::ScanPlan> dataset::ScanPlan::with_resources(int threads, const AllocatorPtr& allocator) const {
  auto plan = std::make_shared<ScanPlan>(*this);
  plan->sources_.clear();  // Planning anew could change the types.
  if (threads != 0) plan->options_.threads = plan->context_.threads = threads;
  if (limit_of(allocator) < limit_of(allocator_)) plan->allocator_ = allocator;
  plan->options_.read_ahead_bytes = std::min(options_.read_ahead_bytes, limit_of(plan->allocator_) / 4);
  return plan;
}

bool dataset::ScanPlan::narrow(const ScanOptions& options) {
  const auto is_whole = [&](const Field& field) {
    const std::optional<std::size_t> index = schemas_.merged.find(field.name);
    return index && schemas_.merged[*index].type == field.type;
  };
  if (picks_by_position() || !options_.rename.empty()) return false;
  if (const Schema stored = stored_schema(); !std::ranges::all_of(stored.fields(), is_whole)) return false;
  if (!options.columns.empty()) options_.columns = options.columns;
  if (!options.filter.empty()) {
    options_.filter = options_.filter.empty() ? options.filter : options_.filter && options.filter;
  }
  const auto decodes_strings = [](const PlannedFragment& planned) {
    return planned.first().is_file() && !planned.first().is_text();
  };
  if (std::ranges::all_of(fragments_, decodes_strings)) options_.strings = options.strings;
  settle_output();
  return true;
}

Scanner Scanner::narrowed(const ScanOptions& options, const AllocatorPtr& allocator) const {
  // The plan knows columns that this scan has left out, and which are not to come back.
  compute::project(schema(), options.columns);
  const compute::BoundFilter checked(options.filter, schema());
  const std::shared_ptr<dataset::ScanPlan> plan = plan_->with_resources(options.threads, allocator);
  if (plan->narrow(options)) return Scanner(plan);
  return Dataset(std::make_shared<ScanResult>(Scanner(plan)), "the scan")
      .scan({.columns = options.columns, .filter = options.filter, .threads = 1});
}

bool Scanner::has_keys() const {
  return std::ranges::any_of(plan_->fragments(), [](const dataset::PlannedFragment& planned) {
    const auto* const result = dynamic_cast<const ScanResult*>(planned.first().fragment.get());
    return result != nullptr ? result->has_keys() : !planned.first().options->decryption.keys.empty();
  });
}

std::optional<std::uint64_t> Scanner::estimated_rows() const {
  constexpr std::uint64_t usual_row_bytes = 32;
  std::uint64_t total = 0;
  for (const dataset::PlannedFragment& planned : plan_->fragments()) {
    const auto parts = planned.fragment ? planned.fragment->part_rows() : std::vector<std::uint64_t>();
    if (parts.empty() && !planned.first().is_file()) return plan_->options().limit;
    total += parts.empty() ? planned.stored_bytes() / usual_row_bytes : std::reduce(parts.begin(), parts.end());
  }
  return std::min(total, plan_->options().limit.value_or(total));
}

}  // namespace inlay
