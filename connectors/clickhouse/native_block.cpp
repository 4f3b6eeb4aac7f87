#include "connectors/clickhouse/native_block.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace inlay::clickhouse {
namespace {

using Kind = NativeType::Kind;

[[noreturn]] void fail_malformed(std::string_view what) {
  fail(ErrorKind::corrupt, "the server's reply is malformed: {}", what);
}

std::uint64_t size_of(std::uint64_t count, std::size_t width) {
  std::uint64_t size = 0;
  if (__builtin_mul_overflow(count, width, &size)) fail_malformed("a count is too large");
  return size;
}

}  // namespace

bool NativeReader::fill() {
  if (unread_.empty()) unread_ = Bytes(buffer_).first(stream_.read(buffer_));
  return !unread_.empty();
}

std::uint8_t NativeReader::take_byte() {
  if (!fill()) fail_malformed("it ends within a block");
  const std::uint8_t byte = unread_.front();
  unread_ = unread_.subspan(1);
  return byte;
}

std::uint64_t NativeReader::take_count() {
  std::uint64_t count = 0;
  for (int shift = 0; shift < 63; shift += 7) {
    const std::uint8_t byte = take_byte();
    count |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return count;
  }
  fail_malformed("a count is too large");
}

std::uint64_t NativeReader::take_word(std::size_t width) {
  std::uint64_t word = 0;
  for (std::size_t shift = 0; shift < 8 * width; shift += 8) word |= std::uint64_t{take_byte()} << shift;
  return word;
}

void NativeReader::append(std::uint64_t size, auto& out) {
  while (size != 0) {
    if (!fill()) fail_malformed("it ends within a block");
    const std::size_t count = std::min<std::uint64_t>(size, unread_.size());
    out.append(unread_.first(count));
    unread_ = unread_.subspan(count);
    size -= count;
  }
}

std::string NativeReader::take_text() {
  ByteVector text(allocator_);
  append(take_count(), text);
  return std::string(text_of(text));
}

bool NativeReader::next_block(std::optional<std::size_t> column_count) {
  rows_ = 0;
  types_.clear();
  columns_.clear();
  store_.emplace().allocator = allocator_;
  entry_store_.emplace().allocator = allocator_;
  if (!fill()) return false;
  const std::uint64_t count = take_count();
  const std::uint64_t rows = take_count();
  if ((rows != 0 || count != 0) && (count == 0 || count != column_count.value_or(count)))
    fail_malformed("a block has other columns");
  for (std::uint64_t i = 0; i < count; ++i) {
    take_text();  // The name.
    const std::string name = take_text();
    std::optional<NativeType> type = NativeType::parse(name);
    if (!type) fail_malformed(fmt::format("a column has the type {}", quote(name)));
    if (rows != 0) skip_prefixes(*type);
    columns_.push_back(read_column(*type, rows, *store_));
    types_.push_back(std::move(*type));
  }
  rows_ = rows;
  return true;
}

/// Before any of a column's values stands the version of each of its dictionaries.
void NativeReader::skip_prefixes(const NativeType& type) {
  if (type.kind == Kind::low_cardinality && take_word() != 1) fail_malformed("a dictionary has an unknown version");
  for (const NativeType& child : type.children) skip_prefixes(child);
}

NativeColumn NativeReader::read_column(const NativeType& type, std::uint64_t rows, BlockStore& store) {
  NativeColumn column{BlockBytes(store), BlockBytes(store)};
  if (rows == 0) return column;
  switch (type.kind) {
    case Kind::string: read_strings(rows, column); break;
    case Kind::array:
    case Kind::map: read_items(type, rows, column); break;
    case Kind::low_cardinality: read_dictionary(type, rows, column); break;
    default:
      append(size_of(rows, type.kind == Kind::nullable ? 1 : type.width), column.bytes);
      for (const NativeType& child : type.children) column.children.push_back(read_column(child, rows, store));
  }
  return column;
}

void NativeReader::read_strings(std::uint64_t rows, NativeColumn& column) {
  for (std::uint64_t row = 0; row < rows; ++row) {
    append(take_count(), column.bytes);
    column.ends.append_word(column.bytes.size());
  }
}

void NativeReader::read_items(const NativeType& type, std::uint64_t rows, NativeColumn& column) {
  std::uint64_t items = 0;
  for (std::uint64_t row = 0; row < rows; ++row) {
    const std::uint64_t end = take_word();
    if (end < std::exchange(items, end)) fail_malformed("the offsets of arrays fall");
    column.ends.append_word(end);
  }
  column.children.push_back(read_column(type.children[0], items, *store_));
}

/// Where the entries are nullable, the first stands for null, and they are stored as if they were not.
void NativeReader::read_dictionary(const NativeType& type, std::uint64_t rows, NativeColumn& column) {
  constexpr std::uint64_t is_shared = 1 << 8;
  constexpr std::uint64_t has_own_entries = 1 << 9;
  const std::uint64_t flags = take_word();
  if ((flags & (is_shared | has_own_entries)) != has_own_entries || (flags & 0xFF) > 3)
    fail_malformed("a dictionary is of an unknown kind");
  const std::size_t index_width = std::size_t{1} << (flags & 0xFF);
  const NativeType& entries = type.children[0];
  const std::uint64_t entry_count = take_word();
  column.children.push_back(
      read_column(entries.kind == Kind::nullable ? entries.children[0] : entries, entry_count, *entry_store_));
  if (take_word() != rows) fail_malformed("a dictionary has another number of rows");
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t index = take_word(index_width);
    if (index >= entry_count) fail_malformed("an index lies outside its dictionary");
    column.ends.append_word(index);
  }
}

}  // namespace inlay::clickhouse
