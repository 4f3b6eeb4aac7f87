#pragma once

#include <inlay/scan.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parquet/format/field_tree.h"
#include "parquet/read/parquet_file.h"

namespace inlay::parquet {

/// A top-level field of a file, and which of its columns are wanted.
struct ChosenField {
  FieldNode node{};
  std::optional<MessageType> schema{};          ///< Owns `columns`.
  std::span<const ColumnDescriptor> columns{};  ///< From `node.first_column` on.
  std::vector<bool> is_wanted{};                ///< For each of them.
  std::optional<Field> projected{};             ///< What is to be made of those, if the field holds a Variant.

  /// Wants every column below `part`, a descendant of `node`.
  void want(const FieldNode& part);
  /// As positions among the file's columns, ascending.
  std::vector<std::size_t> wanted_columns() const;
};

/// The positions of all the node's leaves.
std::vector<std::size_t> columns_below(const FieldNode& node);

/// Whether one of the file's columns is known to be null in every row that a scan reads.
using IsAllNull = std::function<bool(std::size_t column, const ColumnDescriptor& stored)>;

/// These of the footer's top-level fields, with nothing wanted yet. Only their part of the schema is parsed.
std::vector<ChosenField> map_top_level_fields(const ParquetFile& file, std::span<const std::size_t> fields);
/// Those that have one of the names, in the file's order.
std::vector<ChosenField> map_named_fields(const ParquetFile& file, std::span<const std::string> names);

/// The fields that ReadOptions::columns stands for, in the order of their first mention.
/// Throws ErrorKind::invalid_input for an unknown column.
std::vector<ChosenField> choose_fields(const ParquetFile& file, std::span<const std::string> columns,
                                       const IsAllNull& is_all_null);

/// The node with only `columns`, which are some of its own, ascending. The time does not depend on how many it leaves
/// out. `visit_leaf` is called for each in order, and may change its type. Afterwards, each node starts at the
/// `first_column` that its first leaf was left with.
FieldNode project_node(const FieldNode& node, std::span<const std::size_t> columns,
                       const std::function<void(FieldNode&)>& visit_leaf);

/// As they are read, which for a Variant is unshredded.
Schema schema_of(const ParquetFile& file, std::span<const ChosenField> fields);
/// Of all the file's fields, with default options.
const Schema& whole_schema(const ParquetFile& file);

}  // namespace inlay::parquet
