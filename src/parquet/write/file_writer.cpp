#include "parquet/write/file_writer.h"

#include <inlay/parquet_schema.h>

#include <algorithm>
#include <exception>

#include "base/fail.h"
#include "parquet/format/arrow_schema.h"
#include "parquet/write/leaf_check.h"
#include "parquet/write/row_group_cutter.h"
#include "parquet/write/source_file.h"

namespace inlay::parquet {
namespace {

/// What a writer settles before it creates anything.
struct FileLayout {
  MessageType message_type;
  Schema schema;
  Metadata metadata{};
  std::optional<SourceFile> appended_to{};
};

std::optional<SourceFile> open_for_appending(const Destination& destination, const WriteOptions& options) {
  if (!options.append) return {};
  const auto* path = std::get_if<std::string>(&destination);
  if (path == nullptr) fail(ErrorKind::invalid_input, "only a file at a path can be appended to");
  const FileSystemPtr files = file_system_for(*path, options.file_system);
  if (!files->stat(*path)) return {};
  return SourceFile(files->open(*path), options.limits, options.allocator);
}

Schema schema_of(const std::vector<FieldNode>& nodes) {
  std::vector<Field> fields;
  fields.reserve(nodes.size());
  for (const FieldNode& node : nodes) fields.push_back(node.field);
  return Schema(std::move(fields));
}

FileLayout lay_out(const Destination& destination, const MessageType& schema, const WriteOptions& options) {
  std::optional<SourceFile> old = open_for_appending(destination, options);
  if (!old) return {schema, to_arrow_schema(schema)};
  at_place([&] { return Place{.file = old->file().name()}; }, [&] { check_same_schema(old->schema(), schema); });
  return {old->schema(), schema_of(old->fields()), old->metadata(), std::move(old)};
}

/// A file that is appended to keeps its own Parquet schema, which may store the same fields in another way.
FileLayout lay_out(const Destination& destination, const Schema& schema, const WriteOptions& options) {
  if (std::optional<SourceFile> old = open_for_appending(destination, options)) {
    at_place([&] { return Place{.file = old->file().name()}; },
             [&] { check_same_meaning(old->fields(), bind_fields(old->schema(), schema)); });
    return {old->schema(), schema, old->metadata(), std::move(old)};
  }
  FileLayout layout{to_message_type(schema, options.limits), schema, schema.metadata()};
  std::erase_if(layout.metadata, [](const auto& entry) { return entry.first == arrow_schema_key; });
  if (options.arrow_schema) {
    // pyarrow takes a table's metadata from this schema alone, if there is one.
    Metadata all = layout.metadata;
    for (const auto& [key, value] : options.metadata) set_entry(all, key, value);
    layout.metadata.emplace_back(arrow_schema_key,
                                 encode_arrow_schema(Schema({schema.fields().begin(), schema.fields().end()}, all)));
  }
  return layout;
}

std::shared_ptr<OutputStream> open_output(Destination destination, const FileLayout& layout,
                                          const WriteOptions& options) {
  if (auto* stream = std::get_if<std::shared_ptr<OutputStream>>(&destination)) {
    if (!*stream) fail(ErrorKind::misuse, "the output stream is null");
    return std::move(*stream);
  }
  const std::string& path = std::get<std::string>(destination);
  CreateOptions create{.recoverable = true};
  // Of two writers that append at once, the second to close fails rather than drop the rows of the first.
  if (options.append) create.expected_version = layout.appended_to ? layout.appended_to->file().version() : "";
  return file_system_for(path, options.file_system)->create(path, create);
}

/// For each column, how many entries its dictionary type can index, if that is few. Otherwise 0.
void add_index_capacities(std::span<const Field> fields, std::vector<std::size_t>& capacities) {
  for (const Field& field : fields) {
    if (field.type.is_nested()) {
      add_index_capacities(field.type.fields(), capacities);
      continue;
    }
    const bool is_category = field.type.id() == TypeId::dictionary && field.type.value_type().is_bytes();
    const DataType index = is_category ? field.type.index_type() : TypeId::int32;
    const std::size_t bits = 8 * index.byte_width() - (index.is_signed_integer() ? 1 : 0);
    capacities.push_back(bits <= 16 ? std::size_t{1} << bits : 0);
  }
}

std::vector<std::size_t> index_capacities(const FileLayout& layout) {
  const Schema stored = layout.appended_to ? schema_of(layout.appended_to->fields()) : layout.schema;
  std::vector<std::size_t> capacities;
  add_index_capacities(stored.fields(), capacities);
  return capacities;
}

/// The fields with 32-bit indices in the dictionary that is `columns_before` leaves from here.
std::vector<Field> with_wide_indices(std::span<const Field> given, std::ptrdiff_t& columns_before) {
  std::vector<Field> fields(given.begin(), given.end());
  for (Field& field : fields) {
    const DataType type = field.type;
    if (type.is_nested()) {
      field.type = type.with_fields(with_wide_indices(type.fields(), columns_before));
    } else if (columns_before-- == 0 && type.id() == TypeId::dictionary) {
      field.type = DataType::dictionary(TypeId::int32, type.value_type(), type.is_ordered());
    }
  }
  return fields;
}

std::size_t entries_of(const StoredPage& dictionary) {
  Bytes header = dictionary.bytes.bytes();
  return read_thrift<thrift::PageHeader>(header).dictionary.num_values;
}

std::vector<ColumnPlan> plan_within(const MemoryBudget& budget, const MessageType& schema,
                                    std::span<const std::size_t> index_capacities, const WriteOptions& options) {
  using enum ColumnPlan::DictionaryUse;
  std::vector<ColumnPlan> plans = plan_columns(schema, options);
  for (ColumnPlan& plan : plans) plan.page_bytes = std::min(plan.page_bytes, budget.max_page_bytes());
  for (std::size_t i = 0; i < std::min(plans.size(), index_capacities.size()); ++i) {
    // Only a dictionary shows when there are more values than indices.
    if (index_capacities[i] != 0 && plans[i].dictionary == if_smaller) plans[i].dictionary = always;
  }
  return plans;
}

}  // namespace

class FileWriter::State {
 public:
  State(Destination destination, FileLayout layout, const WriteOptions& options)
      : message_type(layout.message_type),
        schema(layout.schema),
        budget(options),
        plans(plan_within(budget, message_type, index_capacities(layout), options)),
        cutter(plans, budget, options),
        limits_(options.limits),
        sorting_columns_(plan_sorting_columns(message_type, options)),
        metadata_(std::move(layout.metadata)),
        fields_(bind_fields(message_type, schema)),
        index_capacities_(index_capacities(layout)),
        is_recoverable_(std::holds_alternative<std::string>(destination)),
        assembler_(open_output(std::move(destination), layout, options), FileLedger(budget.allocator()),
                   budget.allocator()) {
    try {
      for (const auto& [key, value] : options.metadata) set_metadata(key, value);
      if (!layout.appended_to) return;
      update_footer_ends();
      assembler_.set_copied_row_groups(layout.appended_to->row_group_count());
      layout.appended_to->copy_to(assembler_, true);
    } catch (...) {
      discard();
      throw;
    }
  }

  void write(const RecordBatch& batch, bool is_checked) {
    check_open();
    const std::vector<LeafSource> sources =
        at_place([&] { return place(); }, [&] { return accept(batch, is_checked); });
    guarded([&] {
      cutter.append(sources, batch.num_rows(),
                    [&](EncodedRowGroup& group) { write_row_group(group, is_recoverable_); });
    });
    rows_written += batch.num_rows();
  }

  void wait_for_pages() {
    guarded([&] { cutter.wait_for_pages(); });
  }

  void end_row_group(bool syncs) {
    guarded([&] {
      if (std::optional<EncodedRowGroup> group = cutter.end_row_group()) write_row_group(*group, is_recoverable_);
      if (syncs) assembler_.output().sync();
    });
  }

  void set_metadata(std::string key, std::string value) {
    check_open();
    set_entry(metadata_, std::move(key), std::move(value));
    are_footer_ends_stale_ = true;
  }

  void close() {
    if (phase_ == Phase::closed) return;
    guarded([&] {
      // The footer follows at once, so the last row group needs no frame, and a file with one row group has none.
      if (std::optional<EncodedRowGroup> group = cutter.end_row_group()) write_row_group(*group, false);
      update_footer_ends();
      assembler_.finish();
    });
    phase_ = Phase::closed;
  }

  void discard() noexcept {
    if (phase_ == Phase::closed || phase_ == Phase::discarded) return;
    phase_ = Phase::discarded;
    cutter.drop_row_group();
    assembler_.output().discard();
  }

  /// Keeps what recovery can use, and nothing if that is nothing.
  void abandon() noexcept {
    if (!is_recoverable_) return discard();
    try {
      if (phase_ == Phase::open) end_row_group(false);
    } catch (...) {  // NOLINT(bugprone-empty-catch): a destructor has nobody to tell, and earlier row groups are safe.
    }
    if (row_groups_written == 0) discard();
  }

  std::uint64_t bytes_written() const noexcept { return assembler_.ledger().size; }

  const MessageType message_type;
  const Schema schema;
  const MemoryBudget budget;
  const std::vector<ColumnPlan> plans;
  RowGroupCutter cutter;
  std::uint64_t rows_written = 0;
  std::size_t row_groups_written = 0;

 private:
  enum class Phase { open, failed, closed, discarded };

  Place place() const { return {.file = assembler_.output().name()}; }

  void check_open() const {
    if (phase_ == Phase::failed) std::rethrow_exception(failure_);
    if (phase_ == Phase::open) return;
    throw Error(ErrorKind::misuse, phase_ == Phase::closed ? "the writer is closed" : "the writer was discarded",
                place());
  }

  /// Runs a step that cannot be undone, so that its failure is the writer's.
  template <class Step>
  void guarded(Step&& step) {
    check_open();
    try {
      at_place([&] { return place(); }, step);
    } catch (...) {
      phase_ = Phase::failed;
      failure_ = std::current_exception();
      cutter.drop_row_group();
      throw;
    }
  }

  std::span<const FieldNode> fields_for(const Schema& given) {
    if (given == schema) return fields_;
    if (!other_schema_ || given != *other_schema_) {
      std::vector<FieldNode> fields = bind_fields(message_type, given);
      check_same_meaning(fields_, fields);
      other_fields_ = std::move(fields);
      other_schema_ = given;
    }
    return other_fields_;
  }

  /// Checks the whole batch before any of it is encoded.
  std::vector<LeafSource> accept(const RecordBatch& batch, bool is_checked) {
    std::vector<LeafSource> sources = leaf_sources(fields_for(batch.schema()), batch);
    if (is_checked) {
      for (LeafSource& source : sources) source.measure_strings();
      return sources;
    }
    const std::size_t rough_size = batch.num_rows() * sources.size();
    try {
      parallel_for(sources.size(), threads_for(rough_size, cutter.threads()), [&](std::size_t column) {
        check_leaf(sources[column], plans[column], limits_, budget.allocator());
      });
    } catch (const Error& error) {
      Place where = error.place();
      if (where.row) *where.row += static_cast<std::int64_t>(rows_written);
      throw Error(error.kind(), error.message(), std::move(where));
    }
    return sources;
  }

  void update_footer_ends() {
    if (!std::exchange(are_footer_ends_stale_, false)) return;
    assembler_.set_footer_ends(make_footer_ends(message_type, metadata_, budget.allocator()));
  }

  /// Batches with dictionaries of their own can fill a chunk with more entries than the stored Arrow schema has indices
  /// for, and pyarrow and Polars would refuse the file.
  void widen_outgrown_indices(const EncodedRowGroup& group) {
    for (std::size_t column = 0; column < std::min(group.chunks.size(), index_capacities_.size()); ++column) {
      const std::optional<StoredPage>& dictionary = group.chunks[column].dictionary;
      std::size_t& capacity = index_capacities_[column];
      if (capacity == 0 || !dictionary || entries_of(*dictionary) <= capacity) continue;
      capacity = 0;
      const auto text = find_metadata(metadata_, arrow_schema_key);
      const std::optional<Schema> stored = text ? decode_arrow_schema(*text, limits_) : std::nullopt;
      if (!stored) continue;
      auto columns_before = static_cast<std::ptrdiff_t>(column);
      const Schema wide(with_wide_indices(stored->fields(), columns_before), stored->metadata());
      set_metadata(std::string(arrow_schema_key), encode_arrow_schema(wide));
    }
  }

  void write_row_group(EncodedRowGroup& group, bool is_framed) {
    widen_outgrown_indices(group);
    update_footer_ends();
    assembler_.begin_row_group(is_framed ? std::optional(group.size()) : std::nullopt);
    for (EncodedChunk& encoded : group.chunks) {
      if (const auto& page = encoded.dictionary) assembler_.add_page(page->bytes.bytes(), page->header_size, true);
      for (std::size_t i = 0; i < encoded.pages.size(); ++i) {
        const StoredPage page = std::move(encoded.pages[i]);
        const std::uint64_t offset = assembler_.add_page(page.bytes.bytes(), page.header_size, false);
        if (encoded.offset_index.pages.empty()) continue;
        encoded.offset_index.pages[i].offset = static_cast<std::int64_t>(offset);
        encoded.offset_index.pages[i].stored_size = static_cast<std::int32_t>(page.bytes.size());
      }
      assembler_.end_chunk(std::move(encoded.chunk), encoded.column_index.bytes(), encoded.offset_index);
    }
    for (std::size_t column = 0; column < group.chunks.size(); ++column) {
      const Buffer& filter = group.chunks[column].bloom_filter;
      if (!filter.empty()) assembler_.add_bloom_filter(column, filter.bytes());
    }
    assembler_.end_row_group(group.rows, sorting_columns_);
    ++row_groups_written;
  }

  const Limits limits_;
  const std::vector<thrift::SortingColumn> sorting_columns_;
  Metadata metadata_;
  bool are_footer_ends_stale_ = true;
  const std::vector<FieldNode> fields_;
  std::optional<Schema> other_schema_;  ///< Of the latest batch that had other types than `schema`.
  std::vector<FieldNode> other_fields_;
  std::vector<std::size_t> index_capacities_;
  const bool is_recoverable_;
  Phase phase_ = Phase::open;
  std::exception_ptr failure_;
  FileAssembler assembler_;  ///< Last, so that nothing is created for options that are refused.
};

FileWriter::FileWriter(Destination destination, const MessageType& schema, const WriteOptions& options) {
  FileLayout layout = lay_out(destination, schema, options);
  state_ = std::make_unique<State>(std::move(destination), std::move(layout), options);
}

FileWriter::FileWriter(Destination destination, const Schema& schema, const WriteOptions& options) {
  FileLayout layout = lay_out(destination, schema, options);
  state_ = std::make_unique<State>(std::move(destination), std::move(layout), options);
}

FileWriter::~FileWriter() { state_->abandon(); }

const MessageType& FileWriter::message_type() const noexcept { return state_->message_type; }
const Schema& FileWriter::schema() const noexcept { return state_->schema; }
const AllocatorPtr& FileWriter::allocator() const noexcept { return state_->budget.allocator(); }

std::size_t FileWriter::staging_bytes() const noexcept {
  return std::min(std::size_t{4} << 20, state_->budget.step_bytes());
}

void FileWriter::write(const RecordBatch& batch) { state_->write(batch, false); }
void FileWriter::write_checked(const RecordBatch& batch) { state_->write(batch, true); }
void FileWriter::wait_for_pages() { state_->wait_for_pages(); }
void FileWriter::end_row_group() { state_->end_row_group(false); }
void FileWriter::flush() { state_->end_row_group(true); }
void FileWriter::set_metadata(std::string key, std::string value) {
  state_->set_metadata(std::move(key), std::move(value));
}
void FileWriter::close() { state_->close(); }
void FileWriter::discard() noexcept { state_->discard(); }

std::uint64_t FileWriter::rows_written() const noexcept { return state_->rows_written; }
std::size_t FileWriter::row_groups_written() const noexcept { return state_->row_groups_written; }
std::size_t FileWriter::rows_buffered() const noexcept { return state_->cutter.rows_buffered(); }
std::size_t FileWriter::rows_until_row_group_ends() const noexcept { return state_->cutter.rows_left(); }
std::uint64_t FileWriter::bytes_written() const noexcept { return state_->bytes_written(); }
std::size_t FileWriter::bytes_buffered() const noexcept { return state_->cutter.bytes_buffered(); }

}  // namespace inlay::parquet
