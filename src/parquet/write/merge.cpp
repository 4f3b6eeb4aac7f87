#include <inlay/parquet_files.h>

#include <algorithm>

#include "base/fail.h"
#include "parquet/format/arrow_schema.h"
#include "parquet/format/constants.h"
#include "parquet/write/source_file.h"

namespace inlay {
namespace parquet {
namespace {

std::vector<Field> with_all_indices_wide(std::span<const Field> given) {
  std::vector<Field> fields(given.begin(), given.end());
  for (Field& field : fields) {
    const DataType type = field.type;
    if (type.is_nested()) field.type = type.with_fields(with_all_indices_wide(type.fields()));
    if (type.id() == TypeId::dictionary) {
      field.type = DataType::dictionary(TypeId::int32, type.value_type(), type.is_ordered());
    }
  }
  return fields;
}

/// One input's Arrow schema stands for all, and its indices may be too narrow for the values of the others.
void widen_stored_indices(Metadata& metadata, const Limits& limits) {
  const auto text = find_metadata(metadata, arrow_schema_key);
  const std::optional<Schema> stored = text ? decode_arrow_schema(*text, limits) : std::nullopt;
  if (!stored) return;
  const Schema wide(with_all_indices_wide(stored->fields()), stored->metadata());
  if (wide != *stored) set_entry(metadata, std::string(arrow_schema_key), encode_arrow_schema(wide));
}

/// Holds one input open at a time.
PublishedFile merge_into(std::span<const std::string> inputs, const std::shared_ptr<OutputStream>& output,
                         const MergeOptions& options) {
  const auto open = [&](const std::string& path) {
    return SourceFile(file_system_for(path, options.file_system)->open(path), options.limits, options.allocator);
  };
  const SourceFile first = open(inputs[0]);
  const std::vector<FieldNode> fields = first.fields();
  Metadata metadata = first.metadata();
  FileAssembler assembler(output, FileLedger(options.allocator), options.allocator);
  first.copy_to(assembler, false);
  bool are_types_alike = true;
  for (const std::string& path : inputs.subspan(1)) {
    const SourceFile next = open(path);
    in_file(path, [&] {
      check_same_schema(first.schema(), next.schema());
      const std::vector<FieldNode> next_fields = next.fields();
      check_same_meaning(fields, next_fields);
      check_same_meaning(next_fields, fields);
      are_types_alike &= std::ranges::equal(fields, next_fields, {}, &FieldNode::field, &FieldNode::field);
    });
    for (auto& entry : next.metadata()) {
      if (!find_metadata(metadata, entry.first)) metadata.push_back(std::move(entry));
    }
    next.copy_to(assembler, false);
  }
  if (!are_types_alike) widen_stored_indices(metadata, options.limits);
  assembler.set_footer_ends(make_footer_ends(first.schema(), metadata, options.allocator));
  return assembler.finish();
}

}  // namespace
}  // namespace parquet

PublishedFile merge(std::span<const std::string> inputs, const std::string& output, const MergeOptions& options) {
  if (inputs.empty()) fail(ErrorKind::invalid_input, "there are no files to merge");
  const CreateOptions create{.expected_version = options.replace ? std::nullopt : std::optional<std::string>("")};
  // Output that is not recoverable goes away when it is dropped. An input at its path stays whole until the end.
  return parquet::merge_into(inputs, file_system_for(output, options.file_system)->create(output, create), options);
}

}  // namespace inlay
