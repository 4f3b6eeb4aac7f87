#pragma once

#include <inlay/array.h>

#include <memory>
#include <vector>

#include "encoding/dictionary_builder.h"

namespace inlay {

/// One dictionary for many dictionary arrays, grown from their different ones in the order that entries appear. Values
/// are hashed only once a dictionary comes that is not the one before it, or an extension of that.
class SharedDictionary {
 public:
  enum class Entries { all, used };

  /// With `checks_order`, an ordered dictionary whose entries would come to stand in another order is refused.
  SharedDictionary(bool checks_order, const AllocatorPtr& allocator)
      : checks_order_(checks_order), allocator_(allocator), positions_(allocator), position_of_value_(allocator) {}

  /// Adds entries of a valid array's dictionary. Throws ErrorKind::invalid_input, and adds none, if the array's index
  /// type cannot number them all.
  void learn(const Array& array, Entries entries = Entries::all);
  /// Learns, and gives an array whose indices lead to the same values in `values()`.
  Array adopt(const Array& array, Entries entries = Entries::all);
  bool empty() const noexcept { return pieces_.empty(); }
  Array values() const { return concatenate(pieces_, allocator_); }

 private:
  using Positions = PooledVector<std::uint32_t>;
  static constexpr std::uint32_t absent = UINT32_MAX;

  void follow(const Array& dictionary);
  Positions unknown_entries(const Array& array, Entries entries);
  Positions number_values(const Array& dictionary, std::span<const std::uint32_t> entries);
  Positions merge(std::span<const std::uint32_t> entries, const DataType& type);

  bool checks_order_;
  AllocatorPtr allocator_;
  std::vector<Array> pieces_;
  std::size_t size_ = 0;

  Array source_;                  // The latest dictionary.
  Positions positions_;           // In `values()`, of each of its entries, or `absent`.
  std::size_t first_absent_ = 0;  // No entry before it is.
  bool keeps_indices_ = true;     // Whether each position is that of its entry.

  std::unique_ptr<encoding::DictionaryBuilder> distinct_values_;
  Positions position_of_value_;  // By its number there. A value that was refused is `absent`.
};

}  // namespace inlay
