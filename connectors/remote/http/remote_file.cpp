#include "connectors/remote/http/remote_file.h"

#include <algorithm>
#include <cmath>

#include "base/uri.h"
#include "connectors/remote/support.h"
#include "io/failures.h"

namespace inlay::remote {
namespace {

/// How much of a file's end to fetch for its footer. That grows more slowly than the file, since larger files have
/// larger row groups: this gives 64 KiB up to 4 MiB, 256 KiB at 64 MiB, and 2 MiB from 4 GiB on.
std::size_t tail_bytes_of(std::uint64_t file_bytes) {
  const auto likely = static_cast<std::size_t>(32 * std::sqrt(file_bytes));
  return std::min<std::uint64_t>(file_bytes, std::clamp<std::size_t>(likely, 64 << 10, 2 << 20));
}

/// Requests run side by side, so one more costs little time, and only small holes are worth their bytes.
constexpr std::size_t max_hole_bytes = std::size_t{8} << 10;
/// Longer ranges are fetched over several connections.
constexpr std::size_t max_request_bytes = std::size_t{8} << 20;
constexpr std::size_t max_prefetched_bytes = std::size_t{256} << 20;
constexpr std::size_t never_used_up = SIZE_MAX;

constexpr std::uint64_t end_of(ByteRange range) { return range.offset + range.length; }

ByteRange overlap_of(ByteRange a, ByteRange b) {
  const std::uint64_t start = std::max(a.offset, b.offset);
  return {start, static_cast<std::size_t>(std::max(start, std::min(end_of(a), end_of(b))) - start)};
}

/// The first segment that ends after `offset`.
template <class Segments>
auto first_reaching(Segments& segments, std::uint64_t offset) {
  auto found = segments.upper_bound(offset);
  if (found != segments.begin() && end_of(std::prev(found)->second->range) > offset) --found;
  return found;
}

}  // namespace

std::string version_in(const Response& response) {
  const std::string_view tag = response.header("etag");
  if (is_strong_version(tag)) return bare_tag(tag);
  const std::string weak = tag.empty() ? std::string(response.header("last-modified")) : bare_tag(tag);
  return weak.empty() ? weak : std::string(weak_version_prefix) + weak;
}

std::optional<ContentRange> content_range_in(const Response& response) {
  std::string_view text = response.header("content-range");
  text.remove_prefix(text.find(' ') + 1);
  const std::size_t dash = text.find('-');
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos || dash > slash) return std::nullopt;
  const auto first = parse_count(text.substr(0, dash));
  const auto last = parse_count(text.substr(dash + 1, slash - dash - 1));
  const auto size = parse_count(text.substr(slash + 1));
  if (!first || !last || !size || *last < *first) return std::nullopt;
  return ContentRange{{*first, static_cast<std::size_t>(*last - *first + 1)}, *size};
}

RangeSource::RangeSource(const FileInfo& file)
    : file_{.path = without_secrets(file.path), .size = file.size, .version = file.version} {}

Request HttpRanges::request(ByteRange range) const {
  Request request = whole_file_request();
  request.range = range;
  request.accepts_whole_file = true;
  return request;
}

RangeSource::Extent HttpRanges::check(const Response& response, ByteRange asked) const {
  const std::string& name = file().path;
  if (response.status == 404 || response.status == 412 || response.status == 416) fail_replaced(name);
  if (response.status != 200 && response.status != 206) fail_io(name, "cannot read: " + describe(response));
  // A proxy may mark an ETag as weak in one reply and not in the next.
  const std::string version = version_of(response);
  const std::string& pinned = file().version;
  if (!version.empty() && !pinned.empty() && without_weak_prefix(version) != without_weak_prefix(pinned)) {
    fail_replaced(name);
  }
  if (response.status == 200) {
    if (response.body_size() != file().size) fail_replaced(name);
    return Extent::whole_file;
  }
  const std::optional<ContentRange> given = content_range_in(response);
  if (given && given->file_size != file().size) fail_replaced(name);
  if (!given || given->range.offset != asked.offset || given->range.length != response.body.size()) {
    fail_io(name, "cannot read: the server answered with other bytes than those asked for");
  }
  return Extent::start_of_range;
}

struct RemoteFile::Segment {
  Segment(ByteRange asked, Request request, std::size_t wanted_bytes, std::uint64_t count)
      : range(asked),
        allocator(request.allocator),
        exchange(std::move(request)),
        unread_bytes(wanted_bytes),
        number(count) {}

  const ByteRange range;
  const AllocatorPtr allocator;
  Exchange exchange;
  std::size_t unread_bytes;
  const std::uint64_t number;

  std::timed_mutex mutex;
  Buffer bytes;  ///< Empty until the first reader has collected them.
};

RemoteFile::RemoteFile(std::unique_ptr<const RangeSource> source)
    : source_(std::move(source)), size_(source_->file().size) {
  const std::size_t tail = tail_bytes_of(size_);
  if (tail != 0) start_segment({size_ - tail, tail}, never_used_up, {});
}

Request RemoteFile::request_for(ByteRange range, const AllocatorPtr& allocator) const {
  Request request = source_->request(range);
  request.max_body_bytes = range.length;
  request.allocator = allocator;
  return request;
}

void RemoteFile::start_segment(ByteRange range, std::size_t wanted_bytes, const AllocatorPtr& allocator) const {
  segments_.emplace(range.offset,
                    std::make_shared<Segment>(range, request_for(range, allocator), wanted_bytes, ++segments_started_));
}

std::vector<ByteRange> RemoteFile::find_gaps(std::span<const ByteRange> ranges) const {
  std::vector<ByteRange> sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted, {}, &ByteRange::offset);
  std::vector<ByteRange> gaps;
  std::uint64_t position = 0;
  for (const ByteRange& range : sorted) {
    const std::uint64_t range_end = end_of(overlap_of(range, {0, size_}));
    for (position = std::max(position, range.offset); position < range_end;) {
      const auto next = first_reaching(segments_, position);
      if (next != segments_.end() && next->first <= position) {
        position = end_of(next->second->range);
        continue;
      }
      const std::uint64_t end =
          std::min({range_end, next != segments_.end() ? next->first : size_, position + max_request_bytes});
      gaps.push_back({position, static_cast<std::size_t>(end - position)});
      position = end;
    }
  }
  return gaps;
}

void RemoteFile::fetch_gaps(std::span<const ByteRange> ranges, const AllocatorPtr& allocator,
                            std::size_t budget) const {
  const std::vector<ByteRange> gaps = find_gaps(ranges);
  for (auto gap = gaps.begin(); gap != gaps.end();) {
    ByteRange joined = *gap;
    std::size_t wanted_bytes = gap->length;
    const auto next = segments_.upper_bound(joined.offset);
    const std::uint64_t limit =
        std::min(next != segments_.end() ? next->first : size_, joined.offset + max_request_bytes);
    while (++gap != gaps.end() && gap->offset - end_of(joined) <= max_hole_bytes && end_of(*gap) <= limit) {
      joined.length = end_of(*gap) - joined.offset;
      wanted_bytes += gap->length;
    }
    if (joined.length > budget) return;
    budget -= joined.length;
    start_segment(joined, wanted_bytes, allocator);
  }
}

void RemoteFile::prefetch(std::span<const ByteRange> ranges) const {
  const std::lock_guard lock(mutex_);
  if (whole_) return;
  const auto held_bytes = [&] {
    std::size_t bytes = 0;
    for (const auto& [offset, segment] : segments_) bytes += segment->range.length;
    return std::min(bytes, max_prefetched_bytes);
  };
  if (held_bytes() > max_prefetched_bytes / 2) {
    // The reader has moved on from these without needing all of them.
    std::erase_if(segments_, [&](const auto& entry) {
      return entry.second->number < newest_read_ && entry.second->unread_bytes != never_used_up;
    });
  }
  fetch_gaps(ranges, {}, max_prefetched_bytes - held_bytes());
}

auto RemoteFile::claim(std::span<const ByteRange> ranges, const AllocatorPtr& allocator) const
    -> std::vector<std::vector<SegmentPtr>> {
  const std::lock_guard lock(mutex_);
  fetch_gaps(ranges, allocator, SIZE_MAX);
  std::vector<std::vector<SegmentPtr>> claimed;
  std::vector<std::uint64_t> used_up;
  for (const ByteRange& range : ranges) {
    std::vector<SegmentPtr>& parts = claimed.emplace_back();
    auto entry = range.length != 0 ? first_reaching(segments_, range.offset) : segments_.end();
    for (; entry != segments_.end() && entry->first < end_of(range); ++entry) {
      Segment& segment = *parts.emplace_back(entry->second);
      if (segment.unread_bytes == never_used_up) continue;
      newest_read_ = std::max(newest_read_, segment.number);
      segment.unread_bytes -= std::min(segment.unread_bytes, overlap_of(segment.range, range).length);
      if (segment.unread_bytes == 0) used_up.push_back(entry->first);
    }
  }
  for (const std::uint64_t offset : used_up) segments_.erase(offset);
  return claimed;
}

Buffer RemoteFile::collect(Segment& segment) const {
  ByteVector bytes(segment.allocator);
  Response response = segment.exchange.wait();
  for (ByteRange rest = segment.range;; response = send(request_for(rest, segment.allocator))) {
    if (source_->check(response, rest) == RangeSource::Extent::whole_file) break;
    if (response.body.size() == segment.range.length) return response.body;
    bytes.reserve(segment.range.length);
    bytes.append(response.body.bytes());
    rest = {rest.offset + response.body.size(), rest.length - response.body.size()};
    if (rest.length == 0) return bytes.finish();
  }
  const std::shared_ptr<RandomAccessFile> whole = response.body_as_file(name());
  {
    const std::lock_guard lock(mutex_);
    whole_ = whole;
  }
  return whole->read(segment.range, segment.allocator);
}

Buffer RemoteFile::take(Segment& segment, ByteRange range) const {
  const auto collecting = lock_interruptibly(segment.mutex);
  try {
    if (segment.bytes.empty()) segment.bytes = collect(segment);
  } catch (const Error&) {
    const std::lock_guard lock(mutex_);  // A later read asks again.
    std::erase_if(segments_, [&](const auto& entry) { return entry.second.get() == &segment; });
    throw;
  }
  const ByteRange part = overlap_of(segment.range, range);
  return segment.bytes.slice(part.offset - segment.range.offset, part.length);
}

std::shared_ptr<RandomAccessFile> RemoteFile::whole_copy() const {
  const std::lock_guard lock(mutex_);
  return whole_;
}

void RemoteFile::copy_from(std::span<const SegmentPtr> segments, std::uint64_t offset, MutableBytes out) const {
  auto next = out.begin();
  for (const SegmentPtr& segment : segments)
    next = std::ranges::copy(take(*segment, {offset, out.size()}).bytes(), next).out;
}

void RemoteFile::read_into(std::uint64_t offset, MutableBytes out) const {
  const ByteRange range{offset, out.size()};
  check_range(range);
  if (const auto whole = whole_copy()) return whole->read_into(offset, out);
  copy_from(claim({&range, 1}, {})[0], offset, out);
}

Buffer RemoteFile::read(ByteRange range, const AllocatorPtr& allocator) const {
  return read_ranges({&range, 1}, allocator)[0];
}

std::vector<Buffer> RemoteFile::read_ranges(std::span<const ByteRange> ranges, const AllocatorPtr& allocator) const {
  for (const ByteRange& range : ranges) check_range(range);
  if (const auto whole = whole_copy()) return whole->read_ranges(ranges, allocator);
  std::vector<std::vector<SegmentPtr>> claimed = claim(ranges, allocator);
  std::vector<Buffer> buffers;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const std::vector<SegmentPtr> parts = std::move(claimed[i]);
    if (parts.size() == 1) {
      buffers.push_back(take(*parts[0], ranges[i]));
    } else {
      ByteVector bytes(ranges[i].length, allocator);
      copy_from(parts, ranges[i].offset, bytes);
      buffers.push_back(bytes.finish());
    }
  }
  return buffers;
}

}  // namespace inlay::remote
