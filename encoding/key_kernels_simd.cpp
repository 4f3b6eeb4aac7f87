#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "base/bits.h"
#include "base/prefetch.h"
#include "encoding/key_kernels.h"
#include "encoding/value_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "encoding/key_kernels_simd.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each target, so it comes before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inlay::encoding::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <std::size_t words>
using KeyTag = hn::CappedTag<std::uint64_t, words>;

template <class Tag>
HWY_INLINE auto load_words(Tag tag, const void* bytes, std::size_t first) {
  return hn::LoadU(tag, static_cast<const std::uint64_t*>(bytes) + first);
}

template <std::size_t words>
void make_keys_of(std::span<const std::string_view> strings, std::uint64_t* HWY_RESTRICT keys) {
  for (const std::string_view string : strings) {
    prefetch_ahead(string.data());
#if HWY_TARGET == HWY_SCALAR
    const std::size_t size = string.size() % (8 * words);
    for (std::size_t word = 0; word < words; ++word) keys[word] = StringMask(size).word(string.data(), word);
    reinterpret_cast<std::uint8_t*>(keys)[size] = 1;
#else
    const hn::CappedTag<std::int8_t, 8 * words> tag;
    const auto size = hn::Set(tag, static_cast<std::int8_t>(string.size()));
    for (std::size_t first = 0; first < 8 * words; first += hn::Lanes(tag)) {
      const auto places = hn::Iota(tag, first);
      const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::int8_t*>(string.data()) + first);
      const auto minus_one = hn::VecFromMask(tag, hn::Eq(places, size));
      hn::StoreU(hn::Sub(hn::IfThenElseZero(hn::Lt(places, size), bytes), minus_one), tag,
                 reinterpret_cast<std::int8_t*>(keys) + first);
    }
#endif
    keys += words;
  }
}

void make_string_keys_kernel(std::span<const std::string_view> strings, std::size_t width, std::uint64_t* keys) {
  switch (width) {
    case 8: return make_keys_of<1>(strings, keys);
    case 16: return make_keys_of<2>(strings, keys);
    case 32: return make_keys_of<4>(strings, keys);
    default: return make_keys_of<8>(strings, keys);
  }
}

/// `load_strings(tag, i, words, sizes)` gives the first eight bytes and the sizes of the strings from `i` on.
template <class LoadStrings>
HWY_INLINE std::optional<std::size_t> pack_all(std::size_t count, std::uint64_t* keys, LoadStrings load_strings) {
  std::size_t done = 0;
  std::uint64_t total = 0;
  bool are_short = true;
  const auto pack_with = [&](auto tag) HWY_ATTR {
    const auto one = hn::Set(tag, 1);
    const auto longest = hn::Set(tag, max_packed_size);
    auto totals = hn::Zero(tag);
    auto size_bits = longest;
    std::size_t i = done;
    for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
      decltype(totals) words;
      decltype(totals) sizes;
      load_strings(tag, i, words, sizes);
      const auto end_marks = hn::Shl(one, hn::ShiftLeft<3>(hn::And(sizes, longest)));
      hn::StoreU(hn::Or(hn::And(words, hn::Sub(end_marks, one)), end_marks), tag, keys + i);
      totals = hn::Add(totals, sizes);
      size_bits = hn::Or(size_bits, sizes);
    }
    done = i;
    total += hn::GetLane(hn::SumOfLanes(tag, totals));
    are_short &= hn::AllTrue(tag, hn::Eq(size_bits, longest));
  };
  pack_with(KeyTag<8>());
  pack_with(KeyTag<1>());
  return are_short ? std::optional(total) : std::nullopt;
}

std::optional<std::size_t> pack_strings_kernel(const char* bytes, std::span<const std::int32_t> offsets,
                                               std::uint64_t* keys) {
  const auto* starts = reinterpret_cast<const std::uint32_t*>(offsets.data());
  const std::size_t count = offsets.size() - 1;
  const std::size_t size = starts[count] - starts[0];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) store(keys + i, load<std::uint64_t>(bytes + starts[i]));
  return pack_all(count, keys, [=]<class Tag>(Tag tag, std::size_t i, auto& words, auto& sizes) HWY_ATTR {
    // The next call's strings arrive while this loop has arithmetic to do.
    prefetch_ahead(starts + i, offsets.size_bytes());
    prefetch_ahead(bytes + starts[i], size);
    const hn::Rebind<std::uint32_t, Tag> narrow;
    words = hn::LoadU(tag, keys + i);
    sizes = hn::PromoteTo(tag, hn::Sub(hn::LoadU(narrow, starts + i + 1), hn::LoadU(narrow, starts + i)));
  });
}

std::optional<std::size_t> pack_views_kernel(const std::uint64_t* views, std::size_t count, std::uint64_t* keys) {
  return pack_all(count, keys, [=](auto tag, std::size_t i, auto& words, auto& sizes) HWY_ATTR {
    prefetch_ahead(views + 2 * i);
    auto heads = hn::Zero(tag);  // A size and four bytes each.
    auto tails = hn::Zero(tag);
    hn::LoadInterleaved2(tag, views + 2 * i, heads, tails);
    words = hn::Or(hn::ShiftRight<32>(heads), hn::ShiftLeft<32>(tails));
    sizes = hn::And(heads, hn::Set(tag, UINT32_MAX));
  });
}

/// The full products of the words' lower halves.
template <class Tag, class Words>
HWY_INLINE Words multiply_halves([[maybe_unused]] Tag tag, Words a, Words b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(tag, (hn::GetLane(a) & UINT32_MAX) * (hn::GetLane(b) & UINT32_MAX));
#else
  const hn::Repartition<std::uint32_t, Tag> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
#endif
}

/// A term of UMAC's NH hash. Two keys have the same sum of these for one choice of the seeds in 2^32.
template <class Tag, class Words>
HWY_INLINE Words nh_term(Tag tag, Words words, Words seeds) {
  const Words seeded = hn::Xor(words, seeds);
  return multiply_halves(tag, seeded, hn::ShiftRight<32>(seeded));
}

template <class Key>
void sum_narrow_keys(const Key* keys, std::size_t count, std::uint64_t seed, std::uint64_t* HWY_RESTRICT sums) {
  std::size_t done = 0;
  const auto sum_with = [&]<class Tag>(Tag tag) HWY_ATTR {
    for (; done + hn::Lanes(tag) <= count; done += hn::Lanes(tag)) {
      prefetch_ahead(keys + done);
      const auto loaded = hn::LoadU(hn::Rebind<Key, Tag>(), keys + done);
      if constexpr (sizeof(Key) == 8) {
        hn::StoreU(nh_term(tag, loaded, hn::Set(tag, seed)), tag, sums + done);
      } else {
        hn::StoreU(nh_term(tag, hn::PromoteTo(tag, loaded), hn::Set(tag, seed)), tag, sums + done);
      }
    }
  };
  sum_with(KeyTag<8>());
  sum_with(KeyTag<1>());
}

template <std::size_t words>
void sum_wide_keys(Keys keys, const std::uint64_t* HWY_RESTRICT seeds, std::uint64_t* HWY_RESTRICT sums) {
  const KeyTag<words> tag;
  for (std::size_t i = 0; i < keys.count; ++i) {
    auto sum = hn::Zero(tag);
    for (std::size_t word = 0; word < words; word += hn::Lanes(tag)) {
      sum = hn::Add(sum, nh_term(tag, load_words(tag, keys.data, i * words + word), load_words(tag, seeds, word)));
    }
    sums[i] = hn::GetLane(hn::SumOfLanes(tag, sum));
  }
}

void hash_keys_kernel(Keys keys, const std::uint64_t* seeds, std::uint64_t* hashes) {
  switch (keys.width) {
    case 4: sum_narrow_keys(static_cast<const std::uint32_t*>(keys.data), keys.count, seeds[0], hashes); break;
    case 8: sum_narrow_keys(static_cast<const std::uint64_t*>(keys.data), keys.count, seeds[0], hashes); break;
    case 16: sum_wide_keys<2>(keys, seeds, hashes); break;
    case 32: sum_wide_keys<4>(keys, seeds, hashes); break;
    default: sum_wide_keys<8>(keys, seeds, hashes);
  }
  // Evenly spaced keys have evenly spaced sums, which would crowd into a few runs of slots.
  const KeyTag<8> tag;
  const auto fold = [](auto words) HWY_ATTR { return hn::Xor(words, hn::ShiftRight<32>(words)); };
  for (std::size_t i = 0; i < keys.count; i += hn::Lanes(tag)) {
    const auto mixed = multiply_halves(tag, fold(hn::LoadU(tag, hashes + i)), hn::Set(tag, 0x9E37'79B1));
    hn::StoreU(fold(mixed), tag, hashes + i);
  }
}

template <std::size_t width>
HWY_INLINE bool keys_differ(const std::uint8_t* a, const std::uint8_t* b) {
  if constexpr (width <= 8) {
    return std::memcmp(a, b, width) != 0;
  } else {
    const KeyTag<width / 8> tag;
    auto differences = hn::Zero(tag);
    for (std::size_t word = 0; word < width / 8; word += hn::Lanes(tag)) {
      differences = hn::Or(differences, hn::Xor(load_words(tag, a, word), load_words(tag, b, word)));
    }
    return !hn::AllTrue(tag, hn::Eq(differences, hn::Zero(tag)));
  }
}

template <std::size_t width>
void compare_keys(Keys keys, const void* entry_keys, const std::uint32_t* entries, std::uint8_t* HWY_RESTRICT is_miss) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < keys.count; ++i) {
    is_miss[i] = keys_differ<width>(static_cast<const std::uint8_t*>(keys.data) + i * width,
                                    static_cast<const std::uint8_t*>(entry_keys) + entries[i] * width);
  }
}

// The CPU overlaps far more cache misses in two short loops than in one long one.
void probe_keys_kernel(Keys keys, const std::uint64_t* hashes, std::span<const std::uint32_t> slots,
                       const void* entry_keys, std::uint32_t* entries, std::uint8_t* is_miss) {
  const std::size_t mask = slots.size() - 1;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < keys.count; ++i) entries[i] = slots[hashes[i] & mask];
  switch (keys.width) {
    case 4: return compare_keys<4>(keys, entry_keys, entries, is_miss);
    case 8: return compare_keys<8>(keys, entry_keys, entries, is_miss);
    case 16: return compare_keys<16>(keys, entry_keys, entries, is_miss);
    case 32: return compare_keys<32>(keys, entry_keys, entries, is_miss);
    default: return compare_keys<64>(keys, entry_keys, entries, is_miss);
  }
}

}  // namespace inlay::encoding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlay::encoding {

HWY_EXPORT(make_string_keys_kernel);
HWY_EXPORT(pack_strings_kernel);
HWY_EXPORT(pack_views_kernel);
HWY_EXPORT(hash_keys_kernel);
HWY_EXPORT(probe_keys_kernel);

const HashSeeds& hash_seeds() noexcept {
  static const HashSeeds seeds = [] {
    std::uint64_t state = 0;
    if (::getentropy(&state, sizeof state) != 0) state = reinterpret_cast<std::uintptr_t>(&state);
    HashSeeds drawn;
    for (std::uint64_t& seed : drawn) seed = state = XXH3_64bits(&state, sizeof state);
    return drawn;
  }();
  return seeds;
}

void make_string_keys(std::span<const std::string_view> strings, std::size_t width, std::uint64_t* keys) noexcept {
  HWY_DYNAMIC_DISPATCH(make_string_keys_kernel)(strings, width, keys);
}
std::optional<std::size_t> pack_strings(const char* bytes, std::span<const std::int32_t> offsets,
                                        std::uint64_t* keys) noexcept {
  return HWY_DYNAMIC_DISPATCH(pack_strings_kernel)(bytes, offsets, keys);
}
std::optional<std::size_t> pack_views(const void* views, std::size_t count, std::uint64_t* keys) noexcept {
  return HWY_DYNAMIC_DISPATCH(pack_views_kernel)(static_cast<const std::uint64_t*>(views), count, keys);
}
void hash_keys(Keys keys, std::uint64_t* hashes) noexcept {
  HWY_DYNAMIC_DISPATCH(hash_keys_kernel)(keys, hash_seeds().data(), hashes);
}
void probe_keys(Keys keys, const std::uint64_t* hashes, std::span<const std::uint32_t> slots, const void* entry_keys,
                std::uint32_t* entries, std::uint8_t* is_miss) noexcept {
  HWY_DYNAMIC_DISPATCH(probe_keys_kernel)(keys, hashes, slots, entry_keys, entries, is_miss);
}

}  // namespace inlay::encoding
#endif
