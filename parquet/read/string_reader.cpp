#include "parquet/read/string_reader.h"

#include <algorithm>

#include "base/fail.h"
#include "base/utf8.h"

namespace inlay::parquet {
namespace {

using encoding::ByteSlice;
using encoding::SlicedBytes;

/// Checks whole stretches of the buffer, which is far quicker than checking each short value.
bool is_all_text(const SlicedBytes& values) {
  const auto& [buffer, slices, gap, longest] = values;
  if (gap == SlicedBytes::Gap::anything) {
    return std::ranges::all_of(slices,
                               [&](ByteSlice value) { return is_utf8(text_between(*values.buffer, value, value)); });
  }
  std::size_t first = 0;
  if (gap == SlicedBytes::Gap::nothing) {
    if (is_ascii(text_between(*buffer, slices.front(), slices.back()))) return true;
    bool is_cut_inside = false;
    for (const ByteSlice value : slices) {
      is_cut_inside |= is_utf8_continuation(buffer->text().data()[value.start]) & (value.size != 0);
    }
    if (is_cut_inside) return false;
  } else if (longest >= 0x80) {
    // A PLAIN length whose four bytes are all ASCII is valid UTF-8 itself, so only the others interrupt the check.
    for (std::size_t i = 1; i < slices.size(); ++i) {
      if ((slices[i].size & 0x8080'8080) == 0) continue;
      if (!is_utf8(text_between(*buffer, slices[first], slices[i - 1]))) return false;
      first = i;
    }
  }
  return is_utf8(text_between(*buffer, slices[first], slices.back()));
}

void check_utf8(const SlicedBytes& values) {
  if (values.slices.empty() || is_all_text(values)) return;
  for (const ByteSlice value : values.slices) {
    const std::string_view text = text_between(*values.buffer, value, value);
    if (!is_utf8(text)) fail(ErrorKind::corrupt, "the string {} is not valid UTF-8", quote(text));
  }
}

}  // namespace

void StringReader::start_page(Encoding encoding, const Buffer& values, bool carries_prefixes) {
  const encoding::ByteArrayDecoder* earlier = carries_prefixes ? decoder_.get() : nullptr;
  decoder_ = encoding::ByteArrayDecoder::create(encoding, values, allocator_, earlier);
  if (decoder_ == nullptr) fail_on_encoding(encoding, leaf_);
}

void StringReader::read(const encoding::SelectionVector& selection, BitSpan slots) {
  BlockOf<ByteSlice> scratch;
  const SlicedBytes values = decoder_->next(selection, scratch.items, budget_->left());
  if (leaf_.type.is_string()) check_utf8(values);
  if (values.slices.empty()) return append_nulls(slots.size);
  append(values, slots);
}

}  // namespace inlay::parquet
