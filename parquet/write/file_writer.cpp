#include "parquet/write/file_writer.h"

#include <inlay/parquet_schema.h>

#include <algorithm>
#include <exception>

#include "base/fail.h"
#include "parquet/format/sorting_columns.h"
#include "parquet/write/category_types.h"
#include "parquet/write/footer_metadata.h"
#include "parquet/write/kept_secrets.h"
#include "parquet/write/leaf_check.h"
#include "parquet/write/row_group_cutter.h"
#include "parquet/write/schema_match.h"
#include "parquet/write/source_file.h"
#include "parquet/write/variant_columns.h"

namespace inlay::parquet {
namespace {

/// What a writer settles before it creates anything.
struct FileLayout {
  MessageType message_type;
  Schema schema;
  FooterMetadata footer;
  std::optional<SourceFile> appended_to{};
};

std::optional<SourceFile> open_for_appending(const Destination& destination, const WriteOptions& options) {
  if (!options.append) return {};
  const auto* path = std::get_if<std::string>(&destination);
  if (path == nullptr) fail(ErrorKind::invalid_input, "only a file at a path can be appended to");
  const FileSystemPtr files = file_system_for(*path, options.file_system);
  if (!files->stat_destination(*path)) return {};
  SourceFile old(files->open(*path), options.limits, options.allocator, options.encryption.for_inputs());
  check_stays_encrypted(old, options.encryption);
  check_hides_variant_keys(old, options.encryption);
  return old;
}

FooterMetadata footer_for_appending(const SourceFile& old, const Schema& rows) {
  FooterMetadata footer(old);
  in_file(old.file().name(), [&] { footer.append_rows(rows); });
  return footer;
}

FileLayout lay_out(const Destination& destination, const MessageType& schema, const WriteOptions& options,
                   const Metadata& entries) {
  const Schema columns = to_arrow_schema(schema);
  const Schema rows = entries.empty() ? columns : Schema({columns.fields().begin(), columns.fields().end()}, entries);
  std::optional<SourceFile> old = open_for_appending(destination, options);
  if (!old) return {schema, columns, FooterMetadata(stored_form(rows, schema), false)};
  at_place([&] { return Place{.file = old->file().name()}; }, [&] { old->check_accepts(schema); });
  return {old->schema(), variant::unshredded(schema_of(old->fields())), footer_for_appending(*old, rows),
          std::move(old)};
}

/// A file that is appended to keeps its own Parquet schema, which may store the same fields in another way.
FileLayout lay_out(const Destination& destination, const Schema& schema, const WriteOptions& options) {
  if (std::optional<SourceFile> old = open_for_appending(destination, options)) {
    at_place(
        [&] { return Place{.file = old->file().name()}; },
        [&] { check_same_meaning(old->fields(), bind_fields(old->schema(), stored_form(schema, old->schema()))); });
    return {old->schema(), variant::unshredded(schema), footer_for_appending(*old, schema), std::move(old)};
  }
  const MessageType stored = to_message_type(schema, options.limits);
  return {stored, variant::unshredded(schema), FooterMetadata(stored_form(schema, stored), options.arrow_schema)};
}

std::shared_ptr<OutputStream> open_output(Destination destination, const FileLayout& layout,
                                          const WriteOptions& options) {
  if (auto* stream = std::get_if<std::shared_ptr<OutputStream>>(&destination)) {
    if (!*stream) fail(ErrorKind::misuse, "the output stream is null");
    return std::move(*stream);
  }
  const std::string& path = std::get<std::string>(destination);
  CreateOptions create{.recoverable = true, .sync = options.sync};
  if (!options.replace) create.expected_version = "";
  // Of two writers that append at once, the second to close fails rather than drop the rows of the first.
  if (options.append) create.expected_version = layout.appended_to ? layout.appended_to->file().version() : "";
  return file_system_for(path, options.file_system)->create(path, create);
}

std::vector<ColumnPlan> plan_within(const MemoryBudget& budget, const MessageType& schema,
                                    const CategoryTypes& categories, const WriteOptions& options) {
  std::vector<ColumnPlan> plans = plan_columns(schema, options);
  for (ColumnPlan& plan : plans) plan.page_bytes = std::min(plan.page_bytes, budget.max_page_bytes());
  categories.prepare(plans);
  return plans;
}

}  // namespace

class FileWriter::State {
 public:
  State(Destination destination, FileLayout layout, const WriteOptions& options)
      : message_type(layout.message_type),
        schema(layout.schema),
        budget(options),
        stored_schema(stored_form(schema, message_type)),
        categories(layout.appended_to ? schema_of(layout.appended_to->fields()) : stored_schema),
        plans(plan_within(budget, message_type, categories, options)),
        cutter(plans, budget, options),
        limits_(options.limits),
        sorting_columns_(plan_sorting_columns(message_type, options)),
        order_check_(claimed_order(sorting_columns_, message_type, schema)),
        footer_(std::move(layout.footer)),
        fields_(bind_fields(message_type, stored_schema)),
        variants_(message_type, options.limits, budget.allocator(), cutter.threads()),
        is_recoverable_(std::holds_alternative<std::string>(destination)),
        encryptor_(FileEncryptor::create(options.encryption, message_type)),
        assembler_(open_output(std::move(destination), layout, options), FileProgress(budget.allocator(), encryptor_),
                   budget.allocator()) {
    try {
      footer_.keep_secrets(encryptor_.get(), message_type);
      for (const auto& [key, value] : options.metadata) set_metadata(key, value);
      // A sample would put the keys of encrypted values in the schema, which more people can read.
      const bool may_sample = options.shredding && !layout.appended_to && !encryptor_;
      if (may_sample && !variants_.empty()) options_for_shredding_ = options;
      if (!layout.appended_to) return;
      categories.note_file(*layout.appended_to);
      update_footer_fields();
      assembler_.set_copied_row_groups(layout.appended_to->row_group_count());
      layout.appended_to->copy_to(assembler_, true);
    } catch (...) {
      discard();
      throw;
    }
  }

  void write(const RecordBatch& given, bool is_checked) {
    guarded([&] {
      if (assembler_.output().is_sent()) wait_for_output();
    });
    const RecordBatch batch = at_place([&] { return place(); }, [&] { return shred_variants(given, is_checked); });
    const std::vector<LeafSource> sources =
        at_place([&] { return place(); }, [&] { return accept(batch, is_checked); });
    at_place([&] { return place(); }, [&] { check_order(batch); });
    guarded([&] {
      categories.note_batch(sources);
      footer_.note_values(batch);
      cutter.append(sources, batch.num_rows(),
                    [&](EncodedRowGroup& group) { write_row_group(group, is_recoverable_, sending_threads(group)); });
      if (!writes_behind) wait_for_output();
    });
    rows_written += batch.num_rows();
  }

  void check_values(const RecordBatch& given) const {
    const RecordBatch batch = variants_.shred(variants_.accept(given, 0, false));
    const std::vector<FieldNode> fields = bind_fields(message_type, batch.schema());
    check_same_meaning(fields_, fields);
    std::vector<LeafSource> sources = leaf_sources(fields, batch);
    for (std::size_t column = 0; column < sources.size(); ++column) {
      DictionaryWatch dictionary;
      check_leaf(sources[column], dictionary, plans[column], limits_, 1, {});
    }
  }

  void wait_for_pages() {
    guarded([&] {
      cutter.wait_for_pages();
      wait_for_output();
    });
  }

  void end_row_group(bool syncs) {
    guarded([&] {
      if (std::optional<EncodedRowGroup> group = cutter.end_row_group()) write_row_group(*group, is_recoverable_, 1);
      wait_for_output();
      if (syncs) assembler_.output().sync();
    });
  }

  void set_metadata(std::string key, std::string value) {
    check_open();
    footer_.set(std::move(key), std::move(value));
  }

  void close() {
    if (phase_ == Phase::closed) return;
    guarded([&] {
      // The footer follows at once, so the last row group needs no frame, and a file with one row group has none.
      // Recovery checks an encrypted one only by its frame.
      const bool is_framed = is_recoverable_ && encryptor_;
      if (std::optional<EncodedRowGroup> group = cutter.end_row_group()) write_row_group(*group, is_framed, 1);
      wait_for_output();
      footer_.finish(assembler_.progress().rows, assembler_.progress().row_groups.size());
      update_footer_fields();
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

  std::uint64_t bytes_written() const noexcept { return assembler_.progress().size; }

  MessageType message_type;
  const Schema schema;
  const MemoryBudget budget;
  Schema stored_schema;  ///< `schema` with its Variants shredded.
  CategoryTypes categories;
  std::vector<ColumnPlan> plans;
  RowGroupCutter cutter;
  std::uint64_t rows_written = 0;
  std::size_t row_groups_written = 0;
  std::uint64_t rows_in_row_groups = 0;
  bool writes_behind = false;
  bool forgives_disorder = false;

 private:
  enum class Phase { open, failed, closed, discarded };

  Place place() const { return {.file = assembler_.name()}; }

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
      try {
        wait_for_output();
      } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to tell.
      }
      throw;
    }
  }

  /// A row group goes to its file while the next is encoded, unless a budget needs its memory for that. A caller's own
  /// stream is used only on the caller's thread.
  int sending_threads(const EncodedRowGroup& group) const noexcept {
    return budget.is_limited() || !is_recoverable_ ? 1 : threads_for(group.size(), 1, cutter.threads());
  }

  void wait_for_output() {
    if (!is_sending_row_group_) return;
    is_sending_row_group_ = false;
    assembler_.output().wait();
    ++row_groups_written;
    rows_in_row_groups += rows_being_sent_;
  }

  /// The first rows are the sample that decides the shredding.
  RecordBatch shred_variants(const RecordBatch& given, bool is_checked) {
    const RecordBatch accepted = variants_.accept(given, rows_written, is_checked);
    if (options_for_shredding_ && given.num_rows() != 0) {
      const WriteOptions options = std::exchange(options_for_shredding_, std::nullopt).value();
      if (const auto shredded = variants_.choose_shredding(accepted)) guarded([&] { plan_anew(*shredded, options); });
    }
    return variants_.shred(accepted);
  }

  /// Brings everything that counts columns in line with a schema that has more of them.
  void plan_anew(const MessageType& shredded, const WriteOptions& options) {
    assert(rows_written == 0);
    message_type = shredded;
    stored_schema = stored_form(schema, message_type);
    categories = CategoryTypes(stored_schema);
    plans = plan_within(budget, message_type, categories, options);
    cutter.set_plans(plans);
    sorting_columns_ = plan_sorting_columns(message_type, options);
    footer_.set_fields({stored_schema.fields().begin(), stored_schema.fields().end()});
    fields_ = bind_fields(message_type, stored_schema);
    other_schema_.reset();
    variants_ = VariantColumns(message_type, limits_, budget.allocator(), cutter.threads());
  }

  std::span<const FieldNode> fields_for(const Schema& given) {
    if (given == stored_schema) return fields_;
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
    footer_.accept_batch(batch.schema());
    if (is_checked) {
      for (LeafSource& source : sources) source.measure_strings();
      return sources;
    }
    const std::size_t rough_size = batch.num_rows() * sources.size();
    dictionaries_.resize(sources.size());
    try {
      parallel_for(sources.size(), threads_for(rough_size, sources.size(), cutter.threads()), [&](std::size_t column) {
        check_leaf(sources[column], dictionaries_[column], plans[column], limits_, cutter.threads(),
                   budget.allocator());
      });
    } catch (const Error& error) {
      Place where = error.place();
      if (where.row) *where.row += static_cast<std::int64_t>(rows_written);
      throw Error(error.kind(), error.message(), std::move(where));
    }
    return sources;
  }

  /// The order is a claim about each row group by itself.
  void check_order(const RecordBatch& batch) {
    if (!order_check_) return;
    if (cutter.rows_buffered() == 0) order_check_->restart();
    const std::optional<std::size_t> row = order_check_->add(batch, budget.allocator());
    if (!row) return;
    if (!forgives_disorder) {
      throw Error(ErrorKind::invalid_input, order_check_->describe_fault() + "; option `sort_by` sorts them",
                  {.row = static_cast<std::int64_t>(rows_written + *row)});
    }
    order_check_.reset();
    sorting_columns_.clear();
  }

  void update_footer_fields() {
    categories.amend(footer_);
    if (const std::optional<Metadata> entries = footer_.take_if_changed()) {
      assembler_.set_footer_fields({message_type, *entries});
    }
  }

  /// It counts as written after the next `wait_for_output`.
  void write_row_group(EncodedRowGroup& group, bool is_framed, int threads) {
    wait_for_output();
    categories.note_row_group(group);
    update_footer_fields();
    assembler_.add_chunks(group.chunks, is_framed, cutter.threads());
    assembler_.end_row_group(group.rows, sorting_columns_, threads);
    is_sending_row_group_ = true;
    rows_being_sent_ = group.rows;
  }

  const Limits limits_;
  std::vector<thrift::SortingColumn> sorting_columns_;
  std::optional<compute::OrderCheck> order_check_;
  FooterMetadata footer_;
  std::vector<DictionaryWatch> dictionaries_;  // For each column.
  std::vector<FieldNode> fields_;
  VariantColumns variants_;
  std::optional<WriteOptions> options_for_shredding_;  ///< Kept until that has been chosen.
  std::optional<Schema> other_schema_;                 ///< That of the latest batch whose types differed from `schema`.
  std::vector<FieldNode> other_fields_;
  const bool is_recoverable_;
  bool is_sending_row_group_ = false;
  std::size_t rows_being_sent_ = 0;
  Phase phase_ = Phase::open;
  std::exception_ptr failure_;
  const FileEncryptorPtr encryptor_;
  FileAssembler assembler_;  ///< Last, so that nothing is created for options that are refused.
};

FileWriter::FileWriter(Destination destination, const MessageType& schema, const WriteOptions& options,
                       const Metadata& entries) {
  FileLayout layout = lay_out(destination, schema, options, entries);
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

void FileWriter::write_behind() noexcept { state_->writes_behind = true; }
void FileWriter::forgive_disorder() noexcept { state_->forgives_disorder = true; }
void FileWriter::check_values(const RecordBatch& batch) const { state_->check_values(batch); }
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
std::uint64_t FileWriter::rows_in_row_groups() const noexcept { return state_->rows_in_row_groups; }
std::size_t FileWriter::rows_buffered() const noexcept { return state_->cutter.rows_buffered(); }
std::size_t FileWriter::rows_until_row_group_ends() const noexcept { return state_->cutter.rows_left(); }
std::uint64_t FileWriter::bytes_written() const noexcept { return state_->bytes_written(); }
std::size_t FileWriter::bytes_buffered() const noexcept { return state_->cutter.bytes_buffered(); }

}  // namespace inlay::parquet
