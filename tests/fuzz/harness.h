#pragma once

#include <inlay/error.h>
#include <inlay/parquet_reader.h>
#include <inlay/table.h>
#include <inlay/text_reader.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace inlay::fuzz {

/// A fuzzer's input: a few bytes that choose options, and then the content to parse.
class Input {
 public:
  static constexpr std::size_t choice_bytes = 24;

  Input(const std::uint8_t* data, std::size_t size);
  /// Aborts if memory from `allocator` is still in use.
  ~Input();

  Bytes content() const noexcept { return content_; }
  std::string_view text() const noexcept { return text_of(content_); }
  /// Its limit is low, so that content which expands is refused quickly.
  const AllocatorPtr& allocator() const noexcept { return allocator_; }

  /// Each of these uses up one byte. Zeros choose 0, false and the first choice.
  std::uint8_t byte() { return choices_.at(next_++); }
  bool flag() { return byte() % 2 != 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[byte() % choices.size()];
  }

 private:
  std::array<std::uint8_t, choice_bytes> choices_{};
  std::size_t next_ = 0;
  Bytes content_;
  AllocatorPtr allocator_;
};

/// Each fuzzer defines this. An exception that leaves it is a finding, as is a failed `expect`.
void run(Input& input);

/// Aborts, saying what was expected, unless it holds.
void expect(bool holds, std::string_view what);

/// False if `action` refuses its input as it should: with an Error that blames the input and is safe to print.
bool accepts(const std::function<void()>& action);

/// Validates each batch until the stream ends or refuses. Returns them, if it ended and they are few enough to work on:
/// a few bytes can stand for billions of nulls.
std::optional<Table> read_and_validate(RecordBatchReader& reader);

/// Prints the table, and expects it to come back unchanged from an IPC file and from a Parquet file.
void expect_round_trips(const Table& table);

/// Reads the content as CSV or JSON, with options that the input chooses.
void run_text_reader(Input& input, std::unique_ptr<TextReader> (*open)(std::vector<TextInput>, const TextReadOptions&));

/// One key, under every name.
inline Keys any_key() {
  return Keys::from_callback([](const std::string& /*name*/) { return std::string(16, 'k'); });
}

}  // namespace inlay::fuzz
