#include "parquet/read/column_reader.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <tuple>
#include <utility>

#include "base/fail.h"
#include "base/prefetch.h"
#include "encoding/bit_select.h"
#include "encoding/rearrange.h"

namespace inlay::parquet {
namespace {

constexpr std::size_t few_rows = 256;
/// It is worth some work not to hold a page of this size together with another.
constexpr std::size_t huge_page_bytes = std::size_t{256} << 20;

BitSpan levels_at_least(Bytes levels, int threshold, BlockBits& scratch) {
  scratch.items[levels.size() / 64] = 0;
  pack_at_least(levels, static_cast<std::uint8_t>(threshold), reinterpret_cast<std::uint8_t*>(scratch.items));
  return encoding::bits_in(scratch.items, levels.size());
}

std::size_t count_present(BitSpan bits, std::size_t size) { return bits.data != nullptr ? count_set(bits) : size; }

/// The first set bit from `first` on, or the size.
std::size_t next_wanted(BitSpan wanted, std::size_t first) {
  if (wanted.data == nullptr) return first;
  for (; first < wanted.size; first += 64) {
    if (const std::uint64_t word = word_at(wanted, first); word != 0) return first + std::countr_zero(word);
  }
  return wanted.size;
}

/// The end of the last set bit from `first` on that comes before a long gap. `first` is set.
std::size_t end_of_cluster(BitSpan wanted, std::size_t first) {
  constexpr std::size_t long_gap = 512;
  std::size_t end = first + 1;
  for (; first < wanted.size && first < end + long_gap; first += 64) {
    if (const std::uint64_t word = word_at(wanted, first); word != 0) end = first + std::bit_width(word);
  }
  return end;
}

/// The position of the set bit that has `skipped` others before it.
std::size_t nth_set_bit(BitSpan bits, std::size_t skipped) {
  std::size_t first = 0;
  for (; skipped >= static_cast<std::size_t>(std::popcount(word_at(bits, first))); first += 64) {
    skipped -= std::popcount(word_at(bits, first));
  }
  std::uint64_t word = word_at(bits, first);
  for (; skipped != 0; --skipped) word &= word - 1;
  return first + std::countr_zero(word);
}

[[noreturn]] void fail_on_missing_rows() { fail(ErrorKind::corrupt, "the pages have fewer rows than the row group"); }
[[noreturn]] void fail_on_extra_rows() { fail(ErrorKind::corrupt, "the pages have more rows than the row group"); }
[[noreturn]] void fail_on_wrong_index() { fail(ErrorKind::corrupt, "the offset index disagrees with the pages"); }

}  // namespace

ColumnReader::ColumnReader(ChunkSource& chunk)
    : chunk_(chunk),
      leaf_(chunk.leaf()),
      pages_(chunk.new_page_reader()),
      next_offset_(chunk.info().pages.offset),
      values_(ValueReader::create(leaf_, chunk.context().allocator)),
      repetitions_(chunk.context().allocator),
      definitions_(chunk.context().allocator),
      validity_(chunk.context().allocator),
      kept_repetitions_(chunk.context().allocator),
      kept_definitions_(chunk.context().allocator) {}

LeafRows ColumnReader::read(const RowSelection& selection, ByteBudget& budget) {
  return at_place([this] { return chunk_.place(); },
                  [&] {
                    budget_ = &budget;
                    begin(selection);
                    if (leaf_.descriptor.max_repetition_level == 0) {
                      read_unrepeated(selection);
                    } else {
                      read_repeated(selection);
                    }
                    return finish();
                  });
}

void ColumnReader::begin(const RowSelection& selection) {
  assert(selection.rows.first >= row_ && selection.rows.end <= chunk_.rows());
  asked_ = selection.rows;
  wants_every_row_ = selection.wanted.data == nullptr;
  wants_few_rows_ = selection.count <= few_rows;
  slots_ = 0;
  nulls_ = 0;
  bytes_in_lists_ = 0;
  std::size_t levels = selection.count;
  if (leaf_.descriptor.max_repetition_level != 0) {
    constexpr double max_reserved_bytes = 32 << 20;  // In bytes. The footer's counts are not proven yet.
    const double per_row = static_cast<double>(chunk_.info().num_values) / static_cast<double>(chunk_.rows());
    levels = static_cast<std::size_t>(std::min(1.05 * per_row * static_cast<double>(levels) + 16,
                                               max_reserved_bytes / static_cast<double>(leaf_.type.byte_width() + 1)));
    if (leaf_.keeps_levels) kept_repetitions_.reserve(levels);
  }
  if (leaf_.keeps_levels) kept_definitions_.reserve(levels);
  values_->begin(levels, *budget_, selection.stores);
  prefetch_dictionary(levels);
}

/// Since the last batch, other columns may have evicted the dictionary from the processor's cache.
void ColumnReader::prefetch_dictionary(std::size_t look_ups) const noexcept {
  const Layout layout = leaf_.type.layout();
  if (!dictionary_ || !index_runs_ || layout == Layout::dictionary) return;
  for (const Buffer& entries : dictionary_->parts().buffers) {
    prefetch_table(entries.bytes(), look_ups);
    if (layout == Layout::views) return;  // They are copied without their bytes.
  }
}

LeafRows ColumnReader::finish() {
  encoding::finish_streaming();
  chunk_.note_pages_seen(next_page_);
  return {values_->finish({.length = slots_, .null_count = nulls_, .validity = validity_.finish()}),
          kept_definitions_.finish(), kept_repetitions_.finish()};
}

std::optional<PageHeader> ColumnReader::next_data_header() {
  const ChunkInfo& info = chunk_.info();
  const std::span<const PageLocation> index = chunk_.pages();
  if (index.empty() ? levels_in_headers_ >= info.num_values : next_page_ == index.size()) return std::nullopt;
  if (!index.empty()) next_offset_ = index[next_page_].offset;
  while (next_offset_ < info.pages.offset + info.pages.length) {
    const PageHeader header = pages_.header_at(next_offset_, next_page_, index.empty() ? 0 : index[next_page_].size);
    next_offset_ = header.end();
    if (!is_data_page(header.kind)) continue;
    if (!index.empty() && index[next_page_].first_row != row_) fail_on_wrong_index();
    ++next_page_;
    levels_in_headers_ += header.num_values;
    return header;
  }
  return std::nullopt;
}

void ColumnReader::open_page(const PageHeader& header) {
  const ColumnDescriptor& column = leaf_.descriptor;
  const std::int64_t end_row =
      chunk_.pages().empty() ? row_ + header.num_values : chunk_.rows_of_page(next_page_ - 1).end;
  const bool is_sequential = wants_every_row_ && row_ >= asked_.first && end_row > row_;
  pages_.expect_pages(is_sequential ? ceil_div(asked_.end - row_, end_row - row_) : 1);
  page_ = {};
  if (dictionary_ && !is_dictionary_encoding(header.encoding) &&
      std::cmp_greater_equal(header.uncompressed_size, huge_page_bytes)) {
    dictionary_.reset();  // Writers do not go back to a dictionary that they have given up.
    chunk_.release_dictionary();
  }
  page_ = chunk_.load(pages_, header, row_ < asked_.first || end_row > asked_.end);
  undecoded_ = header.num_values;
  const auto width_of = [](int max_level) { return std::bit_width(static_cast<unsigned>(max_level)); };
  repetition_runs_ = encoding::RleDecoder(page_.repetitions.bytes(), width_of(column.max_repetition_level));
  definition_runs_ = encoding::RleDecoder(page_.definitions.bytes(), width_of(column.max_definition_level));
  index_runs_.reset();
  if (!is_dictionary_encoding(header.encoding)) {
    values_->start_page(header.encoding, page_.values, chunk_.info().carries_prefixes);
  } else if (page_.values.empty()) {
    index_runs_.emplace();
  } else {
    index_runs_.emplace(page_.values.bytes().subspan(1), page_.values.data()[0]);
  }
}

/// Goes to the start of the row's page, if the offset index shows that it is a later one.
void ColumnReader::jump_towards(std::int64_t row) {
  if (chunk_.pages().empty()) return;
  const std::size_t page = chunk_.page_of_row(row);
  if (page < next_page_ || chunk_.pages()[page].first_row == row_) return;
  next_page_ = page;
  row_ = chunk_.pages()[page].first_row;
  undecoded_ = 0;
  buffered_ = 0;
}

void ColumnReader::decode_levels(encoding::RleDecoder& decoder, int max_level, std::size_t count,
                                 std::uint8_t* out) const {
  const int largest = decoder.read_bytes(count, out);
  if (largest > max_level)
    fail(ErrorKind::corrupt, "a level is {}, and the column's highest is {}", largest, max_level);
}

/// Decodes the definition levels of a column without lists, and returns which rows have a value; null `data` means all.
/// The levels stay in `definitions_` if the leaf keeps them.
BitSpan ColumnReader::decode_presence(std::size_t count, BlockBits& scratch) {
  const int max_level = leaf_.descriptor.max_definition_level;
  assert(count <= undecoded_ && count <= read_block);
  undecoded_ -= count;
  row_ += static_cast<std::int64_t>(count);
  if (max_level == 0 || (!leaf_.keeps_levels && definition_runs_.skip_repeats(count, max_level))) return {};
  if (max_level == 1 && !leaf_.keeps_levels) {
    definition_runs_.read_bits(count, scratch.items);
    return encoding::bits_in(scratch.items, count);
  }
  definitions_.resize(count);
  decode_levels(definition_runs_, max_level, count, definitions_.data());
  return levels_at_least(definitions_, max_level, scratch);
}

/// Afterwards the row is the next one in the open page.
void ColumnReader::seek_unrepeated(std::int64_t row) {
  const bool may_pass_pages = !chunk_.info().carries_prefixes;
  jump_towards(row);
  while (row_ < row || undecoded_ == 0) {
    if (undecoded_ != 0 && (!may_pass_pages || static_cast<std::size_t>(row - row_) < undecoded_)) {
      BlockBits scratch;
      const std::size_t count = std::min({read_block, undecoded_, static_cast<std::size_t>(row - row_)});
      skip_values(count_present(decode_presence(count, scratch), count));
      continue;
    }
    row_ += static_cast<std::int64_t>(undecoded_);
    undecoded_ = 0;
    const std::optional<PageHeader> header = next_data_header();
    if (!header) fail_on_missing_rows();
    if (header->num_values > chunk_.rows() - row_) fail_on_extra_rows();
    if (!chunk_.pages().empty() && header->num_values != std::ssize(chunk_.rows_of_page(next_page_ - 1))) {
      fail_on_wrong_index();
    }
    if (may_pass_pages && header->num_values <= row - row_) {
      row_ += header->num_values;
    } else {
      open_page(*header);
    }
  }
}

void ColumnReader::read_unrepeated(const RowSelection& selection) {
  const std::size_t size = selection.rows.size();
  for (std::size_t done = next_wanted(selection.wanted, 0); done < size;) {
    seek_unrepeated(selection.rows.first + static_cast<std::int64_t>(done));
    LevelBlock block{.count = std::min({read_block, undecoded_, size - done})};
    if (selection.wanted.data != nullptr) block.is_wanted = selection.wanted.subspan(done, block.count);
    BlockBits scratch;
    block.has_value = decode_presence(block.count, scratch);
    if (leaf_.slot_definition != 0) block.has_slot = block.has_value;
    append_block(block);
    if (leaf_.keeps_levels && leaf_.descriptor.max_definition_level != 0) keep_levels(0, block.count, block.is_wanted);
    done = next_wanted(selection.wanted, done + block.count);
  }
}

/// Decodes the next block of levels, and returns false at the end of the chunk. Without `needs_row`, the caller only
/// looks for the rest of the last row, so it also returns false at the end of a page if an offset index shows that no
/// row crosses pages.
bool ColumnReader::buffer_levels(bool needs_row) {
  bool starts_row = false;
  while (undecoded_ == 0) {
    if (!needs_row && (!chunk_.pages().empty() || row_ == 0)) return false;
    const auto position = std::tuple(next_offset_, next_page_, levels_in_headers_);
    const std::optional<PageHeader> header = next_data_header();
    if (!header) return false;
    if (!needs_row && row_ < chunk_.rows() && std::cmp_greater_equal(header->uncompressed_size, huge_page_bytes) &&
        pages_.starts_with_row(*header, leaf_.descriptor)) {
      std::tie(next_offset_, next_page_, levels_in_headers_) = position;
      return false;
    }
    open_page(*header);
    starts_row = row_ == 0 || !chunk_.pages().empty();
  }
  buffered_ = std::min(read_block, undecoded_);
  undecoded_ -= buffered_;
  repetitions_.resize(buffered_);
  definitions_.resize(buffered_);
  decode_levels(repetition_runs_, leaf_.descriptor.max_repetition_level, buffered_, repetitions_.data());
  decode_levels(definition_runs_, leaf_.descriptor.max_definition_level, buffered_, definitions_.data());
  if (starts_row && repetitions_[0] != 0) fail(ErrorKind::corrupt, "a page starts inside a row where it must not");
  return true;
}

/// Advances by whole rows. It reads those that are set in `wanted`, and skips them all if that is null. A repetition
/// level of 0 starts a row, so the last row ends only where the next one is seen to start.
void ColumnReader::consume_repeated_rows(std::size_t rows, const BitSpan* wanted) {
  std::size_t done = 0;
  for (bool is_last = false; !is_last && (buffered_ != 0 || buffer_levels(done < rows));) {
    const std::size_t first = repetitions_.size() - buffered_;
    BlockBits start_words;
    BitSpan starts = levels_at_least(Bytes(repetitions_).subspan(first), 1, start_words);
    for (std::size_t word = 0; word <= starts.size / 64; ++word) start_words.items[word] = ~start_words.items[word];
    std::size_t started = count_set(starts);
    is_last = started > rows - done;
    if (is_last) {
      started = rows - done;
      starts.size = nth_set_bit(starts, started);
    }
    const Bytes definitions = Bytes(definitions_).subspan(first, starts.size);
    BlockBits value_words;
    LevelBlock block{starts.size, levels_at_least(definitions, leaf_.descriptor.max_definition_level, value_words)};
    if (wanted == nullptr) {
      skip_values(count_set(block.has_value));
    } else if (block.count != 0) {
      BlockBits slot_words;
      BlockBits wanted_words;
      block.has_slot = levels_at_least(definitions, leaf_.slot_definition, slot_words);
      if (wanted->data != nullptr) {
        const bool leading = done != 0 && (*wanted)[done - 1];
        block.is_wanted = encoding::stretch_bits(wanted->subspan(done, started), starts, leading, wanted_words.items);
      }
      append_block(block);
      if (leaf_.keeps_levels) keep_levels(first, block.count, block.is_wanted);
    }
    buffered_ -= block.count;
    done += started;
    row_ += static_cast<std::int64_t>(started);
  }
  if (done < rows) fail_on_missing_rows();
  if (row_ == chunk_.rows() && buffered_ != 0) fail_on_extra_rows();
}

void ColumnReader::read_repeated(const RowSelection& selection) {
  const std::size_t size = selection.rows.size();
  for (std::size_t done = next_wanted(selection.wanted, 0); done < size;) {
    const std::int64_t row = selection.rows.first + static_cast<std::int64_t>(done);
    jump_towards(row);
    if (row_ < row) consume_repeated_rows(row - row_, nullptr);
    BitSpan wanted{.size = size - done};
    if (selection.wanted.data != nullptr) {
      wanted = selection.wanted.subspan(done, size - done);
      if (!chunk_.pages().empty()) {
        wanted.size = std::min<std::size_t>(wanted.size, chunk_.rows_of_page(chunk_.page_of_row(row)).end - row);
      }
      wanted.size = end_of_cluster(wanted, 0);
    }
    consume_repeated_rows(wanted.size, &wanted);
    done = next_wanted(selection.wanted, done + wanted.size);
  }
}

void ColumnReader::skip_values(std::size_t count) {
  if (index_runs_) return index_runs_->skip(count);
  values_->skip(count);
}

/// Turns the block's bitmaps into a selection of the page's dense values, and into the validity of the array's new
/// slots.
void ColumnReader::append_block(const LevelBlock& block) {
  encoding::SelectionVector selection = encoding::SelectionVector::all(count_present(block.has_value, block.count));
  BitSpan has_slot = block.has_slot;
  BlockOf<std::uint32_t> positions;
  BlockBits scratch;
  if (count_present(block.is_wanted, block.count) != block.count) {
    const bool has_nulls = selection.count != block.count;
    selection.selected = encoding::list_set_bits(
        has_nulls ? encoding::extract_bits(block.is_wanted, block.has_value, scratch.items) : block.is_wanted,
        positions.items);
    selection.positions = positions.items;
    for (std::size_t first = 0; first < block.count; first += 64) {
      const std::uint64_t slots = has_slot.data != nullptr ? word_at(has_slot, first) : ~std::uint64_t{0};
      scratch.items[first / 64] = slots & word_at(block.is_wanted, first);
    }
    has_slot = encoding::bits_in(scratch.items, block.count);
  }
  BitSpan slots{.size = count_present(has_slot, block.count)};
  BlockBits validity_words;
  if (slots.size != selection.selected) {
    slots = has_slot.data == nullptr ? block.has_value
                                     : encoding::extract_bits(block.has_value, has_slot, validity_words.items);
  }
  if (leaf_.descriptor.max_repetition_level != 0) {
    const std::size_t bytes = slots.size * leaf_.type.byte_width() + 2 * count_present(block.is_wanted, block.count);
    budget_->spend(bytes);
    const std::size_t max_bytes = chunk_.context().limits.max_record_bytes;
    bytes_in_lists_ += bytes;
    if (bytes_in_lists_ > max_bytes && asked_.size() == 1) {
      fail(ErrorKind::limit, "the lists of one row take more than option `max_record_bytes`, which is {}", max_bytes);
    }
  }
  append_values(selection, slots);
}

void ColumnReader::append_values(const encoding::SelectionVector& selection, BitSpan slots) {
  if (slots.data != nullptr) {
    if (nulls_ == 0) {
      validity_.reserve(asked_.size());
      validity_.append(slots_, true);
    }
    validity_.append(slots);
  } else if (nulls_ != 0) {
    validity_.append(slots.size, true);
  }
  slots_ += slots.size;
  nulls_ += slots.size - selection.selected;

  if (selection.selected == 0) {
    skip_values(selection.count);
    if (slots.size != 0) values_->append_nulls(slots.size);
  } else if (index_runs_) {
    BlockOf<std::uint32_t> indices;
    const std::uint32_t largest = index_runs_->read(selection, indices.items);
    values_->append_dictionary_values(dictionary_with(largest), {indices.items, selection.selected}, slots);
  } else {
    values_->read(selection, slots);
  }
}

/// Returns the dictionary, checked to hold `index`. A read of a few rows decompresses it only up to that index. If a
/// later read needs more, it is decompressed whole.
const Array& ColumnReader::dictionary_with(std::size_t index) {
  if (!dictionary_ || index >= dictionary_->length()) {
    dictionary_ = chunk_.dictionary(pages_, !dictionary_ && wants_few_rows_ ? index + 1 : SIZE_MAX);
    if (index >= dictionary_->length()) {
      fail(ErrorKind::corrupt, "index {} lies outside a dictionary of {}", index, dictionary_->length());
    }
  }
  return *dictionary_;
}

void ColumnReader::keep_levels(std::size_t first, std::size_t count, BitSpan wanted) {
  BlockOf<std::uint32_t> positions;
  const std::size_t kept = wanted.data != nullptr ? encoding::list_set_bits(wanted, positions.items) : count;
  const auto keep = [&](const ByteVector& levels, ByteVector& out) {
    if (kept == count) return out.append(Bytes(levels).subspan(first, count));
    encoding::gather_values(levels.data() + first, {positions.items, kept}, 1, out.extend(kept));
  };
  keep(definitions_, kept_definitions_);
  if (leaf_.descriptor.max_repetition_level != 0) keep(repetitions_, kept_repetitions_);
}

void read_in_blocks(const ChunkSource& chunk, ColumnReader& reader, RowSpan rows,
                    const std::function<void(const LeafRows&, std::size_t)>& visit) {
  constexpr std::int64_t most_bytes = 4 << 20;
  constexpr std::int64_t most_levels = 4096;
  const auto per_row = [&](std::int64_t total) {
    return std::max<std::int64_t>(total / std::max<std::int64_t>(chunk.rows(), 1), 1);
  };
  const std::int64_t levels = std::min(most_levels, most_bytes / std::max(chunk.leaf().descriptor.type_length, 1));
  const std::int64_t step = std::max<std::int64_t>(
      1, std::min(levels / per_row(chunk.info().num_values), most_bytes / per_row(chunk.info().uncompressed_size)));
  while (rows.first < rows.end) {
    const RowSpan block{rows.first, rows.first + std::min(step, rows.end - rows.first)};
    ByteBudget unlimited;
    visit(reader.read({block}, unlimited), block.size());
    rows.first = block.end;
  }
}

}  // namespace inlay::parquet
