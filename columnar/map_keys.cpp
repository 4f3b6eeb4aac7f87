#include "columnar/map_keys.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/fail.h"
#include "columnar/byte_values.h"
#include "columnar/layouts.h"
#include "columnar/value_identity.h"

namespace inlay {
namespace {

/// Most maps have no more keys than this. It is quicker to compare all their pairs than to sort them.
constexpr std::size_t few_keys = 12;

std::optional<std::string_view> find_equal_pair(std::span<std::string_view> keys) {
  if (keys.size() > few_keys) {
    std::ranges::sort(keys);
    const auto found = std::ranges::adjacent_find(keys);
    return found != keys.end() ? std::optional(*found) : std::nullopt;
  }
  for (std::size_t later = 1; later < keys.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (keys[earlier] == keys[later]) return keys[later];
    }
  }
  return {};
}

template <class Values>
bool can_compare_bytes(const Values& keys) noexcept {
  const DataType& type = keys.type();
  return keys.null_count() == 0 && (type.is_bytes() || (type.layout() == Layout::fixed && !type.is_floating()));
}

constexpr unsigned fingerprint_bits = 12;

/// Equal keys have equal fingerprints. It takes constant time, since it hashes only the size and five of the bytes.
std::size_t fingerprint_of(std::string_view key) noexcept {
  std::uint64_t sample = key.size() == 1 ? static_cast<std::uint8_t>(key[0]) : 0;
  if (key.size() > 1) {
    const std::uint64_t start = load<std::uint16_t>(key.data());
    const std::uint64_t middle = load<std::uint8_t>(key.data() + key.size() / 2);
    const std::uint64_t end = load<std::uint16_t>(key.data() + key.size() - 2);
    sample = start | middle << 16 | end << 24 | std::uint64_t{key.size()} << 40;
  }
  return sample * 0x9E37'79B9'7F4A'7C15 >> (64 - fingerprint_bits);
}

/// Calls `visit(row)`, in order and once each, for the maps in which two keys have the same fingerprint.
///
/// A loop over each map's keys would guess wrong where it ends about once a row, which costs more than the work. So one
/// loop runs over the keys of many maps, and a table tells in which row each fingerprint was last seen.
template <class KeyAt, class Visit>
void for_each_suspect(std::span<const std::int32_t> offsets, const KeyAt& key_at, const Visit& visit) {
  constexpr std::size_t block_rows = 1024;
  // Rows are numbered from 1 here, so that 0 stands for none.
  std::vector<std::size_t> last_seen_in(std::size_t{1} << fingerprint_bits);
  std::vector<std::uint16_t> starting_row;
  std::size_t last_suspect = 0;
  for (std::size_t first = 0; first + 1 < offsets.size(); first += block_rows) {
    const std::span<const std::int32_t> block =
        offsets.subspan(first, std::min(block_rows + 1, offsets.size() - first));
    const std::size_t entries = block.back() - block.front();
    starting_row.assign(entries + 1, 0);
    for (std::size_t row = 1; row < block.size(); ++row) {
      starting_row[block[row - 1] - block.front()] = static_cast<std::uint16_t>(row);
    }
    std::size_t row = 0;
    for (std::size_t entry = 0; entry < entries; ++entry) {
      row = std::max(row, first + starting_row[entry]);
      std::size_t& seen_in = last_seen_in[fingerprint_of(key_at(block.front() + entry))];
      if (seen_in == row && row != last_suspect) [[unlikely]] {
        last_suspect = row;
        visit(row - 1);
      }
      seen_in = row;
    }
  }
}

/// Compares the keys of one map after another, and keeps its memory between them.
template <class Values>
class KeyComparer {
 public:
  explicit KeyComparer(const Values& maps)
      : maps_(maps),
        keys_(child_of(child_of(maps, 0), 0)),
        first_key_(field_offset(child_of(maps, 0))),
        are_bytes_identities_(can_compare_bytes(keys_)) {}

  std::optional<std::string> check(std::size_t row) {
    const ItemRange entries = maps_.items_at(row);
    if (entries.count < 2) return {};
    const std::span<std::string_view> keys = gather(entries);
    const std::optional<std::string_view> repeated = find_equal_pair(keys);
    if (!repeated) return {};
    const bool is_text = are_bytes_identities_ && keys_.type().is_string();
    return is_text ? fmt::format("the map has the key {} twice", quote(*repeated)) : "the map has a key twice";
  }

 private:
  std::span<std::string_view> gather(ItemRange entries) {
    if (entries.count > few_keys) many_.resize(entries.count);
    const std::span<std::string_view> identities(entries.count > few_keys ? many_.data() : few_.data(), entries.count);
    if (!are_bytes_identities_) encoded_.resize(entries.count);
    for (std::size_t i = 0; i < entries.count; ++i) {
      const std::size_t key = first_key_ + entries.first + i;
      if (are_bytes_identities_) {
        identities[i] = keys_.bytes_at(key);
      } else {
        encoded_[i].clear();
        append_identity(keys_, key, SignedZeros::equal, encoded_[i]);
        identities[i] = encoded_[i];
      }
    }
    return identities;
  }

  const Values& maps_;
  const Values& keys_;
  std::size_t first_key_;
  bool are_bytes_identities_;
  std::array<std::string_view, few_keys> few_;
  std::vector<std::string_view> many_;
  std::vector<std::string> encoded_;
};

}  // namespace

std::vector<RepeatedKey> find_repeated_keys(const Array& maps) {
  std::vector<RepeatedKey> found;
  KeyComparer comparer(maps);
  const auto check = [&](std::size_t row) {
    if (maps.is_null(row)) return;
    if (std::optional<std::string> message = comparer.check(row)) found.push_back({row, std::move(*message)});
  };
  constexpr std::size_t few_maps = 16;  // Quicker to compare than to set up the table for.
  const Array keys = maps.items().field(0);
  if (maps.length() < few_maps || !can_compare_bytes(keys)) {
    for_each_valid_row(maps, check);
  } else if (ByteValues::suits(keys.type())) {
    for_each_suspect(maps.offsets(), [bytes = ByteValues(keys)](std::size_t i) { return bytes[i]; }, check);
  } else {
    for_each_suspect(maps.offsets(), [&](std::size_t i) { return keys.bytes_at(i); }, check);
  }
  return found;
}

std::optional<std::string> repeated_key_fault(const ArrayBuilder& maps, std::size_t row) {
  return KeyComparer(maps).check(row);
}

}  // namespace inlay
