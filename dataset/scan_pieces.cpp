// A scan as pieces that share nothing, so that each thread of a query engine can decode the rows that it works on.

#include <algorithm>
#include <numeric>

#include "base/bits.h"
#include "base/fail.h"
#include "base/tasks.h"
#include "dataset/memory_limit.h"
#include "dataset/scan_plan.h"

namespace inlay {
namespace dataset {
namespace {

/// A piece opens its columns and reads their dictionaries anew, which fewer rows would not repay.
constexpr std::uint64_t least_piece_rows = 1 << 17;
/// A batch should still be in the processor's cache when it is used. A filter leaves fewer rows of each.
constexpr std::size_t piece_batch_rows = 1 << 14;
constexpr std::size_t filtered_piece_batch_rows = 1 << 16;

/// Some rows of one file: all, those of some of its parts, or a range within one part.
struct PieceOfFile {
  const PlannedFragment* planned;
  double stored_bytes;
  std::optional<std::vector<std::size_t>> parts{};
  std::optional<std::vector<RowRange>> rows{};
};

/// Joins a file's small parts, and cuts those that have more than `most_bytes`.
void cut_file(const PlannedFragment& planned, double most_bytes, std::vector<PieceOfFile>& pieces) {
  const auto file_bytes = static_cast<double>(planned.stored_bytes());
  const std::vector<std::uint64_t> parts =
      planned.fragment ? planned.fragment->part_rows() : std::vector<std::uint64_t>();
  const std::uint64_t file_rows = std::reduce(parts.begin(), parts.end());
  if (file_rows < 2 * least_piece_rows) return pieces.push_back({&planned, file_bytes});

  const double row_bytes = file_bytes / static_cast<double>(file_rows);
  std::uint64_t first_row = 0;
  std::uint64_t joined_rows = least_piece_rows;  // Those of the last piece, as long as it may grow.
  for (std::size_t part = 0; part < parts.size(); first_row += parts[part++]) {
    const std::uint64_t rows = parts[part];
    const double bytes = row_bytes * static_cast<double>(rows);
    const std::uint64_t cuts = std::min(static_cast<std::uint64_t>(bytes / most_bytes) + 1, rows / least_piece_rows);
    if (cuts > 1 && planned.fragment->selects_rows()) {
      const std::uint64_t step = ceil_div(rows, cuts);
      for (std::uint64_t row = 0; row < rows; row += step) {
        pieces.push_back({&planned, bytes / static_cast<double>(cuts), std::vector{part},
                          std::vector{RowRange{first_row + row, std::min(step, rows - row)}}});
      }
      joined_rows = least_piece_rows;
      continue;
    }
    if (joined_rows >= least_piece_rows) {
      pieces.push_back({&planned, 0, std::vector<std::size_t>()});
      joined_rows = 0;
    }
    pieces.back().parts->push_back(part);
    pieces.back().stored_bytes += bytes;
    joined_rows += rows;
  }
}

bool has_list(const DataType& type) {
  return type.is_nested() &&
         (type.id() != TypeId::structure || std::ranges::any_of(type.fields(), has_list, &Field::type));
}

/// Opens its file at the first call.
Scanner::Piece reader_of(std::shared_ptr<const ScanPlan> plan, PieceOfFile piece) {
  return [plan = std::move(plan), piece = std::move(piece), scan = std::shared_ptr<Scan>()]() mutable {
    return in_file(piece.planned->first().info.path, [&] {
      if (!scan) {
        PlannedFragment planned = *piece.planned;
        planned.parts = piece.parts;
        planned.rows = piece.rows;
        scan = plan->scan_fragment(planned, false, 1, nullptr);
      }
      return scan ? scan->next() : std::nullopt;
    });
  };
}

}  // namespace

std::vector<Scanner::Piece> ScanPlan::pieces() const {
  // A stream overlaps the round trips to a store, cuts text where its rows end, and shares out a limit on memory.
  const auto is_local_binary_file = [](const PlannedFragment& planned) {
    return planned.first().is_file() && !planned.first().is_text() && !planned.first().has_latency();
  };
  if (picks_by_position() || !options_.rename.empty() || limit_of(allocator_) < limit_of(nullptr) ||
      !std::ranges::all_of(fragments_, is_local_binary_file)) {
    return {};
  }
  const auto plan = std::make_shared<ScanPlan>(*this);
  plan->keeps_dictionaries_ = true;
  plan->options_.batch_rows =
      std::min(options_.batch_rows, options_.filter.empty() ? piece_batch_rows : filtered_piece_batch_rows);

  const int threads = resolve_threads(options_.threads);
  double share = 1;  // Of one thread, in stored bytes.
  for (const PlannedFragment& planned : fragments_) share += static_cast<double>(planned.stored_bytes()) / threads;
  // Only by decoding the pages before it is a row found in a list.
  const bool cuts_parts = threads > 1 && std::ranges::none_of(schema().fields(), has_list, &Field::type);
  std::vector<PieceOfFile> cut;
  for (const PlannedFragment& planned : plan->fragments_)
    cut_file(planned, cuts_parts ? share / 2 : 2 * share * threads, cut);

  constexpr double small_bytes = 1 << 20;
  if (std::ranges::any_of(cut,
                          [&](const PieceOfFile& piece) { return piece.stored_bytes > std::max(share, small_bytes); }))
    return {};
  std::vector<Scanner::Piece> pieces;
  for (PieceOfFile& piece : cut) pieces.push_back(reader_of(plan, std::move(piece)));
  return pieces;
}

}  // namespace dataset

std::vector<Scanner::Piece> Scanner::pieces() const { return plan_->pieces(); }

}  // namespace inlay
