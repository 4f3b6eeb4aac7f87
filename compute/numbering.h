#pragma once

#include <inlay/array.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlay::compute {

/// Numbers the distinct values of arrays of one flat type from 0, in the order that they appear. Null is a value too,
/// and floats differ by their bits. The arrays are not dictionary-encoded. So `b, a, b` is numbered 0, 1, 0.
class ValueNumbering {
 public:
  /// Writes each row's number. Returns, for each number that is new, the first row that has it.
  std::vector<std::uint32_t> number(const Array& values, std::span<std::uint32_t> numbers);

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// A number, or up to 15 bytes and their count. Of more bytes it has only a hash, and `is_hash` as its `high`.
  struct Key {
    static constexpr std::uint64_t is_hash = UINT64_MAX;
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    bool operator==(const Key& other) const noexcept { return ((low ^ other.low) | (high ^ other.high)) == 0; }
  };
  struct Slot {
    Key key{};
    std::uint32_t number = none;
  };

  template <class Number>
  void number_rows(const Array& values, std::span<std::uint32_t> numbers, const Number& number_at);
  /// For a key that is no hash.
  std::uint32_t number_of(Key key, std::size_t row);
  /// `readable` bytes from the value's start may be loaded, which can be more than it has.
  std::uint32_t number_of(std::string_view bytes, std::size_t readable, std::size_t row);
  /// Linear probing. `bytes` count only if the key is their hash.
  std::uint32_t find_or_add(Key key, std::string_view bytes, std::size_t row);
  std::uint32_t add(std::string_view bytes, std::size_t row);
  std::uint32_t occupy(std::size_t slot, Slot content);
  std::size_t home_of(Key key) const noexcept;

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  int shift_ = 58;
  std::string bytes_;
  std::vector<std::size_t> starts_{0};  // Of each number's value in `bytes_`, and then its end.
  std::uint32_t null_number_ = none;
  std::vector<std::uint32_t> first_rows_;
};

}  // namespace inlay::compute
