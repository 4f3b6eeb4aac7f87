#include <inlay/text_reader.h>

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/variant/fields.h"
#include "formats/text/json/json_block.h"
#include "formats/text/json/json_chunker.h"
#include "formats/text/json/json_shredder.h"
#include "formats/text/read/format.h"

namespace inlay::text {
namespace {

constexpr std::size_t smallest_block_size = std::size_t{8} << 10;

class JsonPlan final : public Plan {
 public:
  JsonPlan(JsonColumn rows, const Metadata& metadata, const JsonRules& rules)
      : rows_(std::move(rows)),
        schema_({rows_.field.type.fields().begin(), rows_.field.type.fields().end()}, metadata),
        rules_(rules),
        is_undecided_(rows_.is_undecided()) {}

  const JsonColumn& rows() const noexcept { return rows_; }
  const Schema& schema() const noexcept override { return schema_; }
  bool is_undecided() const noexcept override { return is_undecided_; }
  BlockResult read(const Block& block, Pass pass) const override {
    return read_json_block(block, pass, rows_, schema_, rules_);
  }

 private:
  JsonColumn rows_;
  Schema schema_;
  const JsonRules& rules_;
  bool is_undecided_;
};

/// The columns at or below a place that have a value in a block. The others take no memory there.
std::size_t count_used_leaves(const JsonEvidence& seen) noexcept {
  std::size_t count = 0;
  for (const auto* below : {&seen.members, &seen.items, &seen.map_values}) {
    for (const JsonEvidence& child : *below) count += count_used_leaves(child);
  }
  return std::max<std::size_t>(count, seen.shapes != 0 ? 1 : 0);
}

/// Names that are really data, such as ids, would make a table whose size is the square of the input's.
void refuse_sparse_rows(std::size_t columns, std::size_t mean_row_bytes) {
  constexpr std::size_t columns_always_allowed = 20'000;
  constexpr std::size_t most_columns_per_byte = 1'000;
  if (columns <= std::max(columns_always_allowed, most_columns_per_byte * mean_row_bytes)) return;
  fail(ErrorKind::limit,
       "rows of about {} bytes have {} different names or more, which would make a table of almost only nulls; option "
       "`row_column` reads each row as one Variant, and option `schema` chooses columns",
       mean_row_bytes, columns);
}

/// Enough rows to repay the work for each column, and few enough that sparse rows' nulls do not fill the memory.
std::size_t good_block_size(std::size_t row_bytes, std::size_t columns) noexcept {
  constexpr std::size_t cached_bytes = std::size_t{256} << 10;
  constexpr std::size_t fewest_rows = 64;
  constexpr std::size_t most_rows = 4096;  // A late row may bring many columns to a block that is already cut.
  constexpr std::size_t most_cells = std::size_t{1} << 20;
  const std::size_t rows =
      std::min(std::clamp(cached_bytes / row_bytes, fewest_rows, most_rows), most_cells / columns + 1);
  return std::clamp<std::size_t>(rows * row_bytes, smallest_block_size, 4 << 20);
}

/// Compares a given schema with the names that the input had.
class NameCheck {
 public:
  /// The message about a typo ends with `advice`.
  NameCheck(std::vector<std::string>& left_out, std::string_view advice) : left_out_(left_out), advice_(advice) {}

  void check(const JsonColumn& column, const JsonEvidence& seen, const std::string& prefix) {
    if (column.role != JsonRole::structure) {
      if (!seen.items.empty()) check(column.children.front(), seen.items.front(), prefix);
      return;
    }
    std::vector<std::string_view> unknown_fields;
    const JsonColumn* absent = nullptr;
    for (std::size_t i = 0; i < seen.members.size(); ++i) {
      const JsonEvidence& member = seen.members[i];
      if (i >= column.children.size()) {
        unknown_fields.push_back(member.name);
        left_out_.push_back(prefix + member.name);
      } else if (member.shapes != 0) {
        check(column.children[i], member, prefix + member.name + '.');
      } else if (absent == nullptr) {
        absent = &column.children[i];
      }
    }
    if (absent == nullptr || unknown_fields.empty()) return;
    throw Error(ErrorKind::invalid_input,
                fmt::format("no row has it, while the schema lacks {}, which looks like a typo{}{}",
                            quote(unknown_fields.front()),
                            unknown_fields.size() > 1 ? did_you_mean(absent->field.name, unknown_fields) : "", advice_),
                {.column = prefix + absent->field.name});
  }

 private:
  std::vector<std::string>& left_out_;
  std::string_view advice_;
};

/// The path of the first list of objects at or below an object's members.
std::optional<std::string> find_list_of_objects(const JsonEvidence& object, const std::string& path) {
  for (const JsonEvidence& member : object.members) {
    std::string below = member_path(path, member.name);
    if (!member.items.empty() && member.items[0].has(JsonEvidence::object)) return below;
    if (auto found = find_list_of_objects(member, below)) return found;
  }
  return {};
}

/// Calls `visit` with each converter at any depth, in the schema's order.
template <class Column, class Visit>
void for_each_converter(Column& column, const Visit& visit) {
  if (column.converter) visit(*column.converter);
  for (auto& child : column.children) for_each_converter(child, visit);
}

std::optional<Schema> given_schema(const TextReadOptions& options) {
  if (options.row_column.empty()) return options.schema;
  Schema schema = options.schema.value_or(Schema{variant_field(options.row_column, false)});
  if (schema.size() != 1 || schema[0].name != options.row_column || !variant::is_variant(schema[0])) {
    fail(ErrorKind::invalid_input, "with option `row_column`, the schema must have only the Variant {}",
         quote(options.row_column));
  }
  return schema;
}

/// Inference takes numbers and dates only in their standard forms, so the types are all that it decides.
constexpr std::string_view inferred_state = "inferred";

class JsonFormat final : public Format {
 public:
  explicit JsonFormat(const TextReadOptions& options) : rules_(options) {
    if (const std::optional<Schema> schema = given_schema(options)) {
      given_ = JsonColumn::of(*schema, rules_);
      metadata_ = schema->metadata();
    }
    adopt(given_ ? *given_ : JsonColumn::infer(seen_, rules_, nullptr));
    if (given_) block_size_ = good_block_size(row_bytes_, leaves_);
  }

  std::unique_ptr<Chunker> begin_input(const std::string& name, TextSummary&) override {
    if (first_input_.empty()) first_input_ = name;
    ++input_count_;
    return make_json_chunker(rules_, given_ && !given_->is_inferred ? &*given_ : nullptr, block_size_);
  }

  void learn(const Evidence& evidence) override {
    const auto& block = static_cast<const JsonBlockEvidence&>(evidence);
    has_only_lone_rows_ &= block.is_lone_row;
    if (block.row_count != 0) row_bytes_ = block.byte_count / block.row_count + 1;
    const bool has_grown =
        seen_.merge(block.rows, given_ ? JsonEvidence::ExcessMembers::ignored : JsonEvidence::ExcessMembers::kept);
    if (given_) {
      if (given_->learn(block.rows)) adopt(*given_);
    } else if (has_grown) {
      JsonColumn inferred = JsonColumn::infer(seen_, rules_, nullptr);
      if (!inferred.reads_as(plan_->rows())) adopt(std::move(inferred));
    }
    rows_learnt_ += block.row_count;
    bytes_learnt_ += block.byte_count;
    if (!given_ && rows_learnt_ != 0) refuse_sparse_rows(leaves_, bytes_learnt_ / rows_learnt_);
    most_leaves_used_ = std::max(most_leaves_used_, count_used_leaves(block.rows));
    // Inferred blocks start small, because the first rows cannot tell how many columns will come.
    block_size_ = std::min(good_block_size(row_bytes_, most_leaves_used_), 2 * block_size_);
  }

  std::shared_ptr<const Plan> plan() override { return plan_; }

  void finish_inference(TextSummary& summary) override {
    if (given_) {
      const std::string_view advice =
          has_only_lone_rows_ ? "; if the rows lie inside the document, name their array with option `rows_at`" : "";
      return in_file(first_input_, [&] { NameCheck(summary.left_out_columns, advice).check(*given_, seen_, ""); });
    }
    JsonColumn::infer(seen_, rules_, &summary.notes);
    if (const auto path = has_only_lone_rows_ ? find_list_of_objects(seen_, "") : std::nullopt) {
      summary.notes.push_back(
          fmt::format("{}: the document is read as one row; option `rows_at` reads the objects in {} as rows",
                      printable(first_input_), quote(*path)));
    }
  }

  std::vector<std::string> states() const override {
    std::string state(given_ ? "" : inferred_state);
    if (given_) for_each_converter(*given_, [&](const TextColumn& column) { state += column.state(); });
    return std::vector(input_count_, state);
  }

  void obey(std::span<const std::string> states) override {
    std::string_view state = states[0];
    // Rows that are lists then get their header and their names as they did in inference.
    given_->is_inferred = state == inferred_state;
    if (!given_->is_inferred) for_each_converter(*given_, [&](TextColumn& column) { column.obey(state); });
    adopt(*given_);
  }

  void select(const std::vector<bool>& is_wanted) override {
    std::vector<Field> fields;
    for (std::size_t i = 0; i < is_wanted.size(); ++i) {
      JsonColumn& column = given_->children[i];
      if (is_wanted[i]) {
        fields.push_back(column.field);
      } else {
        column = JsonColumn{.field = column.field, .role = JsonRole::skipped};
      }
    }
    given_->field.type = DataType::structure(std::move(fields));
    adopt(*given_);
  }

 private:
  void adopt(JsonColumn rows) {
    leaves_ = rows.count_leaves();
    if (leaves_ > rules_.limits.max_columns) fail_with_too_many_columns(rules_.limits);
    plan_ = std::make_shared<JsonPlan>(std::move(rows), metadata_, rules_);
  }

  const JsonRules rules_;
  std::optional<JsonColumn> given_;
  Metadata metadata_;
  JsonEvidence seen_;
  std::shared_ptr<const JsonPlan> plan_;
  std::string first_input_;
  std::size_t input_count_ = 0;
  bool has_only_lone_rows_ = true;
  std::size_t row_bytes_ = 32;
  std::size_t rows_learnt_ = 0;
  std::size_t bytes_learnt_ = 0;
  std::size_t leaves_ = 1;
  std::size_t most_leaves_used_ = 1;  // By one block.
  std::size_t block_size_ = smallest_block_size;
};

}  // namespace

std::unique_ptr<Format> make_json_format(const TextReadOptions& options) {
  return std::make_unique<JsonFormat>(options);
}

}  // namespace inlay::text

namespace inlay {

std::unique_ptr<TextReader> read_json(std::vector<TextInput> inputs, const TextReadOptions& options) {
  return text::make_text_reader(std::move(inputs), options, text::make_json_format(options));
}

}  // namespace inlay
