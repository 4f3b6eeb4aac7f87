#include <inlay/arrow_c.h>
#include <inlay/c.h>
#include <inlay/compact.h>
#include <inlay/dataset.h>

#include <exception>

#include "base/fail.h"
#include "base/uri.h"
#include "json_options.h"

namespace inlay::c_api {
namespace {

thread_local std::string last_error;
thread_local std::string last_notes;

void keep_notes(const std::vector<std::string>& notes) {
  last_notes.clear();
  for (const std::string& note : notes) last_notes += printable(respell_options(note, Spelling::json)) + '\n';
}

template <class Action>
int status_of(Action&& action) noexcept {
  last_error.clear();
  last_notes.clear();
  try {
    action();
    return 0;
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";  // Short enough to need no memory itself.
  } catch (const std::exception& error) {
    last_error = respell_options(error.what(), Spelling::json);
  }
  return 1;
}

void require(const void* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorKind::misuse, "{} is NULL", name);
}

Settings settings_from(Call call, const char* json) {
  Settings settings{.call = call, .write = {.if_exists = IfExists::replace_file, .keep_unused_entries = true}};
  apply_json_options(json, settings);
  // One Arrow file is a copy of the caller's arrays, which Arrow calls equal only if their dictionaries are. The
  // partitions of a folder are no copy, so they keep unused entries only on request, as Parquet files do.
  DatasetWriteOptions& write = settings.write;
  if (!write.partition_by.empty()) write.keep_unused_entries = write.parquet.keep_unused_entries;
  return settings;
}

BatchStream read_rows(const std::string& source, const char* json) {
  const Job job(settings_from(Call::read, json), Spelling::json,
                [&](const DatasetOptions& options) { return Dataset::open(source, options); });
  const Scanner scanner = job.scan();
  keep_notes(job.notes(scanner));
  return job.stream(scanner, keep_notes);
}

/// A C caller has no summary, so the notes say what a write has removed.
void keep_notes_of_write(std::vector<std::string> notes, const WriteSummary& done, const std::string& destination) {
  for (const FileInfo& file : done.removed) {
    if (file.path != destination) notes.push_back("removed " + without_secrets(file.path));
  }
  keep_notes(notes);
}

void write_rows(BatchStream given, const std::string& destination, const char* json) {
  const Settings settings = settings_from(Call::write, json);
  const BatchStream batches = settings.reshape(std::move(given));
  DatasetWriter writer(destination, batches->schema(), settings.write);
  while (const std::optional<RecordBatch> batch = batches->next()) writer.write(*batch);
  writer.close();
  keep_notes_of_write(writer.notes(), writer.summary(), destination);
}

void compact_folder(const std::string& folder, const char* json) {
  const Settings settings = settings_from(Call::compact, json);
  const CompactSummary done = compact(folder, settings.write, settings.scan.int96_unit);
  keep_notes_of_write(done.notes, done.written, folder);
}

/// Takes over every stream, also after one has failed. A source without a stream gets null.
std::vector<BatchStream> import_streams(std::span<const inlay_source> sources) {
  std::vector<BatchStream> streams(sources.size());
  std::exception_ptr failure;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    try {
      if (sources[i].stream != nullptr) streams[i] = import_stream(sources[i].stream);
    } catch (...) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return streams;
}

NamedSource named_source(const inlay_source& source, RecordBatchReader* stream, const Settings& shared) {
  require(source.name, "a source's name");
  if ((stream == nullptr) == (source.location == nullptr)) {
    fail(ErrorKind::misuse, "the source {} must have either a location or a stream", quote(source.name));
  }
  if (stream != nullptr) return {source.name, Table(*stream)};
  Settings settings{.open = shared.open};
  apply_json_options(source.options, settings);
  if (!settings.bad_rows.empty()) fail(ErrorKind::misuse, "a query's source takes no option `bad_rows`");
  return {source.name, NamedSource::open(source.name, source.location, settings.open).scan(settings.scan)};
}

BatchStream run_query(const char* sql, std::span<const inlay_source> given, std::span<const BatchStream> streams,
                      const char* parameters, const char* json) {
  // A split takes no option that chooses rows, which would be mistaken here for one about the result.
  const Settings settings = settings_from(Call::split, json);
  QueryOptions options{.threads = settings.open.threads, .memory_limit = settings.open.memory_limit};
  apply_json_parameters(parameters, options);
  std::vector<NamedSource> sources;
  std::vector<std::string> notes;
  for (std::size_t i = 0; i < given.size(); ++i) {
    sources.push_back(named_source(given[i], streams[i].get(), settings));
    std::ranges::move(sources.back().rows.notes(), std::back_inserter(notes));
  }
  keep_notes(notes);
  return query(sql, std::move(sources), options);
}

}  // namespace
}  // namespace inlay::c_api

using namespace inlay::c_api;

int inlay_read(const char* source, const char* options, ArrowArrayStream* out) {
  return status_of([&] {
    require(out, "the stream");
    *out = {};
    require(source, "the source");
    inlay::export_stream(read_rows(source, options), out);
  });
}

int inlay_write(ArrowArrayStream* in, const char* destination, const char* options) {
  return status_of([&] {
    require(in, "the stream");
    inlay::BatchStream batches = inlay::import_stream(in);
    require(destination, "the destination");
    write_rows(std::move(batches), destination, options);
  });
}

int inlay_compact(const char* folder, const char* options) {
  return status_of([&] {
    require(folder, "the folder");
    compact_folder(folder, options);
  });
}

int inlay_query(const char* sql, const inlay_source* sources, size_t count, const char* parameters, const char* options,
                ArrowArrayStream* out) {
  return status_of([&] {
    if (out != nullptr) *out = {};
    if (count != 0) require(sources, "the list of sources");
    const std::vector<inlay::BatchStream> streams = import_streams({sources, count});
    require(out, "the stream");
    require(sql, "the SQL");
    inlay::export_stream(run_query(sql, {sources, count}, streams, parameters, options), out);
  });
}

const char* inlay_last_error() { return last_error.c_str(); }

const char* inlay_last_notes() { return last_notes.c_str(); }
