#pragma once

#include <inlay/array.h>

#include <memory>
#include <vector>

#include "base/bits.h"

namespace inlay::ipc {

/// A dictionary that grows by deltas. Every batch keeps the dictionary as it was then, so a delta is written behind
/// what the earlier arrays can see, in the same memory. All deltas together thus take linear time and space.
class GrowingArray {
 public:
  GrowingArray(const DataType& type, const AllocatorPtr& allocator);

  /// `rows` are valid, and of this type.
  void append(const Array& rows);
  /// The rows so far. Other threads may read them during later calls.
  Array array() const;

 private:
  /// Moves to a block of twice the size when it is full, and leaves the old one to the buffers that use it.
  class GrowingBuffer {
   public:
    explicit GrowingBuffer(const AllocatorPtr& allocator) : block_(std::make_shared<ByteVector>(allocator)) {}

    std::size_t size() const noexcept { return block_->size(); }
    /// Adds `count` uninitialised bytes and returns the first.
    std::uint8_t* extend(std::size_t count);
    /// Returns the start of the copy.
    std::uint8_t* append(Bytes bytes);
    Buffer buffer() const noexcept { return Buffer(*block_, block_); }

   private:
    std::shared_ptr<ByteVector> block_;
  };

  bool grows_in_place() const noexcept;
  void append_validity(const Array& rows);
  void append_offsets(const Array& rows);
  void append_views(const Array& rows);

  DataType type_;
  AllocatorPtr allocator_;
  std::size_t length_ = 0;
  std::size_t null_count_ = 0;
  BitmapBuilder is_valid_;
  Buffer validity_;  // A copy of `is_valid_`, with set bits behind it that serve until a delta has a null.
  GrowingBuffer values_;
  GrowingBuffer bytes_;
  std::vector<GrowingArray> children_;
  Array whole_;  // Of a type that does not grow in place.
};

}  // namespace inlay::ipc
