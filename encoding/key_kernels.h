#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// The vectorised loops of the dictionaries. A key stands for a value in a fixed number of bytes, so that values are
// hashed and compared with no branch on their size.

namespace inlay::encoding {

constexpr std::size_t max_key_bytes = 64;

/// Keys that follow one another. Their width is a power of two from 4 to `max_key_bytes`.
struct Keys {
  const void* data = nullptr;
  std::size_t count = 0;
  std::size_t width = 0;
};

/// The key of a string is its bytes, then a one, and then zeros. A string of `width` bytes or more gets no valid key.
/// The width is at least 8, and that many bytes can be read at the start of each string.
void make_string_keys(std::span<const std::string_view> strings, std::size_t width, std::uint64_t* keys) noexcept;

// These two write keys of 8 bytes straight from Arrow's layouts. They return the strings' total size, or nothing if one
// is too long.

/// Eight bytes can be read at the start of each string.
std::optional<std::size_t> pack_strings(const char* bytes, std::span<const std::int32_t> offsets,
                                        std::uint64_t* keys) noexcept;
std::optional<std::size_t> pack_views(const void* views, std::size_t count, std::uint64_t* keys) noexcept;

/// Drawn once for each process, so that no input can be crafted to collide. Entries are numbered in order of first
/// appearance, so these never reach the output.
using HashSeeds = std::array<std::uint64_t, max_key_bytes / 8>;
const HashSeeds& hash_seeds() noexcept;

/// Writes a word for each key, whose lower half is its hash. `hashes` has room for a multiple of 8.
void hash_keys(Keys keys, std::uint64_t* hashes) noexcept;

/// For each key, writes the entry in the slot of its hash, and whether that entry has another key. The number of slots
/// is a power of two.
void probe_keys(Keys keys, const std::uint64_t* hashes, std::span<const std::uint32_t> slots, const void* entry_keys,
                std::uint32_t* entries, std::uint8_t* is_miss) noexcept;

}  // namespace inlay::encoding
