#include "parquet/write/encoding_choice.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "encoding/rle_encoder.h"
#include "encoding/value_encoder.h"

namespace inlay::parquet {
namespace {

constexpr std::size_t sample_bytes = std::size_t{32} << 10;
constexpr std::size_t sample_indices = 8192;
/// A dictionary is not given up before this many values, unless it is full: values may repeat with a long period.
constexpr std::size_t min_trial_values = 16'384;
constexpr double dictionary_header_bytes = 32;

struct DirectCost {
  Encoding encoding;
  double size;
};

/// How many of `count` values that take `plain_size` bytes make a sample.
std::size_t sample_count(std::size_t count, std::size_t plain_size) noexcept {
  return plain_size <= sample_bytes ? count : std::max<std::size_t>(1, count * sample_bytes / plain_size);
}

/// What `encoded` values count for where encodings are compared: their compressed size, as a rule. Integers that only
/// the codec makes small, such as the deltas of long runs, count for more. They take several times as long to read as
/// the runs of a dictionary's indices, which are nearly as small.
double weight_of(const ColumnPlan& plan, Bytes encoded, const AllocatorPtr& allocator) {
  constexpr double weight_of_removed_byte = 0.25;
  const auto size = static_cast<double>(compressed_size_of(plan, encoded, allocator));
  const bool weighs_deltas = std::ranges::count(plan.direct_encodings, Encoding::delta_binary_packed) != 0;
  return weighs_deltas ? size + weight_of_removed_byte * (static_cast<double>(encoded.size()) - size) : size;
}

/// Later candidates are slower to decode, so a small gain does not count.
DirectCost measure_direct(const ColumnPlan& plan, Bytes plain, std::size_t count, const AllocatorPtr& allocator) {
  DirectCost best{Encoding::plain, HUGE_VAL};
  ByteVector encoded(allocator);
  for (const Encoding candidate : plan.direct_encodings) {
    encoded.clear();
    encoding::append_encoded(candidate, plan.format, plain, count, encoded);
    const double size = weight_of(plan, encoded, allocator);
    if (size + size / 32 < best.size) best = {candidate, size};
  }
  return best;
}

double index_width(double entries) noexcept { return std::max(1.0, std::ceil(std::log2(entries))); }

}  // namespace

Encoding choose_direct_encoding(const ColumnPlan& plan, Bytes plain, std::size_t count, const AllocatorPtr& allocator) {
  if (plan.direct_encodings.size() == 1) return plan.direct_encodings[0];
  ByteVector scratch(allocator);
  Bytes rest = plain;
  const encoding::ValueBlock sample =
      encoding::take_plain(plan.format, rest, sample_count(count, plain.size()), scratch);
  return measure_direct(plan, plain.first(sample.plain_size), sample.count, allocator).encoding;
}

void DictionaryTrial::hold(RawPage page, std::size_t plain_size) {
  rows_ += page.rows;
  values_ += page.value_count;
  plain_size_ += plain_size;
  held_bytes_ += page.levels.size() + page.values.size();
  pages_.push_back(std::move(page));
}

std::vector<RawPage> DictionaryTrial::release() noexcept {
  held_bytes_ = 0;
  return std::exchange(pages_, {});
}

/// Samples the latest values: the earliest are all new to the dictionary, so their indices just count up.
DictionaryTrial::Costs DictionaryTrial::measure(const encoding::DictionaryBuilder& dictionary) const {
  const AllocatorPtr& allocator = pages_[0].values.allocator();
  PooledVector<std::uint32_t> indices(std::min(values_, sample_indices), allocator);
  std::size_t missing = indices.size();
  for (auto page = pages_.rbegin(); missing != 0; ++page) {
    const std::span<const std::uint32_t> part = page->indices().last(std::min(missing, page->value_count));
    missing -= part.size();
    std::ranges::copy(part, indices.data() + missing);
  }
  ByteVector bytes(allocator);
  encoding::append_indices(indices, bytes);
  const double index_bits = static_cast<double>(indices.size()) * index_width(static_cast<double>(dictionary.size()));
  const double index_bit = static_cast<double>(compressed_size_of(plan_, bytes, allocator)) / index_bits;

  ByteVector scratch(allocator);
  const std::size_t count = std::min(indices.size(), sample_count(values_, plain_size_));
  bytes.clear();
  encoding::append_plain(plan_.format, dictionary.look_up(std::span(indices).last(count), scratch), bytes);
  const double direct_byte = measure_direct(plan_, bytes, count, allocator).size / static_cast<double>(bytes.size());

  const Bytes entries = dictionary.plain().last(std::min(dictionary.plain().size(), sample_bytes));
  const double entry_byte =
      static_cast<double>(compressed_size_of(plan_, entries, allocator)) / static_cast<double>(entries.size());
  return {direct_byte * static_cast<double>(plain_size_) / static_cast<double>(values_),
          entry_byte * static_cast<double>(dictionary.plain().size()) / static_cast<double>(dictionary.size()),
          index_bit};
}

/// Takes the values to be drawn evenly from a set, whose size follows from how many were new since the last verdict.
/// Skewed values make this too low, which only prolongs the trial.
double DictionaryTrial::entries_expected(std::size_t entries, double values_expected) const noexcept {
  const auto now = static_cast<double>(entries);
  const auto before = static_cast<double>(entries_when_judged_);
  const double repeated_share = 1 - (now - before) / static_cast<double>(values_ - values_when_judged_);
  const double values_to_come = values_expected - static_cast<double>(values_);
  if (repeated_share <= 0) return now + values_to_come;
  const double set_size = std::max(now, (now + before) / 2 / repeated_share);
  return now - (set_size - now) * std::expm1(-values_to_come / set_size);
}

DictionaryTrial::Verdict DictionaryTrial::judge(const encoding::DictionaryBuilder& dictionary,
                                                std::size_t rows_expected) {
  const bool is_final = rows_expected <= rows_;
  const Verdict not_yet = is_final ? Verdict::direct : Verdict::undecided;
  if (values_ == 0 || (!is_final && values_ < std::max(min_trial_values, 2 * values_when_judged_))) return not_yet;

  // Two cases are too clear to measure: few entries against plain values, and no gain even before compression.
  const auto values = static_cast<double>(values_);
  const auto entries = static_cast<double>(dictionary.size());
  const auto entry_bytes = static_cast<double>(dictionary.plain().size());
  if (plan_.direct_encodings.size() == 1 && entries <= 256 && 16 * entries <= values) return Verdict::dictionary;
  if (is_final && entry_bytes + values * index_width(entries) / 8 >= static_cast<double>(plain_size_)) return not_yet;

  const Costs costs = measure(dictionary);
  // Indices put far fewer bytes through the codec, each way. That is worth a little size, unless size is the aim.
  const double allowance = plan_.codec != nullptr && plan_.direct_encodings.size() == 1 ? 17.0 / 16 : 1;
  const auto pays = [&](double value_count, double entry_count) {
    const double indices = value_count * index_width(entry_count) * costs.index_bit;
    return dictionary_header_bytes + entry_count * costs.entry + indices <=
           allowance * value_count * costs.direct_value;
  };
  if (pays(values, entries)) return Verdict::dictionary;
  if (is_final) return Verdict::direct;

  const double final_values = values * static_cast<double>(rows_expected) / static_cast<double>(rows_);
  const double final_entries = entries_expected(dictionary.size(), final_values);
  values_when_judged_ = values_;
  entries_when_judged_ = dictionary.size();
  const bool will_fit = final_entries * entry_bytes / entries < static_cast<double>(plan_.dictionary_bytes);
  return will_fit && pays(final_values, final_entries) ? Verdict::undecided : Verdict::direct;
}

}  // namespace inlay::parquet
