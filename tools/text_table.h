#pragma once

#include <inlay/record_batch.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace inlay::tools {

/// Rows of text that print as an aligned table, cut to the terminal.
class TextTable {
 public:
  /// A title that starts with `>` marks a column of ASCII that is aligned to the right.
  TextTable(std::initializer_list<std::string_view> titles) : titles_(titles) {}

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  void print() const;

 private:
  std::vector<std::string_view> titles_;
  std::vector<std::vector<std::string>> rows_;
};

/// A table of the columns' names and Arrow types.
void print_arrow_fields(const Schema& schema);

}  // namespace inlay::tools
