#pragma once

#include <inlay/query.h>
#include <inlay/record_reader.h>
#include <inlay/sort_key.h>
#include <inlay/term.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace inlay {

class Frame;

/// A term, or text that names a column.
struct FrameColumn : Term {
  FrameColumn(Term term) : Term(std::move(term)) {}
  FrameColumn(std::string name) : Term(col(std::move(name))) {}
  FrameColumn(const char* name) : Term(col(name)) {}
};

/// Two columns that a join matches, which mostly have one name.
struct JoinKey {
  JoinKey(const char* name) : left(name), right(name) {}
  JoinKey(const std::string& name) : left(name), right(name) {}
  static JoinKey of(const std::string& left, std::string right) {
    JoinKey key(left);
    key.right = std::move(right);
    return key;
  }

  std::string left;
  std::string right;
};

/// `semi` keeps the left rows that have a match and `anti` those that have none, without the right's columns.
enum class JoinKind { inner, left, full, semi, anti };

namespace detail {

/// One operation of a Frame, with the arguments of the member that it is named after.
struct FrameStep {
  enum class Kind {
    source,
    select,
    drop,
    rename,
    with_column,
    filter,
    sort_by,
    limit,
    distinct,
    aggregate,
    pivot,
    join,
    asof_join,
    describe,
  };

  Kind kind = Kind::source;
  std::vector<std::shared_ptr<const FrameStep>> inputs{};
  std::optional<NamedSource> source{};
  std::vector<FrameColumn> keys{};  ///< What rows are grouped by.
  std::vector<FrameColumn> terms{};
  std::vector<std::string> names{};
  std::vector<SortKey> order{};
  bool sorts_groups = false;
  std::uint64_t count = 0;
  std::vector<JoinKey> join_keys{};  ///< The last of an as-of join is its time.
  JoinKind join_kind = JoinKind::inner;
};

INLAY_API BatchStream run_frame(const FrameStep& last, const QueryOptions& options);

}  // namespace detail

/// A lazy data frame: each member returns a new frame, and nothing runs before `stream`, `to_table` or `write`.
/// Those throw as `query` does, and name the operation that has the mistake. Immutable, and cheap to copy.
///
/// Rows keep their order, except through `distinct`, `aggregate` and joins.
class Frame {
  using Step = detail::FrameStep;
  using Kind = Step::Kind;

 public:
  using Columns = std::vector<FrameColumn>;
  class Groups;

  explicit Frame(const Scanner& rows) : Frame(Step{.source = NamedSource("", rows)}) {}
  explicit Frame(const Dataset& rows) : Frame(Step{.source = NamedSource("", rows)}) {}
  explicit Frame(const Table& rows) : Frame(Step{.source = NamedSource("", rows)}) {}
  static Frame open(const std::string& source, const DatasetOptions& options = {}) {
    return Frame(Dataset::open(source, options));
  }

  Frame select(Columns columns) const { return then({.kind = Kind::select, .terms = std::move(columns)}); }
  Frame drop(std::vector<std::string> names) const { return then({.kind = Kind::drop, .names = std::move(names)}); }
  Frame rename(std::string old_name, std::string new_name) const {
    return then({.kind = Kind::rename, .names = {std::move(old_name), std::move(new_name)}});
  }
  /// Adds a column, or replaces the one of that name.
  Frame with_column(std::string name, const Term& values) const {
    return then({.kind = Kind::with_column, .terms = {values.as(std::move(name))}});
  }
  Frame filter(const Term& condition) const { return then({.kind = Kind::filter, .terms = {condition}}); }
  Frame distinct() const { return then({.kind = Kind::distinct}); }

  /// As in `sort_by({{"city"}, {"revenue", true}})`. Equal rows come in any order.
  Frame sort_by(std::vector<SortKey> keys) const { return then({.kind = Kind::sort_by, .order = std::move(keys)}); }
  Frame limit(std::uint64_t rows) const { return then({.kind = Kind::limit, .count = rows}); }
  /// The rows with the greatest values of a column, the greatest first.
  Frame top(std::uint64_t rows, std::string column) const { return sort_by({{std::move(column), true}}).limit(rows); }

  Groups group_by(Columns keys) const;
  /// Groups by `keys` and by steps of a time column, which count from Monday, 2000-01-03. The result is in that order,
  /// and has no row for an empty step. For months and years, group by `Term::truncate`.
  Groups resample(const std::string& time, std::chrono::microseconds step, Columns keys = {}) const;
  /// One row for the whole frame.
  Frame aggregate(Columns aggregates) const { return then({.kind = Kind::aggregate, .terms = std::move(aggregates)}); }
  /// A row for each column: its `count` of values, `nulls`, `min` and `max` as text, and for numbers the `mean`,
  /// `stddev` and `median` of those that are finite.
  Frame describe() const { return then({.kind = Kind::describe}); }

  /// This frame's columns, then the other's without its keys. Where a name is taken, it gains `_right`.
  Frame join(const Frame& right, std::vector<JoinKey> keys, JoinKind kind = JoinKind::inner) const {
    return then({.kind = Kind::join, .inputs = {right.step_}, .join_keys = std::move(keys), .join_kind = kind});
  }
  /// Gives each row the columns of the latest one in `right` that has the same keys and is not later, or else nulls.
  Frame asof_join(const Frame& right, JoinKey time, std::vector<JoinKey> keys = {}) const {
    keys.push_back(std::move(time));
    return then({.kind = Kind::asof_join, .inputs = {right.step_}, .join_keys = std::move(keys)});
  }

  [[nodiscard]] BatchStream stream(const QueryOptions& options = {}) const {
    return detail::run_frame(*step_, options);
  }
  [[nodiscard]] Table to_table(const QueryOptions& options = {}) const { return Table(*stream(options)); }
  /// The `threads` and `memory_limit` of the options count for the engine too.
  WriteSummary write(const std::string& destination, DatasetWriteOptions options = {}) const {
    const QueryOptions running{.threads = options.threads,
                               .memory_limit = options.memory_limit,
                               .may_spill = options.parquet.encryption.footer_key.empty()};
    options.memory_limit = running.memory_quarter();
    return write_dataset(*stream(running), destination, options);
  }

 private:
  explicit Frame(Step step) : step_(std::make_shared<Step>(std::move(step))) {}

  Frame then(Step step) const {
    step.inputs.insert(step.inputs.begin(), step_);
    return Frame(std::move(step));
  }

  std::shared_ptr<const Step> step_;
};

/// A frame's rows in groups. Results have the keys as their first columns.
class Frame::Groups {
 public:
  /// A row for each group.
  Frame aggregate(Columns aggregates) const {
    return finish({.kind = Kind::aggregate, .terms = std::move(aggregates)});
  }
  /// A row for each group, and a column of the aggregate for each value of `column`, of which there may be 10,000.
  /// It reads the frame twice.
  Frame pivot(FrameColumn column, const Term& aggregate) const {
    return finish({.kind = Kind::pivot, .terms = {std::move(column), aggregate}});
  }

 private:
  friend class Frame;
  Groups(Frame rows, Columns keys, bool is_sorted)
      : rows_(std::move(rows)), keys_(std::move(keys)), is_sorted_(is_sorted) {}

  Frame finish(Step step) const {
    step.keys = keys_;
    step.sorts_groups = is_sorted_;
    return rows_.then(std::move(step));
  }

  Frame rows_;
  Columns keys_;
  bool is_sorted_;
};

inline Frame::Groups Frame::group_by(Columns keys) const { return {*this, std::move(keys), false}; }

inline Frame::Groups Frame::resample(const std::string& time, std::chrono::microseconds step, Columns keys) const {
  keys.emplace_back(Term::call("resample", {col(time), step}).as(time));
  return {*this, std::move(keys), true};
}

template <class T>
RecordReader<T> read_records(const Frame& frame, const QueryOptions& options = {}) {
  return RecordReader<T>(frame.stream(options));
}

}  // namespace inlay
