#pragma once

#include <inlay/file_system.h>
#include <inlay/record_batch.h>

#include <unordered_map>
#include <vector>

#include "formats/ipc/growing_array.h"
#include "formats/ipc/schema.h"

namespace inlay::ipc {

/// A message whose body has not been read yet.
struct Message {
  Verified<flatbuf::Message> header;
  std::shared_ptr<const RandomAccessFile> file;
  ByteRange body;  ///< Lies inside the file.
};

/// Turns the messages behind a schema into validated batches.
class BatchDecoder {
 public:
  /// `columns` are positions in the schema.
  BatchDecoder(NumberedSchema schema, std::vector<std::size_t> columns, int threads, AllocatorPtr allocator);

  /// Of the chosen columns.
  const Schema& schema() const noexcept { return chosen_schema_; }
  bool takes_all_columns() const noexcept { return columns_.size() >= stored_.schema.size(); }

  /// Keeps a dictionary message until a chosen column needs it. Only a stream `may_replace` a dictionary.
  void add_dictionary(Message message, bool may_replace);
  RecordBatch decode(const Message& message);

 private:
  struct Dictionary {
    Field values;
    DictionaryIds ids;  ///< Of the values.
    std::optional<Array> decoded{};
    std::optional<GrowingArray> grown{};  ///< The same values, once a delta has come.
    std::vector<Message> pending{};       ///< What follows `decoded`.
  };
  class BodyReader;

  void register_dictionaries(const DataType& type, const DictionaryIds& ids);
  /// Decodes what is pending for the dictionaries that an array of `type` refers to.
  void decode_pending_dictionaries(const DataType& type, const DictionaryIds& ids);

  NumberedSchema stored_;
  std::vector<std::size_t> columns_;
  Schema chosen_schema_;
  std::unordered_map<std::int64_t, Dictionary> dictionaries_;
  int threads_;
  AllocatorPtr allocator_;
};

}  // namespace inlay::ipc
