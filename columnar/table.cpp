#include <inlay/table.h>

#include <algorithm>

#include "base/fail.h"
#include "columnar/batch_columns.h"

namespace inlay {
namespace {

class TableStream final : public RecordBatchReader {
 public:
  explicit TableStream(Table table) : table_(std::move(table)) {}
  const Schema& schema() const noexcept override { return table_.schema(); }
  std::optional<RecordBatch> next() override {
    if (next_ == table_.batches().size()) return std::nullopt;
    return table_.batches()[next_++];
  }

 private:
  Table table_;
  std::size_t next_ = 0;
};

std::vector<RecordBatch> all_batches(RecordBatchReader& reader) {
  std::vector<RecordBatch> batches;
  while (auto batch = reader.next()) batches.push_back(std::move(*batch));
  return batches;
}

void append_tsv_cell(std::string& out, std::string_view text) {
  constexpr std::string_view special = "\\\t\n\r";
  constexpr std::string_view letters = "\\tnr";
  for (const char c : text) {
    const std::size_t found = special.find(c);
    if (found != std::string_view::npos) out += '\\';
    out += found != std::string_view::npos ? letters[found] : c;
  }
}

}  // namespace

std::vector<Array> chunks_of(std::span<const RecordBatch> batches, std::size_t column) {
  std::vector<Array> chunks;
  chunks.reserve(batches.size());
  for (const RecordBatch& batch : batches) chunks.push_back(batch.column(column));
  return chunks;
}

struct Table::State {
  Schema schema;
  std::vector<RecordBatch> batches;
  std::vector<std::size_t> starts;  // Each batch's first row, and then the number of rows.

  std::size_t batch_holding(std::size_t row) const {
    return std::ranges::upper_bound(starts, row) - starts.begin() - 1;
  }
};

Table::Table() : Table(Schema(), {}) {}
Table::Table(const RecordBatch& batch) : Table(batch.schema(), {batch}) {}
Table::Table(RecordBatchReader& reader) : Table(reader.schema(), all_batches(reader)) {}

Table::Table(Schema schema, std::vector<RecordBatch> batches) {
  for (const RecordBatch& batch : batches) {
    if (batch.schema() != schema) fail(ErrorKind::invalid_input, "a batch has another schema than its table");
  }
  std::erase_if(batches, [](const RecordBatch& batch) { return batch.num_rows() == 0; });
  std::vector<std::size_t> starts{0};
  for (const RecordBatch& batch : batches) starts.push_back(starts.back() + batch.num_rows());
  state_ = std::make_shared<State>(State{std::move(schema), std::move(batches), std::move(starts)});
}

const Schema& Table::schema() const& noexcept { return state_->schema; }
std::size_t Table::num_rows() const noexcept { return state_->starts.back(); }
std::span<const RecordBatch> Table::batches() const& noexcept { return state_->batches; }
std::vector<Array> Table::column(std::string_view name) const { return chunks_of(batches(), schema().index_of(name)); }
BatchStream Table::stream() const { return std::make_unique<TableStream>(*this); }

Row Table::row(std::size_t index) const& {
  if (index >= num_rows()) fail(ErrorKind::misuse, "there is no row {} in a table of {}", index, num_rows());
  const std::size_t batch = state_->batch_holding(index);
  return {batches()[batch], index - state_->starts[batch]};
}

Table Table::slice(std::size_t first, std::size_t count) const {
  if (first > num_rows() || count > num_rows() - first) {
    fail(ErrorKind::misuse, "{} rows from {} lie outside a table of {}", count, first, num_rows());
  }
  std::vector<RecordBatch> parts;
  for (std::size_t i = state_->batch_holding(first); count != 0; ++i) {
    const std::size_t taken = std::min(count, state_->starts[i + 1] - first);
    parts.push_back(batches()[i].slice(first - state_->starts[i], taken));
    first += taken;
    count -= taken;
  }
  return {schema(), std::move(parts)};
}

RecordBatch Table::combine(const AllocatorPtr& allocator) const {
  std::vector<Array> columns;
  columns.reserve(num_columns());
  for (std::size_t i = 0; i < num_columns(); ++i) {
    columns.push_back(num_rows() == 0 ? Array::nulls(schema()[i].type, 0, allocator)
                                      : concatenate(chunks_of(batches(), i), allocator));
  }
  return {schema(), std::move(columns), num_rows()};
}

std::string Table::to_tsv() const {
  std::string out;
  const auto end_cell = [&](std::size_t column) { out += column + 1 == num_columns() ? '\n' : '\t'; };
  for (std::size_t i = 0; i < num_columns(); ++i) {
    append_tsv_cell(out, schema()[i].name);
    end_cell(i);
  }
  for (const Row cells : *this) {
    for (std::size_t i = 0; i < num_columns(); ++i) {
      if (cells[i].is_null()) {
        out += "\\N";
      } else {
        append_tsv_cell(out, cells[i].to_string());
      }
      end_cell(i);
    }
  }
  return out;
}

bool Table::operator==(const Table& other) const {
  if (schema() != other.schema() || num_rows() != other.num_rows()) return false;
  for (std::size_t i = 0; i < batches().size(); ++i) {
    const Table theirs = other.slice(state_->starts[i], batches()[i].num_rows());
    std::size_t first = 0;
    for (const RecordBatch& part : theirs.batches()) {
      if (!std::ranges::equal(part.columns(), batches()[i].slice(first, part.num_rows()).columns())) return false;
      first += part.num_rows();
    }
  }
  return true;
}

}  // namespace inlay
