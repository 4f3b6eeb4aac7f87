#include "text/csv/binding.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/fail.h"

namespace inlay::text {
namespace {

[[noreturn]] void refuse_header(const CsvLayout& layout, std::string message) {
  throw Error(ErrorKind::invalid_input, std::move(message), {.line = layout.header_line});
}

/// The first few names, in quotes.
std::string list_names(const std::vector<std::string>& names) {
  constexpr std::size_t most_listed = 5;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most_listed); ++i) list += (i == 0 ? "" : ", ") + quote(names[i]);
  return names.size() > most_listed ? fmt::format("{} and {} more", list, names.size() - most_listed) : list;
}

std::string name_by_position(std::size_t position) { return fmt::format("column{}", position + 1); }

void bind_in_order(CsvLayout& layout) {
  for (std::size_t position = 0; position < layout.width; ++position) layout.positions.emplace_back(position);
}

/// Gives each column to the cell with its exact name, or else to one that differs in case or spaces. Returns the
/// positions that are left.
std::vector<std::size_t> bind_by_name(CsvLayout& layout, const NameIndex& index, std::size_t columns) {
  layout.positions.resize(columns);
  std::vector<std::size_t> left;
  const auto bind = [&](std::size_t position, std::optional<std::size_t> column) {
    if (!column || layout.positions[*column]) return false;
    layout.positions[*column] = position;
    return true;
  };
  for (std::size_t position = 0; position < layout.width; ++position) {
    if (!bind(position, index.find_exact(layout.names[position]))) left.push_back(position);
  }
  std::erase_if(left, [&](std::size_t position) { return bind(position, index.find(layout.names[position])); });
  return left;
}

/// Names the unnamed cells by their positions, and numbers the repeats of a name.
std::vector<std::string> unique_names(std::vector<std::string> names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, std::size_t> uses;
  for (std::size_t position = 0; position < names.size(); ++position) {
    std::string& name = names[position];
    std::size_t& count = uses[name];
    if (++count == 1 && !name.empty()) continue;
    const std::string stem = name.empty() ? name_by_position(position) : name;
    std::string unique = stem;
    for (std::size_t number = name.empty() ? 2 : count; !taken.insert(unique).second; ++number) {
      unique = fmt::format("{}_{}", stem, number);
    }
    name = std::move(unique);
  }
  return names;
}

/// A schema that was inferred from such a header has the names that inference made up.
void adopt_made_up_names(CsvLayout& layout, const NameIndex& index) {
  std::vector<std::string> unique = unique_names(layout.names);
  for (std::size_t position = 0; position < layout.width; ++position) {
    if (index.find_exact(unique[position]) && (!layout.names[position].empty() || !index.find_exact(""))) {
      layout.names[position] = std::move(unique[position]);
    }
  }
}

void make_names_unique(CsvLayout& layout, const std::string& input, TextSummary& summary) {
  layout.names.resize(layout.width);
  const std::vector<std::string> written = std::exchange(layout.names, unique_names(layout.names));
  for (std::size_t position = 0; position < layout.width; ++position) {
    if (written[position].empty() || written[position] == layout.names[position]) continue;
    summary.notes.push_back(fmt::format("{}: a second column {} is named {}", printable(input),
                                        quote(written[position]), quote(layout.names[position])));
  }
}

}  // namespace

void bind_to_schema(CsvLayout& layout, const Schema& schema, const std::string& input, TextSummary& summary) {
  if (!layout.has_header) return bind_in_order(layout);
  const NameIndex index(schema.fields());
  adopt_made_up_names(layout, index);
  const std::vector<std::size_t> left = bind_by_name(layout, index, schema.size());

  std::vector<std::string> extra;
  for (const std::size_t position : left) {
    const std::string& name = layout.names[position];
    if (index.find(name)) refuse_header(layout, fmt::format("the header has the column {} twice", quote(name)));
    if (!name.empty()) extra.push_back(name);
  }
  std::vector<std::string> absent;
  std::vector<std::string> required;
  for (std::size_t column = 0; column < schema.size(); ++column) {
    if (layout.positions[column]) continue;
    absent.push_back(schema[column].name);
    if (!schema[column].nullable) required.push_back(schema[column].name);
  }
  if (!absent.empty() && !extra.empty()) {
    refuse_header(layout, fmt::format("the header lacks the schema's {} and has {} instead; correct the names, or pass "
                                      "--no-header if this line is data",
                                      list_names(absent), list_names(extra)));
  }
  if (!required.empty()) refuse_header(layout, "the header lacks the required " + list_names(required));
  if (!absent.empty())
    summary.notes.push_back(fmt::format("{}: the header lacks {}, read as null", printable(input), list_names(absent)));

  std::unordered_set<std::string> reported(summary.left_out_columns.begin(), summary.left_out_columns.end());
  for (const std::size_t position : left) {
    const std::string name = layout.names[position].empty() ? name_by_position(position) : layout.names[position];
    if (reported.insert(name).second) summary.left_out_columns.push_back(name);
  }
}

void ColumnUnion::bind(CsvLayout& layout, const std::string& input, TextSummary& summary) {
  const std::size_t known = names_.size();
  if (layout.width == 0) return;
  if (!layout.has_header && known != 0) {
    if (layout.width == known) return bind_in_order(layout);
    refuse_header(layout,
                  fmt::format("there is no header, and {} cells where the inputs before have {}", layout.width, known));
  }
  make_names_unique(layout, input, summary);
  const std::vector<std::size_t> left = bind_by_name(layout, index_, known);
  if (known != 0 && left.size() == layout.width) {
    refuse_header(layout, fmt::format("the header has {}, and none of the columns of the inputs before",
                                      list_names(layout.names)));
  }
  std::vector<std::string> added;
  for (const std::size_t position : left) {
    layout.positions.emplace_back(position);
    index_.add(names_.emplace_back(layout.names[position]));
    if (known != 0) added.push_back(names_.back());
  }
  if (!added.empty()) {
    summary.notes.push_back(
        fmt::format("{}: the inputs before lack {}, read as null", printable(input), list_names(added)));
  }
}

}  // namespace inlay::text
