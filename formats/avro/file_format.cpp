// Avro's object container files as one of a dataset's formats.

#include "formats/avro/file_format.h"

#include <inlay/dataset.h>

#include <algorithm>
#include <mutex>

#include "base/bits.h"
#include "base/fail.h"
#include "base/words.h"
#include "formats/avro/resolution.h"
#include "formats/avro/scan.h"
#include "formats/avro/writer.h"
#include "metadata/schema_metadata.h"

namespace inlay::avro {
namespace {

/// Spark used that calendar before version 3, and marks the files for which it is still asked to.
std::shared_ptr<const LegacyCalendar> legacy_calendar_of(const Metadata& entries) {
  const auto spark = [&](std::string_view key) {
    return find_metadata(entries, fmt::format("org.apache.spark.{}", key));
  };
  const std::string_view version = spark("version").value_or("");
  const bool is_old = to_integer<int>(version.substr(0, version.find('.'))).value_or(3) < 3;
  if (!is_old && !spark("legacyDateTime")) return nullptr;
  return std::make_shared<const LegacyCalendar>(std::string(spark("timeZone").value_or("")));
}

Schema schema_of(const Type& row, Metadata entries = {}) {
  return Schema({row.field.type.fields().begin(), row.field.type.fields().end()}, std::move(entries));
}

/// The header, with the aliases and defaults of any `.avsc` file that the user's schema came from.
Header resolved_header(Header header, const InspectRequest& request) {
  const std::optional<Schema>& given = request.options.schema;
  const auto json = given ? find_metadata(given->metadata(), metadata::avro_reader_schema_key) : std::nullopt;
  if (json) header.row = resolve_row(header.row, *parse_schema(*json, {}), request.schema.value_or(*given));
  return header;
}

class AvroFragment : public Fragment {
 public:
  Schema schema() const override { return opened_->schema; }
  BatchStream read() const override { return scan({}); }

  BatchStream scan(const ScanRequest& given) const override {
    ScanRequest request = given;
    if (!request.allocator) request.allocator = allocator_;
    return scan_blocks(opened_, stretches_for(request), request);
  }

 protected:
  AvroFragment(const std::string& name, Header stored, const InspectRequest& request)
      : allocator_(request.options.allocator) {
    const DatasetOptions& options = request.options;
    Header header = resolved_header(std::move(stored), request);
    Schema schema = schema_of(*header.row, metadata::without_legacy_calendar(header.metadata));
    auto calendar = legacy_calendar_of(header.metadata);
    opened_ = std::make_shared<const OpenFile>(OpenFile{name, std::move(header), std::move(schema), std::move(calendar),
                                                        options.limits, options.verify_checksums});
  }

  const OpenFile& opened() const noexcept { return *opened_; }

 private:
  virtual NextStretch stretches_for(const ScanRequest& request) const = 0;

  std::shared_ptr<const OpenFile> opened_;
  AllocatorPtr allocator_;
};

/// Its parts are ranges of bytes, so that it can be split without being read.
class FileFragment final : public AvroFragment {
 public:
  FileFragment(std::shared_ptr<const RandomAccessFile> file, const InspectRequest& request)
      : AvroFragment(file->name(),
                     ContainerReader(file, {}, request.options.limits, request.options.allocator).read_header(),
                     request),
        file_(std::move(file)) {}

  std::vector<std::uint64_t> part_sizes() const override {
    std::vector<std::uint64_t> sizes;
    for (const ByteRange part : parts()) sizes.push_back(part.length);
    return sizes;
  }

 private:
  /// They tile the file from the header's marker on.
  std::vector<ByteRange> parts() const {
    constexpr std::size_t most_parts = 4096;
    const std::size_t step = std::max<std::size_t>(ceil_div(file_->size(), most_parts), 16 << 10);
    std::vector<ByteRange> ranges;
    for (std::uint64_t at = opened().header.sync_offset; at < file_->size(); at += step) {
      ranges.push_back({at, std::min(step, file_->size() - at)});
    }
    return ranges;
  }

  /// Joins neighbouring parts.
  std::vector<ByteRange> ranges_for(const ScanRequest& request) const {
    const std::uint64_t start = opened().header.sync_offset;
    if (!request.parts) return {{start, file_->size() - start}};
    const std::vector<ByteRange> all = parts();
    std::vector<ByteRange> ranges;
    for (const std::size_t part : *request.parts) {
      if (part >= all.size()) fail(ErrorKind::invalid_input, "the file has no part {}", part);
      if (ranges.empty() || ranges.back().offset + ranges.back().length != all[part].offset) {
        ranges.push_back({all[part].offset, 0});
      }
      ranges.back().length += all[part].length;
    }
    return ranges;
  }

  NextStretch stretches_for(const ScanRequest& request) const override {
    return [this, ranges = ranges_for(request), allocator = request.allocator,
            next = std::size_t{0}]() mutable -> std::unique_ptr<ContainerReader> {
      if (next == ranges.size()) return nullptr;
      auto reader = std::make_unique<ContainerReader>(file_, ranges[next++], opened().limits, allocator);
      reader->seek_block(opened().header.sync);
      return reader;
    };
  }

  std::shared_ptr<const RandomAccessFile> file_;
};

class PipeFragment final : public AvroFragment {
 public:
  PipeFragment(const std::string& name, std::unique_ptr<ContainerReader> reader, const InspectRequest& request)
      : AvroFragment(name, reader->read_header(), request), reader_(std::move(reader)) {}

  bool can_be_reread() const override { return false; }

 private:
  NextStretch stretches_for(const ScanRequest& /*request*/) const override {
    if (is_taken_.exchange(true)) fail(ErrorKind::misuse, "a pipe can be read only once");
    return [this] { return std::move(reader_); };
  }

  mutable std::atomic<bool> is_taken_ = false;
  mutable std::unique_ptr<ContainerReader> reader_;
};

class AvroFormat final : public FileFormat {
 public:
  std::string name() const override { return "avro"; }
  std::vector<std::string> extensions() const override { return {".avro"}; }
  FormatTraits traits() const override { return {.stores_metadata = true, .is_table_storage = true}; }
  bool recognizes(std::string_view start) const override { return start.starts_with(magic); }

  std::unique_ptr<Fragment> inspect(InspectRequest request) const override {
    FormatInput& input = request.inputs[0];
    const DatasetOptions& options = request.options;
    if (!input.pipe) return std::make_unique<FileFragment>(input.open(), request);
    const std::string name = input.pipe->name();
    auto reader = std::make_unique<ContainerReader>(std::move(input.pipe), options.limits, options.allocator);
    return std::make_unique<PipeFragment>(name, std::move(reader), request);
  }

  std::unique_ptr<FormatWriter> create_writer(std::unique_ptr<OutputStream> output, const Schema& schema,
                                              const DatasetWriteOptions& options) const override {
    return make_writer(std::move(output), schema, options);
  }
};

}  // namespace

FileFormatPtr make_format() { return std::make_shared<AvroFormat>(); }

std::optional<Schema> read_schema(const std::shared_ptr<const RandomAccessFile>& file) {
  return in_file(file->name(), [&]() -> std::optional<Schema> {
    const Buffer start = file->read({0, std::min<std::size_t>(file->size(), 256)});
    if (start.text().starts_with(magic)) return schema_of(*ContainerReader(file, {}, {}, {}).read_header().row);
    if (!to_lower(file->name()).ends_with(".avsc") && !trim(start.text()).starts_with('{')) return {};
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    const std::size_t skipped = start.text().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    const std::string json(file->read({skipped, file->size() - skipped}).text());
    const TypePtr row = parse_schema(json, {});
    if (!needs_resolution(*row)) return schema_of(*row);
    return schema_of(*row, {{std::string(metadata::avro_reader_schema_key), json}});
  });
}

}  // namespace inlay::avro
