#pragma once

#include <memory>
#include <variant>

#include "parquet/write/file_writer.h"
#include "source/keys/key.h"

namespace inlay::parquet {

using AnySchema = std::variant<MessageType, Schema>;

/// What every file of a series is written with.
struct FileTemplate {
  AnySchema schema;
  WriteOptions options{};
  /// Encrypts the journal. `encode` needs one if the options encrypt.
  std::optional<source::Key> journal_key{};

  std::unique_ptr<FileWriter> open(const Destination& destination) const;

  /// Keeps the schema, and the options that decide what readers see: `compression`, `metadata`, `arrow_schema`,
  /// `shredding` and `encryption`.
  Buffer encode() const;
  /// `options` supplies the rest, and the keys.
  static FileTemplate decode(const Buffer& bytes, WriteOptions options);
};

}  // namespace inlay::parquet
