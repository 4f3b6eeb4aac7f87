#include <inlay/ipc.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/fail.h"
#include "base/tasks.h"
#include "columnar/dictionaries.h"
#include "columnar/shared_dictionary.h"
#include "compression/codec.h"
#include "formats/ipc/flatten.h"
#include "formats/ipc/framed_messages.h"
#include "formats/ipc/schema_message.h"
#include "io/failures.h"
#include "metadata/meaning.h"
#include "metadata/schema_metadata.h"

namespace inlay {
namespace ipc {
namespace {

constexpr std::array<std::uint8_t, message_alignment> zero_padding{};
/// A smaller batch is encoded by one thread.
constexpr std::size_t large_batch_bytes = std::size_t{128} << 10;
/// A stream sends a shorter dictionary whole when it grows, since some readers take no deltas.
constexpr std::size_t min_entries_for_deltas = 4096;

Bytes padding_after(std::size_t size) { return Bytes(zero_padding).first(round_up(size, message_alignment) - size); }

struct BodyCompressor {
  /// Throws ErrorKind::invalid_input for a codec or a level that IPC does not have.
  explicit BodyCompressor(const IpcWriteOptions& options) {
    const Compression wanted = options.compression;
    if (wanted != Compression::uncompressed && wanted != Compression::lz4 && wanted != Compression::zstd) {
      fail(ErrorKind::invalid_input, "Arrow IPC cannot be compressed with {}: the choices are uncompressed, lz4, zstd",
           to_string(wanted));
    }
    codec = &Codec::get(wanted == Compression::lz4 ? BlockFormat::lz4_frame : block_format(wanted));
    level = codec->resolve_level(options.compression_level);
  }

  /// The uncompressed size, and then the compressed bytes.
  Buffer compress(const Buffer& buffer, const AllocatorPtr& allocator) const {
    if (buffer.empty()) return {};
    const auto size = static_cast<std::int64_t>(buffer.size());
    ByteVector compressed(sizeof(size) + codec->max_compressed_size(buffer.size()), allocator);
    store(compressed.data(), size);
    compressed.resize(sizeof(size) +
                      codec->compress(buffer.bytes(), MutableBytes(compressed).subspan(sizeof(size)), level));
    return compressed.finish();
  }

  const Codec* codec = nullptr;
  int level = 0;
};

class Writer final : public RecordBatchWriter {
 public:
  Writer(std::shared_ptr<OutputStream> output, const Schema& schema, IpcWriteOptions options, BodyCompressor compressor)
      : output_(std::move(output)),
        schema_(number_dictionaries(metadata::fitted(schema))),
        options_(std::move(options)),
        compressor_(compressor) {
    if (is_file()) send({bytes_of(file_magic), padding_after(file_magic.size())});
    send_message(encode_schema_message(schema_.schema), {});
  }

  void write(const RecordBatch& batch) override {
    check_open();
    check_types(batch);
    const int threads = batch.byte_size() >= large_batch_bytes ? options_.threads : 1;
    FlatArrays arrays = flatten_batch(batch, threads);
    send_changed_dictionaries();
    send_arrays(std::move(arrays), batch.num_rows(), nullptr, threads);
  }

  void close() override {
    if (state_ == State::closed) return;
    check_open();
    if (is_file()) send_shared_dictionaries();
    const std::uint32_t end_of_stream[] = {continuation_marker, 0};
    send({Bytes(reinterpret_cast<const std::uint8_t*>(end_of_stream), sizeof(end_of_stream))});
    if (is_file()) send_footer();
    state_ = State::failed;
    output_->close();
    state_ = State::closed;
  }

  void discard() noexcept override {
    if (state_ == State::closed) return;
    state_ = State::discarded;
    output_->discard();
  }

 private:
  enum class State { open, failed, closed, discarded };

  struct Dictionary {
    const DictionaryIds* ids;
    SharedDictionary shared;             ///< In a file.
    DictionaryWatch given{};             ///< Has validated them.
    std::optional<Array> latest{};       ///< In a stream.
    std::optional<FlatArrays> unsent{};  ///< The entries of `latest` from `first_unsent` on, until they are written.
    std::size_t first_unsent = 0;
  };

  bool is_file() const noexcept { return options_.format == IpcFormat::file; }

  void check_open() const {
    if (state_ == State::failed) fail_broken_output(output_->name());
    if (state_ != State::open) fail_ended_output(output_->name());
  }

  void check_types(const RecordBatch& batch) const {
    const Schema& own = schema_.schema;
    const auto is_alike = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
    if (!std::ranges::equal(batch.schema().fields(), own.fields(), is_alike)) {
      fail(ErrorKind::invalid_input, "the batch has the columns {}, and the writer {}",
           quote(batch.schema().to_string()), quote(own.to_string()));
    }
    for (std::size_t i = 0; i < own.size(); ++i) {
      metadata::check_meaning_kept(batch.schema()[i], own[i], metadata::PlainTarget::allowed);
    }
  }

  FlatArrays flatten_batch(const RecordBatch& batch, int threads) try {
    const DictionaryHook hook = dictionary_hook();
    std::vector<FlatArrays> columns(batch.num_columns());
    parallel_for(columns.size(), threads, [&](std::size_t i) {
      columns[i] = at_place(
          [&] { return Place{.file = output_->name(), .column = schema_.schema[i].name}; },
          [&] { return flatten(batch.column(i), schema_.schema[i], schema_.ids[i], hook, options_.allocator); });
    });
    FlatArrays arrays;
    for (FlatArrays& column : columns) arrays.append(std::move(column));
    return arrays;
  } catch (...) {
    // The refused batch may have changed an inner dictionary and not the outer one, so a stream sends them all anew.
    if (!is_file()) dictionaries_.clear();
    throw;
  }

  FlatArrays flatten_dictionary(const Array& values, const DictionaryIds& ids) {
    return flatten(values, {.type = values.type()}, ids, dictionary_hook(), options_.allocator);
  }

  /// Columns run in parallel, but each dictionary belongs to one of them.
  Dictionary& dictionary_for(const DictionaryIds& ids) {
    const std::lock_guard lock(dictionaries_mutex_);
    return dictionaries_.try_emplace(ids.id, Dictionary{&ids, SharedDictionary(true, options_.allocator)})
        .first->second;
  }

  DictionaryHook dictionary_hook() {
    return [this](const Array& given, const DictionaryIds& ids) {
      Dictionary& dictionary = dictionary_for(ids);
      dictionary.given.validate(given.dictionary());
      const bool is_kept_whole = options_.keep_unused_entries || given.type().is_ordered();
      if (is_file()) return adopt_into_file(dictionary.shared, given, is_kept_whole);
      Array array = is_kept_whole ? given : without_unused_entries(given, options_.allocator);
      update_in_stream(dictionary, array.dictionary());
      return array;
    };
  }

  void update_in_stream(Dictionary& dictionary, const Array& entries) {
    const bool is_extension = dictionary.latest && starts_with_memory(entries, *dictionary.latest);
    const std::size_t known = is_extension ? dictionary.latest->length() : 0;
    if (is_extension && known == entries.length()) return;
    // Arrow's readers refuse the deltas of a dictionary that holds another.
    const std::size_t first = known >= min_entries_for_deltas && !entries.type().is_nested() ? known : 0;
    dictionary.unsent = flatten_dictionary(entries.slice(first, entries.length() - first), *dictionary.ids);
    dictionary.first_unsent = first;
    dictionary.latest = entries;
  }

  static Array adopt_into_file(SharedDictionary& shared, const Array& array, bool is_kept_whole) {
    try {
      return shared.adopt(array, is_kept_whole ? SharedDictionary::Entries::all : SharedDictionary::Entries::used);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_input) throw;
      fail(error.kind(), "{}; an Arrow file has one dictionary for each column, unlike an Arrow stream",
           error.message());
    }
  }

  /// Ids rise from inner dictionaries to outer ones, which is the order that readers need.
  void send_changed_dictionaries() {
    for (auto& [id, dictionary] : dictionaries_) {
      if (!dictionary.unsent) continue;
      send_arrays(*dictionary.unsent, dictionary.latest->length() - dictionary.first_unsent, &dictionary,
                  options_.threads);
      dictionary.unsent.reset();
    }
  }

  /// A file's dictionaries are complete only at its end, where the format allows them.
  void send_shared_dictionaries() {
    // Flattening one adds those inside it, which have lower ids and so are still to come.
    for (auto entry = dictionaries_.end(); entry != dictionaries_.begin();) {
      --entry;
      Dictionary& dictionary = entry->second;
      if (dictionary.shared.empty()) continue;
      dictionary.latest = dictionary.shared.values();
      dictionary.unsent = flatten_dictionary(*dictionary.latest, *dictionary.ids);
    }
    send_changed_dictionaries();
  }

  /// As the entries of `dictionary`, or as a record batch if that is null.
  void send_arrays(FlatArrays arrays, std::size_t rows, const Dictionary* dictionary, int threads) {
    std::vector<Buffer>& buffers = arrays.buffers;
    const bool is_compressed = options_.compression != Compression::uncompressed;
    if (is_compressed) {
      parallel_for(buffers.size(), threads,
                   [&](std::size_t i) { buffers[i] = compressor_.compress(buffers[i], options_.allocator); });
    }
    std::vector<flatbuf::Buffer> buffer_ranges;
    std::vector<Buffer> body;
    std::size_t body_length = 0;
    for (const Buffer& buffer : buffers) {
      buffer_ranges.emplace_back(body_length, buffer.size());
      body.insert(body.end(), {buffer, Buffer(padding_after(buffer.size()))});
      body_length += round_up(buffer.size(), message_alignment);
    }

    flatbuffers::FlatBufferBuilder builder;
    const auto nodes = builder.CreateVectorOfStructs(arrays.nodes);
    const auto listed = builder.CreateVectorOfStructs(buffer_ranges);
    const auto counts = arrays.variadic_buffer_counts.empty() ? 0 : builder.CreateVector(arrays.variadic_buffer_counts);
    const auto codec = options_.compression == Compression::zstd ? flatbuf::CompressionType::ZSTD
                                                                 : flatbuf::CompressionType::LZ4_FRAME;
    const auto compression = is_compressed ? CreateBodyCompression(builder, codec) : 0;
    const auto batch = CreateRecordBatch(builder, static_cast<std::int64_t>(rows), nodes, listed, compression, counts);
    const bool is_batch = dictionary == nullptr;
    const auto content =
        is_batch ? batch.Union()
                 : CreateDictionaryBatch(builder, dictionary->ids->id, batch, dictionary->first_unsent != 0).Union();
    const Buffer header =
        finish_header(builder, is_batch ? flatbuf::MessageHeader::RecordBatch : flatbuf::MessageHeader::DictionaryBatch,
                      content, body_length);

    if (is_file()) (is_batch ? batch_blocks_ : dictionary_blocks_).emplace_back(position_, header.size(), body_length);
    send_message(header, body);
  }

  void send_message(const Buffer& header, std::span<const Buffer> body) {
    if (auto* const framing = dynamic_cast<MessageOutput*>(output_.get())) {
      constexpr std::size_t prefix_size = 2 * sizeof(std::uint32_t);
      state_ = State::failed;  // It stays so if the write throws.
      framing->write_message(header.slice(prefix_size, header.size() - prefix_size), body);
      state_ = State::open;
      return;
    }
    std::vector<Bytes> pieces{header.bytes()};
    for (const Buffer& buffer : body) pieces.push_back(buffer.bytes());
    send(pieces);
  }

  void send_footer() {
    flatbuffers::FlatBufferBuilder builder;
    const auto schema = encode_schema(builder, schema_);
    const auto dictionaries = builder.CreateVectorOfStructs(dictionary_blocks_);
    const auto batches = builder.CreateVectorOfStructs(batch_blocks_);
    builder.Finish(CreateFooter(builder, flatbuf::MetadataVersion::V5, schema, dictionaries, batches));
    std::array<std::uint8_t, sizeof(std::uint32_t)> size{};
    store(size.data(), builder.GetSize());
    send({Bytes(builder.GetBufferPointer(), builder.GetSize()), size, bytes_of(file_magic)});
  }

  void send(const std::vector<Bytes>& pieces) {
    state_ = State::failed;  // It stays so if the write throws.
    output_->write_pieces(pieces);
    state_ = State::open;
    for (const Bytes piece : pieces) position_ += piece.size();
  }

  std::shared_ptr<OutputStream> output_;
  NumberedSchema schema_;
  IpcWriteOptions options_;
  BodyCompressor compressor_;
  State state_ = State::open;
  std::uint64_t position_ = 0;
  std::mutex dictionaries_mutex_;
  std::map<std::int64_t, Dictionary> dictionaries_;
  std::vector<flatbuf::Block> dictionary_blocks_;
  std::vector<flatbuf::Block> batch_blocks_;
};

}  // namespace
}  // namespace ipc

std::unique_ptr<RecordBatchWriter> create_ipc_writer(const std::string& path, const Schema& schema,
                                                     const IpcWriteOptions& options) {
  ipc::BodyCompressor compressor(options);  // Refuses bad options before anything is created.
  return std::make_unique<ipc::Writer>(file_system_for(path, options.file_system)->create(path, {.sync = options.sync}),
                                       schema, options, compressor);
}

std::unique_ptr<RecordBatchWriter> create_ipc_writer(std::shared_ptr<OutputStream> output, const Schema& schema,
                                                     const IpcWriteOptions& options) {
  return std::make_unique<ipc::Writer>(std::move(output), schema, options, ipc::BodyCompressor(options));
}

}  // namespace inlay
