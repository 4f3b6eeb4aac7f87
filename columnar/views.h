#pragma once

#include <inlay/array.h>

#include <span>
#include <vector>

// Work on many of Arrow's string views at once. Short and long values are mixed at random in real text, so these do not
// branch on a value's size.

namespace inlay {

/// A view for each row of a valid array with 32-bit offsets. The long ones point into its bytes, as buffer 0.
Buffer views_of(const Array& strings, const AllocatorPtr& allocator);

/// The reverse: the buffers of `type`, which has offsets, for a valid array that ByteValues suits.
std::vector<Buffer> offsets_and_bytes_of(const Array& strings, const DataType& type, const AllocatorPtr& allocator);

constexpr std::size_t most_views_checked_at_once = 512;

/// Whether every view lies within `buffers`, has the right prefix or padding, and with `is_text` holds UTF-8.
bool are_valid_views(std::span<const BinaryView> views, std::span<const Buffer> buffers, bool is_text) noexcept;

}  // namespace inlay
