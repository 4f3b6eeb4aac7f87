#include <inlay/dataset.h>

#include <algorithm>

#include "base/fail.h"
#include "compute/cast.h"

namespace inlay {
namespace {

class CastBatches final : public RecordBatchReader {
 public:
  CastBatches(BatchStream batches, Schema schema) : batches_(std::move(batches)), schema_(std::move(schema)) {}

  const Schema& schema() const noexcept override { return schema_; }

  std::optional<RecordBatch> next() override {
    const std::optional<RecordBatch> batch = batches_->next();
    if (!batch) return std::nullopt;
    std::vector<Array> columns;
    columns.reserve(schema_.size());
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      columns.push_back(at_place([&] { return Place{.column = schema_[i].name}; },
                                 [&] { return compute::cast(batch->column(i), batch->schema()[i], schema_[i]); }));
    }
    return RecordBatch(schema_, std::move(columns), batch->num_rows());
  }

 private:
  BatchStream batches_;
  Schema schema_;
};

}  // namespace

BatchStream cast_batches(BatchStream batches, Schema schema) {
  const std::span<const Field> own = batches->schema().fields();
  if (own.size() != schema.size()) {
    fail(ErrorKind::invalid_input, "the number of columns is {} in the rows, and {} in the requested schema",
         own.size(), schema.size());
  }
  const auto [field, requested] = std::ranges::mismatch(own, schema.fields(), {}, &Field::name, &Field::name);
  if (field != own.end()) {
    fail(ErrorKind::invalid_input, "the requested schema has {} where the rows have {}", quote(requested->name),
         quote(field->name));
  }
  return std::make_unique<CastBatches>(std::move(batches), std::move(schema));
}

}  // namespace inlay
