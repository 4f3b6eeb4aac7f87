#include <inlay/text_writer.h>

#include <utility>

#include "base/fail.h"
#include "formats/text/write/row_printer.h"
#include "formats/text/write/terminal_text.h"

namespace inlay {
namespace {

std::unique_ptr<text::RowPrinter> printer_for(OutputStream& output, const Schema& schema,
                                              const TextWriteOptions& options) {
  switch (options.style) {
    case TextStyle::jsonl:
    case TextStyle::json: return text::make_json_printer(output, schema, options);
    case TextStyle::table: return text::make_table_printer(output, schema, options);
    default: return text::make_csv_printer(output, schema, options);
  }
}

}  // namespace

struct TextWriter::State {
  std::shared_ptr<OutputStream> output{};
  Schema schema{};
  std::unique_ptr<text::RowPrinter> printer{};
  bool is_closed = false;

  /// A failure leaves part of a batch in the output, which must then never be published.
  template <class Action>
  static void discarding_on_error(TextWriter& writer, Action&& action) {
    if (!writer.state_ || writer.state_->is_closed) fail(ErrorKind::misuse, "the text writer is closed");
    try {
      action();
    } catch (...) {
      writer.discard();
      throw;
    }
  }
};

TextWriter::TextWriter(const std::string& path, const Schema& schema, const TextWriteOptions& options)
    : TextWriter(file_system_for(path, options.file_system)->create(path, {.sync = options.sync}), schema, options) {}

TextWriter::TextWriter(std::shared_ptr<OutputStream> output, const Schema& schema, const TextWriteOptions& options)
    : state_(std::make_unique<State>(State{std::move(output), schema})) {
  State::discarding_on_error(*this, [&] {
    if (options.max_width != 0) state_->output = text::escaping_controls(state_->output);
    state_->printer = printer_for(*state_->output, schema, options);
  });
}

TextWriter::~TextWriter() { discard(); }

void TextWriter::write(const RecordBatch& batch) {
  if (state_ && !state_->is_closed && !(batch.schema() == state_->schema)) {
    fail(ErrorKind::invalid_input, "the batch's schema is not the one that the writer was given");
  }
  State::discarding_on_error(*this, [&] {
    if (batch.num_rows() != 0) state_->printer->print(batch);
  });
}

void TextWriter::close() {
  if (state_ && state_->is_closed) return;
  State::discarding_on_error(*this, [&] {
    state_->printer->finish();
    state_->output->close();
  });
  state_->printer = nullptr;
  state_->output = nullptr;
  state_->is_closed = true;
}

void TextWriter::discard() noexcept {
  if (!state_ || state_->is_closed) return;
  state_->output->discard();
  state_ = nullptr;
}

std::string to_json(const Value& value) {
  ByteVector json;
  ValueFormatter(value.field(), value.array()).append_json(value.row(), json);
  return std::string(text_of(json));
}

}  // namespace inlay
