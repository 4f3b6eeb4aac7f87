#include "formats/ipc/batch_decoder.h"

#include <algorithm>

#include "base/tasks.h"
#include "base/words.h"
#include "columnar/layouts.h"
#include "columnar/validate.h"
#include "compression/codec.h"
#include "metadata/schema_metadata.h"

namespace inlay::ipc {
namespace {

/// A smaller body is read in one piece and decoded by one thread.
constexpr std::size_t large_body_bytes = std::size_t{128} << 10;

/// Where an array starts in each of a batch's lists.
struct Position {
  std::size_t node = 0;
  std::size_t buffer = 0;
  std::size_t view_array = 0;
};

/// Some of a body, from `offset` on.
struct BodyPart {
  Buffer bytes;
  std::size_t offset = 0;
};

const Codec* codec_of(const Message& message, const flatbuf::RecordBatch& batch) {
  if (const flatbuf::BodyCompression* compression = batch.compression()) {
    if (compression->method() != 0 || (compression->codec() != flatbuf::CompressionType::LZ4_FRAME &&
                                       compression->codec() != flatbuf::CompressionType::ZSTD)) {
      fail(ErrorKind::unsupported, "the Arrow data is compressed in an unknown way");
    }
    return &Codec::get(compression->codec() == flatbuf::CompressionType::ZSTD ? BlockFormat::zstd
                                                                              : BlockFormat::lz4_frame);
  }
  // Arrow 0.17, which brought Feather 2, named the codec in the message's key-value pairs.
  const auto* pairs = message.header->custom_metadata();
  for (std::size_t i = 0; i < size_of(pairs); ++i) {
    if (view_of(pairs->Get(i)->key()) != "ARROW:experimental_compression") continue;
    const bool is_zstd = equal_ignoring_case(view_of(pairs->Get(i)->value()), "zstd");
    return &Codec::get(is_zstd ? BlockFormat::zstd : BlockFormat::lz4_frame);
  }
  return nullptr;
}

}  // namespace

/// Decodes the arrays of one record batch or dictionary batch.
class BatchDecoder::BodyReader {
 public:
  BodyReader(const BatchDecoder& decoder, const Message& message, const flatbuf::RecordBatch& batch)
      : decoder_(decoder), message_(message), batch_(batch), codec_(codec_of(message, batch)) {
    if (batch.length() < 0) fail(ErrorKind::corrupt, "a batch cannot have {} rows", batch.length());
    check_buffer_ranges();
  }

  /// The `chosen` ones of `fields`, which are all that the batch holds.
  std::vector<Array> read(std::span<const Field> fields, std::span<const DictionaryIds> ids,
                          std::span<const std::size_t> chosen) const {
    const std::vector<Position> starts = locate(fields);
    std::vector<ByteRange> ranges;
    for (const std::size_t field : chosen) ranges.push_back(range_between(starts[field], starts[field + 1]));
    const std::vector<BodyPart> early = read_early(ranges);

    std::vector<Array> arrays(chosen.size());
    const bool is_large = message_.body.length >= (codec_ != nullptr ? large_body_bytes / 8 : large_body_bytes);
    parallel_for(chosen.size(), is_large ? decoder_.threads_ : 1, [&](std::size_t i) {
      const Field& field = fields[chosen[i]];
      const BodyPart part = early.empty() ? read_part(ranges[i]) : early[i];
      Position position = starts[chosen[i]];
      arrays[i] = in_column(field.name, [&] { return read_array(field.type, ids[chosen[i]], part, position); });
    });
    return arrays;
  }

 private:
  flatbuf::Buffer buffer_at(std::size_t index) const { return element_of(batch_.buffers(), index); }

  void check_buffer_ranges() const {
    std::size_t left = message_.body.length;
    for (std::size_t i = 0; i < size_of(batch_.buffers()); ++i) {
      const auto offset = static_cast<std::size_t>(buffer_at(i).offset());
      const auto length = static_cast<std::size_t>(buffer_at(i).length());
      if (length > left || (length != 0 && offset > message_.body.length - length)) {
        fail(ErrorKind::corrupt, "buffer {} does not fit in its message's body", i);
      }
      left -= length;
    }
  }

  std::size_t count_variadic_buffers(std::size_t view_array) const {
    if (view_array < size_of(batch_.variadic_buffer_counts())) {
      const auto count = static_cast<std::size_t>(element_of(batch_.variadic_buffer_counts(), view_array));
      if (count <= size_of(batch_.buffers())) return count;
    }
    fail(ErrorKind::corrupt, "a view array has a wrong count of buffers");
  }

  /// An array's buffers besides its validity. For a view array, this advances `position.view_array`.
  std::size_t count_buffers(const DataType& type, Position& position) const {
    return buffer_count(type.layout()) +
           (type.layout() == Layout::views ? count_variadic_buffers(position.view_array++) : 0);
  }

  void skip(const DataType& type, Position& position) const {
    ++position.node;
    if (type.id() != TypeId::null) position.buffer += 1 + count_buffers(type, position);
    for (const Field& child : type.fields()) skip(child.type, position);
  }

  /// Where each field starts, and where the last ends.
  std::vector<Position> locate(std::span<const Field> fields) const {
    std::vector<Position> starts(1);
    for (const Field& field : fields) {
      Position next = starts.back();
      skip(field.type, next);
      starts.push_back(next);
    }
    if (starts.back().node != size_of(batch_.nodes()) || starts.back().buffer != size_of(batch_.buffers())) {
      fail(ErrorKind::corrupt, "a batch lists {} arrays and {} buffers, and its schema needs {} and {}",
           size_of(batch_.nodes()), size_of(batch_.buffers()), starts.back().node, starts.back().buffer);
    }
    return starts;
  }

  /// What the buffers between two positions span of the body.
  ByteRange range_between(Position first, Position end) const {
    std::size_t low = message_.body.length;
    std::size_t high = 0;
    for (std::size_t i = first.buffer; i < end.buffer; ++i) {
      if (buffer_at(i).length() == 0) continue;
      low = std::min<std::size_t>(low, buffer_at(i).offset());
      high = std::max<std::size_t>(high, buffer_at(i).offset() + buffer_at(i).length());
    }
    return low < high ? ByteRange{low, high - low} : ByteRange{};
  }

  BodyPart read_part(ByteRange range) const {
    return {message_.file->read({message_.body.offset + range.offset, range.length}, decoder_.allocator_),
            range.offset};
  }

  /// A part for each range, or none if each column should read its own and validate it while it is in the cache.
  std::vector<BodyPart> read_early(std::span<const ByteRange> ranges) const {
    std::size_t total = 0;
    for (const ByteRange& range : ranges) total += range.length;
    const bool is_remote = message_.file->is_remote();
    if (message_.body.length < large_body_bytes || total > message_.body.length ||
        (is_remote && decoder_.takes_all_columns())) {
      return std::vector<BodyPart>(ranges.size(), read_part({0, message_.body.length}));
    }
    if (!is_remote) return {};
    std::vector<ByteRange> places(ranges.begin(), ranges.end());
    for (ByteRange& range : places) range.offset += message_.body.offset;
    std::vector<BodyPart> parts;
    for (Buffer& bytes : message_.file->read_ranges(places, decoder_.allocator_)) {
      parts.push_back({std::move(bytes), ranges[parts.size()].offset});
    }
    return parts;
  }

  Buffer read_buffer(const BodyPart& part, std::size_t index) const {
    if (buffer_at(index).length() == 0) return {};
    Buffer stored = part.bytes.slice(buffer_at(index).offset() - part.offset, buffer_at(index).length());
    if (codec_ == nullptr) return stored;
    if (stored.size() < sizeof(std::int64_t)) fail(ErrorKind::corrupt, "a compressed buffer is cut short");
    const auto size = load<std::int64_t>(stored.data());
    stored = stored.slice(sizeof(size), stored.size() - sizeof(size));
    if (size == -1) return stored;
    codec_->check_claimed_size(stored.bytes(), size);
    ByteVector uncompressed(size, decoder_.allocator_);
    codec_->decompress(stored.bytes(), uncompressed);
    return uncompressed.finish();
  }

  Array read_array(const DataType& type, const DictionaryIds& ids, const BodyPart& part, Position& position) const {
    const flatbuf::FieldNode node = element_of(batch_.nodes(), position.node++);
    ArrayParts parts{.type = type, .length = static_cast<std::size_t>(node.length()), .null_count = node.null_count()};
    if (type.id() != TypeId::null) {
      if (node.null_count() != 0) parts.validity = read_buffer(part, position.buffer);
      ++position.buffer;
      for (std::size_t left = count_buffers(type, position); left != 0; --left) {
        parts.buffers.push_back(read_buffer(part, position.buffer++));
      }
    }
    for (std::size_t i = 0; i < type.fields().size(); ++i) {
      parts.children.push_back(read_array(type.fields()[i].type, ids.children[i], part, position));
    }
    if (type.id() == TypeId::dictionary) {
      // A dictionary may come late if the rows before it are all null.
      const std::optional<Array>& values = decoder_.dictionaries_.at(ids.id).decoded;
      parts.children.push_back(values ? *values : Array::nulls(type.value_type(), 0));
    }
    Array array(std::move(parts));
    validate_top_level(array);
    return array;
  }

  const BatchDecoder& decoder_;
  const Message& message_;
  const flatbuf::RecordBatch& batch_;
  const Codec* codec_;
};

BatchDecoder::BatchDecoder(NumberedSchema schema, std::vector<std::size_t> columns, int threads, AllocatorPtr allocator)
    : stored_(std::move(schema)), columns_(std::move(columns)), threads_(threads), allocator_(std::move(allocator)) {
  std::vector<Field> fields;
  fields.reserve(columns_.size());
  for (const std::size_t column : columns_) fields.push_back(stored_.schema[column]);
  const bool has_all = std::ranges::equal(fields, stored_.schema.fields());
  chosen_schema_ = has_all ? stored_.schema : metadata::for_other_columns(std::move(fields), stored_.schema.metadata());
  for (std::size_t i = 0; i < stored_.ids.size(); ++i) register_dictionaries(stored_.schema[i].type, stored_.ids[i]);
}

void BatchDecoder::register_dictionaries(const DataType& type, const DictionaryIds& ids) {
  const DataType& values = type.value_type();
  for (std::size_t i = 0; i < ids.children.size(); ++i) register_dictionaries(values.fields()[i].type, ids.children[i]);
  if (type.id() != TypeId::dictionary) return;
  // Fields may share a dictionary. That they agree on its type also keeps one from containing itself.
  if (dictionaries_.emplace(ids.id, Dictionary{{.type = values}, ids}).first->second.values.type != values) {
    fail(ErrorKind::corrupt, "dictionary {} has two types", ids.id);
  }
}

void BatchDecoder::add_dictionary(Message message, bool may_replace) {
  const flatbuf::DictionaryBatch* batch = message.header->header_as_DictionaryBatch();
  if (batch == nullptr || batch->data() == nullptr) fail(ErrorKind::corrupt, "a dictionary's message is damaged");
  const auto found = dictionaries_.find(batch->id());
  if (found == dictionaries_.end()) fail(ErrorKind::corrupt, "no column uses dictionary {}", batch->id());
  Dictionary& dictionary = found->second;
  const bool exists = dictionary.decoded || !dictionary.pending.empty();
  if (batch->is_delta() && !exists) fail(ErrorKind::corrupt, "dictionary {} grows before it is given", batch->id());
  if (!batch->is_delta()) {
    if (exists && !may_replace) fail(ErrorKind::corrupt, "dictionary {} is given twice", batch->id());
    dictionary.decoded.reset();
    dictionary.grown.reset();
    dictionary.pending.clear();
  }
  dictionary.pending.push_back(std::move(message));
}

void BatchDecoder::decode_pending_dictionaries(const DataType& type, const DictionaryIds& ids) {
  for (std::size_t i = 0; i < type.fields().size(); ++i)
    decode_pending_dictionaries(type.fields()[i].type, ids.children[i]);
  if (type.id() != TypeId::dictionary) return;
  Dictionary& dictionary = dictionaries_.at(ids.id);
  if (dictionary.pending.empty()) return;
  decode_pending_dictionaries(dictionary.values.type, dictionary.ids);
  for (const Message& message : dictionary.pending) {
    const BodyReader body(*this, message, *message.header->header_as_DictionaryBatch()->data());
    const std::size_t only = 0;
    const Array entries = body.read({&dictionary.values, 1}, {&dictionary.ids, 1}, {&only, 1})[0];
    if (!dictionary.decoded) {
      dictionary.decoded = entries;
      continue;
    }
    if (!dictionary.grown) dictionary.grown.emplace(dictionary.values.type, allocator_).append(*dictionary.decoded);
    dictionary.grown->append(entries);
  }
  if (dictionary.grown) dictionary.decoded = dictionary.grown->array();
  dictionary.pending.clear();
}

RecordBatch BatchDecoder::decode(const Message& message) {
  const flatbuf::RecordBatch* batch = message.header->header_as_RecordBatch();
  if (batch == nullptr) fail(ErrorKind::corrupt, "a message is not the record batch that it should be");
  return treating_invalid_as_corrupt([&] {
    for (const std::size_t column : columns_) {
      const Field& field = stored_.schema[column];
      in_column(field.name, [&] { decode_pending_dictionaries(field.type, stored_.ids[column]); });
    }
    std::vector<Array> arrays = BodyReader(*this, message, *batch).read(stored_.schema.fields(), stored_.ids, columns_);
    return RecordBatch(chosen_schema_, std::move(arrays), batch->length());
  });
}

}  // namespace inlay::ipc
