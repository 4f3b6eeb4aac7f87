#include "columnar/shared_dictionary.h"

#include <algorithm>
#include <numeric>

#include "columnar/dictionaries.h"
#include "columnar/layouts.h"
#include "columnar/value_identity.h"

namespace inlay {
namespace {

constexpr encoding::ValueFormat identity_format{encoding::ValueFormat::Kind::strings};

std::size_t largest_index(const DataType& type) {
  return visit_integer(type.index_type(),
                       []<class Index>(Index) -> std::size_t { return std::numeric_limits<Index>::max(); });
}

PooledVector<std::uint32_t> consecutive(std::size_t first, std::size_t end, const AllocatorPtr& allocator) {
  PooledVector<std::uint32_t> numbers(end - first, allocator);
  std::iota(numbers.begin(), numbers.end(), static_cast<std::uint32_t>(first));
  return numbers;
}

}  // namespace

/// Makes `dictionary`, or a longer one that starts with it, the source.
void SharedDictionary::follow(const Array& dictionary) {
  if (!empty() && starts_with_memory(source_, dictionary)) return;
  checked_offset<std::int32_t>(dictionary.length());
  if (empty() || !starts_with_memory(dictionary, source_)) {
    if (size_ != 0 && !distinct_values_) {
      distinct_values_ = encoding::DictionaryBuilder::create(identity_format, Allocator::unlimited, allocator_);
      std::uint32_t position = 0;
      for (const Array& piece : pieces_) {
        for (const std::uint32_t number : number_values(piece, consecutive(0, piece.length(), allocator_))) {
          position_of_value_[number] = std::min(position_of_value_[number], position++);
        }
      }
    }
    positions_.clear();
    first_absent_ = 0;
    keeps_indices_ = true;
  }
  positions_.append(dictionary.length() - positions_.size(), absent);
  source_ = dictionary;
}

/// In rising order.
SharedDictionary::Positions SharedDictionary::unknown_entries(const Array& array, Entries entries) {
  first_absent_ = std::find(positions_.begin() + first_absent_, positions_.end(), absent) - positions_.begin();
  const std::size_t end = array.dictionary().length();
  if (first_absent_ >= end) return {};
  Positions wanted =
      entries == Entries::all ? consecutive(first_absent_, end, allocator_) : used_entries(array, allocator_);
  const auto is_known = [&](std::uint32_t entry) { return positions_[entry] != absent; };
  wanted.resize(std::remove_if(wanted.begin(), wanted.end(), is_known) - wanted.begin());
  return wanted;
}

/// Each entry's number among the distinct values.
SharedDictionary::Positions SharedDictionary::number_values(const Array& dictionary,
                                                            std::span<const std::uint32_t> entries) {
  constexpr std::size_t block_entries = 1024;
  Positions numbers(entries.size(), allocator_);
  std::string identities;
  std::vector<std::size_t> starts;
  ByteVector scratch(allocator_);
  for (std::size_t first = 0; first < entries.size(); first += block_entries) {
    const std::size_t count = std::min(block_entries, entries.size() - first);
    identities.clear();
    starts.assign(1, 0);
    for (const std::uint32_t entry : entries.subspan(first, count)) {
      append_identity(dictionary, entry, SignedZeros::distinct, identities);
      starts.push_back(identities.size());
    }
    identities.append(encoding::string_reach, '\0');
    const encoding::ValueBlock block = encoding::make_string_block(identity_format, count, scratch, [&](std::size_t i) {
      return std::string_view(identities.data() + starts[i], starts[i + 1] - starts[i]);
    });
    checked_offset<std::uint32_t>(distinct_values_->plain().size() + block.plain_size);
    distinct_values_->intern(block, numbers.data() + first);
  }
  position_of_value_.append(distinct_values_->size() - position_of_value_.size(), absent);
  return numbers;
}

/// Gives the source's `entries` the positions of their values. Returns those whose values are new.
SharedDictionary::Positions SharedDictionary::merge(std::span<const std::uint32_t> entries, const DataType& type) {
  const Positions numbers = number_values(source_, entries);
  Positions added(allocator_);
  added.reserve(entries.size());
  bool is_in_order = true;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    std::uint32_t& position = position_of_value_[numbers[i]];
    if (position == absent) {
      position = static_cast<std::uint32_t>(size_ + added.size());
      added.push_back(entries[i]);
    }
    positions_[entries[i]] = position;
    is_in_order = is_in_order && (entries[i] == 0 || positions_[entries[i] - 1] <= position);
  }
  const bool breaks_order = checks_order_ && type.is_ordered() && !is_in_order;
  if (!breaks_order && (added.empty() || size_ + added.size() - 1 <= largest_index(type))) return added;

  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (std::exchange(positions_[entries[i]], absent) >= size_) position_of_value_[numbers[i]] = absent;
  }
  if (breaks_order) fail(ErrorKind::invalid_input, "the batches' ordered dictionaries disagree");
  fail(ErrorKind::invalid_input, "{} distinct values are too many for {} indices", size_ + added.size(),
       DataType(type.index_type()).to_string());
}

void SharedDictionary::learn(const Array& array, Entries entries) {
  follow(array.dictionary());
  const Positions unknown = unknown_entries(array, entries);
  checked_offset<std::int32_t>(size_ + unknown.size());
  Positions merged;
  if (distinct_values_) {
    merged = merge(unknown, array.type());
  } else {
    for (std::size_t i = 0; i < unknown.size(); ++i) positions_[unknown[i]] = static_cast<std::uint32_t>(size_ + i);
  }
  for (const std::uint32_t entry : unknown) keeps_indices_ = keeps_indices_ && positions_[entry] == entry;
  const Positions& added = distinct_values_ ? merged : unknown;
  if (added.empty() && !empty()) return;
  pieces_.push_back(added.size() == source_.length() ? source_ : take(source_, added, allocator_));
  size_ += added.size();
}

Array SharedDictionary::adopt(const Array& array, Entries entries) {
  learn(array, entries);
  if (keeps_indices_) return array;
  return Array({.type = array.type().index_type(),
                .length = array.length(),
                .buffers = {moved_indices(array, positions_, allocator_)}});
}

}  // namespace inlay
