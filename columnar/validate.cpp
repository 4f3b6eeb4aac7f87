#include "columnar/validate.h"

#include <algorithm>

#include "base/tasks.h"
#include "base/utf8.h"
#include "columnar/layouts.h"
#include "columnar/views.h"

namespace inlay {
namespace {

[[noreturn]] void fail_at_row(std::size_t row, std::string message) {
  throw Error(ErrorKind::invalid_input, std::move(message), {.row = static_cast<std::int64_t>(row)});
}

/// The first and the last have been checked, so rising offsets are all in range.
template <class Offset>
void validate_offsets(std::span<const Offset> offsets) {
  unsigned falls = 0;
  for (std::size_t i = 1; i < offsets.size(); ++i) falls |= offsets[i] < offsets[i - 1] ? 1U : 0U;
  for (std::size_t i = 1; falls != 0 && i < offsets.size(); ++i) {
    if (offsets[i] < offsets[i - 1]) fail_at_row(i - 1, "the row ends before it starts");
  }
}

[[noreturn]] void fail_not_utf8(std::size_t row, std::string_view text) {
  fail_at_row(row, fmt::format("{} is not valid UTF-8", quote(text)));
}

/// Valid text that is cut only between characters is valid in every piece.
template <class Offset>
bool is_text_in_bulk(std::string_view bytes, std::span<const Offset> offsets) {
  const std::size_t end = offsets.back();
  const std::string_view text = bytes.substr(offsets.front(), end - offsets.front());
  if (is_ascii(text)) return true;
  bool is_cut_inside = false;
  for (const Offset offset : offsets) {
    is_cut_inside |= static_cast<std::size_t>(offset) < end && is_utf8_continuation(bytes[offset]);
  }
  return !is_cut_inside && is_utf8(text);
}

/// Calls `check(first, count)` for blocks of rows that stay in cache, and throws what the first that fails throws.
void check_in_blocks(std::size_t rows, int threads, const std::function<void(std::size_t, std::size_t)>& check) {
  constexpr std::size_t block_rows = most_views_checked_at_once;
  constexpr std::size_t task_rows = 32 * block_rows;
  parallel_for(ceil_div(rows, task_rows), threads, [&](std::size_t task) {
    const std::size_t end = std::min(rows, (task + 1) * task_rows);
    for (std::size_t first = task * task_rows; first < end; first += block_rows)
      check(first, std::min(block_rows, end - first));
  });
}

/// Null rows may hold any bytes, so a block that fails is read row by row.
template <class Offset>
void validate_strings(const Array& array, int threads) {
  check_in_blocks(array.length(), threads, [&](std::size_t first, std::size_t count) {
    if (is_text_in_bulk(array.parts().buffers[1].text(), array.unchecked_offsets<Offset>().subspan(first, count + 1)))
      return;
    for (std::size_t row = first; row < first + count; ++row) {
      if (!array.is_null(row) && !is_utf8(array.bytes_at(row))) fail_not_utf8(row, array.bytes_at(row));
    }
  });
}

[[noreturn]] void refuse_view(const Array& array, std::size_t row, std::span<const Buffer> buffers) {
  const BinaryView& view = array.unchecked_values<BinaryView>()[row];
  if (are_valid_views({&view, 1}, buffers, false)) fail_not_utf8(row, array.bytes_at(row));
  const bool is_inside = static_cast<std::uint32_t>(view.size) <= BinaryView::max_inline ||
                         (static_cast<std::size_t>(view.buffer) < buffers.size() && view.offset >= 0 && view.size > 0 &&
                          static_cast<std::size_t>(view.offset) + view.size <= buffers[view.buffer].size());
  fail_at_row(row, is_inside ? "the view has a wrong prefix or padding" : "the view lies outside its buffers");
}

/// Null rows may hold any views, so a block that fails is read row by row.
void validate_views(const Array& array, int threads) {
  const std::span<const Buffer> buffers = std::span(array.parts().buffers).subspan(1);
  const auto are_valid = [&](std::size_t first, std::size_t count) {
    return are_valid_views(array.unchecked_values<BinaryView>().subspan(first, count), buffers,
                           array.type().is_string());
  };
  check_in_blocks(array.length(), threads, [&](std::size_t first, std::size_t count) {
    if (are_valid(first, count)) return;
    for (std::size_t row = first; row < first + count; ++row) {
      if (!array.is_null(row) && !are_valid(row, 1)) refuse_view(array, row, buffers);
    }
  });
}

template <class Index>
void validate_indices(const Array& array) {
  const std::span<const Index> indices = array.unchecked_values<Index>();
  const std::size_t size = array.dictionary().length();
  Index least = 0;
  Index greatest = 0;
  for (const Index index : indices) {
    least = std::min(least, index);
    greatest = std::max(greatest, index);
  }
  if (least == 0 && static_cast<std::size_t>(greatest) < size) return;
  for_each_valid_row(array, [&](std::size_t row) {
    if (static_cast<std::size_t>(indices[row]) >= size) {
      fail_at_row(row, fmt::format("index {} lies outside a dictionary of {}", indices[row], size));
    }
  });
}

}  // namespace

void validate_span(const Array& array) {
  const ItemRange span = spanned_by(array);
  const bool is_list = array.type().is_list();
  const std::size_t available = is_list ? array.items().length() : array.parts().buffers[1].size();
  if (span.first > available || span.count > available - span.first) {
    fail(ErrorKind::invalid_input, "an array's offsets lie outside its {} {}", available, is_list ? "items" : "bytes");
  }
}

void validate_null_count(const Array& array) {
  if (array.validity().data != nullptr && array.length() - count_set(array.validity()) != array.null_count()) {
    fail(ErrorKind::invalid_input, "the null count of {} disagrees with the validity bitmap", array.null_count());
  }
}

void validate_top_level(const Array& array, int threads) {
  const DataType& type = array.type();
  validate_null_count(array);
  if (has_offsets(type.layout())) {
    validate_span(array);  // Making an array checks this, and slicing one does not.
    visit_offset(type, [&]<class Offset>(Offset) {
      validate_offsets(array.unchecked_offsets<Offset>());
      if (type.is_string()) validate_strings<Offset>(array, threads);
    });
  } else if (type.layout() == Layout::views) {
    validate_views(array, threads);
  } else if (type.layout() == Layout::dictionary) {
    visit_integer(type.index_type(), [&]<class Index>(Index) { validate_indices<Index>(array); });
  }
}

void validate_own_rows(const Array& array) {
  validate_top_level(array);
  if (array.type().id() == TypeId::dictionary) array.dictionary().validate();
  for (std::size_t i = 0; i < array.type().fields().size(); ++i) {
    validate_own_rows(array.type().is_list() ? spanned_items(array) : array.field(i));
  }
}

void Array::validate() const {
  for (const Array& child : parts_->children) child.validate();
  validate_top_level(*this);
}

}  // namespace inlay
