#pragma once

#include <inlay/array.h>

namespace inlay {

/// Array::validate without the children, for callers that walk the tree and check a shared dictionary only once.
/// The rows of a long array of strings are shared among `threads`.
void validate_top_level(const Array& array, int threads = 1);

/// Array::validate, without the parts of children that other slices of the array use.
INLAY_API void validate_own_rows(const Array& array);

/// The part of `validate_top_level` which checks that the first and the last offset are in range.
void validate_span(const Array& array);

/// The part of `validate_top_level` which compares the null count with the validity.
void validate_null_count(const Array& array);

}  // namespace inlay
