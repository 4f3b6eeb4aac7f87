#pragma once

#include <inlay/record_batch.h>

#include <span>
#include <vector>

namespace inlay {

/// The arrays that one column has in each of the batches.
std::vector<Array> chunks_of(std::span<const RecordBatch> batches, std::size_t column);

}  // namespace inlay
