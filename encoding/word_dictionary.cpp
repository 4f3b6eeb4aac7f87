// The DictionaryBuilder of 32- and 64-bit values.

#include <algorithm>
#include <type_traits>

#include "base/prefetch.h"
#include "encoding/dictionary_builder.h"
#include "encoding/encode_kernels.h"
#include "encoding/hash_slots.h"

namespace inlay::encoding {
namespace {

/// Finds a value's index in the cheapest way that the values so far allow:
///
/// 1. While they never fall, as times and keys often do not, each is the last entry or a new one.
/// 2. While they lie close together, as the years 1990 to 2030 do, `by_value_[value - base_]` is its index.
/// 3. Otherwise they go through a hash table.
template <class Word>
class WordDictionary final : public DictionaryBuilder {
 public:
  WordDictionary(std::size_t memory_limit, const AllocatorPtr& allocator)
      : max_spread_(std::min<std::size_t>(1 << 21, memory_limit / 16)),
        entries_(allocator),
        by_value_(allocator),
        slots_(memory_limit, allocator) {}

  void intern(const ValueBlock& values, std::uint32_t* indices) override {
    const Words all = values.as<Word>();
    values_seen_ += all.size();
    bool is_covered = false;
    for (std::size_t first = 0; first < all.size(); first += look_up_step) {
      const Words words = all.subspan(first, std::min(look_up_step, all.size() - first));
      if (is_sorted_ && index_in_order(words, indices + first)) continue;
      // Most words lie within the table that there is, which spares a pass to find their range.
      if (!by_value_.empty() && index_by_value(words, indices + first)) continue;
      if (!std::exchange(is_covered, true)) cover(all.subspan(first));
      if (!by_value_.empty()) {
        index_by_value(words, indices + first);
      } else if (has_runs(words)) {
        index_by_run(words, indices + first);
      } else {
        index_by_hash(words, indices + first);
      }
    }
  }

  void prefetch(std::size_t values) const noexcept override {
    if (is_sorted_) return;
    if (!by_value_.empty()) return prefetch_table<std::uint32_t>(by_value_, values);
    slots_.prefetch(values);
    prefetch_table<Word>(entries_, values);
  }

  ValueBlock look_up(std::span<const std::uint32_t> indices, ByteVector& scratch) const override {
    return make_word_block<Word>(indices.size(), scratch, [&](std::size_t i) { return entries_[indices[i]]; });
  }

  std::size_t size() const noexcept override { return entries_.size(); }
  std::size_t memory() const noexcept override {
    return plain().size() + by_value_.size() * sizeof(std::uint32_t) + slots_.memory();
  }
  Bytes plain() const noexcept override {
    return {reinterpret_cast<const std::uint8_t*>(entries_.data()), size() * sizeof(Word)};
  }

 private:
  using Words = std::span<const Word>;
  using Signed = std::make_signed_t<Word>;

  static constexpr std::uint32_t absent = UINT32_MAX;
  static constexpr std::uint64_t spread_per_entry = 64;
  static constexpr std::uint64_t spread_per_value = 8;
  static constexpr std::uint64_t small_spread = 1 << 14;  ///< Allowed with few entries, given enough values.

  struct Batch {
    Words words;
    PooledVector<Word>& entries;

    Keys keys() const noexcept { return {words.data(), words.size(), sizeof(Word)}; }
    Keys entry_keys() const noexcept { return {entries.data(), entries.size(), sizeof(Word)}; }
    static void doubt(std::uint8_t* /*is_miss*/) noexcept {}
    bool equals(std::size_t i, std::uint32_t entry) const noexcept { return words[i] == entries[entry]; }
    void add(std::size_t i) { entries.push_back(words[i]); }
  };

  /// Returns false, and adds nothing, if a word is below the one before.
  bool index_in_order(Words words, std::uint32_t* __restrict indices) {
    if (entries_.empty()) entries_.push_back(words[0]);
    entries_.reserve(size() + words.size());
    Word* __restrict entries = entries_.data();
    std::size_t last = size() - 1;
    Word previous = entries[last];
    bool falls = false;
    for (std::size_t i = 0; i < words.size(); ++i) {
      prefetch_ahead(&words[i]);
      const Word word = words[i];
      falls |= static_cast<Signed>(word) < static_cast<Signed>(previous);
      last += word != previous ? 1 : 0;
      entries[last] = word;
      indices[i] = static_cast<std::uint32_t>(last);
      previous = word;
    }
    is_sorted_ = !falls;
    if (is_sorted_) entries_.resize(last + 1);
    return is_sorted_;
  }

  /// Returns false, and adds nothing, if a word lies outside `by_value_`.
  bool index_by_value(Words words, std::uint32_t* __restrict indices) {
    std::uint32_t* by_value = by_value_.data();
    const Word base = base_;
    const auto last = static_cast<Word>(by_value_.size() - 1);
    const std::size_t count = words.size();
    std::uint32_t all_bits = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
      prefetch_ahead(&words[i]);
      const Word offset = words[i] - base;
      if (offset > last) [[unlikely]]
        return false;
      indices[i] = by_value[offset];
      all_bits |= indices[i];
    }
    if (all_bits != absent) return true;
    std::uint8_t is_absent[look_up_step];
    for (std::size_t i = 0; i < count; ++i) is_absent[i] = indices[i] == absent ? 1 : 0;
    for_each_flag({is_absent, count}, [&](std::size_t i) {
      std::uint32_t& entry = by_value[words[i] - base];
      if (entry == absent) {
        entry = static_cast<std::uint32_t>(entries_.size());
        entries_.push_back(words[i]);
      }
      indices[i] = entry;
    });
    return true;
  }

  /// Whether most of the first few words repeat the one before.
  static bool has_runs(Words words) noexcept {
    constexpr std::size_t sample = 12;
    std::size_t repeats = 0;
    for (std::size_t i = 1; i < std::min(sample, words.size()); ++i) repeats += words[i] == words[i - 1] ? 1 : 0;
    return repeats > sample / 2;
  }

  void index_by_hash(Words words, std::uint32_t* indices) { slots_.intern(Batch{words, entries_}, indices); }

  /// Hashes only the first word of each run.
  void index_by_run(Words words, std::uint32_t* __restrict indices) {
    Word heads[look_up_step];
    std::uint32_t run = 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
      run += i != 0 && words[i] != words[i - 1] ? 1 : 0;
      heads[run] = words[i];
      indices[i] = run;
    }
    std::uint32_t index_of_run[look_up_step];
    index_by_hash({heads, run + 1}, index_of_run);
    for (std::size_t i = 0; i < words.size(); ++i) indices[i] = index_of_run[indices[i]];
  }

  /// Widens `by_value_` to take these words, or drops it if they spread too far.
  void cover(Words words) {
    if (!is_ever_dense_) return;
    range_.include(rank_range(Words(entries_).subspan(std::exchange(ranged_, size())), WordOrder::signed_integer));
    range_.include(rank_range(words, WordOrder::signed_integer));
    const auto low = static_cast<Word>(range_.low);
    const std::uint64_t spread = static_cast<Word>(static_cast<Word>(range_.high) - low);
    is_ever_dense_ = spread <= max_spread_;
    const std::uint64_t allowed =
        std::max(std::min(small_spread, spread_per_value * values_seen_), spread_per_entry * size());
    if (!is_ever_dense_ || spread > allowed || size() < entries_before_retry_) {
      // Each change of table takes a pass over the entries, so the next waits until they have doubled.
      if (!by_value_.empty()) entries_before_retry_ = 2 * size();
      by_value_ = PooledVector<std::uint32_t>(entries_.allocator());
      return;
    }
    if (by_value_.empty()) slots_.clear();
    if (const std::uint64_t start = static_cast<Word>(low - base_);
        start >= by_value_.size() || start + spread >= by_value_.size()) {
      const std::size_t margin = spread / 4 + 1;
      base_ = low - static_cast<Word>(margin);
      by_value_.clear();
      by_value_.append(spread + 2 * margin, absent);
      for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) by_value_[entries_[entry] - base_] = entry;
    }
  }

  std::uint64_t max_spread_;
  PooledVector<Word> entries_;
  bool is_sorted_ = true;

  PooledVector<std::uint32_t> by_value_;
  Word base_ = 0;
  RankRange range_;  ///< Of the first `ranged_` entries, and of words that are about to be entries.
  std::size_t ranged_ = 0;
  std::uint64_t values_seen_ = 0;
  bool is_ever_dense_ = true;
  std::size_t entries_before_retry_ = 0;

  HashSlots slots_;
};

}  // namespace

std::unique_ptr<DictionaryBuilder> DictionaryBuilder::for_words(ValueFormat format, std::size_t memory_limit,
                                                                const AllocatorPtr& allocator) {
  if (format.width == 4) return std::make_unique<WordDictionary<std::uint32_t>>(memory_limit, allocator);
  return std::make_unique<WordDictionary<std::uint64_t>>(memory_limit, allocator);
}

}  // namespace inlay::encoding
