#pragma once

#include <inlay/array.h>
#include <inlay/variant.h>

#include <optional>

namespace inlay::variant {

/// A Variant column of a `typed_value` alone, whose `shredded_type` is `type`, with the same null rows. It is several
/// times quicker than unshredding row by row. Nothing for objects, arrays and the few other cases that need that.
std::optional<Array> encode_primitives(const Array& typed, VariantType type, const AllocatorPtr& allocator);

}  // namespace inlay::variant
