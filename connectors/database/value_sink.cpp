#include "connectors/database/value_sink.h"

#include <inlay/record.h>
#include <inlay/value.h>

#include "base/fail.h"
#include "columnar/digits.h"
#include "columnar/time_scale.h"
#include "metadata/entries.h"

namespace inlay::database {
namespace {

/// The type whose unit is the coarsest that counts these ticks.
DataType type_counting(TimeScale scale) {
  TimeUnit unit = TimeUnit::nanoseconds;
  for (const TimeUnit coarser : {TimeUnit::microseconds, TimeUnit::milliseconds, TimeUnit::seconds}) {
    if (scale.tick_nanoseconds % nanoseconds_in(coarser) == 0) unit = coarser;
  }
  switch (scale.kind) {
    case TimeScale::Kind::date: return TypeId::date32;
    case TimeScale::Kind::time_of_day: return DataType::time(unit);
    case TimeScale::Kind::duration: return DataType::duration(unit);
    default: return DataType::timestamp(unit, scale.kind == TimeScale::Kind::instant ? "UTC" : "");
  }
}

}  // namespace

ValueSink::ValueSink(ArrayBuilder& builder)
    : builder_(&builder), takes_bytes_(type().is_bytes() && builder.field().extension_name() != uuid_extension) {
  for (ArrayBuilder& part : builder.children()) children_.emplace_back(part);
}

void ValueSink::decimal(Int128 unscaled, int scale) {
  // Small numbers that differ from the column only in their trailing zeros are the usual case, and need no text.
  const int shift = type().is_decimal() ? type().scale() - scale : INT32_MAX;
  const auto narrow = static_cast<std::int64_t>(unscaled);
  if (shift == 0) return builder_->append_decimal(unscaled, scale);
  if (narrow == unscaled && shift >= -18 && shift <= 18) {
    const std::int64_t power = powers_of_ten<std::int64_t, 18>[std::abs(shift)];
    if (shift > 0) return builder_->append_decimal(unscaled * power, type().scale());
    if (narrow % power == 0) return builder_->append_decimal(narrow / power, type().scale());
  }
  if (scale <= 0) return parse(fmt::format("{}{}", unscaled, std::string(-scale, '0')));
  std::string digits = fmt::format("{:0{}}", unscaled, scale + (unscaled < 0 ? 2 : 1));
  parse(digits.insert(digits.size() - scale, "."));
}

void ValueSink::uuid(std::string_view bytes) {
  Uuid value;
  bytes.copy(reinterpret_cast<char*>(value.bytes.data()), value.bytes.size());
  type().id() == TypeId::fixed_binary ? builder_->append(bytes) : parse(value.to_string());
}

void ValueSink::out_of_range(std::string_view text) {
  if (takes_bytes_ || type().is_floating()) return parse(text);
  throw Error(ErrorKind::invalid_input,
              fmt::format("{} does not fit the type {}; option `types` can read the column as a string, and option "
                          "`bad_rows` sets such rows aside",
                          quote(text), printable(type().to_string())),
              {.column = builder_->path()});
}

ValueSink& ValueSink::child(std::size_t index) {
  if (index >= children_.size()) builder_->refuse("a nested value");
  return children_[index];
}

void ValueSink::parse_integer(Int128 value) { parse(fmt::format("{}", value)); }
void ValueSink::parse_real(float value) { parse(fmt::format("{}", value)); }
void ValueSink::parse_real(double value) { parse(fmt::format("{}", value)); }

void ValueSink::parse_time(std::int64_t ticks, TimeScale scale) {
  ArrayBuilder builder(type_counting(scale));
  builder.append_time(ticks, scale);
  parse(Value(builder.field(), builder.finish(), 0).to_string());
}

Field uuid_field() { return detail::Codec<std::optional<Uuid>>::field(); }
Field json_field() { return detail::Codec<std::optional<Json>>::field(); }

}  // namespace inlay::database
