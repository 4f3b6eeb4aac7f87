#pragma once

#include <string_view>

// What SQL may say, from its text alone. Strings and comments count too, so a yes can be wrong, but never a no. Words
// are given in lower case.

namespace inlay::sql {

bool may_have_word(std::string_view sql, std::string_view word);
/// Whether the word stands before an opening parenthesis.
bool may_call(std::string_view sql, std::string_view function);

}  // namespace inlay::sql
