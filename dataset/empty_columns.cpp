#include "dataset/empty_columns.h"

#include <algorithm>
#include <map>
#include <set>

#include "compute/merge_types.h"
#include "metadata/entries.h"
#include "metadata/meaning.h"
#include "source/probes.h"

namespace inlay::dataset {
namespace {

/// Adjacent files that share a Schema object, and their version of one field or of the struct that holds all of them.
struct FieldVersion {
  std::size_t first;
  std::size_t end;
  const Field* field;
};

/// The files that give a field one type.
using TypeGroup = std::vector<FieldVersion>;

bool have_one_type(const Field& a, const Field& b) {
  return a.type == b.type && (have_same_metadata(a, b) || metadata::describe_type(a) == metadata::describe_type(b));
}

std::vector<TypeGroup> group_by_type(std::span<const FieldVersion> runs) {
  std::vector<TypeGroup> groups;
  for (const FieldVersion& run : runs) {
    if (run.field->type.id() == TypeId::null) continue;
    const auto group = std::ranges::find_if(
        groups, [&](const TypeGroup& known) { return have_one_type(*known[0].field, *run.field); });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(run);
  }
  return groups;
}

/// A field to which files give different types.
struct Dispute {
  ColumnRef column;
  std::vector<TypeGroup> groups;
  std::vector<bool> has_values = std::vector<bool>(groups.size());  ///< For each group.
};

/// Adds the disputes among the fields of these versions of a struct, which is the whole row if there is no `parent`.
void add_disputes(std::span<const FieldVersion> structs, const ColumnRef* parent, std::vector<Dispute>& disputes) {
  std::map<std::string_view, std::vector<FieldVersion>> by_name;
  for (const FieldVersion& run : structs) {
    for (const Field& field : run.field->type.fields()) {
      std::vector<FieldVersion>& runs = by_name[field.name];
      // Of two fields with one name, a filter finds only the first.
      if (runs.empty() || runs.back().first != run.first) runs.push_back({run.first, run.end, &field});
    }
  }
  for (const auto& [name, runs] : by_name) {
    std::vector<TypeGroup> groups = group_by_type(runs);
    if (groups.size() < 2) continue;
    disputes.push_back(
        {parent != nullptr ? (*parent)[std::string(name)] : ColumnRef(std::string(name)), std::move(groups)});
  }
}

std::vector<bool> which_have_values(const PlannedFragment& file, std::span<const ColumnRef> columns,
                                    const OpenContext& context) {
  std::vector<bool> has_values(columns.size(), true);
  if (file.first().is_text() || !file.first().can_be_reread()) return has_values;
  try {
    return source::which_have_values(fragment_of(file, context), columns);
  } catch (const Error& error) {
    // A damaged column counts as having values, so that the scan reports it in its turn.
    const bool is_damaged = error.kind() == ErrorKind::corrupt || error.kind() == ErrorKind::unsupported;
    if (columns.size() == 1 && is_damaged) return has_values;
    if (columns.size() == 1) throw;
  }
  // What one column meets must not decide for the others, and alone it may need no value decoded.
  for (std::size_t i = 0; i < columns.size(); ++i) {
    has_values[i] = which_have_values(file, columns.subspan(i, 1), context)[0];
  }
  return has_values;
}

/// Fills in `has_values`. A file is asked only about columns that no earlier file with the same type has a value in.
void look_for_values(std::span<Dispute> disputes, std::span<const PlannedFragment> files, const OpenContext& context) {
  struct Question {
    Dispute* dispute;
    std::size_t group;
  };
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Question>> by_run;
  for (Dispute& dispute : disputes) {
    for (std::size_t group = 0; group < dispute.groups.size(); ++group) {
      for (const FieldVersion& run : dispute.groups[group]) by_run[{run.first, run.end}].push_back({&dispute, group});
    }
  }
  for (auto& [run, questions] : by_run) {
    for (std::size_t file = run.first; file < run.second; ++file) {
      std::erase_if(questions, [](const Question& asked) { return asked.dispute->has_values[asked.group]; });
      if (questions.empty()) break;
      std::vector<ColumnRef> columns;
      for (const Question& asked : questions) columns.push_back(asked.dispute->column);
      const std::vector<bool> answers = which_have_values(files[file], columns, context);
      for (std::size_t i = 0; i < answers.size(); ++i)
        questions[i].dispute->has_values[questions[i].group] = answers[i];
    }
  }
}

/// The columns whose type does not count, by the first file of their run.
using EmptyColumns = std::map<std::size_t, std::set<ColumnPath>>;

/// Adds to `inner` the disputes within the structs that count.
void settle(const Dispute& dispute, EmptyColumns& empty, std::vector<Dispute>& inner) {
  const auto& [column, groups, has_values] = dispute;
  const bool is_empty_everywhere = std::ranges::count(has_values, true) == 0;
  std::vector<FieldVersion> structs;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    // With no value anywhere, the first type decides, together with those that merge with it.
    const bool counts = is_empty_everywhere
                            ? compute::common_field(*groups[0][0].field, *groups[i][0].field).has_value()
                            : has_values[i];
    for (const FieldVersion& run : groups[i]) {
      if (!counts) empty[run.first].emplace(column.path().begin(), column.path().end());
      if (counts && run.field->type.id() == TypeId::structure) structs.push_back(run);
    }
  }
  add_disputes(structs, &column, inner);
}

/// Goes down a level of structs at a time, so that one look at a file serves all the fields of that level.
EmptyColumns find_empty_columns(std::span<const FieldVersion> rows, std::span<const PlannedFragment> files,
                                const OpenContext& context) {
  EmptyColumns empty;
  std::vector<Dispute> disputes;
  add_disputes(rows, nullptr, disputes);
  while (!disputes.empty()) {
    look_for_values(disputes, files, context);
    for (const Dispute& dispute : std::exchange(disputes, {})) settle(dispute, empty, disputes);
  }
  return empty;
}

/// Gives the null type to the fields below `path` whose paths are in `empty`. It erases each path that it finds, so
/// that of two fields with one name only the first changes.
std::vector<Field> with_null_types(std::span<const Field> given, ColumnPath path, std::set<ColumnPath>& empty) {
  std::vector<Field> fields(given.begin(), given.end());
  path.emplace_back();
  for (Field& field : fields) {
    path.back() = field.name;
    if (empty.erase(path) != 0) field = {.name = field.name};
    if (field.type.id() == TypeId::structure)
      field.type = DataType::structure(with_null_types(field.type.fields(), path, empty));
  }
  return fields;
}

}  // namespace

void untype_empty_columns(std::span<const PlannedFragment> files, std::span<Schema> schemas,
                          const OpenContext& context) {
  std::vector<FieldVersion> runs;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].first().options->schema) continue;
    const bool continues =
        !runs.empty() && runs.back().end == i && schemas[i].fields().data() == schemas[i - 1].fields().data();
    if (!continues) runs.push_back({i, i, nullptr});
    ++runs.back().end;
  }
  if (runs.size() < 2) return;
  std::vector<Field> rows;
  rows.reserve(runs.size());  // The runs point into it.
  for (FieldVersion& run : runs) {
    const std::span<const Field> fields = schemas[run.first].fields();
    run.field = &rows.emplace_back(Field{.type = DataType::structure({fields.begin(), fields.end()})});
  }
  EmptyColumns empty = find_empty_columns(runs, files, context);
  for (const auto& [first, end, row] : runs) {
    if (!empty.contains(first)) continue;
    const Schema untyped(with_null_types(row->type.fields(), {}, empty[first]), schemas[first].metadata());
    std::ranges::fill(schemas.subspan(first, end - first), untyped);
  }
}

}  // namespace inlay::dataset
