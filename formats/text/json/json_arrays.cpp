#include "formats/text/json/json_arrays.h"

#include <inlay/array_builder.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/layouts.h"
#include "columnar/map_keys.h"
#include "columnar/shared_nulls.h"

namespace inlay::text {
namespace {

/// Walks a tree of shreds for its evidence, and for its arrays if they are wanted.
class ShredConverter {
 public:
  ShredConverter(const JsonShredder& shredder, const JsonRules& rules, bool wants_arrays)
      : text_(shredder.text().data()),
        cell_text_(shredder.cell_text()),
        rules_(rules),
        allocator_(rules.allocator),
        wants_arrays_(wants_arrays),
        empty_arrays_(allocator_) {}

  JsonArray convert(Shred& shred) const {
    JsonArray result{.evidence = {.name = std::string(shred.name), .shapes = shred.shapes}};
    switch (shred.role) {
      case JsonRole::scalar: convert_scalars(shred, result); break;
      case JsonRole::unplanned: sniff_unplanned(shred, result); break;
      case JsonRole::structure: convert_structs(shred, result); break;
      case JsonRole::list:
      case JsonRole::map: convert_lists(shred, result); break;
      case JsonRole::verbatim: convert_verbatim(shred, result); break;
      case JsonRole::variant:
        if (wants_arrays_) result.array = std::move(*shred.variants).finish();
        break;
      case JsonRole::skipped: break;
    }
    return result;
  }

 private:
  bool is_string(Cell cell) const noexcept { return cell.offset != 0 && text_[cell.offset - 1] == '"'; }

  /// A string is never a number or a boolean, whatever it spells, nor the other way round.
  void narrow_by_shapes(const Shred& shred, JsonEvidence& seen) const {
    const auto is_ordinary_string = [&](Cell cell) {
      return is_string(cell) && !is_non_finite_word({cell_text_ + cell.offset, cell.size});
    };
    if (seen.has(JsonEvidence::string) && std::ranges::none_of(shred.cells, is_ordinary_string)) {
      seen.shapes ^= JsonEvidence::string | JsonEvidence::non_finite_string;
    }
    unsigned& kinds = seen.scalars.kinds;
    if (seen.has(JsonEvidence::string)) kinds &= ColumnEvidence::date | ColumnEvidence::time;
    if (seen.has(JsonEvidence::number)) kinds &= ColumnEvidence::number;
    if (seen.has(JsonEvidence::boolean)) kinds &= ColumnEvidence::boolean;
  }

  void convert_scalars(const Shred& shred, JsonArray& result) const {
    const JsonColumn& column = *shred.column;
    const Cells cells{cell_text_, shred.cells};
    ColumnEvidence& seen = result.evidence.scalars = column.evidence;
    if (shred.cells.empty()) {
      if (wants_arrays_) result.array = empty_arrays_.of(column.converter->field().type, 0);
      return;
    }
    if (column.is_inferred) narrow_by_shapes(shred, result.evidence);
    if (!wants_arrays_ && column.is_inferred) return column.converter->sniff(cells, seen, allocator_);

    std::vector<CellError> errors;
    result.array = column.number_converter && result.evidence.has(JsonEvidence::number)
                       ? convert_numbers(shred, seen, errors)
                       : column.converter->convert(cells, seen, errors, allocator_);
    add_errors(shred, errors, result);
  }

  /// For a given column that has JSON's own numbers. Any strings among them go by the strings' dialect.
  Array convert_numbers(const Shred& shred, ColumnEvidence& seen, std::vector<CellError>& errors) const {
    const JsonColumn& column = *shred.column;
    ColumnEvidence unused;
    if ((shred.shapes & JsonEvidence::string) == 0) {
      return column.number_converter->convert({cell_text_, shred.cells}, unused, errors, allocator_);
    }
    const std::size_t count = shred.cells.size();
    std::vector<Cell> numbers(count);
    std::vector<Cell> strings(count);
    std::vector<std::uint32_t> sources(count);
    for (std::size_t row = 0; row < count; ++row) {
      const Cell cell = shred.cells[row];
      (is_string(cell) ? strings : numbers)[row] = cell;
      sources[row] = static_cast<std::uint32_t>(is_string(cell) ? count + row : row);
    }
    const Array both[] = {column.number_converter->convert({cell_text_, numbers}, unused, errors, allocator_),
                          column.converter->convert({cell_text_, strings}, seen, errors, allocator_)};
    return take(concatenate(both, allocator_), sources, allocator_);
  }

  void convert_verbatim(const Shred& shred, JsonArray& result) const {
    if (!wants_arrays_) return;
    ColumnEvidence unused;
    std::vector<CellError> errors;
    result.array = shred.column->converter->convert({cell_text_, shred.cells}, unused, errors, allocator_);
    add_errors(shred, errors, result);
    if (shred.column->is_inferred) result.array = with_quoted_non_finite_words(result.array);
  }

  /// A JSON column holds standard JSON, so `[NaN]` becomes `["NaN"]`, as inlay prints such numbers.
  Array with_quoted_non_finite_words(const Array& documents) const {
    const std::string_view all = documents.parts().buffers[1].text();
    if (all.find("NaN") == std::string_view::npos && all.find("Infinity") == std::string_view::npos) return documents;
    ArrayBuilder quoted(documents.type(), allocator_);
    JsonTokenizer tokenizer;
    for (std::size_t row = 0; row < documents.length(); ++row) {
      if (documents.is_null(row)) {
        quoted.append_null();
      } else {
        quoted.append(quote_non_finite_words(documents.bytes_at(row), tokenizer));
      }
    }
    return quoted.finish();
  }

  static std::string quote_non_finite_words(std::string_view document, JsonTokenizer& tokenizer) {
    JsonCursor cursor;
    std::string quoted;
    const char* copied = document.data();
    (void)tokenizer.tokenize(document, cursor);  // The shredder has parsed it already.
    for (; !cursor.at_end(); cursor.skip_token()) {
      const std::string_view token = cursor.peek_token();
      if (!is_non_finite_word(token)) continue;
      quoted.append(copied, token.data()).append(fmt::format("\"{}\"", token));
      copied = token.data() + token.size();
    }
    return quoted.append(copied, document.data() + document.size());
  }

  static void add_errors(const Shred& shred, std::vector<CellError>& errors, JsonArray& result) {
    for (CellError& error : errors) {
      result.errors.push_back({error.row, shred.cells[error.row].offset, shred.path(), std::move(error.message)});
    }
  }

  void sniff_unplanned(Shred& shred, JsonArray& result) const {
    JsonEvidence& seen = result.evidence;
    const std::string path = shred.path();
    if (const std::optional<JsonColumn> given = JsonColumn::of_given_type({}, path, rules_)) {
      if (given->converter && seen.has(JsonEvidence::string)) {
        given->converter->sniff({cell_text_, shred.cells}, seen.scalars, allocator_);
      }
      return;
    }
    narrow_by_shapes(shred, seen);
    const ValueDialect& value_dialect = rules_.for_numbers.of_column(path);
    for (const Cell cell : shred.cells) {
      if (seen.scalars.kinds == 0) break;
      if (!cell.is_null()) seen.scalars.observe({cell_text_ + cell.offset, cell.size}, value_dialect);
    }
    if (shred.items) seen.items.push_back(convert(*shred.items).evidence);
    for (const auto& member : shred.members) seen.members.push_back(convert(*member).evidence);
    if (shred.other_members) seen.map_values.push_back(convert(*shred.other_members).evidence);
  }

  void convert_structs(Shred& shred, JsonArray& result) const {
    std::vector<Array> children;
    SharedNulls nulls(allocator_);
    for (const auto& member : shred.members) {
      const bool is_absent = member->length == 0;
      if (wants_arrays_ && !is_absent) member->fill_to(shred.length);
      JsonArray child = convert(*member);
      result.evidence.members.push_back(std::move(child.evidence));
      if (!wants_arrays_ || member->column == nullptr || member->role == JsonRole::skipped) continue;
      if (is_absent) child.array = nulls.of(child.array.type(), shred.length);
      refuse_nulls(*member, child, [&](std::size_t row) { return shred.presence[row] != 0; });
      std::ranges::move(child.errors, std::back_inserter(result.errors));
      children.push_back(std::move(child.array));
    }
    if (shred.other_members) result.evidence.map_values.push_back(convert(*shred.other_members).evidence);
    if (!wants_arrays_) return;
    const bool is_struct = shred.column->field.type.is_nested();
    result.array = is_struct ? nested_array(shred, {}, std::move(children)) : empty_objects(shred);
  }

  Array empty_objects(const Shred& shred) const {
    ArrayBuilder objects(shred.column->field.type, allocator_);
    for (const std::uint8_t is_present : shred.presence) is_present != 0 ? objects.append("{}") : objects.append_null();
    return objects.finish();
  }

  void convert_lists(Shred& shred, JsonArray& result) const {
    JsonArray items = convert(*shred.items);
    if (shred.role == JsonRole::map && shred.column->is_inferred) {
      result.evidence.map_values.push_back(std::move(items.evidence.members[1]));
    } else {
      result.evidence.items.push_back(std::move(items.evidence));
    }
    if (!wants_arrays_) return;

    const DataType& type = shred.column->field.type;
    const bool is_fixed = type.id() == TypeId::fixed_list;
    const auto row_of = [&](std::size_t item) -> std::size_t {
      return is_fixed ? item / type.list_size() : std::ranges::upper_bound(shred.ends, item) - shred.ends.begin();
    };
    refuse_nulls(*shred.items, items, [&](std::size_t item) { return shred.presence[row_of(item)] != 0; });
    result.errors = std::move(items.errors);
    for (JsonValueError& error : result.errors) error.row = row_of(error.row);
    result.array =
        nested_array(shred, is_fixed ? std::vector<Buffer>{} : std::vector{offsets_of(shred)}, {items.array});
    if (type.id() != TypeId::map) return;
    for (RepeatedKey& key : find_repeated_keys(result.array)) {
      result.errors.push_back({key.row, {}, shred.path(), std::move(key.message)});
    }
  }

  Buffer offsets_of(const Shred& shred) const {
    return visit_offset(shred.column->field.type, [&]<class Offset>(Offset) {
      PooledVector<Offset> offsets(shred.ends.size() + 1, allocator_);
      offsets[0] = 0;
      std::ranges::copy(shred.ends, offsets.begin() + 1);
      return offsets.finish();
    });
  }

  Array nested_array(const Shred& shred, std::vector<Buffer> buffers, std::vector<Array> children) const {
    BitmapBuilder validity(allocator_);
    if (std::ranges::count(shred.presence, 0) != 0) validity.append_at_least(shred.presence, 1);
    return Array({.type = shred.column->field.type,
                  .length = shred.length,
                  .validity = validity.finish(),
                  .buffers = std::move(buffers),
                  .children = std::move(children)});
  }

  /// Adds a fault for each null of a required column where `is_parent_present(row)`.
  template <class IsPresent>
  static void refuse_nulls(const Shred& shred, JsonArray& values, IsPresent is_parent_present) {
    if (shred.column->field.nullable || values.array.null_count() == 0) return;
    const std::string message = "the value is missing or null, but the column is required" + misspelling_hint(shred);
    for (std::size_t row = 0; row < values.array.length(); ++row) {
      if (values.array.is_null(row) && is_parent_present(row))
        values.errors.push_back({row, {}, shred.path(), message});
    }
  }

  /// A hint at a name that may be this member's, misspelt.
  static std::string misspelling_hint(const Shred& member) {
    const Shred& parent = *member.parent;
    if (parent.role != JsonRole::structure || parent.members.size() == parent.column->children.size()) return {};
    std::vector<std::string_view> unknown_fields;
    for (const auto& other : parent.members) {
      if (other->column == nullptr) unknown_fields.push_back(other->name);
    }
    const std::string hint = did_you_mean(member.name, unknown_fields);
    return !hint.empty() || member.shapes != 0
               ? hint
               : "; the input has " + quote(unknown_fields.front()) + ", which the schema lacks";
  }

  const char* text_;
  const char* cell_text_;
  const JsonRules& rules_;
  const AllocatorPtr& allocator_;
  bool wants_arrays_;
  mutable SharedNulls empty_arrays_;
};

}  // namespace

JsonEvidence sniff_shreds(JsonShredder& shredder, const JsonRules& rules) {
  return ShredConverter(shredder, rules, false).convert(shredder.root()).evidence;
}

JsonArray convert_shreds(JsonShredder& shredder, const JsonRules& rules) {
  JsonArray result = ShredConverter(shredder, rules, true).convert(shredder.root());
  std::ranges::stable_sort(result.errors, {}, &JsonValueError::row);
  const auto later_errors = std::ranges::unique(result.errors, {}, &JsonValueError::row);
  result.errors.erase(later_errors.begin(), later_errors.end());
  return result;
}

}  // namespace inlay::text
