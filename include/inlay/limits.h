#pragma once

#include <cstddef>

namespace inlay {

/// Input past one of these is refused with ErrorKind::limit before it costs time or memory. docs/limits.md says what
/// each covers, and how far it can be raised.
struct Limits {
  int max_nesting = 200;
  std::size_t max_columns = 1'000'000;
  std::size_t max_footer_bytes = std::size_t{1} << 30;
  std::size_t max_page_bytes = (std::size_t{1} << 31) - 1;
  std::size_t max_record_bytes = std::size_t{1} << 30;
};

}  // namespace inlay
