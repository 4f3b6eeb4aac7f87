#pragma once

#include <inlay/data_type.h>

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace inlay::dataset {

/// Merges files' schemas by name, in the order that columns appear.
class SchemaMerger {
 public:
  /// Throws ErrorKind::invalid_input, naming both files, if a column has no type in common with an earlier one.
  /// Types that `are_inferred` from text give way instead, since the text can be read as any type.
  void add(const Schema& schema, const std::string& file, bool are_inferred);
  /// For a file that is read under a user's schema, which decides the columns. `schema` has that schema's names.
  void add_metadata(const Schema& schema, const std::string& file);
  /// After all files: a user's schema. Its own metadata wins over the files'.
  void add_given(const Schema& schema, const std::string& source);
  /// After all files: a column that folders supply. One that a file stores keeps that file's type.
  void add_key(const Field& key, const std::string& source, bool is_inferred);

  Schema finish();

 private:
  struct Column {
    Field field;
    std::string file;  // The last that changed the type.
    bool is_inferred = false;
    bool is_key = false;
    std::size_t schemas = 0;
  };

  /// Consecutive files: each column as the first that typed it has it, and the metadata that is true of all.
  struct Run {
    Schema schema;
    std::string first_file;
  };

  void join_last_runs();
  /// The one run of all files so far.
  Schema all_files();
  void add_columns(const Schema& schema, const std::string& file, bool are_inferred);
  Column& merge(const Field& field, const std::string& file, bool is_inferred);

  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::size_t schemas_ = 0;
  std::optional<Schema> first_file_;
  /// Joining takes time for every column of both sides, so narrow runs join each other before they join a wide one.
  std::vector<Run> runs_;
  std::vector<std::string> geometry_columns_;
  Metadata given_metadata_;
};

}  // namespace inlay::dataset
