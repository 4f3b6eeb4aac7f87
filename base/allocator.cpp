#include <inlay/allocator.h>
#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/block_pool.h"
#include "base/fail.h"
#include "base/machine.h"

namespace inlay {
namespace {

/// Guards the links between all allocators.
std::mutex tree_mutex;

}  // namespace

const AllocatorPtr& Allocator::root() {
  // Never destroyed, because buffers may outlive `main`.
  static const auto* const root = [] {
    const auto unlock = [] { tree_mutex.unlock(); };
    ::pthread_atfork([] { tree_mutex.lock(); }, unlock, unlock);
    // A pointer that owns nothing: copying it touches no shared count.
    return new AllocatorPtr(AllocatorPtr(), new Allocator(usable_memory()));
  }();
  return *root;
}

AllocatorPtr Allocator::create(std::string name, std::size_t limit, AllocatorPtr parent) {
  return AllocatorPtr(new Allocator(std::move(name), limit, std::move(parent)));
}

Allocator::Allocator(std::size_t root_limit) : name_("root"), limit_(root_limit) {}

Allocator::Allocator(std::string name, std::size_t limit, AllocatorPtr parent)
    : name_(std::move(name)), limit_(limit), parent_(parent ? std::move(parent) : AllocatorPtr(root())) {
  const std::lock_guard lock(tree_mutex);
  next_sibling_ = parent_->first_child_;
  parent_->first_child_ = this;
  if (next_sibling_ != nullptr) next_sibling_->previous_sibling_ = this;
}

Allocator::~Allocator() {
  const std::lock_guard lock(tree_mutex);
  Allocator*& link = previous_sibling_ != nullptr ? previous_sibling_->next_sibling_ : parent_->first_child_;
  link = next_sibling_;
  if (next_sibling_ != nullptr) next_sibling_->previous_sibling_ = previous_sibling_;
}

void Allocator::charge(std::size_t bytes) {
  on_charge(bytes);
  std::size_t live = live_bytes();
  do {
    if (bytes > limit_ - live) {
      fail(ErrorKind::limit, "allocator {} refuses {} more bytes: {} are in use and its memory limit is {}",
           quote(name_), bytes, live, limit_);
    }
  } while (!live_bytes_.compare_exchange_weak(live, live + bytes, std::memory_order_relaxed));
  try {
    if (parent_) parent_->charge(bytes);
  } catch (...) {
    live_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
    throw;
  }
  std::size_t peak = peak_bytes();
  while (peak < live + bytes && !peak_bytes_.compare_exchange_weak(peak, live + bytes, std::memory_order_relaxed)) {
  }
}

void Allocator::refund(std::size_t bytes) noexcept {
  for (Allocator* level = this; level != nullptr; level = level->parent_.get()) {
    level->live_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  }
}

void* Allocator::allocate(std::size_t bytes) {
  const std::size_t shard = nearest_pool_shard();
  charge(bytes);
  void* block = acquire_block(bytes, shard);
  if (block == nullptr) {
    refund(bytes);
    fail(ErrorKind::limit, "out of memory: the system refuses {} bytes for allocator {}", bytes, quote(name_));
  }
  for (Allocator* level = this; level != nullptr; level = level->parent_.get()) {
    level->live_blocks_.fetch_add(1, std::memory_order_relaxed);
  }
  return block;
}

void Allocator::deallocate(void* block, std::size_t bytes) noexcept {
  release_block(block, bytes);
  refund(bytes);
  for (Allocator* level = this; level != nullptr; level = level->parent_.get()) {
    level->live_blocks_.fetch_sub(1, std::memory_order_relaxed);
  }
}

std::size_t Allocator::available_bytes() const noexcept {
  return std::min(limit_ - live_bytes(), parent_ ? parent_->available_bytes() : unlimited);
}

std::string Allocator::report() const {
  const std::lock_guard lock(tree_mutex);
  std::string out;
  append_report(out, 0);
  return out;
}

void Allocator::append_report(std::string& out, int depth) const {
  out += fmt::format("{:{}}{}: {} bytes live in {} blocks, peak {}", "", 2 * depth, printable(name_), live_bytes(),
                     live_blocks(), peak_bytes());
  out += limit_ == unlimited ? "\n" : fmt::format(", limit {}\n", limit_);
  for (const Allocator* child = first_child_; child != nullptr; child = child->next_sibling_) {
    child->append_report(out, depth + 1);
  }
}

void Allocator::check_no_leaks() const {
  if (live_bytes() != 0 || live_blocks() != 0) fail(ErrorKind::misuse, "memory is still in use:\n{}", report());
}

}  // namespace inlay
