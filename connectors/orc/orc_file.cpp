#include "connectors/orc/orc_file.h"

#include <algorithm>

#include "connectors/orc/types.h"

namespace inlay::orc_format {
namespace {

std::uint64_t take_varint(std::string_view& bytes) noexcept {
  std::uint64_t value = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

/// The bytes of a field of a protobuf message that the library has serialised. Empty if it has no such field.
std::string_view protobuf_field(std::string_view message, std::uint64_t number) noexcept {
  enum WireType { varint = 0, fixed64 = 1, delimited = 2 };
  while (!message.empty()) {
    const std::uint64_t tag = take_varint(message);
    std::uint64_t size = tag % 8 == delimited ? take_varint(message) : tag % 8 == fixed64 ? 8 : 4;
    if (std::string_view rest = message; tag % 8 == varint) {
      take_varint(rest);
      size = message.size() - rest.size();
    }
    if (tag / 8 == number) return message.substr(0, size);
    message.remove_prefix(std::min<std::uint64_t>(size, message.size()));
  }
  return {};
}

/// The library does not look at the footer's `calendar`. Java's writer left it out before it knew the other one.
bool is_in_legacy_calendar(const orc::Reader& reader, std::string_view tail) {
  constexpr std::uint64_t footer_field = 2;
  constexpr std::uint64_t calendar_field = 11;
  constexpr std::string_view proleptic_gregorian = "\2";
  const std::string_view calendar = protobuf_field(protobuf_field(tail, footer_field), calendar_field);
  return reader.getWriterId() == orc::ORC_JAVA_WRITER && calendar != proleptic_gregorian;
}

/// 64 bits of nanoseconds reach from 1677 to 2262.
TimeUnit unit_that_holds(const orc::ColumnStatistics& statistics) {
  constexpr std::int64_t most_milliseconds = INT64_MAX / 1'000'000;
  const auto* const times = dynamic_cast<const orc::TimestampColumnStatistics*>(&statistics);
  const bool is_far =
      times != nullptr && times->hasLowerBound() && times->hasUpperBound() &&
      (times->getLowerBound() < -most_milliseconds - 1 || times->getUpperBound() > most_milliseconds + 1);
  return is_far ? TimeUnit::microseconds : TimeUnit::nanoseconds;
}

Metadata metadata_of(const orc::Reader& reader) {
  Metadata entries;
  for (const std::string& key : reader.getMetadataKeys()) entries.emplace_back(key, reader.getMetadataValue(key));
  return entries;
}

}  // namespace

class FileReader::Input final : public orc::InputStream {
 public:
  Input(std::shared_ptr<const RandomAccessFile> file, const FileReader& owner)
      : file_(std::move(file)), owner_(owner) {}

  const std::string& getName() const override { return file_->name(); }
  std::uint64_t getLength() const override { return file_->size(); }
  std::uint64_t getNaturalReadSize() const override { return 128 << 10; }

  void read(void* out, std::uint64_t size, std::uint64_t offset) override {
    if (const FetchedRanges* const fetched = owner_.fetched_.get()) {
      const auto after = std::ranges::upper_bound(fetched->ranges, offset, {}, &ByteRange::offset);
      if (after != fetched->ranges.begin()) {
        const Buffer& content = fetched->contents[after - 1 - fetched->ranges.begin()];
        const std::uint64_t start = offset - after[-1].offset;
        if (start <= content.size() && size <= content.size() - start) {
          std::copy_n(content.data() + start, size, static_cast<std::uint8_t*>(out));
          return;
        }
      }
    }
    file_->read_into(offset, {static_cast<std::uint8_t*>(out), size});
  }

 private:
  const std::shared_ptr<const RandomAccessFile> file_;
  const FileReader& owner_;
};

FileReader::FileReader(std::shared_ptr<const RandomAccessFile> file, const std::string& tail,
                       const AllocatorPtr& allocator)
    : pool_(allocator) {
  // The library would print its warnings.
  static auto* const nowhere = new std::ostream(nullptr);
  orc::ReaderOptions options;
  options.setMemoryPool(pool_).setErrorStream(*nowhere).setSerializedFileTail(tail);
  reader_ = orc::createReader(std::make_unique<Input>(std::move(file), *this), options);
}

OrcFile::OrcFile(std::shared_ptr<const RandomAccessFile> content, std::optional<TimeUnit> unit,
                 const Limits& given_limits, const AllocatorPtr& given_allocator)
    : file(std::move(content)), limits(given_limits), allocator(given_allocator), drops_finer_time(unit.has_value()) {
  const FileReader reader(file, "", allocator);
  tail = reader->getSerializedFileTail();
  if (tail.size() > limits.max_footer_bytes)
    fail(ErrorKind::limit, "the footer is larger than option `max_footer_bytes` allows");
  has_legacy_calendar = is_in_legacy_calendar(*reader, tail);

  units.assign(reader->getType().getMaximumColumnId() + 1, unit.value_or(TimeUnit::nanoseconds));
  std::unique_ptr<orc::Statistics> statistics;  // Of all columns, so they are parsed only if a timestamp needs them.
  const auto settle_unit = [&](const orc::Type& type) {
    const auto id = static_cast<std::uint32_t>(type.getColumnId());
    if (unit) return *unit;
    if (!statistics) statistics = reader->getStatistics();
    if (id < statistics->getNumberOfColumns()) units.at(id) = unit_that_holds(*statistics->getColumnStatistics(id));
    return units.at(id);
  };
  schema = Schema(orc_format::fields_of(reader->getType(), settle_unit, limits), metadata_of(*reader));

  std::uint64_t rows_left = reader->getNumberOfRows();
  bool has_too_many = false;
  for (std::uint64_t i = 0; i < reader->getNumberOfStripes(); ++i) {
    has_too_many |= __builtin_sub_overflow(rows_left, stripe_rows.emplace_back(reader->getStripe(i)->getNumberOfRows()),
                                           &rows_left);
  }
  if (has_too_many || rows_left != 0) fail(ErrorKind::corrupt, "the stripes' rows do not add up to the file's");
}

std::vector<Field> OrcFile::fields_of(const orc::Type& root) const {
  return orc_format::fields_of(root, [this](const orc::Type& type) { return units.at(type.getColumnId()); }, limits);
}

}  // namespace inlay::orc_format
