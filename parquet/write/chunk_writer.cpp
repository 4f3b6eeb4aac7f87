#include "parquet/write/chunk_writer.h"

#include <algorithm>
#include <cassert>

#include "columnar/layouts.h"
#include "metadata/geoarrow.h"
#include "parquet/format/bloom_filter.h"
#include "parquet/format/geospatial_statistics.h"

namespace inlay::parquet {
namespace {

using encoding::DictionaryBuilder;
using encoding::ValueBlock;

constexpr std::size_t max_block_rows = 4096;
constexpr std::size_t max_block_bytes = std::size_t{64} << 10;

}  // namespace

ChunkWriter::ChunkWriter(const ColumnPlan& plan, int threads, const AllocatorPtr& allocator)
    : plan_(plan),
      threads_(threads),
      allocator_(allocator),
      mode_(plan.dictionary == ColumnPlan::DictionaryUse::never ? Mode::direct : Mode::first_page),
      trial_(plan),
      unused_(allocator),
      block_rows_(max_block_rows),
      page_(RawPage::in(allocator)),
      repetition_(allocator),
      definition_(allocator),
      bounds_(plan),
      dictionary_bounds_(plan),
      bloom_hashes_(allocator) {
  if (plan.statistics && metadata::geoarrow::is_geospatial(plan.column->logical_type)) {
    extent_ = std::make_unique<geometry::Extent>();
  }
}

void ChunkWriter::create_dictionary() {
  if (!dictionary_) dictionary_ = DictionaryBuilder::create(plan_.format, limits_.dictionary_memory, allocator_);
}

bool ChunkWriter::is_dictionary_full() const noexcept {
  return dictionary_->plain().size() >= plan_.dictionary_bytes || dictionary_->memory() >= limits_.dictionary_memory;
}

std::size_t ChunkWriter::stored_bytes() const noexcept {
  if (tasks_ && tasks_->pending() != 0) return stored_bytes_ + pages_.back().bytes.size();
  if (pages_.size() < 2) return stored_bytes_;
  return stored_bytes_ - pages_.back().bytes.size() + pages_[pages_.size() - 2].bytes.size();
}

std::size_t ChunkWriter::raw_bytes() const noexcept {
  return page_.value_bytes() + (repetition_.size() + definition_.size()) / 4 + trial_.held_bytes() +
         unused_.held_bytes() + (dictionary_ ? dictionary_->plain().size() : 0);
}

std::size_t ChunkWriter::block_bytes() const noexcept { return std::min(max_block_bytes, plan_.page_bytes / 4 + 1); }

/// Limits the block by its number of levels, because the sizes of strings are known only once they are gathered.
std::size_t ChunkWriter::rows_in_next_block(const LeafSource& source, ItemRange rows) const noexcept {
  const std::size_t max_levels = block_bytes() / std::max<std::size_t>(4, plan_.format.width) + 1;
  return source.rows_within({rows.first, std::min({rows.count, block_rows_, plan_.page_rows - page_.rows})},
                            max_levels);
}

void ChunkWriter::append(const LeafSource& source, ItemRange rows, const ChunkLimits& limits) {
  limits_ = limits;
  if (mode_ == Mode::first_page && plan_.dictionary == ColumnPlan::DictionaryUse::always) {
    mode_ = Mode::dictionary;
    create_dictionary();
  }
  Shredder shredder(source, allocator_);
  LeafValues values(source.values(), plan_, allocator_);
  const PooledVector<std::uint32_t> index_of_entry = adopt_dictionary(source, values, rows);
  if (has_indices() && index_of_entry.empty()) dictionary_->prefetch(source.leaf_slots_of(rows).count);
  while (rows.count != 0) {
    if (page_.rows == 0 && !summaries_.empty()) prepare_page(rows.count);
    const std::size_t count = rows_in_next_block(source, rows);
    const ShreddedRows shredded = shredder.shred({rows.first, count});
    if (mode_ == Mode::dictionary && !index_of_entry.empty()) {
      std::uint32_t* indices = add_indices(shredded.values.count);
      for (std::size_t i = 0; i < shredded.values.count; ++i) indices[i] = index_of_entry[shredded.values.positions[i]];
      assert(takes_bounds_from_dictionary());
    } else {
      const bool needs_only_indices = takes_bounds_from_dictionary() && !source.is_dictionary();
      const ValueBlock block =
          needs_only_indices ? values.gather_for_dictionary(shredded.values) : values.gather(shredded.values);
      block_rows_ = std::clamp<std::size_t>(count * block_bytes() / (block.plain_size + 1), 1, max_block_rows);
      if (block.plain_size > 2 * block_bytes() && count > 1) continue;
      add_values(block);
    }
    end_block(shredded, count);
    rows = {rows.first + count, rows.count - count};
  }
  // Thousands of sparse columns would otherwise hold a byte for each of their nulls.
  if (page_.value_count < definition_.size() / 32) definition_.fold();
  collect_pages(pages_.empty() ? 0 : 1);
}

/// Expects the empty page to be like the one before, as far as `rows` fill it.
void ChunkWriter::prepare_page(std::size_t rows) {
  const std::size_t last_rows = summaries_.back().rows;
  if (mode_ == Mode::direct && direct_encoding_ == Encoding::plain) page_.leave_headroom(last_level_bytes_);
  page_.values.reserve(page_.headroom + last_page_bytes_ * std::min(rows, last_rows) / last_rows);
}

void ChunkWriter::append_shredded(const Array& values, const ShreddedRows& levels, std::size_t rows,
                                  const ChunkLimits& limits) {
  limits_ = limits;
  add_values(LeafValues(values, plan_, allocator_).gather(levels.values));
  end_block(levels, rows);
}

/// Adds the levels of rows whose values have been added, and ends the page if that fills it.
void ChunkWriter::end_block(const ShreddedRows& levels, std::size_t rows) {
  add_levels(levels);
  page_.rows += rows;
  // While the dictionary may yet be dropped, a page must also suit its values in plain form.
  const std::size_t size = (mode_ == Mode::dictionary ? page_.values.size() : page_plain_size_) + page_.level_count / 8;
  if (page_.rows >= plan_.page_rows || size >= plan_.page_bytes || (has_indices() && is_dictionary_full())) {
    last_page_bytes_ = page_.payload().size();
    end_page(false);
  }
}

/// Takes over an input dictionary of strings, so that its rows need no hashing, and its order comes back when the
/// file is read. Returns our index of each entry, or nothing if the rows are to go by value.
PooledVector<std::uint32_t> ChunkWriter::adopt_dictionary(const LeafSource& source, LeafValues& values,
                                                          ItemRange rows) {
  PooledVector<std::uint32_t> index_of_entry(allocator_);
  const bool is_first = summaries_.empty() && page_.value_count == 0;
  if (!source.is_dictionary() || plan_.format.kind != encoding::ValueFormat::Kind::strings ||
      !source.values().type().is_bytes() || !(mode_ == Mode::dictionary || (mode_ == Mode::first_page && is_first))) {
    return index_of_entry;
  }
  const Array& entries = source.values();
  const bool keeps_order = source.has_categories() && (is_first || source.leaf().type().is_ordered());
  if ((!keeps_order && entries.length() > source.leaf_slots_of(rows).count) ||
      entries.byte_size() >= std::min(plan_.dictionary_bytes, limits_.dictionary_memory / 8)) {
    return index_of_entry;
  }
  PooledVector<std::uint32_t> valid(allocator_);
  for_each_valid_row(entries, [&](std::size_t entry) { valid.push_back(static_cast<std::uint32_t>(entry)); });
  create_dictionary();
  mode_ = Mode::dictionary;
  PooledVector<std::uint32_t> indices(valid.size(), allocator_);
  const std::size_t known_entries = dictionary_->size();
  dictionary_->intern(values.gather({0, valid.size(), valid.data()}), indices.data());
  const bool keeps_all_categories = plan_.is_ordered && source.leaf().type().is_ordered();
  if (!plan_.keeps_unused_entries && !keeps_all_categories) unused_.add(known_entries, dictionary_->size());
  index_of_entry.resize(entries.length());
  for (std::size_t i = 0; i < valid.size(); ++i) {
    index_of_entry[valid[i]] = indices[i];
    if (source.uses_category(valid[i])) unused_.mark_used({&indices[i], 1});
  }
  return index_of_entry;
}

void ChunkWriter::add_levels(const ShreddedRows& rows) {
  repetition_.append(rows.repetition);
  const auto greatest = static_cast<std::uint8_t>(plan_.column->max_definition_level);
  if (!rows.definition.empty()) {
    definition_.fill_to(page_.level_count, greatest);
    definition_.append(rows.definition);
  }
  page_.level_count += rows.level_count;
}

std::uint32_t* ChunkWriter::add_indices(std::size_t count) {
  page_.value_count += count;
  return reinterpret_cast<std::uint32_t*>(page_.values.extend(count * sizeof(std::uint32_t)));
}

void ChunkWriter::add_values(const ValueBlock& values) {
  page_plain_size_ += values.plain_size;
  if (has_indices()) {
    dictionary_->intern(values, add_indices(values.count));
  } else if (direct_encoding_ == Encoding::delta_length_byte_array && !describes_stored_values()) {
    encoding::append_apart(values, page_.string_sizes, page_.values);
    page_.value_count += values.count;
  } else {
    encoding::append_plain(plan_.format, values, page_.values);
    page_.value_count += values.count;
  }
  // The quickest loop comes last, when the values are in cache. A slower one hides the wait for memory better.
  if (!takes_bounds_from_dictionary()) bounds_.add(values);
}

/// For what describes the chunk's set of values, and so needs to see a dictionary's entries only once.
void ChunkWriter::note_stored_values(Bytes plain, std::size_t count) {
  if (!describes_stored_values()) return;
  ByteVector scratch(allocator_);
  const ValueBlock values = encoding::take_plain(plan_.format, plain, count, scratch);
  if (plan_.bloom_false_positive_rate) add_bloom_hashes(values);
  if (!extent_) return;
  for (const std::string_view wkb : values.as<std::string_view>()) extent_->add(wkb);
}

void ChunkWriter::add_bloom_hashes(const ValueBlock& values) {
  std::uint64_t* hashes = bloom_hashes_.extend(values.count);
  const std::size_t width = plan_.format.width;
  for (std::size_t i = 0; i < values.count; ++i) {
    hashes[i] = bloom_hash(plan_.format.has_strings() ? bytes_of(values.as<std::string_view>()[i])
                                                      : Bytes(values.as<std::uint8_t>().data() + i * width, width));
  }
}

void ChunkWriter::end_page(bool is_last) {
  if (takes_bounds_from_dictionary()) dictionary_bounds_.add_page(*dictionary_, page_.indices(), bounds_, allocator_);
  bounds_.finish(summaries_.emplace_back(PageSummary{page_.rows, page_.level_count, page_.value_count}));
  if (const int greatest = plan_.column->max_definition_level; greatest != 0) {
    definition_.fill_to(page_.level_count, static_cast<std::uint8_t>(greatest));
  }
  definition_.drain([this](Bytes definition) { page_.set_levels(plan_, repetition_, definition); });
  repetition_.clear();
  last_level_bytes_ = page_.levels.size();
  RawPage page = std::exchange(page_, RawPage::in(allocator_));
  const std::size_t plain_size = std::exchange(page_plain_size_, 0);

  if (mode_ == Mode::first_page) begin_trial(page, is_last);
  if (mode_ == Mode::trial) {
    trial_.hold(std::move(page), plain_size);
    judge_trial(is_last);
  } else if (mode_ == Mode::dictionary) {
    unused_.hold(std::move(page));
    if (unused_.empty()) settle_dictionary();
  } else {
    encode_directly(std::move(page));
  }
  if (mode_ == Mode::dictionary && is_dictionary_full()) {
    settle_dictionary();
    mode_ = Mode::direct;
    direct_encoding_ = Encoding::plain;  // The one fallback that every reader expects.
  }
}

/// Drops the unused entries, if there are any, and encodes the pages that waited for their final indices.
void ChunkWriter::settle_dictionary() {
  if (!unused_.empty()) {
    const std::unique_ptr<DictionaryBuilder> whole = std::move(dictionary_);
    create_dictionary();
    unused_.drop(*whole, *dictionary_);
  }
  for (RawPage& page : unused_.release()) encode(std::move(page), Encoding::rle_dictionary);
}

std::vector<std::string> ChunkWriter::list_entries() const {
  if (!dictionary_) return {};
  ByteVector scratch(allocator_);
  Bytes plain = dictionary_->plain();
  const auto entries = encoding::take_plain(plan_.format, plain, dictionary_->size(), scratch).as<std::string_view>();
  return {entries.begin(), entries.end()};
}

/// Turns the page's plain values into indices. It gives up if the dictionary runs out of memory, or if the page is the
/// chunk's only one and nearly all of its values are distinct.
void ChunkWriter::begin_trial(RawPage& page, bool is_last) {
  create_dictionary();
  ByteVector indices(page.value_count * sizeof(std::uint32_t), allocator_);
  ByteVector scratch(allocator_);
  Bytes plain = page.values;
  const std::size_t step = std::min(max_block_rows, page.value_count / 2 + 16);
  for (std::size_t done = 0; done < page.value_count;) {
    const std::size_t count = std::min(step, page.value_count - done);
    dictionary_->intern(encoding::take_plain(plan_.format, plain, count, scratch),
                        reinterpret_cast<std::uint32_t*>(indices.data()) + done);
    done += count;
    const bool is_hopeless = is_last && 2 * done > page.value_count && dictionary_->size() >= done - done / 32;
    if (is_hopeless || dictionary_->memory() >= limits_.dictionary_memory) {
      mode_ = Mode::direct;
      return dictionary_.reset();
    }
  }
  mode_ = Mode::trial;
  page.values = std::move(indices);
}

void ChunkWriter::judge_trial(bool is_last) {
  const DictionaryTrial::Verdict verdict =
      trial_.judge(*dictionary_, is_last || is_dictionary_full() ? 0 : limits_.rows);
  if (verdict == DictionaryTrial::Verdict::undecided) return;
  mode_ = verdict == DictionaryTrial::Verdict::dictionary ? Mode::dictionary : Mode::direct;
  ByteVector scratch(allocator_);
  for (RawPage& page : trial_.release()) {
    if (mode_ == Mode::dictionary) {
      encode(std::move(page), Encoding::rle_dictionary);
      continue;
    }
    ByteVector plain(allocator_);
    encoding::append_plain(plan_.format, dictionary_->look_up(page.indices(), scratch), plain);
    page.values = std::move(plain);
    encode_directly(std::move(page));
  }
  if (mode_ == Mode::direct) dictionary_.reset();
}

void ChunkWriter::encode_directly(RawPage page) {
  has_direct_values_ |= page.value_count != 0;
  note_stored_values(page.payload(), page.value_count);
  if (!direct_encoding_ && page.value_count != 0) {
    direct_encoding_ = choose_direct_encoding(plan_, page.payload(), page.value_count, allocator_);
  }
  encode(std::move(page), direct_encoding_.value_or(plan_.direct_encodings[0]));
}

void ChunkWriter::encode(RawPage page, Encoding encoding) {
  constexpr std::size_t worth_a_task = std::size_t{16} << 10;
  if (!tasks_ && (threads_ == 1 || page.value_bytes() < worth_a_task)) {
    return add_stored_page(encode_data_page(plan_, std::move(page), encoding));
  }
  if (!tasks_) tasks_ = std::make_unique<OrderedTasks<StoredPage>>(threads_);
  tasks_->add([&plan = plan_, page = std::move(page), encoding]() mutable {
    return encode_data_page(plan, std::move(page), encoding);
  });
  collect_pages(threads_);
}

void ChunkWriter::add_stored_page(StoredPage page) {
  stored_bytes_ += page.bytes.size();
  pages_.push_back(std::move(page));
}

void ChunkWriter::collect_pages(std::size_t left_pending) {
  while (tasks_ && tasks_->pending() > left_pending) add_stored_page(tasks_->next());
  if (left_pending == 0) tasks_.reset();
}

EncodedChunk ChunkWriter::finish() {
  limits_.dictionary_memory = std::max(limits_.dictionary_memory, limits_.last_dictionary_memory);
  if (page_.rows != 0) end_page(true);
  if (mode_ == Mode::trial) judge_trial(true);
  assert(mode_ == Mode::dictionary || mode_ == Mode::direct);
  settle_dictionary();
  EncodedChunk encoded;
  if (plan_.lists_categories && !has_direct_values_) encoded.categories = list_entries();
  if (dictionary_)
    encoded.dictionary = encode_dictionary_page(plan_, dictionary_->plain(), dictionary_->size(), allocator_);
  if (dictionary_) note_stored_values(dictionary_->plain(), dictionary_->size());
  if (extent_) write_geospatial_statistics(*extent_, plan_.column->logical_type, encoded.chunk.meta_data);
  if (plan_.bloom_false_positive_rate) {
    const ByteVector bitset = build_bloom_bitset(bloom_hashes_, *plan_.bloom_false_positive_rate, allocator_);
    encoded.bloom_filter = with_bloom_filter_header(bitset, allocator_);
  }
  collect_pages(0);
  encoded.pages = std::move(pages_);
  describe_chunk(plan_, summaries_, encoded, allocator_);
  return encoded;
}

}  // namespace inlay::parquet
