#include "parquet/format/quirks.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

namespace inlay::parquet {
namespace {

/// Major and minor.
using Version = std::array<int, 2>;

/// From text such as "1.8.1 (build 4aba4da)" or "v1.5.1".
Version parse_version(std::string_view text) noexcept {
  if (text.starts_with('v')) text.remove_prefix(1);
  Version version{};
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), end, version[0]).ptr;
  if (dot != end && *dot == '.') std::from_chars(dot + 1, end, version[1]);
  return version;
}

/// What a `created_by` such as "parquet-mr version 1.8.1 (build 4aba4da)" says.
struct WriterName {
  std::string_view application;
  std::optional<Version> version;

  explicit WriterName(std::string_view created_by) noexcept : application(created_by.substr(0, created_by.find(' '))) {
    constexpr std::string_view keyword = " version ";
    if (const std::size_t found = created_by.find(keyword); found != std::string_view::npos) {
      version = parse_version(created_by.substr(found + keyword.size()));
    }
  }
};

template <class... Kinds>
constexpr unsigned set_of(Kinds... kinds) noexcept {
  return (static_cast<unsigned>(kinds) | ...);
}

/// From this version on, the application gets these statistics right.
struct TrustedWriter {
  std::string_view application;
  Version since;
  unsigned kinds;
};

/// Writers are listed for what they get right, since a list of those that get something wrong would never be complete.
/// docs/compatibility.md gives the faults behind each version.
unsigned trusted_statistics_of(const WriterName& writer) noexcept {
  using enum StatisticsKind;
  constexpr unsigned everything = ~0U;
  constexpr unsigned basics = set_of(legacy_bounds, counts, byte_array_counts, float16_counts, bloom_filters);
  constexpr unsigned rust_numbers = set_of(unsigned_bounds, fixed_number_bounds);
  static constexpr TrustedWriter trusted[] = {
      {"inlay", {0, 1}, everything & ~set_of(float16_counts)},
      {"inlay", {0, 2}, everything},
      {"parquet-mr", {0, 0}, basics},
      {"parquet-mr", {1, 10}, everything},
      {"parquet-mr-trino", {0, 0}, everything},
      {"parquet-cpp", {0, 0}, set_of(legacy_bounds, counts)},
      {"parquet-cpp", {1, 3}, set_of(unsigned_bounds, fixed_bytes_bounds)},
      {"parquet-cpp-arrow", {0, 0}, set_of(legacy_bounds, counts, unsigned_bounds, fixed_bytes_bounds)},
      {"parquet-cpp-arrow", {4, 0}, set_of(fixed_number_bounds)},
      {"parquet-cpp-arrow", {6, 0}, set_of(byte_array_counts)},
      {"parquet-cpp-arrow", {11, 0}, everything},
      {"parquet-rs", {6, 0}, basics | set_of(byte_array_bounds, fixed_bytes_bounds)},
      {"parquet-rs", {15, 0}, rust_numbers},
      {"datafusion", {15, 0}, basics | rust_numbers | set_of(byte_array_bounds, fixed_bytes_bounds)},
      {"DuckDB", {1, 1}, everything},
      {"ClickHouse", {25, 8}, everything},
  };
  // Signed numbers compare alike in every language. Only the library that early Polars used is known to miss some.
  unsigned kinds = writer.application == "Arrow2" ? 0 : set_of(signed_bounds);
  for (const TrustedWriter& entry : trusted) {
    if (entry.application == writer.application && writer.version.value_or(Version{}) >= entry.since) {
      kinds |= entry.kinds;
    }
  }
  return kinds;
}

}  // namespace

Quirks::Quirks(std::string_view created_by, std::span<const Footer::KeyValue> key_values) {
  const WriterName writer(created_by);
  const bool is_java = writer.application == "parquet-mr";
  compresses_all_v2_pages_ = writer.application == "parquet-cpp";
  // Early parquet-mr did not always say who it was.
  carries_prefixes_across_pages_ = !writer.version || (is_java && *writer.version < Version{1, 8});
  trusted_ = trusted_statistics_of(writer);

  // Other writers copy Spark's keys along with its rows. They keep its calendar, but store INT96 in their own way.
  std::string_view time_zone;
  for (const auto& [key, value] : key_values) {
    constexpr std::string_view prefix = "org.apache.spark.";
    if (!key.starts_with(prefix)) continue;
    const std::string_view name = key.substr(prefix.size());
    const auto is_version_before = [&, &text = value](Version version) {
      return name == "version" && parse_version(text) < version;
    };
    is_from_spark_ = is_java;
    has_legacy_dates_ |= name == "legacyDateTime" || is_version_before({3, 0});
    has_legacy_int96_ |= name == "legacyINT96" || is_version_before({3, 1});
    if (name == "timeZone") time_zone = value;
  }
  if (has_legacy_dates_ || has_legacy_int96_)
    legacy_calendar_ = std::make_unique<LegacyCalendar>(std::string(time_zone));
}

const LegacyCalendar* Quirks::legacy_calendar_of(const ColumnDescriptor& column) const noexcept {
  const LogicalType& type = column.logical_type;
  // Spark had neither local timestamps nor nanoseconds while it had the old calendar.
  const bool is_instant =
      type.kind == LogicalType::Kind::timestamp && type.adjusted_to_utc && type.unit != TimeUnit::nanoseconds;
  const bool is_legacy = column.physical_type == PhysicalType::int96
                             ? has_legacy_int96_
                             : has_legacy_dates_ && (is_instant || type.kind == LogicalType::Kind::date);
  return is_legacy ? legacy_calendar_.get() : nullptr;
}

SchemaNode with_int96_as_instants(SchemaNode field) {
  for (SchemaNode& child : field.children) child = with_int96_as_instants(std::move(child));
  if (field.physical_type == PhysicalType::int96 && field.logical_type.kind == LogicalType::Kind::none) {
    field.physical_type = PhysicalType::int64;
    field.logical_type = {
        .kind = LogicalType::Kind::timestamp, .unit = TimeUnit::microseconds, .adjusted_to_utc = true};
  }
  return field;
}

}  // namespace inlay::parquet
