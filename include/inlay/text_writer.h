#pragma once

#include <inlay/file_system.h>
#include <inlay/record_batch.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace inlay {

/// The first four convert back to the same values; the last two are for people.
enum class TextStyle {
  csv,    ///< RFC 4180 with `\n` line ends. Null is an empty cell, empty text is `""`, and nested values are JSON.
  tsv,    ///< The same, with tabs.
  jsonl,  ///< A JSON object on each line.
  json,   ///< One JSON array of objects.
  table,  ///< Aligned columns, with control characters escaped.
  spreadsheet,  ///< CSV with a byte-order mark, and an apostrophe before any text that could run as a formula.
};

struct TextWriteOptions {
  TextStyle style = TextStyle::csv;
  bool header = true;  ///< Whether column names come first. JSON always has them.
  /// For CSV, in place of the style's comma or tab. It must be a character that no number or date has.
  std::optional<char> separator{};
  /// For CSV, in place of the empty cell. Text that equals it is quoted, and any other value that does is an error.
  std::string null_text{};
  /// Unless 0, the output is a terminal of this many cells: a table is cut to fit, and every style escapes controls.
  std::size_t max_width = 0;
  bool sync = true;  ///< As in WriteOptions.
  FileSystemPtr file_system{};
  int threads = 0;
  AllocatorPtr allocator{};
};

/// Writes batches as UTF-8 text, formatting them in parallel.
class INLAY_API TextWriter final : public RecordBatchWriter {
 public:
  TextWriter(const std::string& path, const Schema& schema, const TextWriteOptions& options = {});
  TextWriter(std::shared_ptr<OutputStream> output, const Schema& schema, const TextWriteOptions& options = {});
  /// Discards the output unless it was closed.
  ~TextWriter() override;

  /// Throws ErrorKind::invalid_input if the batch has another schema.
  void write(const RecordBatch& batch) override;
  void close() override;
  void discard() noexcept override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A value as the JSON styles write it.
INLAY_API std::string to_json(const Value& value);

}  // namespace inlay
