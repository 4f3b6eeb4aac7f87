#pragma once

#include <inlay/file_format.h>

#include <memory>
#include <span>
#include <vector>

// Questions about a fragment's rows, answered by reading as few of them as possible.

namespace inlay::source {

/// Whether the fragment has a row for which `condition` is true. It reads no further than that row.
bool has_rows(std::shared_ptr<const Fragment> fragment, const Expression& condition = {});

/// For each of the columns, whether any of its rows is not null.
std::vector<bool> which_have_values(const std::shared_ptr<const Fragment>& fragment,
                                    std::span<const ColumnRef> columns);

}  // namespace inlay::source
