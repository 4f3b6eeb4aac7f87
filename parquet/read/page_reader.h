#pragma once

#include <cstddef>
#include <cstdint>

#include "parquet/read/leaf.h"
#include "parquet/read/page_walker.h"
#include "parquet/read/parquet_file.h"

namespace inlay::parquet {

/// A decompressed page. Its buffers are padded, and its levels are RLE runs without a length.
struct Page {
  Buffer repetitions{};
  Buffer definitions{};
  Buffer values{};
};

/// Walks the pages of a chunk in a file that has a footer, and decompresses them.
class PageReader : public PageWalker {
 public:
  PageReader(const ReadContext& context, const ChunkInfo& chunk, ChunkBytes& bytes) noexcept;

  /// A dictionary page may be cut short after `wanted_bytes`.
  Page load(const PageHeader& header, const ColumnDescriptor& column, std::size_t wanted_bytes = SIZE_MAX);
  /// Whether a data page's first repetition level is known to be 0. This decompresses only the start of the page.
  bool starts_with_row(const PageHeader& header, const ColumnDescriptor& column);

 private:
  Buffer decompress(const Buffer& stored, std::size_t size, std::size_t wanted = SIZE_MAX) const;
  Buffer take_levels(Buffer& body, int max_level, Encoding encoding, std::size_t count) const;

  const ReadContext& context_;
  const ChunkInfo& chunk_;
};

}  // namespace inlay::parquet
