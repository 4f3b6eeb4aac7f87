#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "columnar/layouts.h"
#include "encoding/bit_pack.h"
#include "encoding/dictionary_builder.h"
#include "encoding/encode_kernels.h"
#include "encoding/key_kernels.h"
#include "encoding/rle_encoder.h"
#include "encoding/value_encoder.h"
#include "support/catch.h"
#include "support/simd_targets.h"

namespace inlay::encoding {
namespace {

using Numbers = std::vector<std::uint64_t>;

/// Reads the format's encodings a bit at a time, as its specification describes them.
class SpecReader {
 public:
  explicit SpecReader(Bytes bytes) : bytes_(bytes.begin(), bytes.end()) {}

  bool is_at_end() const { return bit_ == 8 * bytes_.size(); }
  std::uint64_t bits(std::size_t width) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < width; ++i, ++bit_) value |= std::uint64_t{bytes_.at(bit_ / 8) >> (bit_ % 8) & 1U} << i;
    return value;
  }
  std::uint64_t varint() {
    const std::uint64_t low = bits(7);
    return bits(1) != 0 ? low | varint() << 7 : low;
  }
  std::uint64_t zigzag() {
    const std::uint64_t value = varint();
    return value % 2 == 0 ? value / 2 : ~(value / 2);
  }
  Numbers hybrid(std::size_t width, std::size_t count) {
    Numbers values;
    while (values.size() < count) {
      const std::uint64_t header = varint();
      if (header % 2 == 0) values.insert(values.end(), header / 2, bits((width + 7) / 8 * 8));
      for (std::size_t i = 0; header % 2 == 1 && i < header / 2 * 8; ++i) values.push_back(bits(width));
    }
    values.resize(count);
    return values;
  }
  Numbers deltas(std::size_t word_bits) {
    const std::size_t block = varint();
    const std::size_t miniblocks = varint();
    const std::size_t count = varint();
    Numbers values{zigzag()};
    while (values.size() < count) {
      const std::uint64_t least = zigzag();
      Numbers widths(miniblocks);
      for (std::uint64_t& width : widths) width = bits(8);
      for (std::size_t i = 0; i < miniblocks && values.size() < count; ++i) {
        if (widths[i] > word_bits) FAIL("a delta is wider than its type");
        for (std::size_t j = 0; j < block / miniblocks; ++j) values.push_back(values.back() + least + bits(widths[i]));
      }
    }
    values.resize(count);
    for (std::uint64_t& value : values) value &= low_bits(word_bits);
    return values;
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t bit_ = 0;
};

/// Runs of every length up to `longest_run`.
template <class T>
std::vector<T> numbers_in_runs(std::size_t count, std::size_t width, std::size_t longest_run) {
  std::mt19937_64 random(count * 131 + width);
  std::vector<T> values;
  while (values.size() < count) values.insert(values.end(), 1 + random() % longest_run, random() & low_bits(width));
  values.resize(count);
  return values;
}

template <class T>
void check_hybrid(std::size_t count, std::size_t width, std::size_t longest_run) {
  const std::vector<T> values = numbers_in_runs<T>(count, width, longest_run);
  ByteVector out;
  append_rle(std::span<const T>(values), width, out);
  SpecReader reader(out);
  CHECK((reader.hybrid(width, count) == Numbers(values.begin(), values.end()) && reader.is_at_end()));
}

template <class Word>
void check_words(std::size_t count, std::size_t width) {
  const std::vector<Word> words = numbers_in_runs<Word>(count, width, 2);
  const Bytes plain(reinterpret_cast<const std::uint8_t*>(words.data()), count * sizeof(Word));
  const ValueFormat format{ValueFormat::Kind::words, sizeof(Word)};
  ByteVector out;
  append_encoded(Encoding::delta_binary_packed, format, plain, count, out);
  SpecReader reader(out);
  CHECK((reader.deltas(8 * sizeof(Word)) == Numbers(words.begin(), words.end()) && reader.is_at_end()));

  out.clear();
  append_encoded(Encoding::byte_stream_split, format, plain, count, out);
  std::vector<std::uint8_t> joined(plain.size());
  for (std::size_t i = 0; i < joined.size(); ++i) joined[i] = out[i % sizeof(Word) * count + i / sizeof(Word)];
  CHECK(std::ranges::equal(joined, plain));
}

ByteVector plain_strings(const std::vector<std::string>& strings) {
  ByteVector plain;
  for (const std::string& string : strings) {
    store(plain.extend(4), static_cast<std::uint32_t>(string.size()));
    plain.append(bytes_of(string));
  }
  return plain;
}

/// Packs the strings from Arrow's offsets, or from its views.
ValueBlock packed_if_short(const ValueBlock& strings, bool from_views, PooledVector<PackedString>& packed) {
  std::string bytes;
  std::vector<std::int32_t> offsets{0};
  std::vector<BinaryView> views;
  for (const std::string_view string : strings.as<std::string_view>()) {
    views.push_back(make_view(string, 0, offsets.back()));
    offsets.push_back(static_cast<std::int32_t>((bytes += string).size()));
  }
  const std::size_t total = bytes.size();
  bytes += "garbage!";
  packed.resize(strings.count);
  const std::optional<std::size_t> size = from_views ? pack_views(views.data(), views.size(), packed.data())
                                                     : pack_strings(bytes.data(), offsets, packed.data());
  REQUIRE(size == (strings.longest < 8 ? std::optional(total) : std::nullopt));
  return size ? ValueBlock{strings.count, strings.plain_size, packed.data(), max_packed_size, true} : strings;
}

/// Interns `count` values in pieces of many sizes. Most pieces of short strings are packed.
std::vector<std::uint32_t> intern_in_pieces(DictionaryBuilder& dictionary, ValueFormat format, Bytes plain,
                                            std::size_t count) {
  std::vector<std::uint32_t> indices(count);
  ByteVector scratch;
  PooledVector<PackedString> packed;
  for (std::size_t done = 0, step = 1; done < count; done += step, step = step * 7 % 601) {
    const ValueBlock block = take_plain(format, plain, std::min(step, count - done), scratch);
    const bool packs = format.has_strings() && step % 3 != 0;
    dictionary.intern(packs ? packed_if_short(block, step % 3 == 1, packed) : block, &indices[done]);
  }
  return indices;
}

/// Compares with a std::map on every target, with and without the memory for quick tables.
template <class T>
void check_dictionary(ValueFormat format, const std::vector<T>& values, Bytes plain) {
  std::map<T, std::uint32_t> known;
  std::vector<std::uint32_t> expected;
  expected.reserve(values.size());
  for (const T& value : values) expected.push_back(known.emplace(value, known.size()).first->second);
  test::for_each_simd_target([&](std::string_view target) {
    for (const std::size_t memory_limit : {SIZE_MAX, std::size_t{4000}}) {
      CAPTURE(target, memory_limit);
      const auto dictionary = DictionaryBuilder::create(format, memory_limit, {});
      CHECK((intern_in_pieces(*dictionary, format, plain, values.size()) == expected));
      REQUIRE(dictionary->size() == known.size());
      ByteVector scratch;
      ByteVector again;
      append_plain(format, dictionary->look_up(expected, scratch), again);
      CHECK(std::ranges::equal(again, plain));
    }
  });
}

template <class Word>
void check_word_dictionary(const Numbers& numbers) {
  const std::vector<Word> words(numbers.begin(), numbers.end());
  check_dictionary({ValueFormat::Kind::words, sizeof(Word)}, words,
                   {reinterpret_cast<const std::uint8_t*>(words.data()), sizeof(Word) * words.size()});
}

TEST_CASE("bit packing has the specification's layout at every width") {
  ByteVector example;
  append_bit_packed<std::uint8_t>(std::vector<std::uint8_t>{0, 1, 2, 3, 4, 5, 6, 7}, 3, example);
  CHECK(text_of(example) == "\x88\xC6\xFA");
  for (std::size_t width = 1; width <= 64; ++width) {
    CAPTURE(width);
    Numbers values = numbers_in_runs<std::uint64_t>(19, width, 1);
    ByteVector out;
    append_bit_packed<std::uint64_t>(values, width, out);
    SpecReader reader(out);
    values.resize(24);
    CHECK(std::ranges::all_of(values, [&](std::uint64_t value) { return reader.bits(width) == value; }));
    CHECK(reader.is_at_end());
  }
}

TEST_CASE("runs, deltas and byte streams read back by the specification on every target") {
  test::for_each_simd_target([](std::string_view target) {
    for (const std::size_t count : {0, 1, 8, 9, 65, 257, 600}) {
      for (std::size_t width = 1; width <= 32; width += width < 9 ? 1 : 23) {
        CAPTURE(target, count, width);
        for (const std::size_t longest_run : {1, 12, 200}) {
          check_hybrid<std::uint32_t>(count, width, longest_run);
          if (width <= 8) check_hybrid<std::uint8_t>(count, width, longest_run);
        }
        check_words<std::uint32_t>(count, width);
        check_words<std::uint64_t>(count, 2 * width);
      }
    }
  });
  ByteVector out;
  append_indices(std::vector<std::uint32_t>(1000, 5), out);
  CHECK(text_of(out) == "\x03\xD0\x0F\x05");
}

TEST_CASE("a long run is found wherever it starts") {
  for (std::size_t start = 0; start <= 240; start += 8) {
    std::vector<std::uint32_t> values(start + 7, 255);
    for (std::size_t i = 0; i < start; ++i) values[i] = i / 6;  // These runs are just too short.
    ByteVector out;
    append_rle(std::span<const std::uint32_t>(values), 8, out);
    CHECK(out.size() == (start == 0 ? 0 : 1 + start) + 2);
  }
}

TEST_CASE("the encoders' other kernels match plain loops on every target") {
  test::for_each_simd_target([](std::string_view target) {
    for (const std::size_t count : {1, 7, 64, 133}) {
      CAPTURE(target, count);
      const auto words = numbers_in_runs<std::uint32_t>(count, 32, 1);
      const auto [low, high] = std::ranges::minmax(words);
      const RankRange ranks = rank_range(words, WordOrder::unsigned_integer);
      CHECK(rank_of<std::uint32_t>(ranks.low, WordOrder::unsigned_integer) == low);
      CHECK(rank_of<std::uint32_t>(ranks.high, WordOrder::unsigned_integer) == high);

      std::vector<double> reals(words.begin(), words.end());
      for (double& real : reals) real -= 2e9;
      std::vector<std::uint64_t> real_bits(count);
      std::memcpy(real_bits.data(), reals.data(), count * sizeof(double));
      const auto least = rank_of<std::uint64_t>(rank_range(real_bits, WordOrder::floating).low, WordOrder::floating);
      CHECK(std::bit_cast<double>(least) == std::ranges::min(reals));

      const BitSpan bits{reinterpret_cast<const std::uint8_t*>(words.data()), 3, count};
      ByteVector bytes(count, {});
      unpack_to_bytes(bits, bytes.data());
      CHECK(std::ranges::all_of(bytes, [&, i = 0](std::uint8_t byte) mutable { return byte == int{bits[i++]}; }));
    }
  });
}

TEST_CASE("delta strings hold the shared prefixes and the rest") {
  const ByteVector plain = plain_strings({"axis of the world", "axis of the wheel", "axis", "", "babble"});
  ByteVector out;
  append_encoded(Encoding::delta_byte_array, {ValueFormat::Kind::strings}, plain, 5, out);
  SpecReader reader(out);
  CHECK(reader.deltas(32) == Numbers{0, 13, 4, 0, 0});
  CHECK(reader.deltas(32) == Numbers{17, 4, 0, 0, 6});
  CHECK(text_of(out).ends_with("axis of the worldheelbabble"));
}

TEST_CASE("a dictionary numbers words by first appearance, whichever table it uses") {
  std::mt19937_64 random(1);
  for (const std::uint64_t spread : {std::uint64_t{9}, std::uint64_t{30'000}, UINT64_MAX}) {
    for (const std::uint64_t centre : {std::uint64_t{0}, std::uint64_t{INT64_MAX}}) {
      CAPTURE(spread, centre);
      Numbers words;
      // A narrow start, then values that spread out, then runs, and one stray at the end.
      for (std::size_t i = 0; i < 6000; ++i) {
        const bool repeats = i > 4000 && i % 9 != 0;
        words.push_back(repeats      ? words.back()
                        : i % 3 == 2 ? words[random() % i]
                                     : centre - 4 + random() % (i < 500 ? 9 : spread));
      }
      words.insert(words.end(), {centre + (1U << 30), words[0], words[700]});
      check_word_dictionary<std::uint64_t>(words);
      check_word_dictionary<std::uint32_t>(words);
    }
  }
}

TEST_CASE("a dictionary finds the entries of sorted words again once their order breaks") {
  std::mt19937_64 random(3);
  for (const std::uint64_t stride : {1, 70'001}) {
    for (const std::size_t sorted : {1, 2, 255, 3000}) {
      CAPTURE(stride, sorted);
      Numbers words{0 - 200 * stride};
      while (words.size() < sorted) words.push_back(words.back() + random() % 2 * stride);
      for (std::size_t i = 0; i < 1000; ++i) words.push_back(words[random() % sorted] + random() % 3 - 1);
      check_word_dictionary<std::uint64_t>(words);
      check_word_dictionary<std::uint32_t>(words);
    }
  }
}

TEST_CASE("a dictionary tells apart strings that differ in one byte or only in length") {
  std::mt19937_64 random(2);
  std::vector<std::string> strings;
  for (const std::size_t longest : {7, 8, 15, 16, 7, 31, 32, 63, 64, 70, 600, 7, 70}) {
    for (std::size_t i = 0; i < 1500; ++i) {
      const bool is_outlier = longest == 15 && i % 100 == 0;
      std::string& string = strings.emplace_back(random() % (is_outlier ? 80 : longest + 1), '\0');
      if (!string.empty()) string[random() % string.size()] = static_cast<char>(random() % 3);
    }
  }
  check_dictionary({ValueFormat::Kind::strings}, strings, plain_strings(strings));
}

}  // namespace
}  // namespace inlay::encoding
