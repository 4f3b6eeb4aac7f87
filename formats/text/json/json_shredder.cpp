#include "formats/text/json/json_shredder.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/digits.h"

namespace inlay::text {
namespace {

/// How many digits padded text starts with, up to `max_count`. It tests eight characters at a time.
inline std::size_t count_digits(const char* text, std::size_t max_count) noexcept {
  for (std::size_t count = 0; count < max_count; count += 8) {
    const std::size_t digits = count_leading_digits(load<std::uint64_t>(text + count));
    if (digits != 8) return std::min(count + digits, max_count);
  }
  return max_count;
}

/// Whether the padded text is one such as `e-7`.
bool is_exponent(const char* text, std::size_t size) noexcept {
  const std::size_t marks = ((text[1] == '-') | (text[1] == '+')) ? 2 : 1;
  return to_lower(text[0]) == 'e' && size > marks && count_digits(text + marks, size - marks) == size - marks;
}

/// Whether a token in padded text is a number.
[[gnu::always_inline]] inline bool is_number_token(std::string_view token) noexcept {
  const std::size_t sign = token.front() == '-' ? 1 : 0;
  const char* const digits = token.data() + sign;
  const std::size_t size = token.size() - sign;
  const std::size_t whole = count_digits(digits, size);
  if (whole == 0 || (whole > 1 && digits[0] == '0')) return false;
  if (whole == size) return true;
  if (digits[whole] != '.') return is_exponent(digits + whole, size - whole);
  const std::size_t end = whole + 1 + count_digits(digits + whole + 1, size - whole - 1);
  return end != whole + 1 && (end == size || is_exponent(digits + end, size - end));
}

/// Of a token that is no string, object or list. 0 if it is no value at all.
[[gnu::always_inline]] inline unsigned shape_of_word(std::string_view token) noexcept {
  if (token.front() < 'f') return is_number_token(token) || is_non_finite_word(token) ? JsonEvidence::number : 0U;
  if (token == "null") return JsonEvidence::null;
  return token == "true" || token == "false" ? JsonEvidence::boolean : 0U;
}

constexpr bool opens_container(char first) noexcept { return first == '{' || first == '['; }

bool fits_container(const Shred& shred, bool is_object) noexcept {
  switch (shred.role) {
    case JsonRole::scalar: return false;
    case JsonRole::list: return !is_object;
    case JsonRole::structure:
    case JsonRole::map: return is_object || !shred.column->is_inferred;
    default: return true;
  }
}

const char* find_backslash(const char* first, const char* last) noexcept {
  const void* found = std::memchr(first, '\\', last - first);
  return found != nullptr ? static_cast<const char*>(found) : last;
}

[[noreturn, gnu::cold]] void refuse_at(const Shred& shred, std::string message) {
  throw Error(ErrorKind::invalid_input, std::move(message), {.column = shred.path()});
}

void reserve_cells(Shred& shred, std::size_t count) {
  if (shred.role == JsonRole::scalar) shred.cells.reserve(count);
  if (shred.items) reserve_cells(*shred.items, count);
  for (const auto& member : shred.members) reserve_cells(*member, count);
}

/// Whether a value that the cursor took has what no JSON column may hold: NaN, Infinity or half a surrogate pair.
bool is_nonstandard(std::string_view value) {
  const auto has = [&](std::string_view part) { return value.find(part) != std::string_view::npos; };
  return (has("NaN") || has("Infinity") || has("\\ud") || has("\\uD")) && !is_json(value);
}

}  // namespace

JsonShredder::JsonShredder(const JsonColumn& column, const JsonRules& rules, std::string_view text,
                           UnknownFields unknown_fields)
    : rules_(rules),
      text_(text),
      unknown_fields_(unknown_fields),
      next_backslash_(find_backslash(text.data(), text.data() + text.size())),
      unescaped_(rules.allocator),
      root_(&column, nullptr, "", rules.allocator) {
  if (next_backslash_ != text.data() + text.size()) unescaped_.append(text);
  constexpr std::size_t usual_member_size = 12;
  reserve_cells(root_, text.size() / usual_member_size / column.count_leaves());
}

inline Cell JsonShredder::cell_of(std::string_view token) const noexcept {
  return {static_cast<std::uint32_t>(token.data() - text_.data()), static_cast<std::uint32_t>(token.size())};
}

inline Cell JsonShredder::string_cell(std::string_view escaped) {
  if (escaped.data() + escaped.size() <= next_backslash_) [[likely]]
    return cell_of(escaped);
  return unescape(escaped);
}

Cell JsonShredder::unescape(std::string_view escaped) {
  Cell cell = cell_of(escaped);
  cell.size = static_cast<std::uint32_t>(unescape_json(escaped, unescaped_.data() + cell.offset));
  next_backslash_ = find_backslash(escaped.data() + escaped.size(), text_.data() + text_.size());
  return cell;
}

[[gnu::always_inline]] inline void JsonShredder::take_scalar_or_other(Shred& shred, JsonCursor& cursor, int depth) {
  const char first = cursor.peek();
  if (shred.role > JsonRole::unplanned || opens_container(first) || first == '\0')
    return take_other(shred, cursor, depth);
  Cell cell;
  if (first == '"') {
    shred.shapes |= JsonEvidence::string;
    cell = string_cell(cursor.take_string());
  } else {
    const std::string_view token = cursor.peek_token();
    const unsigned shape = shape_of_word(token);
    if (shape == 0) [[unlikely]]
      cursor.fail_expecting("a value");
    shred.shapes |= shape;
    if (shape != JsonEvidence::null) cell = cell_of(token);
    cursor.skip_token();
  }
  shred.cells.push_back(cell);
  ++shred.length;
}

void JsonShredder::add_value(JsonCursor& cursor) { take_scalar_or_other(root_, cursor, 0); }

void JsonShredder::add_row(JsonCursor& cursor, std::span<const std::string> header) {
  const char first = cursor.peek();
  if (!opens_container(first)) cursor.fail_expecting("a row, which is an object or a list");
  root_.shapes |= JsonEvidence::object;
  root_.presence.push_back(1);
  ++root_.length;
  if (rules_.has_row_column) return take_other(*root_.members[0], cursor, 0);
  if (first == '{') return take_members(root_, cursor, 1);
  take_positions(root_, cursor, header, 1);
}

/// Everything but a scalar that goes into a cell.
void JsonShredder::take_other(Shred& shred, JsonCursor& cursor, int depth) {
  if (shred.role == JsonRole::variant) return take_variant(shred, cursor, depth);
  if (shred.role >= JsonRole::verbatim) return take_verbatim(shred, cursor, depth);
  if (opens_container(cursor.peek())) return take_container(shred, cursor, depth + 1);
  if (cursor.peek() == '\0') cursor.fail_expecting("a value");
  const unsigned shape = cursor.peek() == '"' ? JsonEvidence::string : shape_of_word(cursor.peek_token());
  if (shape == 0) cursor.fail_expecting("a value");
  if (shape != JsonEvidence::null) {
    handle_shape_mismatch(shred, cursor);
    return take_scalar_or_other(shred, cursor, depth);
  }
  shred.shapes |= shape;
  shred.fill_to(shred.length + 1);
  cursor.skip_token();
}

void JsonShredder::take_container(Shred& shred, JsonCursor& cursor, int depth) {
  if (depth > rules_.limits.max_nesting) fail_nested_too_deeply();
  const bool is_object = cursor.peek() == '{';
  if (!fits_container(shred, is_object)) handle_shape_mismatch(shred, cursor);
  shred.shapes |= is_object ? JsonEvidence::object : JsonEvidence::list;
  shred.presence.push_back(1);
  ++shred.length;
  if (shred.role == JsonRole::structure && !is_object) return take_positions(shred, cursor, {}, depth);
  if (!is_object) return take_items(shred, cursor, depth);
  if (shred.role == JsonRole::map) return take_entries(shred, cursor, depth);
  take_members(shred, cursor, depth);
}

/// Predicts each name from the one before it, so that rows with the usual order need no hash lookup.
void JsonShredder::take_members(Shred& shred, JsonCursor& cursor, int depth) {
  cursor.skip_token();
  if (cursor.take('}')) return;
  const std::size_t row = shred.length - 1;
  Shred** expected = &shred.first_member;
  do {
    Shred* member = *expected;
    if (member != nullptr && !cursor.at_end() && member->key.matches(cursor.position(), cursor.token_room()))
        [[likely]] {
      cursor.skip_token();
      if (!cursor.take(':')) [[unlikely]]
        cursor.fail_expecting("a colon");
    } else {
      member = &take_unexpected_key(shred, cursor);
      *expected = member;
    }
    if (member->length != row) [[unlikely]]
      align(*member, shred);
    take_scalar_or_other(*member, cursor, depth);
    expected = &member->next_member;
  } while (cursor.take_comma_or('}'));
}

/// Takes a list whose items are the members of a struct, by `header` or in order.
void JsonShredder::take_positions(Shred& shred, JsonCursor& cursor, std::span<const std::string> header, int depth) {
  const JsonCursor start = cursor;
  const bool is_fixed = !header.empty() || !shred.column->is_inferred;
  const std::size_t wanted = header.empty() ? shred.column->children.size() : header.size();
  std::size_t count = 0;
  cursor.skip_token();
  for (bool has_more = !cursor.take(']'); has_more; has_more = cursor.take_comma_or(']'), ++count) {
    if (is_fixed && count >= wanted) {
      cursor.take_value(rules_.limits.max_nesting - depth);
      continue;
    }
    Shred& member = is_fixed && header.empty() ? *shred.members[count] : column_at(count, header);
    if (member.length != shred.length - 1) align(member, shred);
    take_scalar_or_other(member, cursor, depth);
  }
  if (!is_fixed || count == wanted) return;
  cursor = start;
  refuse_at(shred, fmt::format("the list has {} values, but the {} has {} {}", count,
                               header.empty() ? "schema" : "header", wanted, &shred == &root_ ? "columns" : "fields"));
}

void JsonShredder::take_items(Shred& shred, JsonCursor& cursor, int depth) {
  if (!shred.items) shred.items = std::make_unique<Shred>(nullptr, &shred, "", rules_.allocator);
  Shred& items = *shred.items;
  const JsonCursor start = cursor;
  const std::size_t items_before = items.length;
  cursor.skip_token();
  if (!cursor.take(']')) {
    do take_scalar_or_other(items, cursor, depth);
    while (cursor.take_comma_or(']'));
  }
  shred.ends.push_back(static_cast<std::uint32_t>(items.length));
  if (shred.role != JsonRole::list || shred.column->field.type.id() != TypeId::fixed_list) return;
  const std::size_t wanted = shred.column->field.type.list_size();
  if (items.length - items_before == wanted) return;
  cursor = start;
  refuse_at(shred, fmt::format("the list has {} values, not {}", items.length - items_before, wanted));
}

void JsonShredder::take_entries(Shred& shred, JsonCursor& cursor, int depth) {
  Shred& entries = *shred.items;
  Shred& keys = *entries.members[0];
  Shred& values = *entries.members[1];
  if (keys.role != JsonRole::scalar) refuse_at(shred, "a map with such keys must be a list of entries, not an object");
  cursor.skip_token();
  for (bool has_more = !cursor.take('}'); has_more; has_more = cursor.take_comma_or('}')) {
    keys.fill_to(entries.length);
    values.fill_to(entries.length);
    entries.shapes |= JsonEvidence::object;
    entries.presence.push_back(1);
    keys.shapes |= JsonEvidence::string;
    keys.cells.push_back(string_cell(cursor.take_key()));
    ++entries.length;
    ++keys.length;
    take_scalar_or_other(values, cursor, depth);
  }
  shred.ends.push_back(static_cast<std::uint32_t>(entries.length));
}

void JsonShredder::take_verbatim(Shred& shred, JsonCursor& cursor, int depth) {
  const JsonCursor start = cursor;
  const std::string_view value = cursor.take_value(rules_.limits.max_nesting - depth);
  if (shred.role == JsonRole::verbatim && !shred.column->is_inferred && is_nonstandard(value)) {
    cursor = start;
    refuse_at(shred, fmt::format("{} is not JSON", quote(value)));
  }
  shred.shapes |= JsonEvidence::null;  // Any shape serves to show that the member occurs.
  ++shred.length;
  if (shred.role == JsonRole::skipped) return;
  shred.cells.push_back(value == "null" && shred.column->field.nullable ? Cell{} : cell_of(value));
}

/// `null` is the Variant null. Only a missing value makes a null row.
void JsonShredder::take_variant(Shred& shred, JsonCursor& cursor, int depth) const {
  shred.shapes |= JsonEvidence::null;
  at_place([&] { return Place{.column = shred.path()}; },
           [&] { shred.variants->append(cursor, rules_.limits.max_nesting - depth); });
  ++shred.length;
}

Shred& JsonShredder::take_unexpected_key(Shred& shred, JsonCursor& cursor) {
  const std::string_view escaped = cursor.take_key();
  const Cell name = string_cell(escaped);
  Shred& member = member_named(shred, {cell_text() + name.offset, name.size});
  member.key = KeyPattern({escaped.data() - 1, escaped.size() + 2});
  return member;
}

Shred& JsonShredder::member_named(Shred& shred, std::string_view name) {
  if (const auto found = shred.members_by_key.find(name); found != shred.members_by_key.end()) return *found->second;
  std::optional<std::size_t> planned;
  if (shred.column != nullptr && shred.column->role == JsonRole::structure) {
    planned = shred.column->is_inferred ? shred.column->names.find_exact(name) : shred.column->names.find(name);
  }
  Shred& member = planned ? *shred.members[*planned] : add_member(shred, name);
  if (&member != shred.other_members.get()) shred.members_by_key.emplace(name, &member);
  return member;
}

Shred& JsonShredder::add_member(Shred& shred, std::string_view name) {
  const bool is_given = shred.column != nullptr && !shred.column->is_inferred;
  if (is_given && unknown_fields_ == UnknownFields::refused)
    refuse_at(shred, fmt::format("the schema has no field {}", quote(name)));
  has_outgrown_plan_ |= !is_given;
  const auto new_member = [&] {
    auto member = std::make_unique<Shred>(nullptr, &shred, name, rules_.allocator);
    if (is_given) member->role = JsonRole::skipped;
    return member;
  };
  if (&shred == &root_ && !is_given) {
    if (shred.members.size() >= rules_.limits.max_columns) fail_with_too_many_columns(rules_.limits);
  } else if (shred.members.size() - (is_given ? shred.column->children.size() : 0) >= most_struct_members) {
    if (!shred.other_members) shred.other_members = new_member();
    return *shred.other_members;
  }
  return *shred.members.emplace_back(new_member());
}

Shred& JsonShredder::column_at(std::size_t position, std::span<const std::string> header) {
  assert(position <= by_position_.size());
  if (position == by_position_.size()) {
    const std::string& name =
        header.empty() ? position_names_.emplace_back(fmt::format("column{}", position + 1)) : header[position];
    by_position_.push_back(&member_named(root_, name));
  }
  return *by_position_[position];
}

/// Brings a member up to the struct's last row, in which it is about to get a value.
void JsonShredder::align(Shred& member, const Shred& structure) {
  if (member.role == JsonRole::skipped || &member == structure.other_members.get()) return;
  if (member.length >= structure.length) refuse_at(member, "it is given twice, under one name or two that match it");
  member.fill_to(structure.length - 1);
}

/// For a value that is not of its column's shape: refuses it, or leaves an inferred column to be planned again.
void JsonShredder::handle_shape_mismatch(Shred& shred, const JsonCursor& cursor) {
  if (shred.column->is_inferred) {
    shred.role = JsonRole::unplanned;
    has_outgrown_plan_ = true;
    return;
  }
  const std::string_view value = JsonCursor(cursor).take_value(rules_.limits.max_nesting);
  if (shred.role != JsonRole::scalar) {
    refuse_at(shred, fmt::format("{} is not {}", quote(value), shred.role == JsonRole::list ? "a list" : "an object"));
  }
  const DataType& type = shred.column->field.type;
  refuse_at(shred,
            fmt::format("{} is {}, but the column is {}{}", quote(value), value.front() == '{' ? "an object" : "a list",
                        type.to_string(), type.is_bytes() ? "; a column of the type JSON keeps it as text" : ""));
}

void fail_with_too_many_columns(const Limits& limits) {
  fail(ErrorKind::limit,
       "the rows have more than {} different names (option `max_columns`); option `row_column` reads each row as one "
       "Variant",
       limits.max_columns);
}

}  // namespace inlay::text
