#include "dataset/field_ids.h"

#include <fmt/format.h>
#include <inlay/table.h>

#include <algorithm>

#include "compute/column_path.h"
#include "compute/conjuncts.h"
#include "metadata/entries.h"
#include "metadata/schema_metadata.h"
#include "source/reshape.h"

namespace inlay::dataset {
namespace {

std::string_view id_of(const Field& field) { return find_metadata(field.metadata, field_id_key).value_or(""); }

/// The fields of the struct that a type is, or that its items or its map's values are.
std::span<const Field> struct_fields_in(const DataType& type) {
  if (type.id() == TypeId::map) return struct_fields_in(type.fields()[0].type.fields()[1].type);
  return type.is_list() ? struct_fields_in(type.fields()[0].type) : type.fields();
}

class RenamedStream final : public Scan {
 public:
  RenamedStream(BatchStream stored, std::map<std::string, Field> renamed)
      : stored_(std::move(stored)), renamed_(std::move(renamed)) {
    schema_ = source::with_new_names(Table(stored_->schema(), {}).combine(), renamed_).schema();
  }

  const Schema& schema() const noexcept override { return schema_; }

  std::optional<RecordBatch> next() override {
    const std::optional<RecordBatch> batch = stored_->next();
    return batch ? std::optional(source::with_names_of(schema_, *batch)) : std::nullopt;
  }

  ScanStats stats() const override { return source::stats_of(*stored_); }

 private:
  BatchStream stored_;
  std::map<std::string, Field> renamed_;
  Schema schema_;
};

class RenamedFragment final : public Fragment {
 public:
  RenamedFragment(std::shared_ptr<const Fragment> stored, const Schema& stored_schema, Schema schema)
      : stored_(std::move(stored)), schema_(std::move(schema)) {
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      if (schema_[i] == stored_schema[i]) continue;
      renamed_.emplace(stored_schema[i].name, schema_[i]);
      stored_names_.emplace(schema_[i].name, stored_schema[i].name);
    }
  }

  Schema schema() const override { return schema_; }
  BatchStream read() const override { return scan({}); }
  bool applies(const Expression& condition) const override {
    return keeps_names(condition) && stored_->applies(condition);
  }
  bool can_be_reread() const override { return stored_->can_be_reread(); }
  std::vector<std::uint64_t> part_rows() const override { return stored_->part_rows(); }
  std::vector<std::uint64_t> part_sizes() const override { return stored_->part_sizes(); }
  bool selects_rows() const override { return stored_->selects_rows(); }
  std::vector<std::string> notes() const override { return stored_->notes(); }

  /// A field that has another name anywhere within is read whole.
  BatchStream scan(const ScanRequest& given) const override {
    ScanRequest request = given;
    request.filter = compute::conjuncts_where(given.filter, [&](const Expression& one) { return keeps_names(one); });
    for (ColumnPath& path : request.columns ? std::span(*request.columns) : std::span<ColumnPath>()) {
      if (stored_names_.contains(path[0])) path = {stored_names_.at(path[0])};
    }
    for (std::string& name : request.as_binary) {
      if (stored_names_.contains(name)) name = stored_names_.at(name);
    }
    return std::make_unique<RenamedStream>(stored_->scan(request), renamed_);
  }

 private:
  bool keeps_names(const Expression& condition) const {
    return std::ranges::none_of(compute::possible_field_names(condition),
                                [&](const std::string& name) { return stored_names_.contains(name); });
  }

  std::shared_ptr<const Fragment> stored_;
  Schema schema_;
  std::map<std::string, Field> renamed_;             // By the stored name.
  std::map<std::string, std::string> stored_names_;  // By the new name.
};

}  // namespace

bool have_field_ids(std::span<const Field> fields) {
  std::set<std::string_view> ids;
  const auto has_own_id = [&](const Field& field) { return !id_of(field).empty() && ids.insert(id_of(field)).second; };
  return !fields.empty() && std::ranges::all_of(fields, has_own_id);
}

struct FieldNames::Entry {
  std::string name;
  FieldNames children{};
};

std::string FieldNames::free_name(const std::string& name, std::string_view id) const {
  return names_.contains(name) ? fmt::format("{}#{}", name, id) : name;
}

void FieldNames::add(std::span<const Field> fields) {
  if (!have_field_ids(fields)) return;
  for (const Field& field : fields) {
    std::shared_ptr<Entry>& entry = by_id_[std::string(id_of(field))];
    if (!entry) entry = std::make_shared<Entry>(Entry{*names_.insert(free_name(field.name, id_of(field))).first});
    entry->children.add(struct_fields_in(field.type));
  }
}

std::vector<Field> FieldNames::apply(std::span<const Field> given) const {
  std::vector<Field> fields(given.begin(), given.end());
  if (!have_field_ids(given)) return fields;
  for (Field& field : fields) {
    const auto entry = by_id_.find(id_of(field));
    field.name = entry != by_id_.end() ? entry->second->name : free_name(field.name, id_of(field));
    if (entry != by_id_.end()) field.type = entry->second->children.apply(field.type);
  }
  return fields;
}

DataType FieldNames::apply(const DataType& type) const {
  if (!type.is_list()) return type.is_nested() ? type.with_fields(apply(type.fields())) : type;
  Field item = type.fields()[0];
  if (type.id() == TypeId::map) {
    Field value = item.type.fields()[1];
    value.type = apply(value.type);
    item.type = item.type.with_fields({item.type.fields()[0], std::move(value)});
  } else {
    item.type = apply(item.type);
  }
  return type.with_fields({std::move(item)});
}

Schema FieldNames::apply(const Schema& schema) const {
  std::vector<Field> fields = apply(schema.fields());
  return std::ranges::equal(fields, schema.fields()) ? schema : metadata::for_other_names(schema, std::move(fields));
}

std::shared_ptr<const Fragment> with_field_names(std::shared_ptr<const Fragment> fragment, const FieldNames& names) {
  const Schema stored = fragment->schema();
  Schema renamed = names.apply(stored);
  if (renamed == stored) return fragment;
  return std::make_shared<RenamedFragment>(std::move(fragment), stored, std::move(renamed));
}

}  // namespace inlay::dataset
