#include "dataset/data_file.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/transcoder.h"
#include "base/words.h"
#include "io/paths.h"
#include "source/connectors.h"
#include "source/fragments.h"

namespace inlay::dataset {
namespace {

/// Gives back the bytes that were read to look at them, and then the rest.
class RewoundStream final : public InputStream {
 public:
  RewoundStream(std::string start, std::unique_ptr<InputStream> rest)
      : start_(std::move(start)), rest_(std::move(rest)) {}

  const std::string& name() const noexcept override { return rest_->name(); }
  bool wait_until_ready(int milliseconds) override { return !start_.empty() || rest_->wait_until_ready(milliseconds); }
  std::size_t read(MutableBytes out) override {
    if (start_.empty()) return rest_->read(out);
    const std::size_t count = start_.copy(reinterpret_cast<char*>(out.data()), out.size());
    start_.erase(0, count);
    return count;
  }

 private:
  std::string start_;
  std::unique_ptr<InputStream> rest_;
};

/// At least `wanted` bytes besides leading spaces, if there are that many near the start.
std::string read_start(InputStream& stream, std::size_t wanted) {
  constexpr std::size_t most = 4096;
  std::string start;
  while (trim(start).size() < wanted && start.size() < most) {
    std::array<std::uint8_t, most> bytes{};
    const std::size_t count = stream.read(bytes);
    if (count == 0) break;
    start += text_of(Bytes(bytes).first(count));
  }
  return start;
}

/// Whether a name that has no format's extension still suggests text.
bool has_text_extension(std::string_view path) {
  const std::string name = to_lower(split_compression(path).stem);
  return name.ends_with(".txt") || name.ends_with(".log") || name.ends_with(".psv");
}

/// Whether a file's first bytes have a byte-order mark, or no control characters but those of text and Hive's
/// separators.
bool looks_like_text(std::string_view start) noexcept {
  const auto is_binary = [](char c) {
    return static_cast<unsigned char>(c) < ' ' && !is_space(c) && (c < '\x01' || c > '\x03');
  };
  return !encoding_of_mark(start).empty() || (!start.empty() && std::ranges::none_of(start, is_binary));
}

/// Whether a file in a folder is named as data of any format may be: `000000_0`, `part.gz` or `x.dat`, but not
/// `README`.
bool has_neutral_data_name(std::string_view path) {
  const auto [stem, compression] = split_compression(file_name(path));
  if (to_lower(stem).ends_with(".dat")) return true;
  return stem.find('.') == std::string_view::npos &&
         (compression != Compression::uncompressed || std::ranges::any_of(stem, is_digit));
}

/// Spark and others leave such text for a task with no rows. A file that is named alone is refused by its reader.
bool is_empty_part(const DataFile& file) {
  constexpr std::uint64_t most_compression_overhead = 32;
  if (file.pipe || file.info.size > most_compression_overhead || (file.is_named && file.keys.empty())) return false;
  std::uint8_t byte = 0;
  return decompressing(file.open_stream())->read({&byte, 1}) == 0;
}

/// Null unless the file is small, has no latency and is not text, which is read from the front anyway.
std::shared_ptr<RandomAccessFile> content_if_small(const DataFile& file) {
  if (file.pipe || file.info.size > small_file_bytes || file.has_latency() || file.is_text()) return nullptr;
  const auto opened = file.file_system->open_listed(file.info);
  return memory_file(opened->read({0, opened->size()}, file.options->allocator), opened->name());
}

/// The user's schema, without the columns that the file's folders supply.
std::optional<Schema> stored_part_of_schema(const DataFile& file) {
  const std::optional<Schema>& schema = file.options->schema;
  if (!schema || file.keys.empty()) return schema;
  std::vector<Field> fields(schema->fields().begin(), schema->fields().end());
  std::erase_if(fields, [&](const Field& field) { return std::ranges::count(file.keys, field.name, &KeyText::name); });
  return Schema(std::move(fields), schema->metadata());
}

std::shared_ptr<const Fragment> inspect_files(std::span<const DataFile> files, const OpenContext& context,
                                              std::shared_ptr<RandomAccessFile> opened) {
  const DataFile& first = files[0];
  const FileFormatPtr format = first.format();
  if (format->traits().is_text && std::ranges::all_of(files, is_empty_part)) {
    return std::make_shared<source::TableFragment>(Table());
  }
  std::vector<FormatInput> inputs;
  for (const DataFile& file : files) {
    inputs.push_back({file.info, file.file_system, file.pipe ? file.pipe->take() : nullptr, file.state});
  }
  if (!opened) opened = content_if_small(first);
  if (opened) inputs[0].info.content = std::move(opened);
  return format->inspect({.inputs = std::move(inputs),
                          .options = *first.options,
                          .schema = first.state.empty() ? stored_part_of_schema(first) : first.state_schema,
                          .int96_unit = context.int96_unit,
                          .is_whole_dataset = context.is_whole_dataset,
                          .may_revise = context.may_revise,
                          .read_ahead_bytes = context.read_ahead_bytes,
                          .threads = context.threads});
}

std::shared_ptr<const Fragment> reopen(const PlannedFragment& planned, const OpenContext& context) try {
  return open_fragment(planned.files, context);
} catch (const Error& error) {
  if (!planned.pin || error.cause() != std::errc::no_such_file_or_directory) throw;
  return open_fragment(planned.files, context, planned.pin);
}

}  // namespace

Pipe::Pipe(std::unique_ptr<InputStream> stream, std::string path, FileSystemPtr file_system)
    : stream_(std::move(stream)), path_(std::move(path)), file_system_(std::move(file_system)) {}

InputStream& Pipe::opened() {
  if (!is_opened_) stream_ = decompressing(stream_ ? std::move(stream_) : file_system_->open_stream(path_));
  is_opened_ = true;
  if (!stream_) throw Error(ErrorKind::misuse, "a pipe can be read only once", {.file = path_});
  return *stream_;
}

std::string Pipe::peek(std::size_t wanted) {
  const std::lock_guard lock(mutex_);
  if (!start_) {
    start_ = read_start(opened(), wanted);
    stream_ = std::make_unique<RewoundStream>(*start_, std::move(stream_));
  }
  return *start_;
}

std::unique_ptr<InputStream> Pipe::take() {
  const std::lock_guard lock(mutex_);
  opened();
  return std::move(stream_);
}

std::shared_ptr<const Fragment> Pipe::fragment(const std::function<std::shared_ptr<const Fragment>()>& open) {
  const std::lock_guard lock(mutex_);
  if (!fragment_) fragment_ = open();
  return fragment_;
}

std::unique_ptr<InputStream> DataFile::open_stream() const {
  return info.content ? stream_of(info.content) : file_system->open_stream(info.path);
}

FileFormatPtr DataFile::format() const {
  if (known_format) return known_format;
  const source::FormatRegistry formats = formats_with(options->formats);
  if (!options->format.empty()) return formats.named(options->format);
  if (FileFormatPtr format = formats.of_path(info.path)) return format;
  // The built-in signatures are shorter, which spares waiting for much of a slow pipe.
  const std::size_t wanted = formats.added().empty() ? 6 : 32;
  if (pipe) return formats.of_start(pipe->peek(wanted), true);
  // In a folder, a file such as `readme.txt` is more likely a note than data. A look at each file there also costs a
  // read, which in an object store is too slow for files that are most likely Parquet.
  const bool is_worth_a_read = !has_latency() || split_compression(info.path).compression != Compression::uncompressed;
  const bool may_be_text = is_named || (is_worth_a_read && has_neutral_data_name(info.path));
  if (!may_be_text && formats.added().empty()) return default_format();
  const std::string start = read_start(*decompressing(open_stream()), wanted);
  const FileFormatPtr format =
      formats.of_start(start, may_be_text && (has_text_extension(info.path) || looks_like_text(start)));
  return format ? format : default_format();
}

std::uint64_t PlannedFragment::stored_bytes() const noexcept {
  std::uint64_t bytes = 0;
  for (const DataFile& file : files) bytes += file.info.size;
  return bytes;
}

std::shared_ptr<const Fragment> open_fragment(std::span<const DataFile> files, const OpenContext& context,
                                              std::shared_ptr<RandomAccessFile> opened) {
  const DataFile& first = files[0];
  if (first.fragment) return first.fragment;
  if (!first.database.empty()) {
    return in_file(first.info.path, [&] {
      return source::open_database({first.database, *first.options, context.is_whole_dataset, context.may_revise,
                                    first.state, first.state_schema});
    });
  }
  const auto inspect = [&] { return inspect_files(files, context, std::move(opened)); };
  return in_file(first.info.path, [&] { return first.pipe ? first.pipe->fragment(inspect) : inspect(); });
}

std::shared_ptr<const Fragment> fragment_of(const PlannedFragment& planned, const OpenContext& context) {
  std::shared_ptr<const Fragment> fragment = planned.fragment ? planned.fragment : reopen(planned, context);
  return context.field_names ? with_field_names(std::move(fragment), *context.field_names) : fragment;
}

void Notes::add(std::string note) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(std::move(note));
}

std::vector<std::string> Notes::all() const {
  const std::lock_guard lock(mutex_);
  return notes_;
}

void TextTally::add(const TextSummary& summary) {
  const std::lock_guard lock(mutex_);
  TextSummary& total = total_ ? *total_ : total_.emplace();
  total.rows += summary.rows;
  total.skipped_rows += summary.skipped_rows;
  total.bad_rows += summary.bad_rows;
  total.bytes_read += summary.bytes_read;
  if (total.first_bad_row.empty()) total.first_bad_row = summary.first_bad_row;
  for (const auto texts : {&TextSummary::left_out_columns, &TextSummary::notes}) {
    for (const std::string& text : summary.*texts) {
      if (std::ranges::count(total.*texts, text) == 0) (total.*texts).push_back(text);
    }
  }
}

std::optional<TextSummary> TextTally::total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

void TextTally::clear() {
  const std::lock_guard lock(mutex_);
  total_.reset();
}

}  // namespace inlay::dataset
