#pragma once

#include <inlay/array.h>

#include <algorithm>
#include <vector>

namespace inlay {

/// Makes arrays of nulls. Sparse rows may lack thousands of columns, so those of one type share an array.
class SharedNulls {
 public:
  explicit SharedNulls(AllocatorPtr allocator) : allocator_(std::move(allocator)) {}

  Array of(const DataType& type, std::size_t length) {
    constexpr std::size_t most_types = 32;
    if (!made_.empty() && made_[0].length() != length) made_.clear();
    // Equal nested types may still differ in their metadata.
    const auto has_type = [&](const Array& made) {
      return made.type().value_type().fields().data() == type.value_type().fields().data() && made.type() == type;
    };
    if (const auto found = std::ranges::find_if(made_, has_type); found != made_.end()) return *found;
    Array nulls = Array::nulls(type, length, allocator_);
    if (made_.size() < most_types) made_.push_back(nulls);
    return nulls;
  }

 private:
  AllocatorPtr allocator_;
  std::vector<Array> made_;
};

}  // namespace inlay
