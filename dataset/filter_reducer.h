#pragma once

#include <inlay/expression.h>

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "compute/junctions.h"

namespace inlay::dataset {

/// Works out what is left of a filter for a file or a folder in which some columns are constant.
class FilterReducer {
 public:
  /// One row with a field's value, or nothing if the field is not constant.
  using Constants = std::function<std::optional<Array>(const Field& field)>;

  /// What is known of a field that is not constant, as the statistics of one part.
  using Bounds = std::function<ColumnStatistics(const Field& field)>;

  /// Conditions that do not fit `schema` are always left.
  FilterReducer(const Expression& filter, const Schema& schema);

  /// Nothing if no row can be kept, and an empty filter if every row is. Negations lie directly above the conditions.
  /// A part about which nothing is known is the same Expression in each result, and so is bound only once.
  std::optional<Expression> reduce(const Constants& constants, const Bounds& bounds = {}) const;

  /// Whether every condition fits the schema that names none but its fields.
  bool fits() const noexcept { return !root_ || root_->fits; }

 private:
  /// A junction, or a leaf that holds any logic over one column.
  struct Node {
    Expression condition{};
    std::optional<compute::Conjunct> bound{};
    bool needs_all = true;
    bool fits = true;
    std::vector<Node> operands{};
    std::vector<std::size_t> fields{};  ///< Those of the schema that are tested here or below.
    bool has_literal_leaf = false;      ///< Whether TRUE, FALSE or NULL is, which needs no field to be known.
    std::map<std::size_t, compute::OperandIndex> indexes{};  ///< Of a long junction's operands, by a field.
  };

  struct KnownField {
    std::optional<Array> constant;
    ColumnStatistics statistics;
  };
  /// By their positions in the schema.
  using KnownFields = std::map<std::size_t, KnownField>;

  Node build(const Expression& condition) const;
  void bind(Node& node) const;
  void index_operands(Node& junction) const;

  std::optional<Expression> reduce(const Node& node, const KnownFields& known) const;
  std::vector<std::size_t> open_operands(const Node& junction, const KnownFields& known) const;
  std::optional<Expression> reduce_leaf(const Node& leaf, const KnownFields& known) const;

  Schema schema_;
  std::shared_ptr<const Node> root_;  // Null for no filter.
};

}  // namespace inlay::dataset
