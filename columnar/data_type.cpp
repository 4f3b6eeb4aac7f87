#include <inlay/data_type.h>

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace inlay {
namespace {

struct TypeFacts {
  std::string_view name;
  Layout layout;
  std::size_t byte_width;
  bool has_parameters;
};

/// In the order of TypeId.
constexpr auto type_facts = std::to_array<TypeFacts>({
    {"null", Layout::null, 0, false},
    {"bool", Layout::bits, 0, false},
    {"int8", Layout::fixed, 1, false},
    {"int16", Layout::fixed, 2, false},
    {"int32", Layout::fixed, 4, false},
    {"int64", Layout::fixed, 8, false},
    {"uint8", Layout::fixed, 1, false},
    {"uint16", Layout::fixed, 2, false},
    {"uint32", Layout::fixed, 4, false},
    {"uint64", Layout::fixed, 8, false},
    {"float16", Layout::fixed, 2, false},
    {"float", Layout::fixed, 4, false},
    {"double", Layout::fixed, 8, false},
    {"decimal32", Layout::fixed, 4, true},
    {"decimal64", Layout::fixed, 8, true},
    {"decimal128", Layout::fixed, 16, true},
    {"decimal256", Layout::fixed, 32, true},
    {"date32", Layout::fixed, 4, false},
    {"date64", Layout::fixed, 8, false},
    {"time32", Layout::fixed, 4, true},
    {"time64", Layout::fixed, 8, true},
    {"timestamp", Layout::fixed, 8, true},
    {"duration", Layout::fixed, 8, true},
    {"interval_months", Layout::fixed, 4, false},
    {"interval_day_time", Layout::fixed, 8, false},
    {"interval_month_day_nano", Layout::fixed, 16, false},
    {"fixed_binary", Layout::fixed, 0, true},
    {"binary", Layout::offsets, 4, false},
    {"string", Layout::offsets, 4, false},
    {"large_binary", Layout::large_offsets, 8, false},
    {"large_string", Layout::large_offsets, 8, false},
    {"binary_view", Layout::views, 16, false},
    {"string_view", Layout::views, 16, false},
    {"list", Layout::list, 4, true},
    {"large_list", Layout::large_list, 8, true},
    {"fixed_list", Layout::fixed_list, 0, true},
    {"map", Layout::list, 4, true},
    {"struct", Layout::structure, 0, true},
    {"dictionary", Layout::dictionary, 0, true},
});
static_assert(type_facts.size() == static_cast<std::size_t>(TypeId::dictionary) + 1);

const TypeFacts& facts_of(TypeId id) { return type_facts[static_cast<std::size_t>(id)]; }

std::string_view unit_name(TimeUnit unit) {
  constexpr std::string_view names[] = {"s", "ms", "us", "ns"};
  return names[static_cast<int>(unit)];
}

bool same_but_for_name(const Field& a, const Field& b) { return a.nullable == b.nullable && a.type == b.type; }

}  // namespace

struct DataType::Parameters {
  int precision = 0;
  int scale = 0;
  int list_size = 0;
  TimeUnit unit = TimeUnit::seconds;
  bool is_ordered = false;
  TypeId index = TypeId::null;
  std::string time_zone{};
  std::optional<Schema> fields{};
  std::optional<DataType> value{};
};

DataType::DataType(TypeId id) : id_(id), layout_(facts_of(id).layout), byte_width_(facts_of(id).byte_width) {
  if (facts_of(id).has_parameters) {
    fail(ErrorKind::misuse, "the type {} has parameters: make it with one of DataType's functions", facts_of(id).name);
  }
}

DataType::DataType(TypeId id, Parameters parameters)
    : id_(id),
      layout_(facts_of(id).layout),
      byte_width_(facts_of(id).byte_width),
      parameters_(std::make_shared<Parameters>(std::move(parameters))) {}

DataType DataType::decimal(int precision, int scale, int bits) {
  struct Width {
    int bits;
    int max_precision;
    TypeId id;
  };
  constexpr Width widths[] = {{32, 9, TypeId::decimal32},
                              {64, 18, TypeId::decimal64},
                              {128, 38, TypeId::decimal128},
                              {256, 76, TypeId::decimal256}};
  constexpr int max_scale = 1000;  // Arrow sets no bound, and printing a value takes `scale` digits.
  if (bits == 0) bits = precision <= 38 ? 128 : 256;
  const Width* width = std::ranges::find(widths, bits, &Width::bits);
  if (width == std::end(widths)) fail(ErrorKind::invalid_input, "a decimal cannot have {} bits", bits);
  if (precision < 1 || precision > width->max_precision) {
    fail(ErrorKind::invalid_input, "a decimal of {} bits has 1 to {} digits, not {}", bits, width->max_precision,
         precision);
  }
  if (scale < -max_scale || scale > max_scale) fail(ErrorKind::invalid_input, "a decimal cannot have scale {}", scale);
  return {width->id, {.precision = precision, .scale = scale}};
}

DataType DataType::time(TimeUnit unit) {
  return {unit <= TimeUnit::milliseconds ? TypeId::time32 : TypeId::time64, {.unit = unit}};
}

DataType DataType::timestamp(TimeUnit unit, std::string time_zone) {
  return {TypeId::timestamp, {.unit = unit, .time_zone = std::move(time_zone)}};
}

DataType DataType::duration(TimeUnit unit) { return {TypeId::duration, {.unit = unit}}; }

DataType DataType::fixed_binary(int byte_width) {
  if (byte_width < 0) fail(ErrorKind::invalid_input, "fixed-size binary cannot have {} bytes", byte_width);
  DataType type(TypeId::fixed_binary, {});
  type.byte_width_ = byte_width;
  return type;
}

DataType DataType::list(Field item) { return {TypeId::list, {.fields = Schema{std::move(item)}}}; }
DataType DataType::large_list(Field item) { return {TypeId::large_list, {.fields = Schema{std::move(item)}}}; }

DataType DataType::fixed_list(Field item, int size) {
  if (size < 0) fail(ErrorKind::invalid_input, "a fixed-size list cannot have {} items", size);
  return {TypeId::fixed_list, {.list_size = size, .fields = Schema{std::move(item)}}};
}

DataType DataType::map(Field entries, bool keys_sorted) {
  if (entries.type.id() != TypeId::structure || entries.type.fields().size() != 2) {
    fail(ErrorKind::invalid_input, "a map's entries are structs of a key and a value, not {}",
         printable(entries.type.to_string()));
  }
  return {TypeId::map, {.is_ordered = keys_sorted, .fields = Schema{std::move(entries)}}};
}

DataType DataType::map(DataType key, DataType value) {
  return map({"entries", structure({{"key", std::move(key), false}, {"value", std::move(value)}}), false});
}

DataType DataType::structure(std::vector<Field> fields) {
  return {TypeId::structure, {.fields = Schema(std::move(fields))}};
}

DataType DataType::dictionary(TypeId index, DataType value, bool ordered) {
  if (index < TypeId::int8 || index > TypeId::uint64 || value.id() == TypeId::dictionary) {
    fail(ErrorKind::invalid_input, "a dictionary has integer indices into values that are not a dictionary");
  }
  DataType type(TypeId::dictionary, {.is_ordered = ordered, .index = index, .value = std::move(value)});
  type.byte_width_ = facts_of(index).byte_width;
  return type;
}

const DataType::Parameters& DataType::parameters() const noexcept {
  static const Parameters none;
  return parameters_ ? *parameters_ : none;
}

int DataType::precision() const noexcept { return parameters().precision; }
int DataType::scale() const noexcept { return parameters().scale; }
TimeUnit DataType::unit() const noexcept { return parameters().unit; }
const std::string& DataType::time_zone() const& noexcept { return parameters().time_zone; }
int DataType::list_size() const noexcept { return parameters().list_size; }
bool DataType::is_ordered() const noexcept { return parameters().is_ordered; }
std::span<const Field> DataType::fields() const& noexcept {
  return is_nested() && parameters_ ? parameters_->fields->fields() : std::span<const Field>();
}
std::optional<std::size_t> DataType::find(std::string_view name) const {
  return id_ == TypeId::structure ? parameters_->fields->find(name) : std::nullopt;
}
TypeId DataType::index_type() const noexcept { return parameters().index; }
const DataType& DataType::value_type() const& noexcept {
  return id_ == TypeId::dictionary ? *parameters().value : *this;
}

DataType DataType::with_fields(std::vector<Field> fields) const {
  if (id_ == TypeId::structure) return structure(std::move(fields));
  if (fields.size() != this->fields().size()) {
    fail(ErrorKind::misuse, "a {} cannot have {} fields", facts_of(id_).name, fields.size());
  }
  switch (id_) {
    case TypeId::list: return list(std::move(fields[0]));
    case TypeId::large_list: return large_list(std::move(fields[0]));
    case TypeId::fixed_list: return fixed_list(std::move(fields[0]), list_size());
    case TypeId::map: return map(std::move(fields[0]), is_ordered());
    default: return *this;
  }
}

std::string DataType::to_string() const {
  const std::string_view name = facts_of(id_).name;
  if (!parameters_) return std::string(name);
  if (is_decimal()) return fmt::format("{}({}, {})", name, precision(), scale());
  if (is_temporal())
    return fmt::format("{}[{}{}{}]", name, unit_name(unit()), time_zone().empty() ? "" : ", ", time_zone());
  if (id_ == TypeId::fixed_binary) return fmt::format("{}[{}]", name, byte_width_);
  if (id_ == TypeId::dictionary) {
    return fmt::format("{}<{}, {}>", name, facts_of(index_type()).name, value_type().to_string());
  }
  std::string inside;
  for (const Field& field : id_ == TypeId::map ? fields()[0].type.fields() : fields()) {
    inside.append(inside.empty() ? "" : ", ").append(field.to_string());
  }
  return id_ == TypeId::fixed_list ? fmt::format("{}<{}>[{}]", name, inside, list_size())
                                   : fmt::format("{}<{}>", name, inside);
}

bool DataType::operator==(const DataType& other) const {
  if (id_ != other.id_ || byte_width_ != other.byte_width_) return false;
  if (parameters_ == other.parameters_) return true;
  const auto flat = [](const Parameters& p) {
    return std::tie(p.precision, p.scale, p.list_size, p.unit, p.is_ordered, p.index, p.time_zone, p.value);
  };
  if (flat(parameters()) != flat(other.parameters())) return false;
  if (id_ == TypeId::structure) return std::ranges::equal(fields(), other.fields());
  if (id_ == TypeId::map) {
    return std::ranges::equal(fields()[0].type.fields(), other.fields()[0].type.fields(), same_but_for_name);
  }
  return std::ranges::equal(fields(), other.fields(), same_but_for_name);
}

}  // namespace inlay
