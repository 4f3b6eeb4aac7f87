#include "dataset/key_types.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/text_format.h"
#include "columnar/text_parse.h"
#include "dataset/time_key.h"
#include "metadata/entries.h"

namespace inlay::dataset {
namespace {

/// The types whose names have no parameters.
std::optional<DataType> plain_type_named(std::string_view name) {
  using enum TypeId;
  for (const TypeId id :
       {boolean, int8,    int16,  int32,  int64,  uint8,  uint16,       uint32,       uint64,      float16,
        float32, float64, date32, date64, binary, string, large_binary, large_string, binary_view, string_view}) {
    if (DataType(id).to_string() == name) return id;
  }
  constexpr std::pair<std::string_view, TypeId> aliases[] = {{"boolean", boolean}, {"int", int64},
                                                             {"float32", float32}, {"float64", float64},
                                                             {"date", date32},     {"utf8", string}};
  for (const auto& [alias, id] : aliases) {
    if (alias == name) return id;
  }
  return std::nullopt;
}

/// Reads what DataType::to_string prints for a flat type.
std::optional<DataType> type_named(std::string_view text) {
  const std::size_t bracket = text.find_first_of("([");
  const std::string name = to_lower(trim(text.substr(0, bracket)));
  if (bracket == std::string_view::npos) {
    return name == "timestamp" ? DataType::timestamp(TimeUnit::microseconds) : plain_type_named(name);
  }
  if (!text.ends_with(text[bracket] == '(' ? ')' : ']')) return std::nullopt;
  const std::string_view arguments = text.substr(bracket + 1, text.size() - bracket - 2);
  const std::size_t comma = arguments.find(',');
  if (comma != arguments.rfind(',')) return std::nullopt;
  const std::string_view first = trim(arguments.substr(0, comma));
  const std::string_view second = comma != std::string_view::npos ? trim(arguments.substr(comma + 1)) : "";
  if (name.starts_with("decimal")) {
    const auto bits = name == "decimal" ? 0 : to_integer<int>(std::string_view(name).substr(7));
    const auto scale = second.empty() ? 0 : to_integer<int>(second);
    if (bits && scale && to_integer<int>(first)) return DataType::decimal(*to_integer<int>(first), *scale, *bits);
  }
  if (name == "fixed_binary" && to_integer<int>(first)) return DataType::fixed_binary(*to_integer<int>(first));
  constexpr std::array<std::string_view, 4> units = {"s", "ms", "us", "ns"};
  const auto* found = std::ranges::find(units, first);
  if (found == units.end()) return std::nullopt;
  const auto unit = static_cast<TimeUnit>(found - units.begin());
  if (name == "timestamp") return DataType::timestamp(unit, std::string(second));
  if (name == "time" || name == "time32" || name == "time64") return DataType::time(unit);
  return name == "duration" ? std::optional(DataType::duration(unit)) : std::nullopt;
}

bool prints_as_written(std::span<const std::string_view> values, const Field& field) {
  const TextParser parser(field);
  ArrayBuilder builder(field.type);
  for (const std::string_view value : values) {
    std::array<std::uint8_t, sizeof(std::int64_t)> stored{};
    if (parser.parse(value, stored.data()) != ParseStatus::ok || (field.type.is_floating() && !scan_number(value)))
      return false;
    parser.append(builder, value);
  }
  const ValueFormatter formatter(field, builder.finish());
  ByteVector scratch;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (formatter.text(i, scratch) != values[i]) return false;
  }
  return true;
}

}  // namespace

std::string key_type_name(const Field& key) {
  if (const std::optional<TimeKey> time = TimeKey::of_field(key)) return std::string(time->grain_name());
  const DataType& type = key.type.value_type();
  std::string name = key.extension_name() == uuid_extension ? "uuid"
                     : type.id() == TypeId::null            ? "string"
                                                            : type.to_string();
  if (key.name.empty() || !key_field(key.name, name)) {
    fail(ErrorKind::invalid_input, "cannot partition by {}, a column of {}", quote(key.name), printable(name));
  }
  return name;
}

std::optional<Field> key_field(std::string name, std::string_view type) {
  if (equal_ignoring_case(type, "uuid")) {
    const Metadata extension = {{std::string(extension_name_key), std::string(uuid_extension)},
                                {std::string(extension_metadata_key), ""}};
    return Field{std::move(name), DataType::fixed_binary(16), true, extension};
  }
  const std::optional<TimeKey> time = TimeKey::named(name);
  if (time && equal_ignoring_case(type, time->grain_name())) return time->field();
  const std::optional<DataType> parsed = type_named(type);
  return parsed ? std::optional(Field{std::move(name), *parsed}) : std::nullopt;
}

DataType infer_key_type(std::span<const std::string_view> values) {
  for (const TypeId id : {TypeId::int64, TypeId::float64, TypeId::date32, TypeId::boolean}) {
    if (!values.empty() && prints_as_written(values, {.type = id})) return id;
  }
  return TypeId::string;
}

}  // namespace inlay::dataset
