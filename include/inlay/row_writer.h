#pragma once

#include <inlay/detail/row_stage.h>
#include <inlay/record.h>
#include <inlay/record_consumer.h>

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>

namespace inlay {

/// The ways to write one row, which ParquetWriter and RollingWriter share.
///
/// A row with a value that its column cannot hold exactly throws ErrorKind::invalid_input, naming the column. That row,
/// or one whose own code throws, is dropped whole, and the writer goes on.
template <class Writer>
class RowWriter {
 public:
  /// One value for each top-level field, in the schema's order. `std::nullopt` is null.
  template <class... Values>
  void write_row(const Values&... values) {
    stage()->add_row(values...);
  }

  /// One string for each field of a flat schema, converted by the field's type. `std::nullopt` is null, and so is blank
  /// text outside string and binary columns.
  template <detail::Range Cells = std::initializer_list<std::optional<std::string_view>>>
  void write_text_row(const Cells& cells) {
    stage()->add([&](ArrayBuilder& rows) {
      ArrayBuilder* field = detail::fields_for(rows, std::distance(std::begin(cells), std::end(cells)));
      for (const auto& cell : cells) detail::append_cell(*field++, cell);
      detail::StructRow::end(rows);
    });
  }

  /// Calls `produce(RecordConsumer&)` for one record's events. It must not call the writer.
  template <class Produce>
  void write_record(Produce&& produce) {
    stage()->add_events(std::forward<Produce>(produce));
  }

  /// A struct, whose members go to the fields of their names.
  template <Record T>
  void write(const T& record) {
    stage()->add_record(record);
  }

 private:
  friend Writer;
  RowWriter() = default;

  /// Points to the writer's RowStage, and is the caller's alone for as long as it lives.
  auto stage() { return static_cast<Writer*>(this)->take_stage(); }
};

}  // namespace inlay
