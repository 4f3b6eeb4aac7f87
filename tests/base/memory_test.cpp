#include <inlay/buffer.h>

#include <algorithm>
#include <future>
#include <random>
#include <vector>

#include "base/bits.h"
#include "base/block_pool.h"
#include "support/catch.h"
#include "support/simd_targets.h"

namespace inlay::test {
namespace {

std::vector<bool> bits_one_by_one(BitSpan bits) {
  std::vector<bool> out(bits.size);
  for (std::size_t i = 0; i < bits.size; ++i) out[i] = bits[i];
  return out;
}

TEST_CASE("blocks from different shards of the pool never overlap, and any thread resizes and releases them") {
  struct Block {
    void* data;
    std::size_t size;
  };
  // Larger than an arena, so that each shard maps one of its own.
  std::vector<Block> blocks;
  constexpr std::size_t large = std::size_t{40} << 20;
  for (std::size_t shard = 0; shard < pool_shard_count; ++shard) blocks.push_back({acquire_block(large, shard), large});

  const auto churn = [&](std::size_t shard) {
    Block& first = blocks[(shard + 1) % pool_shard_count];
    if (resize_block(first.data, first.size, 4096)) first.size = 4096;
    std::mt19937 random(shard);
    const auto mark = static_cast<std::uint8_t>(shard);
    std::vector<Block> own;
    for (int i = 0; i < 300; ++i) {
      const std::size_t size = 1024 + random() % 5000;
      own.push_back({std::memset(acquire_block(size, shard), mark, size), size});
    }
    std::size_t damaged = 0;
    for (const Block& block : own) {
      damaged += block.size - std::ranges::count(Bytes(static_cast<std::uint8_t*>(block.data), block.size), mark);
      release_block(block.data, block.size);
    }
    release_block(first.data, first.size);
    return damaged;
  };
  std::vector<std::future<std::size_t>> threads(pool_shard_count);
  for (std::size_t i = 0; i < threads.size(); ++i) threads[i] = std::async(std::launch::async, churn, i);
  for (auto& damaged : threads) CHECK(damaged.get() == 0);
  release_unused_memory();
}

TEST_CASE("a block counts against its allocator and every ancestor") {
  const auto service = Allocator::create("service", 1000);
  const auto request = Allocator::create("request", Allocator::unlimited, service);
  {
    const ByteVector held(600, request);
    CHECK(request->live_bytes() == 600);
    CHECK(service->live_blocks() == 1);
    CHECK(request->available_bytes() == 400);

    const Error refusal = error_of([&] { return ByteVector(401, request); });
    CHECK(refusal.kind() == ErrorKind::limit);
    CHECK(mentions(refusal, "\"service\""));
    CHECK(request->live_bytes() == 600);
    CHECK(mentions(error_of([&] { service->check_no_leaks(); }), "  request: 600 bytes live in 1 blocks"));
  }
  CHECK_NOTHROW(service->check_no_leaks());
  CHECK(service->peak_bytes() == 600);
}

TEST_CASE("a size that overflows is refused") {
  CHECK(error_of([] { return PooledVector<std::uint64_t>(SIZE_MAX / 4, {}); }).kind() == ErrorKind::limit);
}

TEST_CASE("a slice keeps its block alive") {
  const auto allocator = Allocator::create("slices");
  Buffer whole = Buffer::copy_of(bytes_of("columnar"), allocator);
  Buffer part = whole.slice(3, 4);
  CHECK(part.data() == whole.data() + 3);
  CHECK(error_of([&] { return whole.slice(5, 4); }).kind() == ErrorKind::misuse);
  whole = {};
  CHECK(part.text() == "umna");
  part = {};
  CHECK(allocator->live_blocks() == 0);
}

TEST_CASE("pooled blocks are aligned, and neither they nor their padding overlap") {
  std::mt19937 random(1);
  std::vector<ByteVector> blocks(40);
  for (int step = 0; step < 3000; ++step) {
    const std::size_t slot = random() % blocks.size();
    const auto mark = static_cast<std::uint8_t>(slot);
    ByteVector& block = blocks[slot];
    if (!block.empty()) {
      const std::vector<std::uint8_t> marks(block.size() + Allocator::padding, mark);
      REQUIRE(std::memcmp(block.data(), marks.data(), marks.size()) == 0);
    }
    const std::size_t size = 1 + random() % (std::size_t{1} << (random() % 21));
    if (random() % 2 == 0) {
      block = ByteVector(size, {});
    } else {  // Grows or shrinks, where it lies if it can.
      const std::size_t kept = std::min(size, block.size());
      block.resize(size);
      block.shrink_to_fit();
      REQUIRE(std::count(block.begin(), block.begin() + kept, mark) == static_cast<std::ptrdiff_t>(kept));
    }
    REQUIRE(reinterpret_cast<std::uintptr_t>(block.data()) % Allocator::alignment == 0);
    std::memset(block.data(), mark, block.size() + Allocator::padding);
    if (step % 100 == 0) release_unused_memory();
  }
}

TEST_CASE("a bitmap grows as a vector of bools does") {
  for_each_simd_target([](std::string_view target) {
    CAPTURE(target);
    std::mt19937 random(2);
    BitmapBuilder builder;
    std::vector<bool> expected;
    for (int step = 0; step < 300; ++step) {
      std::vector<std::uint8_t> bytes(random() % 200);
      std::ranges::generate(bytes, [&] { return random(); });
      const auto threshold = static_cast<std::uint8_t>(random());
      const BitSpan bits{bytes.data(), bytes.size() / 3, bytes.size() * 7};
      switch (random() % 4) {
        case 0:
          builder.append(bytes.size(), threshold % 2 == 0);
          expected.insert(expected.end(), bytes.size(), threshold % 2 == 0);
          break;
        case 1:
          builder.append(bits);
          for (const bool bit : bits_one_by_one(bits)) expected.push_back(bit);
          break;
        case 2:
          builder.append_at_least(bytes, threshold);
          for (const std::uint8_t byte : bytes) expected.push_back(byte >= threshold);
          break;
        default: expected.resize(expected.size() * 3 / 4); builder.truncate(expected.size());
      }
      const bool is_same = bits_one_by_one(builder.bits()) == expected;
      REQUIRE(is_same);
      const std::size_t first = expected.size() / 5;
      REQUIRE(count_set(builder.bits().subspan(first, expected.size() - first)) ==
              static_cast<std::size_t>(std::count(expected.begin() + first, expected.end(), true)));
    }
  });
}

}  // namespace
}  // namespace inlay::test
