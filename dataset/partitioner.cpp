#include "dataset/partitioner.h"

#include <algorithm>

#include "base/fail.h"
#include "columnar/text_format.h"
#include "dataset/partitioning.h"
#include "dataset/time_key.h"
#include "io/paths.h"

namespace inlay::dataset {

Partitioner::Grouping Partitioner::group(std::span<const Array> columns, std::size_t rows,
                                         const AllocatorPtr& allocator) {
  std::vector<Array> values(columns.begin(), columns.end());
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    if (const auto time = TimeKey::of_field(keys_[key])) values[key] = time->ordinals_of(values[key], allocator);
  }
  const PooledVector<std::uint32_t> numbers = assign(values, rows, allocator);
  if (rows != 0 && std::ranges::count(numbers, numbers[0]) == static_cast<std::ptrdiff_t>(rows)) {
    return {.groups = {{numbers[0], 0, static_cast<std::uint32_t>(rows)}}};
  }

  ends_.resize(size());
  Grouping grouping;
  bool is_grouped = true;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint32_t number = numbers[row];
    if (ends_[number]++ == 0) {
      grouping.groups.push_back({number});
    } else {
      is_grouped &= number == numbers[row - 1];
    }
  }
  std::uint32_t start = 0;
  for (Group& group : grouping.groups) {
    group.first = start;
    group.count = std::exchange(ends_[group.partition], start);
    start += group.count;
  }
  if (!is_grouped) {
    grouping.order = PooledVector<std::uint32_t>(rows, allocator);
    for (std::uint32_t row = 0; row < rows; ++row) grouping.order[ends_[numbers[row]]++] = row;
  }
  for (const Group& group : grouping.groups) ends_[group.partition] = 0;
  return grouping;
}

PooledVector<std::uint32_t> Partitioner::assign(std::span<const Array> columns, std::size_t rows,
                                                const AllocatorPtr& allocator) {
  PooledVector<std::uint32_t> numbers(rows, allocator);
  if (keys_.empty()) {
    folders_.resize(1);
    std::ranges::fill(numbers, 0);
    return numbers;
  }
  std::vector<std::uint32_t> first_rows = values_[0].number(columns[0], numbers);
  for (std::size_t key = 1; key < keys_.size(); ++key) {
    PooledVector<std::uint64_t> pairs(rows, allocator);
    std::ranges::copy(numbers, pairs.begin());
    values_[key].number(columns[key], numbers);
    for (std::size_t row = 0; row < rows; ++row) pairs[row] = pairs[row] << 32 | numbers[row];
    first_rows =
        pairs_[key].number(Array({.type = TypeId::uint64, .length = rows, .buffers = {pairs.finish()}}), numbers);
  }
  add_combinations(columns, first_rows);
  if (folders_.size() != partition_of_combination_.size()) {
    for (std::uint32_t& number : numbers) number = partition_of_combination_[number];
  }
  return numbers;
}

/// Spark writes empty text as null, which would change the value, and no other spelling reads back as empty elsewhere.
std::vector<std::string> Partitioner::notes() const {
  std::vector<std::string> notes;
  for (const std::string& key : keys_with_empty_text_) {
    notes.push_back(
        fmt::format("the partition key {} has an empty value, and Spark cannot open a dataset with the folder {}",
                    quote(key), quote(key_folder_name({key, ""}))));
  }
  return notes;
}

void Partitioner::add_combinations(std::span<const Array> columns, std::span<const std::uint32_t> first_rows) {
  std::vector<std::string> folders(first_rows.size());
  ByteVector scratch;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    const Array values = take(columns[key], first_rows);
    const std::optional<TimeKey> time = TimeKey::of_field(keys_[key]);
    const ValueFormatter formatter(time ? Field{.type = values.type()} : keys_[key], values);
    for (std::size_t i = 0; i < folders.size(); ++i) {
      KeyText text{keys_[key].name};
      if (!formatter.is_null(i)) {
        text.value = time ? time->value_at(values.values<std::int64_t>()[i]) : std::string(formatter.text(i, scratch));
      }
      if (text.value && text.value->empty()) keys_with_empty_text_.insert(text.name);
      folders[i] = join_path(folders[i], key_folder_name(text));
    }
  }
  for (const std::string& folder : folders) {
    const auto [entry, is_new] = partition_of_folder_.emplace(folder, folders_.size());
    if (is_new) folders_.push_back(folder);
    partition_of_combination_.push_back(entry->second);
  }
}

}  // namespace inlay::dataset
