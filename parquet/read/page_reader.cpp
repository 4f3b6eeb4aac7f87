#include "parquet/read/page_reader.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/bits.h"
#include "base/fail.h"
#include "compression/codec.h"
#include "encoding/rle_decoder.h"

namespace inlay::parquet {
namespace {

// parquet-mr before 1.2.9 left the dictionary page's header out of the chunk's size.
constexpr std::size_t chunk_size_slack = 100;

const Codec& codec_of_pages(CompressionCodec codec) {
  if (codec == CompressionCodec::lzo) fail(ErrorKind::unsupported, "the LZO codec is not supported");
  const std::optional<BlockFormat> format = info_of(codec).format;
  if (!format) fail(ErrorKind::unsupported, "the pages have the unknown codec {}", static_cast<int>(codec));
  return Codec::get(*format);
}

Buffer take_front(Buffer& body, std::size_t size) {
  if (size > body.size()) fail(ErrorKind::corrupt, "the levels run past the end of the page");
  Buffer front = body.slice(0, size);
  body = body.slice(size, body.size() - size);
  return front;
}

}  // namespace

PageReader::PageReader(const ReadContext& context, const ChunkInfo& chunk, ChunkBytes& bytes) noexcept
    : PageWalker(bytes, {.chunk = chunk.pages,
                         .end = std::min(chunk.pages.offset + chunk.pages.length + chunk_size_slack,
                                         context.file->footer().offset()),
                         .verify_checksums = context.verify_checksums,
                         .seal = &context.file->footer().seal(),
                         .max_page_bytes = context.limits.max_page_bytes,
                         .cipher = chunk.cipher ? &*chunk.cipher : nullptr}),
      context_(context),
      chunk_(chunk) {}

Buffer PageReader::decompress(const Buffer& stored, std::size_t size, std::size_t wanted) const {
  if (chunk_.codec == CompressionCodec::uncompressed) return stored;
  const Codec& codec = codec_of_pages(chunk_.codec);
  if (codec.is_stored_uncompressed(stored.bytes(), size)) return stored.slice(stored.size() - size, size);
  codec.check_claimed_size(stored.bytes(), size);
  ByteVector content(size, context_.allocator);
  if (wanted < size) {
    codec.decompress_prefix(stored.bytes(), content, wanted);
    content.resize(wanted);
  } else if (size != 0) {
    codec.decompress(stored.bytes(), content);
  }
  return content.finish();
}

Buffer PageReader::take_levels(Buffer& body, int max_level, Encoding encoding, std::size_t count) const {
  if (max_level == 0) return {};
  if (encoding == Encoding::rle) {
    const Buffer length = take_front(body, sizeof(std::uint32_t));
    return take_front(body, inlay::load<std::uint32_t>(length.data()));
  }
  if (encoding != Encoding::bit_packed) {
    fail(ErrorKind::unsupported, "the levels have the unknown encoding {}", static_cast<int>(encoding));
  }
  const unsigned width = std::bit_width(static_cast<unsigned>(max_level));
  return encoding::repack_legacy_levels(take_front(body, bytes_for_bits(count * width)).bytes(), count, width,
                                        context_.allocator);
}

bool PageReader::starts_with_row(const PageHeader& header, const ColumnDescriptor& column) {
  constexpr std::size_t enough_bytes = 4096;  // A page that is large for its few, long values has few levels.
  const bool is_v2 = header.kind == PageKind::data_v2;
  if (header.num_values == 0 || (!is_v2 && header.repetition_encoding != Encoding::rle)) return false;
  Buffer body = stored_body(header);
  if (!is_v2) body = decompress(body, header.uncompressed_size, enough_bytes);
  const std::size_t size =
      is_v2 ? header.repetition_bytes : inlay::load<std::uint32_t>(take_front(body, sizeof(std::uint32_t)).data());
  if (size > body.size()) return false;
  std::array<std::uint8_t, Allocator::padding> levels{};
  encoding::RleDecoder runs(body.bytes().first(size),
                            std::bit_width(static_cast<unsigned>(column.max_repetition_level)));
  return runs.read_bytes(1, levels.data()) == 0;
}

Page PageReader::load(const PageHeader& header, const ColumnDescriptor& column, std::size_t wanted_bytes) {
  const std::size_t size = header.uncompressed_size;
  Buffer body = stored_body(header);
  const std::size_t stored_size = body.size();
  // Without a codec, nothing else would notice a page that was decrypted with the wrong cipher.
  if (chunk_.cipher && chunk_.codec == CompressionCodec::uncompressed && stored_size != size) {
    fail(ErrorKind::corrupt, "the page at byte {} has another size than its header says", header.offset);
  }
  Page page;
  if (header.kind == PageKind::data_v2) {
    page.repetitions = take_front(body, header.repetition_bytes);
    page.definitions = take_front(body, header.definition_bytes);
    const bool is_compressed = header.is_compressed || context_.file->quirks().compresses_all_v2_pages();
    page.values = is_compressed ? decompress(body, size - (stored_size - body.size())) : body;
    return page;
  }
  page.values = decompress(body, size, wanted_bytes);
  if (header.kind == PageKind::data) {
    const std::size_t count = header.num_values;
    page.repetitions = take_levels(page.values, column.max_repetition_level, header.repetition_encoding, count);
    page.definitions = take_levels(page.values, column.max_definition_level, header.definition_encoding, count);
  }
  return page;
}

}  // namespace inlay::parquet
