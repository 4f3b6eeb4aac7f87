#include "columnar/json_cursor.h"

#include <inlay/limits.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>

#include "base/fail.h"
#include "base/utf8.h"
#include "base/words.h"
#include "columnar/text_parse.h"

namespace inlay {
namespace {

/// Each byte's value as a hexadecimal digit, or -1.
constexpr auto hex_digit_values = [] {
  std::array<std::int8_t, 256> values{};
  values.fill(-1);
  for (std::int8_t digit = 0; digit < 16; ++digit)
    values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
  return values;
}();

/// Takes `\uXXXX` off the front of `rest`. Python writes all that is not ASCII so.
[[gnu::always_inline]] inline std::optional<char32_t> take_utf16_escape(std::string_view& rest) noexcept {
  if (rest.size() < 6 || rest[0] != '\\' || rest[1] != 'u') return {};
  const auto digit = [&](std::size_t at) -> int { return hex_digit_values[static_cast<std::uint8_t>(rest[at])]; };
  const int unit = digit(2) << 12 | digit(3) << 8 | digit(4) << 4 | digit(5);
  if (unit < 0) return {};
  rest.remove_prefix(6);
  return unit;
}

[[gnu::always_inline]] inline char32_t take_escaped_code_point(std::string_view& rest) {
  const std::string_view written = rest.substr(0, 6);
  const std::optional<char32_t> first = take_utf16_escape(rest);
  if (!first) fail(ErrorKind::invalid_input, "{} is not a JSON escape", quote(written));
  if (*first < 0xD800 || *first > 0xDFFF) return *first;
  const char32_t second = take_utf16_escape(rest).value_or(0);
  if (*first > 0xDBFF || second < 0xDC00 || second > 0xDFFF) {
    fail(ErrorKind::invalid_input, "{} is half of a surrogate pair, which UTF-8 cannot hold", quote(written));
  }
  return 0x10000 + ((*first - 0xD800) << 10) + (second - 0xDC00);
}

/// The character that a backslash and `letter` stand for, or 0.
char short_escape(char letter) noexcept {
  switch (letter) {
    case '"':
    case '\\':
    case '/': return letter;
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return '\0';
  }
}

/// Checks the form of escapes only: text that stays JSON may hold half a surrogate pair.
void check_escapes(std::string_view rest) {
  for (std::size_t at = 0; (at = rest.find('\\')) != std::string_view::npos;) {
    rest.remove_prefix(at);
    if (rest.size() > 1 && short_escape(rest[1]) != '\0') {
      rest.remove_prefix(2);
    } else if (!take_utf16_escape(rest)) {
      fail(ErrorKind::invalid_input, "{} is not a JSON escape", quote(rest.substr(0, 6)));
    }
  }
}

}  // namespace

bool is_json_number(std::string_view text) noexcept {
  // JSON has no `+1`, `.5`, `5.` or `05`.
  const std::optional<NumberText> number = scan_number(text);
  return number && !text.starts_with('+') && !number->whole.empty() && !number->has_leading_zero() &&
         number->has_point != number->fraction.empty();
}

std::size_t unescape_json(std::string_view escaped, char* out) {
  char* const start = out;
  while (true) {
    // Escapes come in runs, with at most a space between them, which is not worth a search.
    if (escaped.starts_with(' ')) {
      *out++ = ' ';
      escaped.remove_prefix(1);
    }
    if (!escaped.starts_with('\\')) {
      const std::size_t plain = std::min(escaped.find('\\'), escaped.size());
      out = std::copy_n(escaped.data(), plain, out);
      escaped.remove_prefix(plain);
      if (escaped.empty()) return out - start;
    }
    const bool is_short = escaped.size() > 1 && escaped[1] != 'u';
    if (const char character = is_short ? short_escape(escaped[1]) : '\0'; character != '\0') {
      *out++ = character;
      escaped.remove_prefix(2);
    } else {
      out = put_utf8(out, take_escaped_code_point(escaped));
    }
  }
}

void fail_nested_too_deeply() { fail(ErrorKind::limit, "the JSON is nested too deeply (option `max_nesting`)"); }

std::string_view JsonCursor::take_value(int max_nesting) {
  const char* const first = position();
  skip_value(max_nesting);
  const char* last = position();
  while (is_json_space(last[-1])) --last;
  return {first, last};
}

void JsonCursor::skip_value(int levels_left) {
  if (at_end()) fail_expecting("a value");
  const char first = peek();
  if (first == '"') return check_escapes(take_string());
  if (first != '{' && first != '[') {
    const std::string_view word = peek_token();
    if (!is_json_number(word) && word != "true" && word != "false" && word != "null" && !is_non_finite_word(word)) {
      fail_expecting("a value");
    }
    return skip_token();
  }
  if (levels_left <= 0) fail_nested_too_deeply();
  const char closer = first == '{' ? '}' : ']';
  skip_token();
  if (take(closer)) return;
  do {
    if (first == '{') check_escapes(take_key());
    skip_value(levels_left - 1);
  } while (take_comma_or(closer));
}

void JsonCursor::fail_expecting(std::string_view wanted) const {
  if (at_end()) fail(ErrorKind::invalid_input, "invalid JSON: expected {}, but the text ends", wanted);
  const std::string_view token = peek_token();
  const std::string_view before = trim({text_, position()});
  std::string_view hint;
  if (token.starts_with('/') || token.starts_with('#')) hint = "; JSON has no comments";
  if ((token == "}" || token == "]") && before.ends_with(',')) hint = "; JSON allows no trailing comma";
  fail(ErrorKind::invalid_input, "invalid JSON: expected {}, not {}{}", wanted, quote(token), hint);
}

// Only simdjson's first stage is used, which it offers in no public namespace. Its public parsers are slower for this
// job (see docs/performance.md), and cannot go on after a bad record.
struct JsonTokenizer::State {
  std::unique_ptr<simdjson::internal::dom_parser_implementation> scanner;
};

JsonTokenizer::JsonTokenizer() : state_(std::make_unique<State>()) {}
JsonTokenizer::JsonTokenizer(JsonTokenizer&&) noexcept = default;
JsonTokenizer& JsonTokenizer::operator=(JsonTokenizer&&) noexcept = default;
JsonTokenizer::~JsonTokenizer() = default;

JsonTokenizer::Fault JsonTokenizer::tokenize(std::string_view text, JsonCursor& cursor) {
  if (text.size() >= simdjson::SIMDJSON_MAXSIZE_BYTES / 2) return Fault::too_long;
  auto& scanner = state_->scanner;
  if (!scanner || scanner->capacity() <= text.size()) {
    const std::size_t capacity = text.size() + text.size() / 2 + 1;
    if (simdjson::get_active_implementation()->create_dom_parser_implementation(capacity, 1, scanner)) {
      scanner.reset();
      throw std::bad_alloc();
    }
  }
  switch (scanner->stage1(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(),
                          simdjson::stage1_mode::regular)) {
    case simdjson::SUCCESS: break;
    case simdjson::EMPTY: scanner->n_structural_indexes = 0; break;
    case simdjson::UNCLOSED_STRING: return Fault::unclosed_string;
    case simdjson::UNESCAPED_CHARS: return Fault::control_in_string;
    default: return Fault::invalid_utf8;
  }
  scanner->structural_indexes[scanner->n_structural_indexes] = static_cast<std::uint32_t>(text.size());
  cursor = {text.data(), {scanner->structural_indexes.get(), scanner->n_structural_indexes}};
  return Fault::none;
}

std::optional<std::string> json_syntax_error(std::string_view text, JsonTokenizer& tokenizer) {
  constexpr int max_nesting = 1024;  // A document in a column makes no fields, so only the stack sets a limit.
  const auto fault = [&] { return fmt::format("{} is not JSON", quote(text)); };
  JsonCursor cursor;
  if (tokenizer.tokenize(text, cursor) != JsonTokenizer::Fault::none) return fault();
  for (JsonCursor token = cursor; !token.at_end(); token.skip_token()) {
    if (is_non_finite_word(token.peek_token())) return fault();
  }
  try {
    cursor.take_value(max_nesting);
    // This refuses half a surrogate pair, which the grammar allows, but on which DuckDB fails the whole file.
    if (text.find("\\u") != std::string_view::npos) unescape_json(text, std::string(text).data());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) return fmt::format("the JSON is more than {} levels deep", max_nesting);
    return fault();
  }
  return cursor.at_end() ? std::nullopt : std::optional(fault());
}

bool is_json(std::string_view text) {
  JsonTokenizer tokenizer;
  return !json_syntax_error(text, tokenizer);
}

}  // namespace inlay
