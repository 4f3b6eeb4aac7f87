#include <inlay/expression.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "base/nesting.h"
#include "columnar/text_parse.h"
#include "compute/conjuncts.h"
#include "compute/expression_node.h"

namespace inlay {
namespace compute {

Expression make_expression(ExpressionNode node) {
  for (const Expression& operand : node.operands) node.depth = std::max(node.depth, operand.node().depth + 1);
  check_nesting("the filter", node.depth, {.max_nesting = deepest_nesting});
  return Expression(std::make_shared<const ExpressionNode>(std::move(node)));
}

Expression constant_expression(Literal value) {
  return make_expression({.kind = ExpressionNode::Kind::constant, .literals = {std::move(value)}});
}

namespace {

std::string enclose(std::string_view text, char mark) {
  std::string out(1, mark);
  for (const char c : text) out.append(c == mark ? 2 : 1, c);
  return out + mark;
}

}  // namespace

BoundingBox box_of(std::span<const Literal> bounds) {
  std::array<double, 4> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (bounds.size() != numbers.size() || bounds[i].kind() != Literal::Kind::number ||
        parse_float(bounds[i].text(), numbers[i]) != ParseStatus::ok) {
      fail(ErrorKind::invalid_input, "a filter's BOX takes four numbers: xmin, ymin, xmax and ymax");
    }
  }
  return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

std::string to_filter_text(const Literal& literal) {
  if (literal.kind() == Literal::Kind::null) return "NULL";
  return literal.kind() == Literal::Kind::text ? enclose(literal.text(), '\'') : literal.text();
}

namespace {

using NodeKind = ExpressionNode::Kind;

Expression join(NodeKind kind, std::span<const Expression> conditions) {
  if (conditions.size() == 1) return conditions[0];
  ExpressionNode joined{.kind = kind};
  for (const Expression& condition : conditions) {
    if (condition.empty()) {
      if (kind == NodeKind::disjunction) return {};
    } else if (const ExpressionNode& node = condition.node(); node.kind == kind) {
      joined.operands.insert(joined.operands.end(), node.operands.begin(), node.operands.end());
    } else {
      joined.operands.push_back(condition);
    }
  }
  if (joined.operands.empty()) return kind == NodeKind::conjunction ? Expression() : constant_expression(false);
  return joined.operands.size() == 1 ? joined.operands[0] : make_expression(std::move(joined));
}

Comparison mirrored(Comparison comparison) {
  using enum Comparison;
  constexpr std::array mirrors = {equal, not_equal, greater, greater_equal, less, less_equal};
  return mirrors[static_cast<std::size_t>(comparison)];
}

std::string_view symbol_of(Comparison comparison) {
  constexpr std::array symbols = {" = ", " != ", " < ", " <= ", " > ", " >= "};
  return symbols[static_cast<std::size_t>(comparison)];
}

void print(const ExpressionNode& node, std::string& out);

void print_operand(const ExpressionNode& operand, bool in_brackets, std::string& out) {
  if (in_brackets) out += '(';
  print(operand, out);
  if (in_brackets) out += ')';
}

void print(const ExpressionNode& node, std::string& out) {
  if (!node.columns.empty()) out += node.columns[0].to_string();
  switch (node.kind) {
    case NodeKind::constant: out += to_filter_text(node.literals[0]); break;
    case NodeKind::boolean_column: break;
    case NodeKind::compare: out.append(symbol_of(node.comparison)).append(to_filter_text(node.literals[0])); break;
    case NodeKind::compare_columns: out.append(symbol_of(node.comparison)).append(node.columns[1].to_string()); break;
    case NodeKind::like: out.append(" LIKE ").append(to_filter_text(node.literals[0])); break;
    case NodeKind::is_null: out += " IS NULL"; break;
    case NodeKind::in:
    case NodeKind::overlaps:
      out += node.kind == NodeKind::in ? " IN (" : " OVERLAPS BOX(";
      for (const Literal& value : node.literals) {
        out.append(&value == node.literals.data() ? "" : ", ").append(to_filter_text(value));
      }
      out += ')';
      break;
    case NodeKind::negation:
      out += "NOT ";
      print_operand(node.operands[0].node(), true, out);
      break;
    case NodeKind::conjunction:
    case NodeKind::disjunction:
      for (const Expression& operand : node.operands) {
        if (&operand != node.operands.data()) out += node.kind == NodeKind::conjunction ? " AND " : " OR ";
        print_operand(operand.node(), operand.node().kind == NodeKind::disjunction, out);
      }
      break;
  }
}

void collect_columns(const ExpressionNode& node, std::set<std::vector<std::string>>& seen,
                     std::vector<ColumnRef>& columns) {
  for (const ColumnRef& column : node.columns) {
    if (seen.insert(column.path()).second) columns.push_back(column);
  }
  for (const Expression& operand : node.operands) collect_columns(operand.node(), seen, columns);
}

}  // namespace
}  // namespace compute

using compute::make_expression;
using compute::NodeKind;

Literal::Literal(double value) : kind_(Kind::number) {
  std::array<char, 32> digits{};
  text_.assign(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

Literal Literal::from_seconds(std::chrono::duration<long double> seconds) {
  return fmt::format("PT{:.9f}S", seconds.count());
}

Literal Literal::from_value(const Value& value) {
  const DataType& type = value.type();
  if (value.is_null()) return nullptr;
  if (type.is_nested()) fail(ErrorKind::invalid_input, "a filter cannot compare with {}", printable(type.to_string()));
  if (type.id() == TypeId::boolean) return value.as_bool();
  if (type.id() == TypeId::duration) {
    const int fraction_digits = 3 * static_cast<int>(type.unit());
    return fmt::format("PT{}S", detail::print_unscaled(value.as_int64(), fraction_digits));
  }
  return type.is_number() ? number(value.to_string()) : value.to_string();
}

Literal Literal::number(std::string_view digits) {
  if (digits.empty() || compute::number_size(digits) != digits.size()) {
    fail(ErrorKind::invalid_input, "{} is not a number", quote(digits));
  }
  Literal literal(digits);
  literal.kind_ = Kind::number;
  return literal;
}

ColumnRef ColumnRef::dotted(std::string_view path) {
  std::size_t dot = path.find('.');
  ColumnRef column{std::string(path.substr(0, dot))};
  while (dot != std::string_view::npos) {
    path.remove_prefix(dot + 1);
    dot = path.find('.');
    column.path_.emplace_back(path.substr(0, dot));
  }
  return column;
}

ColumnRef ColumnRef::operator[](std::string field) const {
  ColumnRef column = *this;
  column.path_.push_back(std::move(field));
  return column;
}

std::string ColumnRef::to_string() const {
  std::string out;
  for (const std::string& name : path_) {
    const bool is_plain = !name.empty() && compute::word_size(name) == name.size() && !compute::is_keyword(name);
    out.append(out.empty() ? "" : ".").append(is_plain ? name : compute::enclose(name, '"'));
  }
  return out;
}

Expression ColumnRef::is_null() const { return make_expression({.kind = NodeKind::is_null, .columns = {*this}}); }

Expression ColumnRef::is_not_null() const { return !is_null(); }

Expression ColumnRef::in(std::vector<Literal> values) const {
  return make_expression({.kind = NodeKind::in, .columns = {*this}, .literals = std::move(values)});
}

Expression ColumnRef::between(const Literal& low, const Literal& high) const { return *this >= low && *this <= high; }

Expression ColumnRef::like(std::string pattern) const {
  return make_expression({.kind = NodeKind::like, .columns = {*this}, .literals = {std::move(pattern)}});
}

Expression ColumnRef::overlaps(const BoundingBox& box) const {
  if (std::isunordered(box.xmin, box.xmax) || !(box.ymin <= box.ymax)) {
    fail(ErrorKind::invalid_input, "a filter's BOX cannot run from x = {}, y = {} to x = {}, y = {}", box.xmin,
         box.ymin, box.xmax, box.ymax);
  }
  return make_expression(
      {.kind = NodeKind::overlaps, .columns = {*this}, .literals = {box.xmin, box.ymin, box.xmax, box.ymax}});
}

Expression::Expression(std::shared_ptr<const ExpressionNode> node)
    : node_(std::move(node)), memo_(std::make_shared<compute::ExpressionMemo>()) {}

Expression::Expression(const ColumnRef& column)
    : Expression(make_expression({.kind = NodeKind::boolean_column, .columns = {column}})) {}

Expression Expression::compare(const ColumnRef& left, Comparison comparison, const Literal& right) {
  return make_expression({.kind = NodeKind::compare, .columns = {left}, .comparison = comparison, .literals = {right}});
}

Expression Expression::compare(const Literal& left, Comparison comparison, const ColumnRef& right) {
  return compare(right, compute::mirrored(comparison), left);
}

Expression Expression::compare(const ColumnRef& left, Comparison comparison, const ColumnRef& right) {
  return make_expression({.kind = NodeKind::compare_columns, .columns = {left, right}, .comparison = comparison});
}

Expression Expression::all_of(std::span<const Expression> conditions) {
  return compute::join(NodeKind::conjunction, conditions);
}

Expression Expression::any_of(std::span<const Expression> conditions) {
  return compute::join(NodeKind::disjunction, conditions);
}

std::vector<ColumnRef> Expression::columns() const {
  if (empty()) return {};
  std::call_once(memo_->has_columns, [this] {
    std::set<std::vector<std::string>> seen;
    std::vector<ColumnRef> columns;
    compute::collect_columns(*node_, seen, columns);
    memo_->columns = std::move(columns);
  });
  return memo_->columns;
}

std::string Expression::to_string() const {
  std::string out;
  if (!empty()) compute::print(*node_, out);
  return out;
}

const ExpressionNode& Expression::node() const noexcept {
  static const ExpressionNode always{.kind = NodeKind::constant, .literals = {true}};
  return empty() ? always : *node_;
}

Expression operator&&(const Expression& left, const Expression& right) {
  return Expression::all_of(std::array{left, right});
}

Expression operator||(const Expression& left, const Expression& right) {
  return Expression::any_of(std::array{left, right});
}

Expression operator!(const Expression& condition) {
  if (condition.empty()) return compute::constant_expression(false);
  return make_expression({.kind = NodeKind::negation, .operands = {condition}});
}

}  // namespace inlay
