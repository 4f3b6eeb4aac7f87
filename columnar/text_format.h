#pragma once

#include <inlay/array.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "columnar/byte_values.h"
#include "columnar/text_print.h"
#include "columnar/text_runs.h"

namespace inlay {

/// Prints the values of one array as text that text_parse.h converts back, or as JSON. Everything that depends on the
/// type is decided once, here. Const members may be called concurrently.
class ValueFormatter {
 public:
  /// What a value's text can look like, and so how much care it needs in a file.
  enum class Kind {
    literal,   ///< A boolean or a number: JSON as it stands.
    floating,  ///< A literal, or NaN or an infinity.
    word,      ///< A date or the like: ASCII, with no space, quote or separator.
    string,    ///< The stored UTF-8.
    json,      ///< The stored UTF-8, which should be JSON.
    binary,    ///< The stored bytes where they are UTF-8, and otherwise `\x` and hex digits.
    geometry,  ///< Well-known text, or `\x` and hex digits if the bytes are no geometry.
    nested,    ///< JSON.
  };

  ValueFormatter(const Field& field, const Array& array);

  Kind kind() const noexcept { return kind_; }
  /// Whether the text may hold any character.
  bool is_free_text() const noexcept { return kind_ >= Kind::string; }

  bool is_null(std::size_t row) const noexcept {
    if (!has_nulls_) return false;
    return rows_.is_null(row) || (is_dictionary_ && values_.is_null(rows_.index_at(row)));
  }
  /// The text of a value that is not null: the array's own bytes, or `scratch`, which is overwritten.
  std::string_view text(std::size_t row, ByteVector& scratch) const;
  /// Appends the text of a value that is neither null nor free text.
  void append_fixed(std::size_t row, ByteVector& out) const {
    const std::size_t index = value_index(row);
    if (printer_ == nullptr) return append_boolean(values_.unchecked_bits()[index], out);
    out.reserve(out.size() + max_printed_size);
    char* const start = reinterpret_cast<char*>(out.end());
    out.extend(printer_(start, fixed_values_ + index * byte_width_, values_.type()) - start);
  }
  /// The text of a string that is not null, if it is quick to find and a ByteRun past its end may be read.
  std::optional<std::string_view> padded_string(std::size_t row) const noexcept {
    if (kind_ != Kind::string) return {};
    const auto [text, readable] = strings_.at(value_index(row));
    if (text.size() + sizeof(ByteRun) > readable) return {};
    return text;
  }

  /// Whether a JSON object must leave the member out. That is so for a null Variant, as `null` is the Variant null.
  bool is_absent_from_json(std::size_t row) const noexcept { return is_variant_ && is_null(row); }
  /// Appends a value, or `null`, as standard JSON on one line. NaN and the infinities become strings.
  void append_json(std::size_t row, ByteVector& out) const {
    if (kind_ == Kind::literal && !is_null(row)) return append_fixed(row, out);
    append_other_json(row, out);
  }

 private:
  std::size_t value_index(std::size_t row) const noexcept { return is_dictionary_ ? rows_.index_at(row) : row; }
  static void append_boolean(bool value, ByteVector& out) {
    store(out.extend(value ? 4 : 5), load<std::uint64_t>(value ? "true    " : "false   "));
  }
  void prepare_children();
  void append_other_json(std::size_t row, ByteVector& out) const;
  void append_string_json(std::size_t row, ByteVector& out) const;
  void append_nested(std::size_t index, ByteVector& out) const;
  void append_map(std::size_t index, ByteVector& out) const;

  Array rows_;
  Array values_;  // The dictionary of `rows_`, or `rows_` again.
  bool is_dictionary_;
  bool has_nulls_;
  bool is_variant_ = false;
  Kind kind_ = Kind::literal;

  ScalarPrinter printer_ = nullptr;  // For fixed-width values.
  const std::uint8_t* fixed_values_ = nullptr;
  std::size_t byte_width_ = 0;
  ByteValues strings_;

  std::vector<ValueFormatter> children_;
  std::vector<FixedText> member_prefixes_;  // Of a struct.
};

/// What comes before a field's value in a JSON object: `,"name":`.
std::vector<FixedText> json_member_prefixes(std::span<const Field> fields);

/// Appends one row of `members` as a JSON object.
inline void append_json_object(std::span<const FixedText> prefixes, std::span<const ValueFormatter> members,
                               std::size_t row, ByteVector& out) {
  const std::size_t start = out.size();
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (members[i].is_absent_from_json(row)) continue;
    prefixes[i].append_to(out);
    members[i].append_json(row, out);
  }
  if (out.size() == start) out.extend(1);
  out[start] = '{';  // In place of the first comma.
  out.push_back('}');
}

/// Appends UTF-8 text as a JSON string.
void append_json_string(std::string_view text, ByteVector& out);
std::string json_string(std::string_view text);
/// Appends the text of a binary value as a JSON string.
void append_binary_json(std::string_view bytes, ByteVector& out);

}  // namespace inlay
