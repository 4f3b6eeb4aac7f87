#pragma once

#include <inlay/encoding.h>

#include "encoding/value_block.h"

namespace inlay::encoding {

/// Appends a page's values in any encoding but a dictionary's. `plain` holds `count` of them in plain form, in pooled
/// memory, and the format must allow the encoding for their type.
void append_encoded(Encoding encoding, ValueFormat format, Bytes plain, std::size_t count, ByteVector& out);

/// The same for DELTA_LENGTH_BYTE_ARRAY, from strings that `append_apart` has kept in nearly that form.
void append_delta_length_byte_array(std::span<const std::uint32_t> sizes, Bytes bytes, ByteVector& out);

}  // namespace inlay::encoding
