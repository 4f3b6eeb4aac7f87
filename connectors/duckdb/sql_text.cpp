#include "connectors/duckdb/sql_text.h"

#include <algorithm>
#include <string>

#include "base/words.h"

namespace inlay::sql {
namespace {

/// Whether `is_wanted` holds for what follows the word in any place.
bool has_word_before(std::string_view sql, std::string_view word, bool (*is_wanted)(std::string_view rest)) {
  const std::string text = ' ' + to_lower(sql) + ' ';
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) {
    const std::string_view rest = std::string_view(text).substr(at + word.size());
    if (!is_letter(text[at - 1]) && !is_letter(rest[0]) && is_wanted(rest)) return true;
  }
  return false;
}

/// Before the parenthesis may stand a name's closing quote, comments, which nest, and spaces, also those beyond ASCII.
bool opens_arguments(std::string_view rest) {
  // To look further would let SQL of many such words take quadratic time.
  constexpr std::size_t most_skipped = 1000;
  int depth = 0;
  bool is_in_line_comment = false;
  for (std::size_t at = 0; at < std::min(rest.size(), most_skipped); ++at) {
    const std::string_view pair = rest.substr(at, 2);
    if (is_in_line_comment) {
      is_in_line_comment = pair[0] != '\n' && pair[0] != '\r';
    } else if (pair == "/*" || (pair == "*/" && depth != 0)) {
      depth += pair == "/*" ? 1 : -1;
      ++at;
    } else if (depth == 0 && pair == "--") {
      is_in_line_comment = true;
    } else if (depth == 0 && pair[0] != '"' && static_cast<signed char>(pair[0]) > ' ') {
      return pair[0] == '(';
    }
  }
  return rest.size() > most_skipped;
}

}  // namespace

bool may_have_word(std::string_view sql, std::string_view word) {
  return has_word_before(sql, word, [](std::string_view /*rest*/) { return true; });
}

bool may_call(std::string_view sql, std::string_view function) {
  return has_word_before(sql, function, opens_arguments);
}

}  // namespace inlay::sql
