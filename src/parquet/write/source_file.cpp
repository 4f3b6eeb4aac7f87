#include "parquet/write/source_file.h"

#include <algorithm>

#include "base/fail.h"
#include "parquet/format/arrow_schema.h"
#include "parquet/format/constants.h"
#include "parquet/format/statistics_trust.h"
#include "parquet/write/page_walk.h"

namespace inlay::parquet {
namespace {

/// One field as schema text, without its children.
std::string declaration_of(SchemaNode node) {
  const bool is_group = node.is_group();
  std::string text = MessageType("m", {std::move(node)}).to_string();
  text.erase(0, text.find_first_not_of(' ', text.find('\n') + 1));
  text.erase(text.find('\n') - (is_group ? 2 : 1));
  return text;
}

void check_same_nodes(std::span<const SchemaNode> expected, std::span<const SchemaNode> given,
                      std::vector<std::string>& path) {
  const auto [ours, theirs] = std::ranges::mismatch(expected, given);
  if (ours == expected.end() && theirs == given.end()) return;
  path.push_back((theirs != given.end() ? theirs : ours)->name);
  std::string difference = ours == expected.end() ? "the field is an extra one" : "the field is missing";
  if (ours != expected.end() && theirs != given.end()) {
    if (ours->name == theirs->name && ours->is_group() && theirs->is_group()) {
      check_same_nodes(ours->children, theirs->children, path);
    }
    difference = fmt::format("it has `{}` in place of `{}`", printable(declaration_of(*theirs)),
                             printable(declaration_of(*ours)));
  }
  throw Error(ErrorKind::invalid_input, "the schema differs: " + difference,
              {.column = ColumnDescriptor{.path = path}.dotted_path()});
}

/// Readers judge statistics by their file's writer and column orders, and the copy has inlay's.
void keep_trusted(const StatisticsTrust& trust, thrift::Statistics& stored) {
  const Statistics judged = trust.of_chunk(stored);
  auto& has = stored.__isset;
  has.null_count = judged.null_count.has_value();
  if (judged.are_bounds_trusted) return;
  has.min_value = has.max_value = has.legacy_min = has.legacy_max = has.is_min_exact = has.is_max_exact = false;
}

/// The column index without what cannot be trusted, or nothing.
Buffer trusted_part_of(const Buffer& stored, std::size_t pages, const StatisticsTrust& trust,
                       const AllocatorPtr& allocator) {
  Bytes input = stored.bytes();
  auto index = read_thrift<thrift::ColumnIndex>(input);
  if (!trust.accepts(index, pages)) return {};
  bool are_counts_trusted = true;
  for (std::size_t number = 0; number < pages; ++number) {
    PageIndex::Page page;
    trust.describe_page(index, number, page);
    if (!page.is_all_null && !page.statistics.are_bounds_trusted) return {};
    are_counts_trusted &= page.statistics.null_count.has_value() == index.__isset.null_counts;
  }
  if (are_counts_trusted) return stored;
  index.__isset.null_counts = false;
  ByteVector bytes(allocator);
  write_thrift(index, bytes);
  return bytes.finish();
}

bool keeps_meaning(const DataType& declared, const DataType& given) noexcept {
  const TypeId id = declared.id();
  if (id == TypeId::fixed_list) return given.id() == id && given.list_size() == declared.list_size();
  const bool counts_seconds = (id == TypeId::timestamp || id == TypeId::time32) && declared.unit() == TimeUnit::seconds;
  return (id != TypeId::duration && !counts_seconds) || (given.id() == id && given.unit() == declared.unit());
}

}  // namespace

struct SourceFile::Chunk {
  thrift::ColumnChunk chunk;
  ByteRange pages;
  ByteRange bloom_filter;
};

SourceFile::SourceFile(std::shared_ptr<RandomAccessFile> file, const Limits& limits, const AllocatorPtr& allocator)
    : file_(std::move(file)),
      limits_(limits),
      allocator_(allocator),
      footer_(in_file(file_->name(), [&] { return Footer(*file_, true, limits, allocator); })),
      schema_(in_file(file_->name(), [&] { return footer_.parse_schema(); })) {}

Metadata SourceFile::metadata() const {
  Metadata metadata;
  for (const Footer::KeyValue& entry : footer_.key_values()) metadata.emplace_back(entry.key, entry.value);
  return metadata;
}

std::vector<FieldNode> SourceFile::fields() const {
  const auto stored = std::ranges::find(footer_.key_values(), arrow_schema_key, &Footer::KeyValue::key);
  const std::optional<Schema> hint =
      stored != footer_.key_values().end() ? decode_arrow_schema(stored->value, limits_) : std::nullopt;
  return map_fields(schema_, hint ? &*hint : nullptr);
}

std::size_t SourceFile::row_group_count() const noexcept {
  return std::ranges::count_if(footer_.row_groups(), [](const Footer::RowGroup& group) { return group.num_rows != 0; });
}

SourceFile::Chunk SourceFile::find_chunk(std::size_t row_group, std::size_t column) const {
  Chunk found{footer_.parse_chunk(row_group, column), {}, {}};
  const thrift::ColumnMetaData& metadata = found.chunk.metadata;
  found.pages = footer_.pages_of(metadata);
  if (std::ranges::count(metadata.encodings, static_cast<int>(Encoding::delta_byte_array)) != 0 &&
      WriterVersion(footer_.created_by()).may_be_early_java()) {
    fail(ErrorKind::unsupported, "readers can decode these pages only knowing who wrote them; convert the file first");
  }
  if (!metadata.__isset.bloom_filter_offset || metadata.bloom_filter_offset == 0) return found;

  // Old writers leave the length out, so it is taken from the filter's header.
  constexpr std::size_t max_header_bytes = 256;
  const std::uint64_t start = footer_.checked_range(metadata.bloom_filter_offset, 0, "bloom filter").offset;
  const Buffer front =
      file_->read({start, std::min<std::size_t>(max_header_bytes, footer_.offset() - start)}, allocator_);
  Bytes rest = front.bytes();
  const std::uint32_t bitset_size = read_thrift<thrift::BloomFilterHeader>(rest).num_bytes;
  found.bloom_filter =
      footer_.checked_range(metadata.bloom_filter_offset,
                            static_cast<std::int64_t>(front.size() - rest.size() + bitset_size), "bloom filter");
  return found;
}

Buffer SourceFile::read_part(ByteRange range, std::string_view what) const {
  Buffer part = file_->read(range, allocator_);
  footer_.seal().check(range.offset, part.bytes(), what);
  return part;
}

void SourceFile::copy_chunk(const Chunk& source, std::size_t column, FileAssembler& assembler) const {
  const auto shift = static_cast<std::int64_t>(assembler.ledger().size - source.pages.offset);
  walk_pages(*file_, source.pages, allocator_, [&](const WalkedPage& page) {
    footer_.seal().check(page.offset, page.bytes.first(page.header_size), "page header");
    assembler.add_page(page.bytes, page.header_size, page.header.page_type == static_cast<int>(PageKind::dictionary));
  });
  const auto read_index = [&](std::int64_t offset, std::int64_t length, std::string_view what) {
    return length != 0 ? read_part(footer_.checked_range(offset, length, what), what) : Buffer();
  };
  Buffer column_index = read_index(source.chunk.column_index_offset, source.chunk.column_index_length, "column index");
  const Buffer offsets = read_index(source.chunk.offset_index_offset, source.chunk.offset_index_length, "offset index");
  thrift::OffsetIndex offset_index;
  if (Bytes bytes = offsets.bytes(); !bytes.empty()) offset_index = read_thrift<thrift::OffsetIndex>(bytes);
  for (thrift::PageLocation& page : offset_index.pages) {
    footer_.checked_range(page.offset, page.stored_size, "page");
    page.offset += shift;
  }

  thrift::ColumnChunk copy;
  copy.__set_metadata(source.chunk.metadata);
  copy.metadata.__isset.bloom_filter_offset = copy.metadata.__isset.bloom_filter_length = false;
  const StatisticsTrust trust(WriterVersion(footer_.created_by()), schema_.columns()[column],
                              column_order_of(footer_.parse_column_order(column)));
  keep_trusted(trust, copy.metadata.statistics);
  if (!column_index.empty()) column_index = trusted_part_of(column_index, offset_index.pages.size(), trust, allocator_);
  assembler.end_chunk(std::move(copy), column_index.bytes(), offset_index);
}

void SourceFile::copy_row_group(std::size_t row_group, FileAssembler& assembler, bool is_recoverable) const {
  const auto for_each_column = [&](const auto& action) {
    for (std::size_t column = 0; column < schema_.columns().size(); ++column) {
      const auto place = [&] {
        return Place{.file = file_->name(),
                     .row_group = static_cast<std::int64_t>(row_group),
                     .column = schema_.columns()[column].dotted_path()};
      };
      at_place(place, [&] { action(column); });
    }
  };
  std::vector<Chunk> chunks;
  std::uint64_t size = 0;
  for_each_column([&](std::size_t column) {
    const Chunk& chunk = chunks.emplace_back(find_chunk(row_group, column));
    size += chunk.pages.length + chunk.bloom_filter.length;
  });
  assembler.begin_row_group(is_recoverable ? std::optional(size) : std::nullopt);
  for_each_column([&](std::size_t column) { copy_chunk(chunks[column], column, assembler); });
  for_each_column([&](std::size_t column) {
    const ByteRange range = chunks[column].bloom_filter;
    if (range.length != 0) assembler.add_bloom_filter(column, read_part(range, "bloom filter").bytes());
  });
  assembler.end_row_group(footer_.row_groups()[row_group].num_rows,
                          in_file(file_->name(), [&] { return footer_.parse_sorting_columns(row_group); }));
}

void SourceFile::copy_to(FileAssembler& assembler, bool is_recoverable) const {
  for (std::size_t row_group = 0; row_group < footer_.row_groups().size(); ++row_group) {
    if (footer_.row_groups()[row_group].num_rows != 0) copy_row_group(row_group, assembler, is_recoverable);
  }
}

void check_same_schema(const MessageType& expected, const MessageType& given) {
  std::vector<std::string> path;
  check_same_nodes(expected.fields(), given.fields(), path);
}

void check_same_meaning(std::span<const FieldNode> declared, std::span<const FieldNode> given) {
  for (std::size_t i = 0; i < declared.size(); ++i) {
    check_same_meaning(declared[i].children, given[i].children);
    const DataType& wanted = declared[i].field.type.value_type();
    const DataType& type = given[i].field.type.value_type();
    if (!keeps_meaning(wanted, type)) {
      throw Error(ErrorKind::invalid_input,
                  fmt::format("the schema differs: it has {} in place of {}", printable(type.to_string()),
                              printable(wanted.to_string())),
                  {.column = declared[i].field.name});
    }
  }
}

void set_entry(Metadata& metadata, std::string key, std::string value) {
  const auto entry = std::ranges::find(metadata, key, &Metadata::value_type::first);
  if (entry != metadata.end()) {
    entry->second = std::move(value);
  } else {
    metadata.emplace_back(std::move(key), std::move(value));
  }
}

}  // namespace inlay::parquet
