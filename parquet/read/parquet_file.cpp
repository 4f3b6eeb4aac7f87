#include "parquet/read/parquet_file.h"

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"
#include "metadata/geoarrow.h"
#include "metadata/schema_metadata.h"
#include "parquet/format/arrow_schema.h"
#include "parquet/format/bloom_filter.h"
#include "parquet/format/statistics_trust.h"
#include "parquet/format/thrift_codec.h"
#include "parquet/read/file_schemas.h"

namespace inlay::parquet {
namespace {

constexpr std::int64_t bloom_header_room = 256;

/// Other programs look for a coordinate system in the field, and Parquet may keep it under a key of the footer.
/// Returns whether there was one.
bool define_coordinate_systems(FieldNode& node, const Footer& footer) {
  bool has_changed = false;
  for (FieldNode& child : node.children) has_changed |= define_coordinate_systems(child, footer);
  if (has_changed) {
    const Schema children = schema_of(node.children);
    node.field.type = node.field.type.with_fields({children.fields().begin(), children.fields().end()});
  }
  const std::optional<std::string> key = metadata::geoarrow::crs_key(node.field);
  if (!key) return has_changed;
  const auto entry = std::ranges::find(footer.key_values(), *key, &Footer::KeyValue::key);
  if (entry != footer.key_values().end()) metadata::geoarrow::define_crs(node.field, entry->value);
  return true;
}

void describe_encodings(const thrift::ColumnMetaData& stored, const Quirks& quirks, ChunkInfo& chunk) {
  const auto has = [&](Encoding encoding) { return std::ranges::count(stored.encodings, static_cast<int>(encoding)); };
  chunk.has_dictionary = has(Encoding::rle_dictionary) != 0 || has(Encoding::plain_dictionary) != 0;
  chunk.carries_prefixes = has(Encoding::delta_byte_array) != 0 && quirks.carries_prefixes_across_pages();
  if (stored.encoding_stats.empty()) {
    // PLAIN_DICTIONARY stands for the dictionary page too, so a PLAIN beside it can only be a data page.
    const std::size_t known = has(Encoding::plain_dictionary) + has(Encoding::rle) + has(Encoding::bit_packed);
    chunk.is_all_dictionary = chunk.has_dictionary && known == stored.encodings.size();
    return;
  }
  chunk.data_pages = 0;
  chunk.is_all_dictionary = chunk.has_dictionary;
  for (const thrift::PageEncodingStats& pages : stored.encoding_stats) {
    if (!is_data_page(PageKind{pages.page_type}) || pages.count <= 0) continue;
    *chunk.data_pages += pages.count;
    chunk.is_all_dictionary &= is_dictionary_encoding(Encoding{pages.encoding});
  }
}

/// An index is optional, so one that lies outside the file's data counts as missing.
ByteRange index_range(const Footer& footer, std::int64_t offset, std::int64_t length) {
  const auto end = static_cast<std::int64_t>(footer.offset());
  if (offset <= 0 || length <= 0 || offset > end || length > end - offset) return {};
  return {static_cast<std::uint64_t>(offset), static_cast<std::size_t>(length)};
}

}  // namespace

void check_value_count(const ChunkInfo& chunk, const ColumnDescriptor& column, std::int64_t rows) {
  if (column.max_repetition_level == 0 ? chunk.num_values != rows : chunk.num_values < rows) {
    fail(ErrorKind::corrupt, "the column chunk has {} values for {} rows", chunk.num_values, rows);
  }
}

ParquetFile::ParquetFile(std::shared_ptr<const RandomAccessFile> bytes, bool verify_checksums, const Limits& limits,
                         AllocatorPtr allocator, const Decryption& decryption)
    : bytes_(std::move(bytes)),
      verify_checksums_(verify_checksums),
      limits_(limits),
      allocator_(allocator ? std::move(allocator) : AllocatorPtr(Allocator::root())),
      footer_(*bytes_, verify_checksums, limits, allocator_, decryption),
      quirks_(footer_.created_by(), footer_.key_values()),
      schemas_(FileSchemas::for_footer(footer_, limits)) {}

const MessageType& ParquetFile::message_type() const {
  const std::lock_guard lock(schemas_->mutex);
  if (!schemas_->message_type) schemas_->message_type = footer_.parse_schema();
  return *schemas_->message_type;
}

const Schema& ParquetFile::hints() const {
  const std::lock_guard lock(schemas_->mutex);
  if (!schemas_->hints) {
    const auto stored = std::ranges::find(footer_.key_values(), arrow_schema_key, &Footer::KeyValue::key);
    if (stored != footer_.key_values().end()) schemas_->hints = decode_arrow_schema(stored->value, limits_);
    if (!schemas_->hints) schemas_->hints.emplace();
  }
  return *schemas_->hints;
}

const Field* ParquetFile::hint_for(std::size_t field) const {
  const Schema& stored = hints();
  return field < stored.size() && stored[field].name == footer_.fields()[field].name ? &stored[field] : nullptr;
}

FieldNode ParquetFile::map_field(const SchemaNode& node, std::size_t field) const {
  const std::size_t first_column = footer_.fields()[field].first_column;
  FieldNode mapped = quirks_.is_from_spark()
                         ? parquet::map_field(with_int96_as_instants(node), first_column, hint_for(field))
                         : parquet::map_field(node, first_column, hint_for(field));
  define_coordinate_systems(mapped, footer_);
  return mapped;
}

Leaf ParquetFile::leaf(std::size_t column, const ColumnDescriptor& stored, DataType type) const {
  return {.column = column,
          .descriptor = stored,
          .type = std::move(type),
          .is_spark_int96 = quirks_.is_spark_int96(stored),
          .legacy_calendar = quirks_.legacy_calendar_of(stored)};
}

Metadata ParquetFile::schema_metadata() const {
  Metadata entries;
  std::unordered_set<std::string_view> keys = {arrow_schema_key};
  for (const auto& [key, value] : footer_.key_values()) {
    if (key != arrow_schema_key) entries.emplace_back(key, value);
    keys.insert(key);
  }
  // arrow-rs keeps a schema's metadata only in the stored schema.
  std::ranges::copy_if(hints().metadata(), std::back_inserter(entries),
                       [&](const auto& entry) { return !keys.contains(entry.first); });
  return metadata::without_legacy_calendar(std::move(entries));
}

const Schema& ParquetFile::arrow_schema(Schema (*make)(const ParquetFile&)) const {
  const std::lock_guard lock(schemas_->mutex);
  if (!schemas_->arrow_schema) schemas_->arrow_schema = make(*this);
  return *schemas_->arrow_schema;
}

ChunkInfo ParquetFile::chunk(std::size_t row_group, std::size_t column) const {
  std::optional<ModuleCipher> cipher;
  const thrift::ColumnChunk parsed = footer_.parse_chunk(row_group, column, &cipher);
  const thrift::ColumnMetaData& stored = parsed.meta_data;
  if (stored.num_values < 0) fail(ErrorKind::corrupt, "the column chunk has a negative number of values");
  ChunkInfo chunk{.pages = footer_.pages_of(stored),
                  .codec = CompressionCodec{stored.codec},
                  .num_values = stored.num_values,
                  .uncompressed_size = std::max<std::int64_t>(stored.total_uncompressed_size, 0),
                  .offset_index = index_range(footer_, parsed.offset_index_offset, parsed.offset_index_length),
                  .column_index = index_range(footer_, parsed.column_index_offset, parsed.column_index_length),
                  .is_bloom_length_known = stored.bloom_filter_length > 0,
                  .cipher = std::move(cipher)};
  if (stored.bloom_filter_offset > 0) {
    const std::int64_t room = static_cast<std::int64_t>(footer_.offset()) - stored.bloom_filter_offset;
    chunk.bloom_filter =
        index_range(footer_, stored.bloom_filter_offset,
                    chunk.is_bloom_length_known ? stored.bloom_filter_length : std::min(bloom_header_room, room));
  }
  describe_encodings(stored, quirks_, chunk);
  return chunk;
}

ColumnOrder ParquetFile::column_order(std::size_t column) const {
  return column_order_of(footer_.parse_column_order(column));
}

Statistics ParquetFile::statistics(std::size_t row_group, std::size_t column, const ColumnDescriptor& stored) const {
  return StatisticsTrust(quirks_, stored, column_order(column))
      .of_chunk(footer_.parse_chunk(row_group, column).meta_data);
}

template <class Index>
Index ParquetFile::read_index(const ChunkInfo& chunk) const {
  constexpr bool has_offsets = std::is_same_v<Index, thrift::OffsetIndex>;
  const ByteRange range = has_offsets ? chunk.offset_index : chunk.column_index;
  Buffer stored = bytes_->read(range, allocator_);
  if (chunk.cipher) {
    const Module module = has_offsets ? Module::offset_index : Module::column_index;
    stored = chunk.cipher->decrypt(module, stored.bytes(), range.offset, allocator_);
  } else {
    footer_.seal().check(range.offset, stored.bytes(), has_offsets ? "offset index" : "column index");
  }
  Bytes input = stored.bytes();
  return read_thrift<Index>(input);
}

template thrift::OffsetIndex ParquetFile::read_index(const ChunkInfo& chunk) const;
template thrift::ColumnIndex ParquetFile::read_index(const ChunkInfo& chunk) const;

std::vector<PageLocation> ParquetFile::read_offset_index(const ChunkInfo& chunk, std::int64_t rows) const {
  std::vector<PageLocation> pages;
  if (chunk.offset_index.length == 0) return pages;
  const auto index = read_index<thrift::OffsetIndex>(chunk);
  const auto chunk_end = static_cast<std::int64_t>(chunk.pages.offset + chunk.pages.length);
  auto earliest = static_cast<std::int64_t>(chunk.pages.offset);
  pages.reserve(index.page_locations.size());
  for (const thrift::PageLocation& page : index.page_locations) {
    const bool is_inside = page.offset >= earliest && page.compressed_page_size > 0 &&
                           page.compressed_page_size <= chunk_end - page.offset;
    const bool rises = pages.empty() ? page.first_row_index == 0 : page.first_row_index >= pages.back().first_row;
    if (!is_inside || !rises || page.first_row_index > rows) {
      fail(ErrorKind::corrupt, "the offset index does not fit its column chunk at page {}", pages.size());
    }
    pages.push_back({static_cast<std::uint64_t>(page.offset), static_cast<std::size_t>(page.compressed_page_size),
                     page.first_row_index});
    earliest = page.offset + page.compressed_page_size;
  }
  return pages;
}

std::span<const PageLocation> ParquetFile::cached_offset_index(const ChunkInfo& chunk, std::int64_t rows) const {
  if (chunk.offset_index.length == 0) return {};
  const std::array<std::uint64_t, 5> key = {chunk.offset_index.offset, chunk.offset_index.length, chunk.pages.offset,
                                            chunk.pages.length, static_cast<std::uint64_t>(rows)};
  std::unique_lock lock(mutex_);
  if (const auto found = offset_indexes_.find(key); found != offset_indexes_.end()) return found->second;
  lock.unlock();
  std::vector<PageLocation> pages = read_offset_index(chunk, rows);
  lock.lock();
  return offset_indexes_.try_emplace(key, std::move(pages)).first->second;
}

PageIndex ParquetFile::read_page_index(const ChunkInfo& chunk, std::span<const PageLocation> pages, std::size_t column,
                                       const ColumnDescriptor& stored) const {
  PageIndex index;
  index.pages.reserve(pages.size());
  for (const PageLocation& page : pages) {
    index.pages.push_back(
        {static_cast<std::int64_t>(page.offset), static_cast<std::int32_t>(page.size), page.first_row});
  }
  if (chunk.column_index.length == 0) return index;
  const auto bounds = read_index<thrift::ColumnIndex>(chunk);
  const StatisticsTrust trust(quirks_, stored, column_order(column));
  if (!trust.accepts(bounds, pages.size())) return index;
  for (std::size_t page = 0; page < pages.size(); ++page) trust.describe_page(bounds, page, index.pages[page]);
  const BoundaryOrder order{bounds.boundary_order};
  if (order == BoundaryOrder::ascending || order == BoundaryOrder::descending) index.order = order;
  return index;
}

std::optional<BloomFilter> ParquetFile::read_bloom_filter(const ChunkInfo& chunk) const {
  Buffer bitset = read_bloom_bitset(chunk);
  return bitset.empty() ? std::nullopt : std::optional(BloomFilter(std::move(bitset)));
}

Buffer ParquetFile::decrypt_bloom_filter(const ChunkInfo& chunk) const {
  const std::uint64_t offset = chunk.bloom_filter.offset;
  const Buffer start = bytes_->read(chunk.bloom_filter, allocator_);
  const std::size_t header_size = std::min(ModuleCipher::stored_size(start.bytes()), start.size());
  Buffer bitset = start.slice(header_size, start.size() - header_size);
  if (!chunk.is_bloom_length_known) {
    const std::size_t room = footer_.offset() - offset - header_size;
    bitset =
        bytes_->read({offset + header_size, std::min(ModuleCipher::stored_size(bitset.bytes()), room)}, allocator_);
  }
  const ModuleCipher& cipher = *chunk.cipher;
  const Buffer header =
      cipher.decrypt(Module::bloom_filter_header, start.bytes().first(header_size), offset, allocator_);
  Bytes padding = header.bytes();  // parquet-java encrypts the whole buffer that it has serialised a struct into.
  read_thrift<thrift::BloomFilterHeader>(padding);
  ByteVector filter(allocator_);
  filter.append(header.bytes().first(header.size() - padding.size()));
  filter.append(cipher.decrypt(Module::bloom_filter_bitset, bitset.bytes(), offset, allocator_).bytes());
  return filter.finish();
}

Buffer ParquetFile::read_bloom_bitset(const ChunkInfo& chunk) const {
  if (chunk.bloom_filter.length == 0) return {};
  const std::uint64_t offset = chunk.bloom_filter.offset;
  const bool is_whole = chunk.is_bloom_length_known || chunk.cipher;
  Buffer stored = chunk.cipher ? decrypt_bloom_filter(chunk) : bytes_->read(chunk.bloom_filter, allocator_);
  if (is_whole && !chunk.cipher) footer_.seal().check(offset, stored.bytes(), "bloom filter");
  Bytes input = stored.bytes();
  const auto header = read_thrift<thrift::BloomFilterHeader>(input);
  if (!header.algorithm.__isset.BLOCK || !header.hash.__isset.XXHASH || !header.compression.__isset.UNCOMPRESSED) {
    return {};
  }
  const auto size = static_cast<std::size_t>(header.numBytes);
  if (header.numBytes <= 0 || size % bloom_block_size != 0 || (is_whole && size > input.size())) {
    fail(ErrorKind::corrupt, "a bloom filter cannot have {} bytes", header.numBytes);
  }
  const std::size_t header_size = stored.size() - input.size();
  if (!is_whole) {
    const auto length = static_cast<std::int64_t>(header_size + size);
    stored = bytes_->read(footer_.checked_range(static_cast<std::int64_t>(offset), length, "bloom filter"), allocator_);
    footer_.seal().check(offset, stored.bytes(), "bloom filter");
  }
  return stored.slice(header_size, size);
}

}  // namespace inlay::parquet
