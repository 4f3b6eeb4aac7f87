#include "text_table.h"

#include <fmt/format.h>
#include <inlay/array_builder.h>
#include <inlay/text_writer.h>
#include <unistd.h>

#include <algorithm>

#include "terminal.h"

namespace inlay::tools {

void TextTable::print() const {
  std::vector<Field> fields;
  std::vector<Array> columns;
  for (std::size_t column = 0; column < titles_.size(); ++column) {
    std::string_view title = titles_[column];
    std::size_t padded_width = 0;
    if (title.starts_with('>')) {
      title.remove_prefix(1);
      padded_width = title.size();
      for (const std::vector<std::string>& row : rows_) padded_width = std::max(padded_width, row[column].size());
    }
    const auto padded = [&](std::string_view text) {
      return std::string(padded_width - std::min(padded_width, text.size()), ' ') + printable(text);
    };
    ArrayBuilder cells(TypeId::string);
    for (const std::vector<std::string>& row : rows_) cells.append(padded(row[column]));
    fields.push_back({padded(title), TypeId::string});
    columns.push_back(cells.finish());
  }
  const Schema schema(std::move(fields));
  TextWriter writer(standard_output(), schema,
                    {.style = TextStyle::table, .max_width = terminal_width(STDOUT_FILENO).value_or(0)});
  writer.write(RecordBatch(schema, std::move(columns)));
  writer.close();
}

void print_arrow_fields(const Schema& schema) {
  TextTable table{"column", "type", "nullable"};
  for (const Field& field : schema.fields())
    table.add({field.name, field.type.to_string(), field.nullable ? "yes" : "no"});
  table.print();
}

}  // namespace inlay::tools
