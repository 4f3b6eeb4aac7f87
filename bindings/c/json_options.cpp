#include "json_options.h"

#include <algorithm>

#include "base/fail.h"

namespace inlay::c_api {
namespace {

std::string unescaped(std::string_view escaped) {
  std::string text(escaped.size(), '\0');
  text.resize(unescape_json(escaped, text.data()));
  return text;
}

bool take_word(JsonCursor& cursor, std::string_view word) {
  if (cursor.at_end() || cursor.peek_token() != word) return false;
  cursor.skip_token();
  return true;
}

void apply_member(JsonCursor& cursor, std::initializer_list<Option> known) {
  const std::string name = unescaped(cursor.take_key());
  const auto* const option = std::ranges::find(known, name, &Option::name);
  if (option == known.end()) {
    std::vector<std::string_view> names;
    for (const Option& other : known) names.push_back(other.name);
    fail(ErrorKind::invalid_input, "unknown option {}{}", quote(name), did_you_mean(name, names));
  }
  try {
    if (!take_word(cursor, "null")) option->apply(OptionValue(cursor));
  } catch (const Error& error) {
    fail(error.kind(), "option {}: {}", name, error.what());
  }
}

}  // namespace

bool OptionValue::flag() {
  if (take_word(cursor_, "true")) return true;
  if (!take_word(cursor_, "false")) cursor_.fail_expecting("true or false");
  return false;
}

template <class Number>
Number OptionValue::number(std::string_view wanted) {
  const std::optional<Number> value = to_integer<Number>(cursor_.peek_token());
  if (!value) cursor_.fail_expecting(wanted);
  cursor_.skip_token();
  return *value;
}

int OptionValue::integer() { return number<int>("a whole number"); }
std::size_t OptionValue::count() { return number<std::size_t>("a whole number from 0 up"); }

std::string OptionValue::text() {
  if (cursor_.peek() != '"') cursor_.fail_expecting("a string");
  return unescaped(cursor_.take_string());
}

std::vector<std::string> OptionValue::texts() {
  if (!cursor_.take('[')) cursor_.fail_expecting("a list of strings");
  std::vector<std::string> items;
  if (cursor_.take(']')) return items;
  do {
    items.push_back(text());
  } while (cursor_.take_comma_or(']'));
  return items;
}

void apply_options(const char* json, std::initializer_list<Option> known) {
  if (json == nullptr) return;
  JsonTokenizer tokenizer;
  JsonCursor cursor;
  if (!is_json(json) || tokenizer.tokenize(json, cursor) != JsonTokenizer::Fault::none || !cursor.take('{')) {
    fail(ErrorKind::invalid_input, "the options are not a JSON object: {}", quote(json));
  }
  if (cursor.take('}')) return;
  do {
    apply_member(cursor, known);
  } while (cursor.take_comma_or('}'));
}

}  // namespace inlay::c_api
