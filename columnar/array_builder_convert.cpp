// The values that an ArrayBuilder cannot store as they come: each is converted exactly, or refused.

#include <inlay/array_builder.h>

#include <algorithm>
#include <cmath>

#include "base/float16.h"
#include "columnar/digits.h"
#include "columnar/layouts.h"
#include "columnar/text_parse.h"
#include "columnar/time_scale.h"

namespace inlay {
namespace {

std::optional<std::uint16_t> exact_float16(double value) {
  const std::uint16_t bits = nearest_float16(value);
  return float16_to_double(bits) == value || std::isnan(value) ? std::optional(bits) : std::nullopt;
}

std::string_view describe_time(TimeScale::Kind kind) {
  constexpr std::string_view names[] = {"a count",    "a date",       "a time of day",
                                        "a UTC time", "a local time", "a duration"};
  return names[static_cast<int>(kind)];
}

}  // namespace

void ArrayBuilder::limit_magnitude(std::int64_t most) noexcept {
  max_magnitude_ = most;
  lowest_ = std::max(lowest_, -most);
  highest_ = std::min(highest_, most);
}

void ArrayBuilder::refuse_boolean(bool value) const { refuse(value ? "true" : "false"); }

void ArrayBuilder::convert_integer(Int128 value) {
  const auto is_whole_date = [&] {
    return value % (nanoseconds_per_day / time_scale_.tick_nanoseconds) == 0 && value >= -max_magnitude_ &&
           value <= max_magnitude_;
  };
  if (type().id() == TypeId::date64 && is_whole_date()) {
    append_stored(static_cast<std::uint64_t>(value));
  } else if (type().is_decimal()) {
    append_decimal(value, 0);
  } else if (type().is_floating() && static_cast<Int128>(static_cast<double>(value)) == value) {
    convert_double(static_cast<double>(value));
  } else {
    refuse(fmt::format("{}", value));
  }
}

void ArrayBuilder::convert_double(double value) {
  if (type().id() == TypeId::float64) {
    append_stored(value);
  } else if (type().id() == TypeId::float32 && (static_cast<float>(value) == value || std::isnan(value))) {
    append_stored(static_cast<float>(value));
  } else if (const auto half = type().id() == TypeId::float16 ? exact_float16(value) : std::nullopt) {
    append_stored(*half);
  } else if (type().is_floating()) {
    fail_with(fmt::format("{} does not fit the type {} without rounding", value, type().to_string()));
  } else {
    refuse(fmt::format("the floating-point number {}", value));
  }
}

void ArrayBuilder::convert_time(std::int64_t ticks, TimeScale scale) {
  if (!converts_to(scale.kind, time_scale_.kind)) refuse(describe_time(scale.kind));
  const std::int64_t tick = time_scale_.tick_nanoseconds;
  if (scale.tick_nanoseconds % tick == 0) {
    given_time_scale_ = scale;
    factor_ = scale.tick_nanoseconds / tick;
  }
  const Int128 nanoseconds = Int128{ticks} * scale.tick_nanoseconds;
  if (nanoseconds % tick != 0) {
    fail_with(fmt::format("{} of {} ns does not fit the type {} without rounding", describe_time(scale.kind),
                          nanoseconds, printable(type().to_string())));
  }
  const Int128 converted = nanoseconds / tick;
  if (converted != static_cast<std::int64_t>(converted)) refuse(fmt::format("{}", converted));
  append(static_cast<std::int64_t>(converted));
}

void ArrayBuilder::convert_decimal(Int128 unscaled, int scale) {
  if (!type().is_decimal()) refuse("a decimal");
  const int precision = type().precision();
  constexpr int max_factor_digits = 18;
  const std::int64_t added_digits = std::int64_t{type().scale()} - scale;
  if (type().id() != TypeId::decimal256 && added_digits >= 0 &&
      added_digits <= std::min(precision, max_factor_digits)) {
    const auto& powers = powers_of_ten<Int128, 38>;
    given_decimal_scale_ = scale;
    factor_ = static_cast<std::int64_t>(powers[added_digits]);
    decimal_bound_ = powers[precision - added_digits];
    if (holds_decimal(unscaled, scale)) return append_low_bytes(unscaled * factor_);
  }
  const std::string text = scale == 0 ? fmt::format("{}", unscaled) : fmt::format("{}e{}", unscaled, -Int128{scale});
  DecimalWords words{};
  if (parse_decimal(text, precision, type().scale(), words) != ParseStatus::ok) refuse(text);
  append_stored_bytes({reinterpret_cast<const char*>(words.data()), type().byte_width()});
}

void ArrayBuilder::append_text(std::string_view text) {
  if (type().is_nested()) refuse(fmt::format("the text {}", quote(text)));
  const TextParser parser(field_);
  if (std::int64_t ticks = 0; max_magnitude_ != INT64_MAX && type().byte_width() == sizeof(ticks) &&
                              type().is_temporal() &&
                              parser.parse(text, reinterpret_cast<std::uint8_t*>(&ticks)) == ParseStatus::ok) {
    append(ticks);
    return;
  }
  in_column(path_, [&] { parser.append(*this, text); });
}

}  // namespace inlay
