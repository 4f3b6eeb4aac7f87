#include "parquet/write/page_encoder.h"

#include <bit>
#include <cassert>
#include <cstring>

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

StoredPage finish_page(ByteVector page, thrift::PageHeader& header, std::size_t uncompressed_size, Encoding encoding) {
  const Bytes body = Bytes(page).subspan(header_room);
  header.uncompressed_page_size = checked_int32(uncompressed_size);
  header.compressed_page_size = checked_int32(body.size());
  header.__set_crc(static_cast<std::int32_t>(crc32_of(body)));
  ByteVector header_bytes(page.allocator());
  header_bytes.reserve(header_room);
  write_thrift(header, header_bytes);
  const std::size_t header_size = header_bytes.size();
  assert(header_size <= header_room);
  const std::size_t start = header_room - header_size;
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

}  // namespace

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

StoredPage encode_data_page(const ColumnPlan& plan, const RawPage& page, Encoding encoding) {
  const AllocatorPtr& allocator = page.values.allocator();
  thrift::PageHeader header = data_page_header(plan, page, encoding);
  const bool are_levels_apart = plan.page_version == PageVersion::v2 || page.levels.empty();
  if (encoding == Encoding::plain && are_levels_apart && plan.format.kind != encoding::ValueFormat::Kind::booleans) {
    return finish_page(compress_page(plan, page.levels, page.values, allocator), header,
                       page.levels.size() + page.values.size(), encoding);
  }
  ByteVector bytes = start_page(page.levels.size() + page.value_bytes(), allocator);
  bytes.append(page.levels);
  if (encoding == Encoding::rle_dictionary) {
    encoding::append_indices(page.indices(), bytes);
  } else if (!page.string_sizes.empty()) {
    assert(encoding == Encoding::delta_length_byte_array);
    encoding::append_delta_length_byte_array(page.string_sizes, page.values, bytes);
  } else {
    encoding::append_encoded(encoding, plan.format, page.values, page.value_count, bytes);
  }
  const Bytes body = Bytes(bytes).subspan(header_room);
  // ALP is chosen by a chunk's first values, and later ones that are no decimals would grow by it.
  const bool has_grown = body.size() > page.levels.size() + page.values.size();
  if (encoding == Encoding::alp && has_grown && plan.direct_encodings.size() > 1) {
    return encode_data_page(plan, page, Encoding::plain);
  }
  const std::size_t kept = are_levels_apart ? page.levels.size() : 0;
  if (plan.codec != nullptr) bytes = compress_page(plan, body.first(kept), body.subspan(kept), allocator);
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
