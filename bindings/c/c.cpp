#include <inlay/arrow_c.h>
#include <inlay/c.h>
#include <inlay/dataset.h>

#include <exception>

#include "base/fail.h"
#include "json_options.h"

namespace inlay::c_api {
namespace {

thread_local std::exception_ptr last_error;  // Keeps `last_message` alive.
thread_local const char* last_message = "";

template <class Action>
int status_of(Action&& action) noexcept {
  try {
    action();
    last_message = "";
    return 0;
  } catch (const std::exception& error) {
    last_error = std::current_exception();
    last_message = error.what();
    return 1;
  }
}

void require(const void* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorKind::misuse, "{} is NULL", name);
}

Scanner open_scanner(const char* source, const char* json) {
  DatasetOptions open;
  ScanOptions scan;
  apply_options(
      json,
      {{"threads", [&](OptionValue value) { open.threads = value.integer(); }},
       {"format", [&](OptionValue value) { open.format = value.text(); }},
       {"partitioning", [&](OptionValue value) { open.partitioning = value.text(); }},
       {"verify_checksums", [&](OptionValue value) { open.verify_checksums = value.flag(); }},
       {"columns", [&](OptionValue value) { scan.columns = value.texts(); }},
       {"filter", [&](OptionValue value) { scan.filter = parse_filter(value.text()); }},
       {"limit", [&](OptionValue value) { scan.limit = value.count(); }},
       {"prune", [&](OptionValue value) { scan.prune = value.flag(); }},
       {"strings", [&](OptionValue value) { scan.strings = parse_string_layout(value.text()); }},
       {"int96_unit", [&](OptionValue value) { scan.int96_unit = value.choice<TimeUnit>({"s", "ms", "us", "ns"}); }}});
  return Dataset::open(std::string(source), open).scan(scan);
}

DatasetWriteOptions write_options(const char* json) {
  DatasetWriteOptions write;
  WriteOptions& parquet = write.parquet;
  write.if_exists = IfExists::replace_file;
  std::optional<bool> keeps_entries;
  apply_options(json, {{"threads", [&](OptionValue value) { write.threads = value.integer(); }},
                       {"format", [&](OptionValue value) { write.format = value.text(); }},
                       {"partition_by", [&](OptionValue value) { write.partition_by = value.texts(); }},
                       {"max_file_bytes", [&](OptionValue value) { write.max_file_bytes = value.count(); }},
                       {"if_exists", [&](OptionValue value) { write.if_exists = parse_if_exists(value.text()); }},
                       {"compression", [&](OptionValue value) { write.compression = parse_compression(value.text()); }},
                       {"compression_level", [&](OptionValue value) { write.compression_level = value.integer(); }},
                       {"encodings", [&](OptionValue value) { parquet.encodings = parse_encodings(value.text()); }},
                       {"dictionary", [&](OptionValue value) { parquet.dictionary = value.flag(); }},
                       {"keep_unused_entries", [&](OptionValue value) { keeps_entries = value.flag(); }},
                       {"row_group_rows", [&](OptionValue value) { parquet.row_group_rows = value.count(); }},
                       {"page_rows", [&](OptionValue value) { parquet.page_rows = value.count(); }},
                       {"page_bytes", [&](OptionValue value) { parquet.page_bytes = value.count(); }},
                       {"page_version",
                        [&](OptionValue value) { parquet.page_version = value.choice<PageVersion>({"v1", "v2"}); }},
                       {"bloom_filters", [&](OptionValue value) { parquet.bloom_filters = value.texts(); }}});
  parquet.keep_unused_entries = keeps_entries.value_or(false);
  // One Arrow file is a copy of the caller's arrays, which Arrow calls equal only if their dictionaries are.
  write.keep_unused_entries = keeps_entries.value_or(write.partition_by.empty());
  return write;
}

}  // namespace
}  // namespace inlay::c_api

using namespace inlay::c_api;

int inlay_read(const char* source, const char* options, ArrowArrayStream* out) {
  return status_of([&] {
    require(out, "the stream");
    *out = {};
    require(source, "the source");
    inlay::export_stream(open_scanner(source, options).stream(), out);
  });
}

int inlay_write(ArrowArrayStream* in, const char* destination, const char* options) {
  return status_of([&] {
    require(in, "the stream");
    const inlay::BatchStream batches = inlay::import_stream(in);
    require(destination, "the destination");
    inlay::write_dataset(*batches, destination, write_options(options));
  });
}

const char* inlay_last_error() { return last_message; }
