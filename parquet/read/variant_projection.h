#pragma once

#include "parquet/read/projection.h"

namespace inlay::parquet {

/// Wants the columns of the Variant `node` that it takes to make `projected`, which compute::project put in its place.
void want_of_variant(ChosenField& field, const FieldNode& node, const Field& projected, const IsAllNull& is_all_null);

/// Whether a column below `node` is a part of a Variant.
bool lies_in_variant(const FieldNode& node, std::size_t column) noexcept;

/// The quickest layout to read a part of a Variant in, for a scan that asks for `wanted`.
StringLayout layout_in_variant(const FieldNode& leaf, bool is_whole, StringLayout wanted) noexcept;

/// The field `stored` with each Variant as `projected`, which has the same shape above them, has it.
Field with_projected_variants(Field stored, const Field& projected, StringLayout strings);

}  // namespace inlay::parquet
