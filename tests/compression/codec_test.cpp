#include "compression/codec.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <random>

#include "support/catch.h"

namespace inlay::test {
namespace {

using namespace std::string_literals;

/// Words from a small set, so that every codec finds something to save.
std::string prose(std::size_t size) {
  std::mt19937 random(size);
  std::string text;
  while (text.size() < size) text += std::to_string(random() % 50 * 7919) + ' ';
  return text.substr(0, size);
}

std::string compressed(BlockFormat format, const std::string& plain, std::optional<int> level = {}) {
  const Codec& codec = Codec::get(format);
  std::vector<std::uint8_t> out(codec.max_compressed_size(plain.size()));
  out.resize(codec.compress(bytes_of(plain), out, codec.resolve_level(level)));
  return std::string(text_of(out));
}

std::string decompressed(BlockFormat format, const std::string& input, std::size_t size) {
  std::vector<std::uint8_t> out(size);
  Codec::get(format).check_claimed_size(bytes_of(input), size);
  Codec::get(format).decompress(bytes_of(input), out);
  return std::string(text_of(out));
}

std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

BlockFormat generate_format() {
  return GENERATE(BlockFormat::uncompressed, BlockFormat::snappy, BlockFormat::gzip, BlockFormat::zstd,
                  BlockFormat::lz4_raw, BlockFormat::lz4_frame, BlockFormat::brotli);
}

TEST_CASE("a block comes back whole, and only at its own size") {
  const BlockFormat format = generate_format();
  const std::string plain = prose(GENERATE(0, 1, 100, 70'000, 300'000));
  CAPTURE(format, plain.size());
  const std::string block = compressed(format, plain);
  CHECK(decompressed(format, block, plain.size()) == plain);
  if (format != BlockFormat::uncompressed && plain.size() > 1000) CHECK(block.size() < plain.size() * 3 / 4);
  CHECK(error_of([&] { decompressed(format, block, plain.size() + 1); }).kind() == ErrorKind::corrupt);
  if (plain.empty()) return;
  CHECK(error_of([&] { decompressed(format, block, plain.size() - 1); }).kind() == ErrorKind::corrupt);
  CHECK(error_of([&] { decompressed(format, block.substr(0, block.size() - 1), plain.size()); }).kind() ==
        ErrorKind::corrupt);
}

TEST_CASE("Snappy only wraps bytes that do not shrink, in a form that the library reads") {
  const Codec& snappy = Codec::get(BlockFormat::snappy);
  // Each width of a literal's length, and of the size before it.
  std::string noise(GENERATE(1, 60, 61, 127, 128, 256, 257, 16'384, 65'536, 65'537, (1 << 24) + 1), ' ');
  CAPTURE(noise.size());
  std::ranges::generate(noise, std::minstd_rand(7));
  const std::string block = compressed(BlockFormat::snappy, noise);
  CHECK(snappy.is_stored_uncompressed(bytes_of(block), noise.size()));
  CHECK(block.ends_with(noise));
  CHECK((decompressed(BlockFormat::snappy, block, noise.size()) == noise));
  CHECK_FALSE(snappy.is_stored_uncompressed(bytes_of(block), noise.size() - 1));
  CHECK_FALSE(snappy.is_stored_uncompressed(bytes_of(block + "x"), noise.size()));
  CHECK_FALSE(snappy.is_stored_uncompressed(bytes_of(compressed(BlockFormat::snappy, prose(1000))), 1000));
}

TEST_CASE("Zstandard leaves bytes that hardly shrink as they are, unless the level is high") {
  // A short code for the frequent zeros saves about one part in 40.
  std::mt19937 random(7);
  std::string noise(100'000, ' ');
  std::ranges::generate(noise, [&] { return static_cast<char>(random() % 14 == 0 ? 0 : random()); });
  const Codec& zstd = Codec::get(BlockFormat::zstd);
  std::vector<std::uint8_t> out(zstd.max_compressed_size(noise.size()));
  CHECK(zstd.compress(bytes_of(noise), out, 4) < noise.size());
  const std::string block = compressed(BlockFormat::zstd, noise);
  CHECK(block.ends_with(noise));
  CHECK((decompressed(BlockFormat::zstd, block, noise.size()) == noise));
}

TEST_CASE("the front of a block comes back, wherever its bytes shrink most") {
  const BlockFormat format = generate_format();
  std::string noise(90'000, ' ');
  std::ranges::generate(noise, std::minstd_rand(3));
  for (const std::string& plain : {noise + prose(200'000), prose(200'000) + noise}) {
    const std::string block = compressed(format, plain);
    for (const std::size_t wanted : {1, 1000, 65'536, 89'999, 150'000, 250'000, 290'000}) {
      CAPTURE(format, wanted);
      std::vector<std::uint8_t> out(plain.size());
      Codec::get(format).decompress_prefix(bytes_of(block), out, wanted);
      CHECK((text_of(out).substr(0, wanted) == plain.substr(0, wanted)));
    }
  }
}

TEST_CASE("the densest data passes the check of its claimed size, and an impossible claim does not") {
  const BlockFormat format = generate_format();
  const std::string zeros(8 << 20, '\0');
  const std::string block = compressed(format, zeros);
  CHECK_NOTHROW(Codec::get(format).check_claimed_size(bytes_of(block), zeros.size()));
  CHECK(error_of([&] { Codec::get(format).check_claimed_size(bytes_of("tiny"), 1 << 30); }).kind() ==
        ErrorKind::corrupt);
  CHECK(decompressed(format, "", 0).empty());
}

TEST_CASE("blocks spelled out from the formats' specifications are read") {
  CHECK(decompressed(BlockFormat::snappy, "\x07\x08xab\x01\x02", 7) == "xababab");
  CHECK(decompressed(BlockFormat::lz4_raw, "\x24"s + "ab\x02\x00\x50"s + "cdefg", 15) == "abababababcdefg");
  CHECK(decompressed(BlockFormat::zstd, "\x28\xB5\x2F\xFD\x20\x05\x2B\x00\x00z"s, 5) == "zzzzz");
  CHECK(crc32_of(bytes_of("123456789")) == 0xCBF43926);
  CHECK(crc32_of({}, crc32_of(bytes_of("6789"), crc32_of(bytes_of("12345")))) == 0xCBF43926);
}

TEST_CASE("CRC-32 agrees with zlib's at every size, and reads nothing outside its bytes") {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  auto* pages = static_cast<std::uint8_t*>(::mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(::mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0);
  const MutableBytes readable(pages + page, page);
  std::ranges::copy(prose(page), readable.begin());
  for (std::uint32_t size = 0; size <= 1100; ++size) {
    for (const Bytes bytes : {readable.first(size), readable.last(size)}) {
      REQUIRE(crc32_of(bytes, size) == ::crc32(size, bytes.data(), size));
    }
  }
  ::munmap(pages, 3 * page);
}

TEST_CASE("several members or frames make one block") {
  const BlockFormat format = GENERATE(BlockFormat::gzip, BlockFormat::zstd, BlockFormat::lz4_frame);
  CHECK(decompressed(format, compressed(format, "one ") + compressed(format, "") + compressed(format, "two"), 7) ==
        "one two");
}

TEST_CASE("gzip pages may have zlib's framing") {
  const std::string plain = prose(5000);
  std::vector<std::uint8_t> out(compressBound(plain.size()));
  uLongf size = out.size();
  REQUIRE(::compress(out.data(), &size, bytes_of(plain).data(), plain.size()) == Z_OK);
  CHECK(decompressed(BlockFormat::gzip, std::string(text_of(out).substr(0, size)), plain.size()) == plain);
}

TEST_CASE("the deprecated LZ4 codec reads Hadoop's framing, bare blocks and frames") {
  const std::string a = prose(3000);
  const std::string b = prose(777);
  const auto block = [](const std::string& plain) {
    const std::string bytes = compressed(BlockFormat::lz4_raw, plain);
    return big_endian(bytes.size()) + bytes;
  };
  for (const std::string& input :
       {big_endian(a.size()) + block(a) + big_endian(b.size()) + block(b),
        big_endian(a.size() + b.size()) + block(a) + block(b), compressed(BlockFormat::lz4_raw, a + b),
        compressed(BlockFormat::lz4_frame, a + b)}) {
    CHECK(decompressed(BlockFormat::lz4_hadoop, input, a.size() + b.size()) == a + b);
    for (const std::size_t cut : {std::size_t{3}, std::size_t{6}, input.size() - 1}) {
      CHECK(error_of([&] { decompressed(BlockFormat::lz4_hadoop, input.substr(0, cut), 3777); }).kind() ==
            ErrorKind::corrupt);
    }
  }
}

TEST_CASE("levels are checked and take effect") {
  const auto [format, low, high] = GENERATE(table<BlockFormat, int, int>({{BlockFormat::gzip, 1, 9},
                                                                          {BlockFormat::zstd, -5, 12},
                                                                          {BlockFormat::lz4_raw, 1, 9},
                                                                          {BlockFormat::brotli, 0, 9}}));
  const std::string plain = prose(50'000);
  CHECK(compressed(format, plain, high).size() < compressed(format, plain, low).size());
  CHECK(decompressed(format, compressed(format, plain, high), plain.size()) == plain);
  CHECK(mentions(error_of([&, chosen = format] { compressed(chosen, plain, 99); }), "no compression level 99"));
  CHECK(mentions(error_of([&] { compressed(BlockFormat::snappy, plain, 1); }), "snappy has no compression levels"));
  CHECK(parse_compression("ZSTD") == Compression::zstd);
  CHECK(mentions(error_of([] { parse_compression("lzo"); }), "uncompressed, snappy, gzip, zstd, lz4, brotli"));
}

}  // namespace
}  // namespace inlay::test
