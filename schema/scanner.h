#pragma once

#include <inlay/error.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inlay::schema {

/// A position in schema text. Copy it to look ahead. Members that take a token skip the blanks and comments before it.
class Scanner {
 public:
  explicit Scanner(std::string_view text, std::size_t position = 0) noexcept : text_(text), position_(position) {}

  std::size_t position() const noexcept { return position_; }
  std::string_view rest() const noexcept { return text_.substr(position_); }
  std::string_view rest_of_line() const noexcept { return rest().substr(0, rest().find_first_of("\r\n")); }
  void advance(std::size_t count) noexcept { position_ += count; }

  /// Moves to the next token and returns its position.
  std::size_t skip();
  /// Moves past blanks only, staying on the line.
  void skip_blanks() noexcept;
  bool at_end() { return skip() == text_.size(); }
  bool next_is(char c) { return !at_end() && text_[position_] == c; }
  bool accept(char c);
  void expect(char c, std::string_view purpose);

  /// Letters, digits and underscores. May be empty.
  std::string_view word();
  /// Takes the next word if it is `keyword`, in any case.
  bool accept_word(std::string_view keyword);
  /// Everything up to a blank, a block comment or one of `;{}()=,`. May be empty.
  std::string_view bare_name();
  /// The content of the double-quoted text that comes next.
  std::string quoted();
  std::int32_t integer(std::string_view what);

  /// The next token, for a message.
  std::string found() const;
  /// Throws a SyntaxError.
  [[noreturn]] static void refuse(std::size_t position, std::string message);

 private:
  std::string_view text_;
  std::size_t position_;
};

/// Leaves the schema folder only as an Error with a line and a caret.
struct SyntaxError {
  std::size_t position;
  std::string message;

  Error to_error(std::string_view text, const std::string& file_name) const;
};

/// `text` as `Scanner::quoted` reads it, safe for a terminal.
std::string to_quoted(std::string_view text);

}  // namespace inlay::schema
