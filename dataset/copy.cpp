#include <inlay/dataset.h>

#include <algorithm>

#include "base/fail.h"
#include "columnar/dictionaries.h"
#include "dataset/appended_text.h"
#include "dataset/file_sink.h"
#include "dataset/joining_scan.h"
#include "dataset/memory_limit.h"
#include "dataset/scan_plan.h"
#include "dataset/text_notes.h"
#include "io/locations.h"
#include "io/paths.h"
#include "source/keys/scratch_encryption.h"
#include "source/option_table.h"

namespace inlay {
namespace dataset {
namespace {

void refuse_own_input(std::span<const DataFile> files, const std::string& destination,
                      const DatasetWriteOptions& options) {
  if (destination == "-") return;
  const FileSystemPtr file_system = file_system_for(destination, options.file_system);
  if (!file_system->stat_destination(destination)) return;
  const std::string target = canonical_path(*file_system, destination);
  for (const DataFile& file : files) {
    if (file.pipe || !file.file_system || file.file_system->identity() != file_system->identity()) continue;
    const std::string input = canonical_path(*file_system, file.info.path);
    if (input == target || input.starts_with(join_path(target, ""))) {
      throw Error(ErrorKind::invalid_input, "the output would overwrite the input " + printable(file.info.path),
                  {.file = destination});
    }
  }
}

void refuse_input_folder(ScanPlan::Sources sources, const std::string& destination,
                         const DatasetWriteOptions& options) {
  if (destination == "-") return;
  const FileSystemPtr file_system = file_system_for(destination, options.file_system);
  const bool is_folder = is_folder_destination(destination, options);
  for (const auto& source : sources) {
    const std::optional<std::string> folder = source->folder_holding(*file_system, destination, is_folder);
    if (!folder || (!is_folder && !is_staged(destination, options))) continue;
    throw Error(ErrorKind::invalid_input,
                fmt::format("the output lies in the input {}, which would then have its rows twice; write it "
                            "elsewhere",
                            printable(*folder)),
                {.file = destination});
  }
}

/// An option that reading and writing share, such as `separator`, is meant for the output if no input takes it. Returns
/// the source without such options.
std::shared_ptr<const Source> hand_options_to_output(const std::shared_ptr<const Source>& source,
                                                     const std::string& destination, DatasetWriteOptions& write) {
  const FileFormatPtr output = output_format(destination, write);
  DatasetOptions open = source->options();
  std::vector<FileFormatPtr> inputs;
  const auto hand_over = [&](const OptionValues::value_type& option) {
    Settings settings{.call = Call::write, .write = write};
    const bool is_shared = std::ranges::count(settings.options(), option.first, &Option::name) != 0;
    if (!is_shared || !is_option_of({&output, 1}, Call::write, option.first)) return false;
    for (const DataFile& file : inputs.empty() ? source->all_files() : std::vector<DataFile>()) {
      if (file.has_format()) inputs.push_back(file.format());
    }
    if (is_option_of(inputs, Call::read, option.first)) return false;
    settings.set(option.first, option.second);
    write = settings.write;
    return true;
  };
  return std::erase_if(open.format_options, hand_over) == 0 ? source : source->with_options(std::move(open));
}

std::shared_ptr<const Source> sharing_memory_limit(const std::shared_ptr<const Source>& source,
                                                   const DatasetWriteOptions& write) {
  if (!write.memory_limit) return source;
  DatasetOptions open = source->options();
  open.allocator = write.allocator;
  return source->with_options(std::move(open));
}

/// The source of a copy that has not been told whether to encrypt refuses encrypted files.
std::shared_ptr<const Source> keeping_secrets(const std::shared_ptr<const Source>& source,
                                              const DatasetWriteOptions& write) {
  if (!encryption_of(write).for_inputs().refuse) return source;
  DatasetOptions open = source->options();
  open.decryption.refuse = true;
  return source->with_options(std::move(open));
}

std::optional<std::uint64_t> total_bytes_of(std::span<const DataFile> files) {
  std::uint64_t bytes = 0;
  for (const DataFile& file : files) {
    if (file.pipe || !file.database.empty()) return std::nullopt;
    bytes += file.info.size;
  }
  return bytes;
}

/// Writers store an ordered dictionary whole, with the values of the rows that a copy leaves out. So this drops those,
/// and calls a dictionary ordered only if the first rows use all of it.
class PartialRows final : public RecordBatchReader {
 public:
  PartialRows(RecordBatchReader& rows, AllocatorPtr allocator)
      : rows_(rows),
        allocator_(std::move(allocator)),
        first_(rows.next()),
        schema_(first_ ? without_partial_orders(rows.schema(), *first_) : rows.schema()) {}

  const Schema& schema() const noexcept override { return schema_; }
  std::optional<RecordBatch> next() override {
    const std::optional<RecordBatch> batch = first_ ? std::exchange(first_, std::nullopt) : rows_.next();
    return batch ? std::optional(without_unused_ordered_entries(with_orders_of(schema_, *batch), allocator_))
                 : std::nullopt;
  }

 private:
  RecordBatchReader& rows_;
  AllocatorPtr allocator_;
  std::optional<RecordBatch> first_;
  Schema schema_;
};

/// Such output can be begun again, since nobody has seen its first rows.
bool shows_rows_at_once(const std::string& destination, const DatasetWriteOptions& options) {
  return is_folder_destination(destination, options) || is_staged(destination, options);
}

bool would_keep_dropped_values(const Schema& schema, const std::string& destination, const CopyOptions& options) {
  const bool is_asked_to = keeps_unused_entries(*output_format(destination, options.write), options.write);
  return chooses_rows(options.scan) && !is_asked_to && has_ordered_dictionary(schema);
}

/// Copies a planned scan. Borrows the constructor's arguments.
class Copy {
 public:
  Copy(ScanPlan& plan, const AppendedText& appended, const std::string& destination, const CopyOptions& options)
      : plan_(plan),
        appended_(appended),
        destination_(destination),
        options_(options),
        output_traits_(output_format(destination, options.write)->traits()) {
    std::vector<DataFile> files;
    for (const PlannedFragment& planned : plan.fragments()) std::ranges::copy(planned.files, std::back_inserter(files));
    refuse_own_input(files, destination, options.write);
    if (plan.schema().size() == 0 && output_traits_.needs_columns && !files.empty() && files[0].is_text()) {
      throw Error(ErrorKind::invalid_input, "the input has no columns; option `schema_file` can give them",
                  files[0].place());
    }
    summary_.total_bytes = total_bytes_of(files);
  }

  /// Text is converted with the types of its first rows, and again in the rare case that a later row changes them.
  CopySummary run() && {
    std::optional<DatasetWriter> writer;
    do {
      write_rows(writer);
    } while (plan_.revise());
    if (!plan_.picks_by_position()) summary_.bytes_read = summary_.total_bytes.value_or(summary_.bytes_read);
    summary_.text = plan_.text_summary();
    refuse_if_all_rows_are_bad(summary_.text);
    appended_.refuse_left_out_columns(summary_.text);
    const bool regroups_rows = is_folder_destination(destination_, options_.write) || !options_.write.sort_by.empty();
    if (!output_traits_.is_text) plan_.note_lost_row_labels(regroups_rows);
    summary_.notes = plan_.notes();
    // This comes last, so that a copy which throws has published nothing.
    writer->close();
    summary_.written = writer->summary();
    std::ranges::move(writer->notes(), std::back_inserter(summary_.notes));
    return std::move(summary_);
  }

 private:
  /// Discards what `writer` holds, and starts it anew.
  void write_rows(std::optional<DatasetWriter>& writer) {
    const std::unique_ptr<Scan> scan = stream_joined(
        plan_, shows_rows_at_once(destination_, options_.write) ? Delivery::all_at_once : Delivery::as_they_come);
    std::optional<PartialRows> partial;
    if (would_keep_dropped_values(scan->schema(), destination_, options_)) {
      partial.emplace(*scan, options_.write.allocator);
    }
    RecordBatchReader& rows = partial ? static_cast<RecordBatchReader&>(*partial) : *scan;
    writer.emplace(destination_, rows.schema(), options_.write);
    while (const std::optional<RecordBatch> batch = rows.next()) {
      writer->write(*batch);
      appended_.refuse_left_out_columns(plan_.text_summary());
      if (!options_.on_progress) continue;
      update_summary(*scan, *writer);
      options_.on_progress(summary_);
    }
    update_summary(*scan, *writer);
  }

  void update_summary(const Scan& scan, const DatasetWriter& writer) {
    summary_.written = writer.summary();
    summary_.scanned = scan.stats();
    summary_.bytes_read = summary_.scanned.bytes_read + summary_.scanned.bytes_skipped;
  }

  ScanPlan& plan_;
  const AppendedText& appended_;
  const std::string& destination_;
  const CopyOptions& options_;
  FormatTraits output_traits_;
  CopySummary summary_;
};

}  // namespace
}  // namespace dataset

CopySummary Dataset::copy_to(const std::string& destination, const CopyOptions& given) const {
  CopyOptions options = given;
  const auto scratch_encryption = source::encrypt_scratch_files(dataset::encryption_of(options.write));
  const bool is_folder = dataset::is_folder_destination(destination, options.write);
  // Replacing a folder also removes the files that the filter leaves out, so all files are checked.
  if (is_folder) {
    check_destination(destination, options.write);
  } else {
    dataset::refuse_input_folder(sources_, destination, options.write);
  }
  dataset::AppendedText appended(destination, options);
  options.write.allocator = dataset::within_limit(options.write.allocator, options.write.memory_limit);
  Sources prepared;
  for (const auto& given_source : sources_) {
    const auto source = dataset::hand_options_to_output(dataset::keeping_secrets(given_source, options.write),
                                                        destination, options.write);
    prepared.push_back(appended.prepare(dataset::sharing_memory_limit(source, options.write)));
  }
  // A filter or a limit would act on types that may yet change, and only a staged file can be begun again.
  const ScanOptions& scan = options.scan;
  const bool can_restart = dataset::shows_rows_at_once(destination, options.write);
  const bool may_revise = scan.columns.empty() && scan.drop.empty() && !dataset::chooses_rows(scan) && !is_folder &&
                          options.write.if_exists != IfExists::append && can_restart;
  const std::shared_ptr<dataset::ScanPlan> plan = dataset::plan_current_files(prepared, scan, may_revise);
  const auto copy = [&](dataset::ScanPlan& files) {
    return dataset::Copy(files, appended, destination, options).run();
  };
  return can_restart ? dataset::run_on_current_files(plan, copy) : copy(*plan);
}

void Dataset::check_destination(const std::string& destination, const DatasetWriteOptions& options) const {
  dataset::refuse_input_folder(sources_, destination, options);
  for (const auto& source : sources_) dataset::refuse_own_input(source->all_files(), destination, options);
}

}  // namespace inlay
