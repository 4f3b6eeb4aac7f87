#include "parquet/write/page_encoder.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "base/bits.h"
#include "base/fail.h"
#include "encoding/rle_encoder.h"
#include "encoding/value_encoder.h"

namespace inlay::parquet {
namespace {

/// A header holds its body's size and checksum, so it is made last, and goes into room that was left before the body.
constexpr std::size_t header_room = 128;

std::int32_t checked_int32(std::size_t value) {
  if (value > INT32_MAX) fail(ErrorKind::limit, "a row does not fit in a page, which holds less than 2 GiB");
  return static_cast<std::int32_t>(value);
}

ByteVector start_page(std::size_t expected_size, const AllocatorPtr& allocator) {
  ByteVector page(header_room + expected_size, allocator);
  page.resize(header_room);
  return page;
}

/// `kept` as it is, and then `body` compressed.
ByteVector compress_page(const ColumnPlan& plan, Bytes kept, Bytes body, const AllocatorPtr& allocator) {
  const std::size_t bound = plan.codec != nullptr ? plan.codec->max_compressed_size(body.size()) : body.size();
  ByteVector page = start_page(kept.size() + bound, allocator);
  page.append(kept);
  if (plan.codec == nullptr) {
    page.append(body);
  } else {
    const std::size_t size = plan.codec->compress(body, {page.end(), bound}, plan.compression_level);
    page.resize(page.size() + size);
  }
  return page;
}

/// The body is `page` from `body_start` on, which leaves at least `header_room`.
StoredPage finish_page(ByteVector page, thrift::PageHeader& header, std::size_t uncompressed_size, Encoding encoding,
                       std::size_t body_start = header_room) {
  const Bytes body = Bytes(page).subspan(body_start);
  header.uncompressed_page_size = checked_int32(uncompressed_size);
  header.compressed_page_size = checked_int32(body.size());
  header.__set_crc(static_cast<std::int32_t>(crc32_of(body)));
  ByteVector header_bytes(page.allocator());
  header_bytes.reserve(header_room);
  write_thrift(header, header_bytes);
  const std::size_t header_size = header_bytes.size();
  assert(header_size <= header_room);
  const std::size_t start = body_start - header_size;
  std::memcpy(page.data() + start, header_bytes.data(), header_size);

  // The page is held until its row group ends, and should not hold much more memory than it needs.
  const std::size_t size = page.size() - start;
  if (page.capacity() > page.size() + size / 8) page.shrink_to_fit();
  return {page.finish().slice(start, size), header_size, header_size + uncompressed_size, encoding};
}

thrift::PageHeader data_page_header(const ColumnPlan& plan, const RawPage& page, Encoding encoding) {
  thrift::PageHeader header;
  if (plan.page_version == PageVersion::v1) {
    header.type = static_cast<std::int32_t>(PageKind::data);
    header.__isset.data_page_header = true;
    header.data_page_header.num_values = checked_int32(page.level_count);
    header.data_page_header.encoding = static_cast<std::int32_t>(encoding);
    header.data_page_header.definition_level_encoding = static_cast<std::int32_t>(Encoding::rle);
    header.data_page_header.repetition_level_encoding = static_cast<std::int32_t>(Encoding::rle);
    return header;
  }
  header.type = static_cast<std::int32_t>(PageKind::data_v2);
  header.__isset.data_page_header_v2 = true;
  header.data_page_header_v2.num_values = checked_int32(page.level_count);
  header.data_page_header_v2.num_nulls = checked_int32(page.level_count - page.value_count);
  header.data_page_header_v2.num_rows = checked_int32(page.rows);
  header.data_page_header_v2.encoding = static_cast<std::int32_t>(encoding);
  header.data_page_header_v2.repetition_levels_byte_length = checked_int32(page.repetition_size);
  header.data_page_header_v2.definition_levels_byte_length = checked_int32(page.levels.size() - page.repetition_size);
  header.data_page_header_v2.__set_is_compressed(plan.codec != nullptr);
  return header;
}

/// The levels and the encoded values, behind `header_room`.
ByteVector encode_body(const ColumnPlan& plan, const RawPage& page, Encoding encoding) {
  ByteVector bytes = start_page(page.levels.size() + page.value_bytes(), page.values.allocator());
  bytes.append(page.levels);
  if (encoding == Encoding::rle_dictionary) {
    encoding::append_indices(page.indices(), bytes);
  } else if (!page.string_sizes.empty()) {
    assert(encoding == Encoding::delta_length_byte_array);
    encoding::append_delta_length_byte_array(page.string_sizes, page.payload(), bytes);
  } else {
    encoding::append_encoded(encoding, plan.format, page.payload(), page.value_count, bytes);
  }
  return bytes;
}

}  // namespace

void RawPage::leave_headroom(std::size_t level_bytes) {
  assert(payload().empty());
  headroom = round_up(header_room + level_bytes + level_bytes / 4, Allocator::alignment);
  values.resize(headroom);
}

void RawPage::set_levels(const ColumnPlan& plan, Bytes repetition, Bytes definition) {
  const auto append = [&](Bytes run, int max_level) {
    if (max_level == 0) return;
    const std::size_t width = std::bit_width(static_cast<unsigned>(max_level));
    if (plan.page_version == PageVersion::v1) return encoding::append_rle_with_length(run, width, levels);
    encoding::append_rle(run, width, levels);
  };
  append(repetition, plan.column->max_repetition_level);
  repetition_size = levels.size();
  append(definition, plan.column->max_definition_level);
}

StoredPage encode_data_page(const ColumnPlan& plan, RawPage page, Encoding encoding) {
  const AllocatorPtr allocator = page.values.allocator();
  thrift::PageHeader header = data_page_header(plan, page, encoding);
  const std::size_t plain_size = page.levels.size() + page.payload().size();
  // Values are gathered in their PLAIN encoding, except that booleans are yet to be packed.
  const bool needs_no_encoding =
      encoding == Encoding::plain && plan.format.kind != encoding::ValueFormat::Kind::booleans;
  const bool are_levels_apart = plan.page_version == PageVersion::v2 || page.levels.empty();
  if (needs_no_encoding && are_levels_apart && plan.codec != nullptr) {
    return finish_page(compress_page(plan, page.levels, page.payload(), allocator), header, plain_size, encoding);
  }
  const bool is_in_place = needs_no_encoding && page.headroom >= header_room + page.levels.size();
  const std::size_t body_start = is_in_place ? page.headroom - page.levels.size() : header_room;
  ByteVector bytes = is_in_place ? std::move(page.values) : encode_body(plan, page, encoding);
  if (is_in_place) std::ranges::copy(page.levels, bytes.data() + body_start);
  const Bytes body = Bytes(bytes).subspan(body_start);
  // ALP is chosen by a chunk's first values, and later ones that are no decimals would grow by it.
  if (encoding == Encoding::alp && body.size() > plain_size && plan.direct_encodings.size() > 1) {
    return encode_data_page(plan, std::move(page), Encoding::plain);
  }
  if (plan.codec == nullptr) return finish_page(std::move(bytes), header, body.size(), encoding, body_start);
  const std::size_t kept = are_levels_apart ? page.levels.size() : 0;
  bytes = compress_page(plan, body.first(kept), body.subspan(kept), allocator);
  return finish_page(std::move(bytes), header, body.size(), encoding);
}

StoredPage encode_dictionary_page(const ColumnPlan& plan, Bytes plain, std::size_t entries,
                                  const AllocatorPtr& allocator) {
  thrift::PageHeader header;
  header.type = static_cast<std::int32_t>(PageKind::dictionary);
  header.__isset.dictionary_page_header = true;
  header.dictionary_page_header.num_values = checked_int32(entries);
  header.dictionary_page_header.encoding = static_cast<std::int32_t>(Encoding::plain);
  return finish_page(compress_page(plan, {}, plain, allocator), header, plain.size(), Encoding::plain);
}

std::size_t compressed_size_of(const ColumnPlan& plan, Bytes bytes, const AllocatorPtr& allocator) {
  return plan.codec == nullptr ? bytes.size() : compress_page(plan, {}, bytes, allocator).size() - header_room;
}

}  // namespace inlay::parquet
