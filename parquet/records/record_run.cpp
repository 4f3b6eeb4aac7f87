#include <inlay/detail/record_run.h>

#include <algorithm>

#include "base/bits.h"

namespace inlay::detail {

bool SpareSlot::store_fixed_bytes(ArrayBuilder& builder, std::size_t row, std::string_view bytes) noexcept {
  if (builder.type().id() != TypeId::fixed_binary || bytes.size() != builder.type().byte_width()) return false;
  std::ranges::copy(bytes_of(bytes), builder.values_.data() + row * bytes.size());
  return true;
}

void RecordRun::begin(Form form, std::size_t max_rows) noexcept {
  if (rows_to_skip_ != 0) {
    --rows_to_skip_;
    return;
  }
  for (const ArrayBuilder& column : rows_.children_) {
    const Layout layout = column.type().layout();
    const std::size_t width = layout == Layout::bits ? 1 : column.type().byte_width();
    const bool has_slots =
        width != 0 && (layout == Layout::bits || layout == Layout::fixed || layout == Layout::offsets);
    max_rows = std::min(max_rows, has_slots ? (column.values_.capacity() - column.values_.size()) / width : 0);
  }
  form_ = form;
  first_row_ = rows_.length_;
  next_row_ = first_row_;
  end_row_ = first_row_ + max_rows;
}

void RecordRun::commit() noexcept {
  constexpr std::size_t worthwhile_rows = 8;
  constexpr std::size_t max_pause_rows = 255;
  pause_rows_ = size() < worthwhile_rows ? std::min(2 * pause_rows_ + 1, max_pause_rows) : 0;
  rows_to_skip_ = pause_rows_;

  for (ArrayBuilder& column : rows_.children_) {
    const std::size_t covered_rows = column.validity_.size() * 8;
    // A row that the run gave up may have been marked.
    if (next_row_ < covered_rows) set_bit(column.validity_.data(), next_row_);
    if (first_row_ < covered_rows) {
      const BitSpan added{column.validity_.data(), first_row_, std::min(next_row_, covered_rows) - first_row_};
      column.null_count_ += added.size - count_set(added);
    }
    column.length_ = next_row_;
  }
  rows_.length_ = next_row_;
  rows_.truncate(next_row_);  // This recomputes the buffers' sizes from the new lengths.
  form_ = nullptr;
  first_row_ = next_row_;
}

}  // namespace inlay::detail
