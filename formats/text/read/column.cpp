#include "formats/text/read/column.h"

#include <algorithm>
#include <cassert>

#include "base/words.h"
#include "columnar/geometry/wkb.h"
#include "columnar/json_cursor.h"
#include "columnar/layouts.h"

namespace inlay::text {
namespace {

bool is_date_or_time(const DataType& type) noexcept { return type.is_temporal() && type.id() != TypeId::duration; }

/// An array's validity, which starts as the cells that are not null.
class ValidityBuilder {
 public:
  ValidityBuilder(const Cells& cells, const AllocatorPtr& allocator)
      : size_(cells.size()), bits_(bytes_for_bits(size_), allocator) {
    mark_present_cells(cells.cells, bits_.data());
  }

  BitSpan bits() const noexcept { return {bits_.data(), 0, size_}; }
  std::size_t null_count() const noexcept { return size_ - count_set(bits()); }
  void clear(std::size_t row) noexcept { clear_bit(bits_.data(), row); }

  Array finish(const DataType& type, std::vector<Buffer> buffers) {
    const std::size_t nulls = null_count();
    return Array({.type = type,
                  .length = size_,
                  .null_count = nulls,
                  .validity = nulls != 0 ? bits_.finish() : Buffer(),
                  .buffers = std::move(buffers)});
  }

 private:
  std::size_t size_;
  ByteVector bits_;
};

Array copy_strings(const Cells& cells, const DataType& type, const AllocatorPtr& allocator) {
  constexpr std::size_t stride = 32;  // Whole strides are copied, from padding into padding.
  std::size_t total = 0;
  for (const Cell cell : cells.cells) total += cell.size;
  checked_offset<std::int32_t>(total);
  PooledVector<std::int32_t> offsets(cells.size() + 1, allocator);
  ByteVector bytes(total + 1, allocator);

  std::int32_t* offset = offsets.data();
  std::uint8_t* const out = bytes.data();
  const char* const text = cells.text;
  std::size_t end = 0;
  *offset++ = 0;
  for (const Cell cell : cells.cells) {
    std::size_t done = 0;
    do {
      std::memcpy(out + end + done, text + cell.offset + done, stride);
      done += stride;
    } while (done < cell.size);
    end += cell.size;
    *offset++ = static_cast<std::int32_t>(end);
  }
  bytes.resize(total);
  return ValidityBuilder(cells, allocator).finish(type, {offsets.finish(), bytes.finish()});
}

/// Whether the cells' bytes are the values, with nothing to check or decode.
bool needs_no_parsing(const Field& field, const Cells& cells) {
  if (field.type.id() == TypeId::string) return field.extension_name() != "arrow.json";
  const auto is_escaped = [&](Cell cell) { return is_hex_escaped({cells.text + cell.offset, cell.size}); };
  return field.type.id() == TypeId::binary && !geometry::holds_wkb(field) &&
         std::ranges::none_of(cells.cells, is_escaped);
}

/// For the rarer types, a value at a time.
Array build_array(const Field& field, const Cells& cells, std::vector<CellError>& errors,
                  const AllocatorPtr& allocator) {
  const TextParser parser(field);
  const bool holds_json = field.extension_name() == "arrow.json";
  const bool keeps_blanks =
      field.type.is_bytes() && field.type.id() != TypeId::fixed_binary && !holds_json && !geometry::holds_wkb(field);
  ArrayBuilder builder(field.type, allocator);
  JsonTokenizer tokenizer;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::string_view text = cells[row];
    const bool is_blank =
        !keeps_blanks && trim(text).empty() && (text.empty() || text.size() != field.type.byte_width());
    try {
      if (cells.cells[row].is_null() || is_blank) {
        builder.append_null();
      } else if (const auto fault = holds_json ? json_syntax_error(text, tokenizer) : std::nullopt) {
        throw Error(ErrorKind::invalid_input, *fault);
      } else {
        parser.append(builder, text);
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_input) throw;
      errors.push_back({row, error.message()});
      builder.append_null();
    }
  }
  return builder.finish();
}

std::string explain_mark(std::string_view text, DecimalMark mark) {
  if (mark == DecimalMark::unknown && has_ambiguous_mark(text)) {
    return fmt::format(
        "{} could have a decimal mark or a thousands mark; say which with option `decimal_mark=.` or option "
        "`decimal_mark=,`",
        quote(text));
  }
  const DecimalMark needed = required_decimal_mark(text);
  if (needed == DecimalMark::unknown || needed == mark) return {};
  const auto name = [](DecimalMark one) { return one == DecimalMark::point ? "point" : "comma"; };
  return fmt::format("{} needs a decimal {}, but the column is read with a decimal {}; see option `decimal_mark`",
                     quote(text), name(needed), name(mark));
}

std::string explain_order(std::string_view text, DateOrder order) {
  const bool fits_day_first = is_date_in_order(text, DateOrder::day_first);
  const bool fits_month_first = is_date_in_order(text, DateOrder::month_first);
  if (order == DateOrder::unknown && fits_day_first && fits_month_first) {
    return fmt::format("{} could be day first or month first; say which with option `date_format=dmy` or mdy",
                       quote(text));
  }
  if (fits_day_first || fits_month_first) {
    return fmt::format("{} is {} first, which the column is not read as; see option `date_format`", quote(text),
                       fits_day_first ? "day" : "month");
  }
  const auto fits = [&](DateOrder one) { return parse_timestamp(text, one).ok(); };
  if (order != DateOrder::unknown || fits(order)) return {};
  if (!fits(DateOrder::day_first) && !fits(DateOrder::month_first) && !fits(DateOrder::year_first)) return {};
  return fmt::format("{} has a year of two digits; option `date_format=dmy`, mdy or ymd reads it as 1969 to 2068",
                     quote(text));
}

}  // namespace

Array TextColumn::convert(const Cells& cells, ColumnEvidence& seen, std::vector<CellError>& errors,
                          const AllocatorPtr& allocator) const {
  const DataType& type = field_.type;
  if (!type.is_bytes() && type.id() != TypeId::null) return convert_fixed(cells, seen, errors, allocator);
  if (is_inferred_) observe_text(cells, seen);
  if (needs_no_parsing(field_, cells)) return copy_strings(cells, type, allocator);
  return build_array(field_, cells, errors, allocator);
}

void TextColumn::sniff(const Cells& cells, ColumnEvidence& seen, const AllocatorPtr& allocator) const {
  if (field_.type.is_number() || is_date_or_time(field_.type) || field_.type.id() == TypeId::boolean) {
    std::vector<CellError> errors;
    convert_fixed(cells, seen, errors, allocator);
  } else if (is_inferred_) {
    observe_text(cells, seen);
  }
}

void TextColumn::observe_text(const Cells& cells, ColumnEvidence& seen) const {
  const bool had_kinds = seen.kinds != 0;
  std::size_t row = 0;
  for (; row < cells.size() && seen.kinds != 0; ++row) {
    if (!cells.cells[row].is_null()) seen.observe(cells[row], *value_dialect_);
  }
  if (!had_kinds || seen.kinds != 0 || !seen.outlier.empty()) return;

  // The very first value was text. If the next ones are not, it may be a second header or a row of units.
  constexpr std::size_t rows_compared = 16;
  ColumnEvidence below;
  for (std::size_t next = row; next < std::min(cells.size(), row + rows_compared); ++next) {
    below.observe(cells[next], *value_dialect_);
  }
  if (below.has_values && below.kinds != 0) seen.set_outlier(cells[row - 1]);
}

/// The vector kernels parse the cells of the commonest forms, and the general parsers take those that are left.
Array TextColumn::convert_fixed(const Cells& cells, ColumnEvidence& seen, std::vector<CellError>& errors,
                                const AllocatorPtr& allocator) const {
  const DataType& type = field_.type;
  assert(!type.is_nested() && !type.is_bytes());
  const std::size_t width = std::max<std::size_t>(type.byte_width(), 1);
  ValidityBuilder validity(cells, allocator);
  ByteVector values(cells.size() * width + 1, allocator);
  values.resize(cells.size() * width);
  if (validity.null_count() != 0) std::memset(values.data(), 0, values.size());
  std::vector<std::uint64_t> pending(ceil_div(cells.size(), 64));
  for (std::size_t i = 0; i < pending.size(); ++i) pending[i] = word_at(validity.bits(), 64 * i);

  parse_common_forms({cells, type, decisions_.mark, is_inferred_, values.data(), pending, default_zone() != nullptr},
                     seen);

  const TextParser parser(field_);
  for_each_set_bit({reinterpret_cast<const std::uint8_t*>(pending.data()), 0, cells.size()}, [&](std::size_t row) {
    std::uint8_t* const out = values.data() + row * width;
    const ParseStatus status =
        is_date_or_time(type) ? parse_timestamp_cell(cells[row], seen, out) : parse_cell(cells[row], parser, seen, out);
    if (status == ParseStatus::ok) return;
    std::memset(out, 0, width);
    validity.clear(row);
    if (const std::string_view text = trim(cells[row]); !text.empty())
      errors.push_back({row, explain(text, parser, status)});
  });
  if (type.id() != TypeId::boolean) return validity.finish(type, {values.finish()});
  BitmapBuilder bits(allocator);
  bits.append_at_least(values, 1);
  return validity.finish(type, {bits.finish()});
}

const TimeZone* TextColumn::default_zone() const noexcept {
  const bool holds_instants = field_.type.id() == TypeId::timestamp && !field_.type.time_zone().empty();
  return holds_instants ? value_dialect_->zone : nullptr;
}

bool TextColumn::takes_epoch_numbers() const noexcept {
  return value_dialect_->epoch && !is_inferred_ && has_dates(field_.type);
}

void TextColumn::parse_common_forms(const FastParseJob& job, ColumnEvidence& seen) const {
  const DataType& type = field_.type;
  if (!is_date_or_time(type)) {
    fast_parse_numbers(job, seen.numbers);
    return fast_parse_doubles(job, seen.numbers);
  }
  if (!value_dialect_->date_pattern.empty()) return;
  fast_parse_timestamps(job);
  if (!takes_epoch_numbers()) return fast_parse_local_times(job, decisions_.order);
  if (type.id() != TypeId::timestamp) return;

  // Seconds are stored in a column of milliseconds just as a decimal with three places is.
  const int digits_gained = 3 * (static_cast<int>(type.unit()) - static_cast<int>(*value_dialect_->epoch));
  if (digits_gained < 0) return;
  const DataType number = digits_gained == 0 ? DataType(TypeId::int64) : DataType::decimal(18, digits_gained, 64);
  NumberEvidence unused;
  fast_parse_numbers({job.cells, number, DecimalMark::point, false, job.values, job.pending}, unused);
}

ParseStatus TextColumn::parse_cell(std::string_view cell, const TextParser& parser, ColumnEvidence& seen,
                                   std::uint8_t* out) const {
  if (is_inferred_) seen.observe(cell, *value_dialect_);
  const std::string_view text = trim(cell);
  if (!field_.type.is_number()) return parser.parse(text, out);
  if (decisions_.mark == DecimalMark::unknown) seen.numbers.observe_mark(text);

  // Most numbers are in the standard form already, but in `1.234` the point may mark thousands.
  if (decisions_.mark == DecimalMark::point || text.find('.') == std::string_view::npos) {
    if (const ParseStatus status = parser.parse(text, out); status != ParseStatus::malformed) return status;
  }
  std::string standard;
  return normalize_number(text, decisions_.mark, standard) ? parser.parse(standard, out) : ParseStatus::malformed;
}

ParseStatus TextColumn::parse_timestamp_cell(std::string_view cell, ColumnEvidence& seen, std::uint8_t* out) const {
  const std::string_view text = trim(cell);
  DialectTimestamp timestamp = parse_timestamp(text, decisions_.order, value_dialect_->date_pattern);
  std::int64_t ticks = 0;
  // Digits that fit the pattern are no count. Nor is 20310325 in a column of dates: in no unit is that whole days.
  const bool prefers_spelling = !value_dialect_->date_pattern.empty() || field_.type.id() != TypeId::timestamp;
  if (takes_epoch_numbers() && !(timestamp.ok() && prefers_spelling)) {
    const ParseStatus status = parse_epoch(text, *value_dialect_->epoch, field_.type, ticks);
    std::memcpy(out, &ticks, field_.type.byte_width());
    if (status != ParseStatus::malformed) return status;
  }
  if (is_inferred_) {
    seen.observe(cell, *value_dialect_, timestamp.ok() ? &timestamp : nullptr);
  } else if (!timestamp.ok() && decisions_.order == DateOrder::unknown && value_dialect_->date_pattern.empty()) {
    seen.timestamps.observe_order(text);
  }
  if (!timestamp.ok()) return timestamp.status;
  if (!timestamp.is_instant()) timestamp.zone = default_zone();
  const ParseStatus status = to_ticks(timestamp, field_.type, ticks);
  std::memcpy(out, &ticks, field_.type.byte_width());
  return status;
}

std::string TextColumn::explain(std::string_view text, const TextParser& parser, ParseStatus problem) const {
  const bool has_pattern = !value_dialect_->date_pattern.empty();
  std::string message;
  if (problem == ParseStatus::malformed && field_.type.is_number()) message = explain_mark(text, decisions_.mark);
  if (problem == ParseStatus::malformed && is_date_or_time(field_.type) && !has_pattern) {
    message = explain_order(text, decisions_.order);
  }
  if (!message.empty()) return message;
  message = parser.explain(text, problem);
  if (looks_like_null(text) && !value_dialect_->infers_standard_forms_only) {
    return message.append(null_values_hint);
  }
  if (problem == ParseStatus::missing_offset) return message + "; option `timezone` names the zone of such times";
  if (problem != ParseStatus::malformed || !is_date_or_time(field_.type)) return message;
  if (has_pattern) return message + " in the format " + quote(value_dialect_->date_pattern);
  if (!has_dates(field_.type)) return message;
  if (!scan_number(text)) return message + "; option `date_format` takes a pattern for other spellings";
  return message +
         "; if it counts from 1970, give its unit with option `epoch`; option `date_format` takes a pattern for "
         "its digits, and a spreadsheet's serial number must be saved as a date";
}

}  // namespace inlay::text
