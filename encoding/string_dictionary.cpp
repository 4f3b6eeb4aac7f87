// The DictionaryBuilder of strings.

#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "base/prefetch.h"
#include "encoding/dictionary_builder.h"
#include "encoding/hash_slots.h"

namespace inlay::encoding {
namespace {

static_assert(max_key_bytes <= string_reach);

/// Most strings are told apart by their keys alone, which are as wide as the usual strings need. A longer one has its
/// hash for a key, and is compared in full where that matches.
class StringDictionary final : public DictionaryBuilder {
 public:
  StringDictionary(ValueFormat format, std::size_t memory_limit, const AllocatorPtr& allocator)
      : format_(format),
        memory_limit_(memory_limit),
        plain_(allocator),
        starts_(allocator),
        keys_(allocator),
        guesses_(allocator),
        slots_(memory_limit, allocator) {
    starts_.push_back(0);
  }

  void intern(const ValueBlock& values, std::uint32_t* indices) override {
    if (values.count == 0) return;
    if (values.is_packed) return intern_packed(values.as<PackedString>(), indices);
    const Strings strings = values.as<std::string_view>();
    const std::size_t mean_size = values.plain_size / values.count - format_.length_size();
    if (mean_size >= max_key_bytes) return intern_long(strings, mean_size, indices);
    // A few long strings do not widen the keys of all.
    widen_keys(std::min(std::bit_ceil(std::min(values.longest, 4 * mean_size + 8) + 1), max_key_bytes));
    for (std::size_t first = 0; first < strings.size(); first += look_up_step) {
      intern_step(strings.subspan(first, std::min(look_up_step, strings.size() - first)), !fits(values.longest),
                  indices + first);
    }
  }

  void prefetch(std::size_t values) const noexcept override {
    slots_.prefetch(values);
    prefetch_table<std::uint64_t>(keys_, values);
  }

  ValueBlock look_up(std::span<const std::uint32_t> indices, ByteVector& scratch) const override {
    return make_string_block(format_, indices.size(), scratch, [&](std::size_t i) { return entry_at(indices[i]); });
  }

  std::size_t size() const noexcept override { return starts_.size() - 1; }
  std::size_t memory() const noexcept override {
    return plain_.size() + (guesses_.size() + starts_.size()) * sizeof(std::uint32_t) + size() * key_bytes() +
           slots_.memory();
  }
  Bytes plain() const noexcept override { return plain_; }

 private:
  using Strings = std::span<const std::string_view>;

  struct Batch {
    StringDictionary& self;
    const std::uint64_t* words;  ///< Of the keys.
    std::size_t count;
    const std::string_view* strings = nullptr;  ///< Null if the keys are packed strings.
    bool has_long = false;

    std::span<const std::uint64_t> key(std::size_t i) const noexcept {
      return {words + i * self.key_words_, self.key_words_};
    }
    Keys keys() const noexcept { return {words, count, self.key_bytes()}; }
    Keys entry_keys() const noexcept { return {self.keys_.data(), self.size(), self.key_bytes()}; }

    void doubt(std::uint8_t* is_miss) const noexcept {
      for (std::size_t i = 0; has_long && i < count; ++i) is_miss[i] |= self.fits(strings[i].size()) ? 0 : 1;
    }
    bool equals(std::size_t i, std::uint32_t entry) const noexcept {
      const std::uint64_t* other = &self.keys_[entry * self.key_words_];
      for (const std::uint64_t word : key(i)) {
        if (word != *other++) return false;
      }
      return !has_long || strings[i] == self.entry_at(entry);
    }
    void add(std::size_t i) { self.add(strings != nullptr ? strings[i] : unpack_string(words[i]), key(i)); }
  };

  std::size_t key_bytes() const noexcept { return key_words_ * sizeof(std::uint64_t); }
  bool fits(std::size_t size) const noexcept { return size < key_bytes(); }

  void make_keys(Strings strings, bool has_long, std::uint64_t* keys) const noexcept {
    make_string_keys(strings, key_bytes(), keys);
    for (std::size_t i = 0; has_long && i < strings.size(); ++i) {
      if (fits(strings[i].size())) continue;
      const std::uint64_t hash = XXH3_64bits_withSeed(strings[i].data(), strings[i].size(), hash_seeds()[0]);
      std::fill_n(keys + i * key_words_, key_words_, hash | std::uint64_t{1} << 63);  // Other keys end in 0 or 1.
    }
  }

  void intern_step(Strings strings, bool has_long, std::uint32_t* indices) {
    alignas(max_key_bytes) std::uint64_t keys[look_up_step * max_key_bytes / sizeof(std::uint64_t)];
    make_keys(strings, has_long, keys);
    slots_.intern(Batch{*this, keys, strings.size(), strings.data(), has_long}, indices);
  }

  /// A packed string is its own key, until a longer string widens the keys.
  void intern_packed(std::span<const PackedString> all, std::uint32_t* indices) {
    for (std::size_t first = 0; first < all.size(); first += look_up_step) {
      const std::span packed = all.subspan(first, std::min(look_up_step, all.size() - first));
      if (key_words_ == 1) {
        slots_.intern(Batch{*this, packed.data(), packed.size()}, indices + first);
        continue;
      }
      std::string_view strings[look_up_step];
      std::ranges::transform(packed, strings, unpack_string);
      intern_step({strings, packed.size()}, false, indices + first);
    }
  }

  /// Guesses each string's entry from its size and a few of its words, so that a repeated one is compared but not
  /// hashed.
  void intern_long(Strings strings, std::size_t mean_size, std::uint32_t* indices) {
    constexpr int guess_bits = 11;
    if (guesses_.empty()) guesses_.append(std::size_t{1} << guess_bits, 0);
    for (std::size_t i = 0; i < strings.size(); ++i) {
      const std::string_view string = strings[i];
      for (std::size_t at = 0; at < std::min(mean_size + cache_line, prefetch_distance); at += cache_line) {
        prefetch_ahead(string.data(), at);
      }
      std::uint64_t sample = string.size();
      if (string.size() >= 8) {
        for (const std::size_t at : {std::size_t{0}, string.size() / 2 - 4, string.size() - 8}) {
          sample = (__builtin_bswap64(sample) ^ load<std::uint64_t>(string.data() + at)) * 0x9E37'79B9'7F4A'7C15;
        }
      }
      std::uint32_t& guess = guesses_[sample >> (64 - guess_bits)];
      if (guess == size() || string != entry_at(guess)) intern_step({&string, 1}, true, &guess);
      indices[i] = guess;
    }
  }

  /// Keys never narrow, so the entries get new ones three times at most.
  void widen_keys(std::size_t width) {
    if (width <= key_bytes() || size() * width > memory_limit_ / 4) return;
    key_words_ = width / sizeof(std::uint64_t);
    keys_.clear();
    slots_.clear();
    for (std::uint32_t entry = 0; entry < size(); ++entry) {
      const std::string_view string = entry_at(entry);
      make_keys({&string, 1}, true, keys_.extend(key_words_));
    }
  }

  void add(std::string_view string, std::span<const std::uint64_t> key) {
    append_plain(format_, {1, format_.length_size() + string.size(), &string, string.size()}, plain_);
    starts_.push_back(static_cast<std::uint32_t>(plain_.size()));
    keys_.append(key);
  }

  std::string_view entry_at(std::uint32_t entry) const noexcept {
    const std::size_t start = starts_[entry] + format_.length_size();
    return {text_of(plain_).data() + start, starts_[entry + 1] - start};
  }

  const ValueFormat format_;
  const std::size_t memory_limit_;
  ByteVector plain_;
  PooledVector<std::uint32_t> starts_;  ///< Where each entry starts in `plain_`, and the last ends.
  std::size_t key_words_ = 1;
  PooledVector<std::uint64_t> keys_;
  PooledVector<std::uint32_t> guesses_;
  HashSlots slots_;
};

}  // namespace

std::unique_ptr<DictionaryBuilder> DictionaryBuilder::for_strings(ValueFormat format, std::size_t memory_limit,
                                                                  const AllocatorPtr& allocator) {
  return std::make_unique<StringDictionary>(format, memory_limit, allocator);
}

}  // namespace inlay::encoding
