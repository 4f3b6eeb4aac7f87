#include "parquet/journal/file_template.h"

#include <inlay/parquet_reader.h>

#include "formats/ipc/schema_message.h"
#include "parquet/format/thrift_cursor.h"
#include "parquet/journal/journal_key.h"
#include "parquet/write/row_group_record.h"
#include "source/keys/key_ring.h"

namespace inlay::parquet {
namespace {

constexpr std::uint8_t given_as_arrow_flag = 1;
constexpr std::uint8_t stores_arrow_schema_flag = 2;
constexpr std::uint8_t no_shredding_flag = 4;
/// In place of the flags. The locked key follows, and then under that key the encryption options and the template.
constexpr std::uint8_t encrypted_template_marker = 0x80;

/// A file without rows is the one form of a Parquet schema that loses nothing.
Buffer encode_as_empty_file(const MessageType& schema, const Limits& limits) {
  const auto output = std::make_shared<MemoryOutput>();
  FileWriter(output, schema, {.threads = 1, .limits = limits}).close();
  return output->finish();
}

Buffer encrypt_template(Bytes plain, const source::Key& key, const Encryption& options) {
  ByteVector content;
  append_encryption_options(options, content);
  content.append(plain);
  ByteVector stored;
  stored.push_back(encrypted_template_marker);
  lock_journal_key(key, options, stored);
  key.encrypt(content, {}, stored);
  return stored.finish();
}

FileTemplate decrypt_template(ThriftCursor stored, WriteOptions options) {
  const source::Key key = unlock_journal_key(stored, options.encryption.keys);
  const std::optional<Buffer> content = key.decrypt(stored.rest(), {}, options.allocator);
  if (!content) source::fail_authentication("the journal");
  ThriftCursor cursor(content->bytes());
  const Encryption encryption = read_encryption_options(cursor, options.encryption.keys);
  FileTemplate decoded = FileTemplate::decode(Buffer(cursor.rest()), std::move(options));
  decoded.options.encryption = encryption;
  decoded.journal_key = key;
  return decoded;
}

}  // namespace

std::unique_ptr<FileWriter> FileTemplate::open(const Destination& destination) const {
  return std::visit([&](const auto& given) { return std::make_unique<FileWriter>(destination, given, options); },
                    schema);
}

Buffer FileTemplate::encode() const {
  const Schema* arrow = std::get_if<Schema>(&schema);
  const Buffer encoded_schema = arrow != nullptr ? ipc::encode_schema_message(*arrow)
                                                 : encode_as_empty_file(std::get<MessageType>(schema), options.limits);
  ByteVector bytes;
  bytes.push_back((arrow != nullptr ? given_as_arrow_flag : 0) | (options.arrow_schema ? stores_arrow_schema_flag : 0) |
                  (options.shredding ? 0 : no_shredding_flag));
  append_sized(encoded_schema.bytes(), bytes);
  append_sized(bytes_of(to_string(options.compression)), bytes);
  for (const auto& [key, value] : options.metadata) {
    append_sized(bytes_of(key), bytes);
    append_sized(bytes_of(value), bytes);
  }
  return options.encryption.footer_key.empty() ? bytes.finish()
                                               : encrypt_template(bytes, journal_key.value(), options.encryption);
}

FileTemplate FileTemplate::decode(const Buffer& bytes, WriteOptions options) {
  ThriftCursor cursor(bytes.bytes());
  const std::uint8_t flags = cursor.take(1)[0];
  if (flags == encrypted_template_marker) return decrypt_template(cursor, std::move(options));
  options.encryption = {};
  const Buffer encoded_schema = Buffer::copy_of(cursor.read_binary(), options.allocator);
  options.arrow_schema = (flags & stores_arrow_schema_flag) != 0;
  options.shredding = (flags & no_shredding_flag) == 0;
  options.compression = parse_compression(text_of(cursor.read_binary()));
  while (!cursor.rest().empty()) {
    const std::string_view key = text_of(cursor.read_binary());
    const std::string_view value = text_of(cursor.read_binary());
    options.metadata.emplace_back(key, value);
  }
  if ((flags & given_as_arrow_flag) != 0) {
    return {ipc::decode_schema_message(encoded_schema.bytes(), options.limits), options};
  }
  return {ParquetReader(encoded_schema, {.allocator = options.allocator, .limits = options.limits}).message_type(),
          options};
}

}  // namespace inlay::parquet
