#pragma once

#include <inlay/allocator.h>
#include <inlay/detail/owning.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace inlay {

using Bytes = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;

inline Bytes bytes_of(std::string_view text) noexcept {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view text_of(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A run of bits, least significant first, that need not start on a byte.
struct BitSpan {
  const std::uint8_t* data = nullptr;
  std::size_t offset = 0;
  std::size_t size = 0;

  bool operator[](std::size_t index) const noexcept {
    return ((data[(offset + index) / 8] >> ((offset + index) % 8)) & 1) != 0;
  }
  BitSpan subspan(std::size_t first, std::size_t count) const noexcept { return {data, offset + first, count}; }
};

/// Immutable, reference-counted bytes. Copies and slices share the memory.
class INLAY_API Buffer {
 public:
  Buffer() = default;
  /// Wraps the caller's memory, which `owner` keeps alive. With no owner it must outlive every copy.
  explicit Buffer(Bytes bytes, std::shared_ptr<const void> owner = {}) noexcept
      : owner_(std::move(owner)), bytes_(bytes) {}

  static Buffer copy_of(Bytes bytes, const AllocatorPtr& allocator = {});

  const std::uint8_t* data() const noexcept { return bytes_.data(); }
  std::size_t size() const noexcept { return bytes_.size(); }
  bool empty() const noexcept { return bytes_.empty(); }
  Bytes bytes() const& noexcept { return bytes_; }
  detail::OwningSpan<std::uint8_t> bytes() const&& noexcept { return {bytes(), owner_}; }
  std::string_view text() const& noexcept { return text_of(bytes_); }
  detail::Owning<std::string_view> text() const&& noexcept { return {text(), owner_}; }
  template <class T>
  std::span<const T> as() const& noexcept {
    return {reinterpret_cast<const T*>(data()), size() / sizeof(T)};
  }
  template <class T>
  detail::OwningSpan<T> as() const&& noexcept {
    return {as<T>(), owner_};
  }

  /// Without an owner, the memory may be freed or reused while this buffer still points to it.
  bool has_owner() const noexcept { return owner_ != nullptr; }
  /// Whether Allocator::padding bytes past the end may be read. True of pooled memory, never of the caller's.
  bool is_padded() const noexcept { return is_padded_; }

  /// Throws ErrorKind::misuse if the range is not inside the buffer.
  Buffer slice(std::size_t offset, std::size_t length) const;

 private:
  friend class PooledBlock;

  std::shared_ptr<const void> owner_;
  Bytes bytes_;
  bool is_padded_ = false;
};

/// Sole ownership of one block from an allocator: the untyped part of PooledVector.
class INLAY_API PooledBlock {
 public:
  explicit PooledBlock(AllocatorPtr allocator = {}) noexcept : allocator_(std::move(allocator)) {}
  PooledBlock(PooledBlock&& other) noexcept
      : allocator_(other.allocator_),  // NOLINT(performance-move-constructor-init): `other` stays usable.
        data_(std::exchange(other.data_, nullptr)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  PooledBlock& operator=(PooledBlock&& other) noexcept;
  ~PooledBlock();

  void* data() const noexcept { return data_; }
  std::size_t capacity() const noexcept { return capacity_; }
  const AllocatorPtr& allocator() const noexcept { return allocator_; }

  /// Becomes a block of `count * width` bytes, here or elsewhere, and keeps the first `used`.
  void reallocate(std::size_t count, std::size_t width, std::size_t used);
  /// Hands the first `used` bytes to a Buffer, leaving this empty.
  Buffer release(std::size_t used);

 private:
  AllocatorPtr allocator_;
  void* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// A growable array in pooled memory that never initialises its elements, and becomes a Buffer without a copy.
/// Once it has any capacity, Allocator::padding bytes past that may be read and written.
template <class T>
class PooledVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  PooledVector() = default;
  explicit PooledVector(AllocatorPtr allocator) noexcept : block_(std::move(allocator)) {}
  PooledVector(std::size_t size, AllocatorPtr allocator) : block_(std::move(allocator)) {
    block_.reallocate(size, sizeof(T), 0);
    size_ = size;
  }
  PooledVector(PooledVector&& other) noexcept : block_(std::move(other.block_)), size_(std::exchange(other.size_, 0)) {}
  PooledVector& operator=(PooledVector&& other) noexcept {
    block_ = std::move(other.block_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  T* data() noexcept { return static_cast<T*>(block_.data()); }
  const T* data() const noexcept { return static_cast<const T*>(block_.data()); }
  std::size_t size() const noexcept { return size_; }
  std::size_t capacity() const noexcept { return block_.capacity() / sizeof(T); }
  bool empty() const noexcept { return size_ == 0; }
  const AllocatorPtr& allocator() const noexcept { return block_.allocator(); }

  T* begin() noexcept { return data(); }
  T* end() noexcept { return data() + size_; }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size_; }
  T& operator[](std::size_t index) noexcept { return data()[index]; }
  const T& operator[](std::size_t index) const noexcept { return data()[index]; }
  T& back() noexcept { return data()[size_ - 1]; }
  const T& back() const noexcept { return data()[size_ - 1]; }

  /// Grows by at least half, so that repeated calls take linear time.
  void reserve(std::size_t count) {
    if (count > capacity()) [[unlikely]] {
      const std::size_t grown = capacity() + capacity() / 2 + Allocator::alignment / sizeof(T);
      block_.reallocate(count > grown ? count : grown, sizeof(T), size_ * sizeof(T));
    }
  }
  void resize(std::size_t count) {
    reserve(count);
    size_ = count;
  }
  void clear() noexcept { size_ = 0; }
  void shrink_to_fit() { block_.reallocate(size_, sizeof(T), size_ * sizeof(T)); }

  /// Adds `count` uninitialised elements and returns the first.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *extend(1) = value; }
  void append(std::span<const T> values) {
    if (!values.empty()) std::memcpy(extend(values.size()), values.data(), values.size_bytes());
  }
  void append(std::size_t count, T value) {
    T* out = extend(count);
    for (std::size_t i = 0; i < count; ++i) out[i] = value;
  }

  /// Leaves this empty and ready for more.
  Buffer finish() {
    Buffer buffer = block_.release(size_ * sizeof(T));
    size_ = 0;
    return buffer;
  }

 private:
  PooledBlock block_;
  std::size_t size_ = 0;
};

using ByteVector = PooledVector<std::uint8_t>;

}  // namespace inlay
