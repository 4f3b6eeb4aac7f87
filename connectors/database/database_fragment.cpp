#include "connectors/database/database_fragment.h"

#include <inlay/dataset.h>

#include <algorithm>
#include <atomic>
#include <sstream>

#include "base/fail.h"
#include "base/uri.h"
#include "connectors/database/database_scan.h"
#include "connectors/database/fetcher.h"
#include "connectors/database/sql.h"

namespace inlay::database {
namespace {

constexpr std::size_t max_connections = 32;

Relation relation_of(const source::DatabaseRequest& request) {
  const DatasetOptions& options = request.options;
  if (!options.table.empty() && !options.query.empty()) {
    fail(ErrorKind::invalid_input, "give option `table` or option `query`, not both");
  }
  if ((options.table + options.query).find('\0') != std::string::npos) {
    fail(ErrorKind::invalid_input, "a table's name or a query cannot have a zero byte");
  }
  if (options.connections == 0 || options.connections > max_connections) {
    fail(ErrorKind::invalid_input, "option `connections` is from 1 to {}", max_connections);
  }
  Relation relation{options.table, options.query};
  // A bad row must be reported only once, so then there is no second pass.
  relation.may_sample = request.may_revise && !options.text.on_bad_row;
  relation.wanted = options.text.types;
  for (const std::optional<Schema>& schema : {request.split_schema, options.schema}) {
    if (schema) relation.wanted.insert(relation.wanted.end(), schema->fields().begin(), schema->fields().end());
  }
  // The dataset casts the rest afterwards.
  std::erase_if(relation.wanted,
                [](const Field& field) { return field.type.is_nested() || field.type.id() == TypeId::dictionary; });
  return relation;
}

/// A column of another type no longer compares as the server's does.
void retype(SourceColumn& column, const Field& wanted) {
  if (column.field.type != wanted.type) column.comparable = Comparable::no;
  column.field = {column.field.name, wanted.type, column.field.nullable, wanted.metadata};
}

class QueryFragment final : public source::DatabaseFragment {
 public:
  QueryFragment(const source::DatabaseRequest& request, Connect connect)
      : connect_(std::move(connect)),
        name_(without_secrets(request.location)),
        relation_(relation_of(request)),
        connections_(request.options.connections),
        on_bad_row_(request.options.text.on_bad_row),
        split_(request.split) {
    describe();
    for (const Field& field : request.options.text.types) {
      const auto is_named = [&](const Field& own) { return equal_ignoring_case(own.name, field.name); };
      if (request.is_whole_dataset && std::ranges::none_of(schema_.fields(), is_named)) schema_.index_of(field.name);
    }
  }

  Schema schema() const override { return schema_; }
  std::vector<std::string> notes() const override { return description_.notes; }
  BatchStream read() const override { return scan({}); }

  bool applies(const Expression& condition) const override {
    const std::optional<TranslatedCondition> sql = translate_for_table(condition);
    return sql && sql->is_exact;
  }

  BatchStream scan(const ScanRequest& request) const override {
    DatabaseScanPlan plan{connect_, name_, select(request), connections_, on_bad_row_};
    if (description_.is_sampled) plan.on_other_types = [this] { has_other_types_ = true; };
    return scan_database(std::move(plan), request);
  }

  bool revise_schema() const override {
    if (!has_other_types_.exchange(false)) return false;
    relation_.may_sample = false;
    in_file(name_, [this] { describe(); });
    return true;
  }

  /// Each is the first and the last value of a range of keys, and then the key's name.
  std::vector<std::string> splits(std::uint64_t bytes, const Schema& /*needed*/) const override {
    std::optional<Session::KeyRange> key;
    if (relation_.query.empty()) {
      const std::unique_ptr<Session> session = connect_();
      run_interruptibly(*session, [&] { key = session->key_range(relation_); });
    }
    if (!key) return {""};
    constexpr std::uint64_t max_splits = 100'000;
    const Int128 count = std::min(key->table_bytes / std::max<std::uint64_t>(bytes, 1), max_splits) + 1;
    const Int128 step = (Int128{key->greatest} - key->least) / count + 1;
    std::vector<std::string> ranges;
    // The outer ranges are open, for the rows that come before the splits are read.
    for (Int128 first = key->least; first <= key->greatest; first += step) {
      ranges.push_back(fmt::format("{} {} {}", first == key->least ? INT64_MIN : first,
                                   first + step > key->greatest ? INT64_MAX : first + step - 1, key->column));
    }
    return ranges;
  }

 private:
  void describe() const {
    const std::unique_ptr<Session> session = connect_();
    dialect_ = session->dialect();
    relation_.query = without_terminator(dialect_, relation_.query);
    if (relation_.table.empty() && relation_.query.empty()) {
      fail(ErrorKind::invalid_input, "this is a database; say what to read with option `table` or option `query`");
    }
    run_interruptibly(*session, [&] { description_ = session->describe(relation_); });
    if (description_.columns.empty()) fail(ErrorKind::invalid_input, "the statement gives no columns");
    std::vector<Field> fields;
    for (SourceColumn& column : description_.columns) {
      if (const Field* wanted = relation_.wanted_for(column.field.name)) retype(column, *wanted);
      fields.push_back(column.field);
    }
    schema_ = Schema(std::move(fields));
  }

  std::optional<TranslatedCondition> translate_for_table(const Expression& condition) const {
    return relation_.query.empty() ? translate(condition, description_.columns, dialect_) : std::nullopt;
  }

  Selection select(const ScanRequest& request) const {
    Selection selection{relation_, description_.columns};
    if (!relation_.query.empty()) return selection;
    // A bad value in any column sets its row aside, so then the rows would depend on which columns are read.
    if (request.columns && !on_bad_row_) {
      std::erase_if(selection.columns, [&](const SourceColumn& column) {
        return std::ranges::none_of(*request.columns,
                                    [&](const ColumnPath& path) { return path[0] == column.field.name; });
      });
    }
    for (const Expression& condition : split_conjuncts(request.filter)) {
      if (auto translated = translate_for_table(condition)) selection.conditions.push_back(std::move(translated->sql));
    }
    if (!split_.empty()) selection.conditions.push_back(condition_of_split());
    if (!on_bad_row_) selection.limit = request.limit;
    return selection;
  }

  std::string condition_of_split() const {
    std::istringstream words(split_);
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::string key;
    if (!(words >> first >> last) || !std::getline(words.ignore(), key, '\0')) {
      fail(ErrorKind::invalid_input, "the split is damaged");
    }
    return fmt::format("{} BETWEEN {} AND {}", dialect_.quote(key), first, last);
  }

  const Connect connect_;
  const std::string name_;
  // Only `revise_schema` changes these, between two scans.
  mutable Relation relation_;
  mutable Dialect dialect_;
  mutable Description description_;
  mutable Schema schema_;
  mutable std::atomic<bool> has_other_types_ = false;
  const std::size_t connections_;
  const std::function<void(const BadRow&)> on_bad_row_;
  const std::string split_;
};

}  // namespace

std::shared_ptr<const source::DatabaseFragment> make_fragment(const source::DatabaseRequest& request, Connect connect) {
  return std::make_shared<QueryFragment>(request, std::bind_front(connect_interruptibly, std::move(connect)));
}

}  // namespace inlay::database
