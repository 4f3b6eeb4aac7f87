#pragma once

#include <inlay/data_type.h>

#include "formats/avro/schema.h"

// The part of Avro's schema resolution that a dataset does not do for every format: aliases and defaults.

namespace inlay::avro {

/// Whether some field has an alias, or a default other than null.
bool needs_resolution(const Type& reader);

/// The writer's row, in which each field that the reader knows by an alias has the reader's name, and each field that
/// only the reader has is its default. Of the row's own fields only those in `wanted` get one, since a partition's
/// folder may supply the others. Throws ErrorKind::invalid_input for a default that is no value of its type.
TypePtr resolve_row(const TypePtr& writer, const Type& reader, const Schema& wanted);

}  // namespace inlay::avro
