#include "formats/avro/record_decoder.h"

#include <array>
#include <cassert>

#include "columnar/text_parse.h"
#include "columnar/time_scale.h"

namespace inlay::avro {
namespace {

[[noreturn]] void fail_no_branch(std::int64_t branch) {
  fail(ErrorKind::corrupt, "the union has no branch {}", branch);
}

void append_uuid(ArrayBuilder& builder, std::string_view text) {
  std::array<std::uint8_t, 16> bytes{};
  if (parse_uuid(text, bytes.data()) != ParseStatus::ok) fail(ErrorKind::corrupt, "{} is not a UUID", quote(text));
  builder.append_stored(bytes);
}

}  // namespace

RecordDecoder::RecordDecoder(const Type& row, Schema wanted, const LegacyCalendar* calendar, const Limits& limits,
                             const AllocatorPtr& allocator)
    : schema_(std::move(wanted)), calendar_(calendar), max_row_bytes_(limits.max_record_bytes) {
  builders_.reserve(schema_.size());
  for (const Field& field : schema_.fields()) builders_.emplace_back(field, allocator);
  steps_ = compile_members(row, builders_);
  for (const Step& step : steps_) slot_bytes_ += step.builder != nullptr ? step.type->slot_bytes : 0;
  charge(1, slot_bytes_);
}

[[gnu::cold]] RecordDecoder::Action RecordDecoder::action_to_read(const Type& type) const noexcept {
  const DataType& read_as = type.field.type;
  if (read_as.is_decimal()) return Action::decimal;
  const bool is_day_or_instant = read_as.id() == TypeId::date32 || !read_as.time_zone().empty();
  switch (type.kind) {
    case Kind::boolean: return Action::boolean;
    case Kind::int32:
    case Kind::int64: return calendar_ != nullptr && is_day_or_instant ? Action::legacy_time : Action::integer;
    case Kind::float32: return Action::float32;
    case Kind::float64: return Action::float64;
    case Kind::bytes: return read_as.is_string() ? Action::big_decimal : Action::bytes;
    case Kind::string: return read_as.is_string() ? Action::bytes : Action::uuid_text;
    case Kind::fixed: return Action::fixed;
    case Kind::enumeration: return Action::enumeration;
    case Kind::array: return Action::array;
    case Kind::record: return Action::record;
    case Kind::choice: return Action::choice;
    default: return Action::null;
  }
}

[[gnu::cold]] RecordDecoder::Action RecordDecoder::action_to_skip(const Type& type) noexcept {
  switch (type.kind) {
    case Kind::int32:
    case Kind::int64:
    case Kind::enumeration: return Action::skip_number;
    case Kind::bytes:
    case Kind::string: return Action::skip_bytes;
    case Kind::array: return Action::skip_array;
    case Kind::record: return Action::skip_record;
    case Kind::choice: return Action::skip_choice;
    default: return Action::skip_fixed;
  }
}

/// Without a builder, the step skips its value.
[[gnu::cold]] RecordDecoder::Step RecordDecoder::compile(const Type& type, ArrayBuilder* builder) const {
  if (type.kind == Kind::optional) {
    Step step = compile(*type.members[0].type, builder);
    step.value_branch = type.null_branch == 0U ? 1 : 0;
    if (type.null_branch) step.null_branch = static_cast<std::int8_t>(*type.null_branch);
    return step;
  }
  if (type.kind == Kind::constant) {
    return {.action = Action::constant,
            .builder = builder,
            .type = &type,
            .children = {compile(*type.members[0].type, builder)}};
  }
  Step step{.action = builder != nullptr ? action_to_read(type) : action_to_skip(type),
            .builder = builder,
            .type = &type,
            .children = compile_members(type, builder != nullptr ? builder->children() : std::span<ArrayBuilder>())};
  if (step.action == Action::decimal) step.greatest = greatest_decimal(type.field.type.precision());
  return step;
}

[[gnu::cold]] std::vector<RecordDecoder::Step> RecordDecoder::compile_members(const Type& type,
                                                                              std::span<ArrayBuilder> builders) const {
  std::vector<Step> steps;
  for (const Member& member : type.members) {
    const bool is_wanted = !builders.empty() && builders[0].field().name == member.field.name;
    // Steps that read nothing would let a wide schema make much work of each byte.
    if (!is_wanted && member.type->is_zero_width && type.kind == Kind::record) continue;
    steps.push_back(compile(*member.type, is_wanted ? builders.data() : nullptr));
    if (is_wanted) builders = builders.subspan(1);
  }
  assert(builders.empty());
  return steps;
}

void RecordDecoder::charge(std::uint64_t count, std::size_t bytes_each) {
  const UInt128 bytes = UInt128{count} * bytes_each + row_bytes_;
  if (bytes > max_row_bytes_) [[unlikely]] {
    fail(ErrorKind::limit, "a row takes more than {} bytes (option `max_record_bytes`)", max_row_bytes_);
  }
  row_bytes_ = static_cast<std::size_t>(bytes);
}

void RecordDecoder::append_symbol(const Step& step, std::uint64_t index) {
  const std::vector<std::string>& symbols = step.type->symbols;
  if (index >= symbols.size()) fail(ErrorKind::corrupt, "the enum has no symbol {}", static_cast<std::int64_t>(index));
  charge(1, symbols[index].size());
  step.builder->append(symbols[index]);
}

[[gnu::cold]] void RecordDecoder::append_rebased(ArrayBuilder& builder, std::int64_t ticks) const {
  Int128 rebased = ticks;
  if (builder.type().id() == TypeId::timestamp) {
    const std::int64_t in_a_second = ticks_per_second(builder.type().unit());
    rebased += Int128{calendar_->shift_in_seconds(floor_div(ticks, in_a_second))} * in_a_second;
  } else if (std::in_range<std::int32_t>(ticks)) {
    rebased += LegacyCalendar::shift_in_days(ticks);
  }
  if (rebased != static_cast<std::int64_t>(rebased)) builder.refuse("a time of Spark's legacy calendar");
  builder.append(static_cast<std::int64_t>(rebased));
}

void RecordDecoder::append_decimal(const Step& step, Bytes stored) {
  const bool is_narrow = step.builder->type().id() == TypeId::decimal128;
  if (is_narrow && stored.size() - 1 < sizeof(std::int64_t)) [[likely]] {
    const auto leading = static_cast<std::int64_t>(__builtin_bswap64(load<std::uint64_t>(stored.data())));
    const Int128 value = leading >> (64 - 8 * stored.size());
    if (is_within<UInt128>(value, step.greatest.low)) return step.builder->append_stored(value);
  }
  const std::optional<UInt256> value = from_big_endian(stored);
  if (!value || !is_within(*value, step.greatest)) {
    fail(ErrorKind::corrupt, "{}", too_many_digits_for(step.builder->type()));
  }
  is_narrow ? step.builder->append_stored(value->low) : step.builder->append_stored(*value);
}

/// An array is blocks of items. A negative count is followed by the block's size, so that it can be skipped.
BinaryReader RecordDecoder::read_array(const Step& step, BinaryReader in) {
  const Type& items = *step.type->members[0].type;
  while (const std::int64_t stated = in.read_small_long()) {
    const std::uint64_t count = stated < 0 ? 0 - static_cast<std::uint64_t>(stated) : stated;
    BinaryReader block = stated < 0 ? BinaryReader(in.read_bytes()) : in;
    if (count > block.remaining() && !items.is_zero_width) {
      fail(ErrorKind::corrupt, "an array claims {} items in {} bytes", count, block.remaining());
    }
    if (step.builder != nullptr) {
      charge(count, items.slot_bytes);
    } else if (stated < 0 || items.is_zero_width) {
      continue;
    }
    block = run(step.children, count, block);
    if (stated > 0) {
      in = block;
    } else if (block.remaining() != 0) {
      fail(ErrorKind::corrupt, "an array's items do not have the size stated");
    }
  }
  if (step.builder != nullptr) step.builder->end_row();
  return in;
}

BinaryReader RecordDecoder::read_choice(const Step& step, BinaryReader in) {
  const std::int64_t branch = in.read_small_long();
  const std::optional<std::size_t> null_branch = step.type->null_branch;
  std::size_t chosen = branch;
  if (chosen == null_branch) {
    if (step.builder != nullptr) step.builder->append_null();
    return in;
  }
  if (null_branch && chosen > *null_branch) --chosen;
  if (chosen >= step.children.size()) fail_no_branch(branch);
  in = run({&step.children[chosen], 1}, 1, in);
  if (step.builder == nullptr) return in;
  for (ArrayBuilder& other : step.builder->children()) {
    if (&other != step.children[chosen].builder) other.append_null();
  }
  step.builder->end_row();
  return in;
}

[[gnu::always_inline]] inline BinaryReader RecordDecoder::read_value(const Step& step, BinaryReader in) {
  ArrayBuilder* const builder = step.builder;
  switch (step.action) {
    case Action::null: builder->append_null(); break;
    case Action::boolean: {
      const std::uint8_t byte = in.read_fixed(1)[0];
      if (byte > 1) fail(ErrorKind::corrupt, "a boolean is neither 0 nor 1");
      builder->append_stored(byte);
      break;
    }
    case Action::integer: builder->append(in.read_long()); break;
    case Action::legacy_time: append_rebased(*builder, in.read_long()); break;
    case Action::float32: builder->append_stored(load<std::uint32_t>(in.read_fixed(4).data())); break;
    case Action::float64: builder->append_stored(load<std::uint64_t>(in.read_fixed(8).data())); break;
    case Action::bytes: builder->append(text_of(in.read_bytes())); break;
    case Action::fixed: builder->append_stored_bytes(text_of(in.read_fixed(step.type->size))); break;
    case Action::decimal:
      append_decimal(step, step.type->kind == Kind::fixed ? in.read_fixed(step.type->size) : in.read_bytes());
      break;
    case Action::big_decimal: builder->append(big_decimal_text(in.read_bytes())); break;
    case Action::uuid_text: append_uuid(*builder, text_of(in.read_bytes())); break;
    case Action::enumeration: append_symbol(step, in.read_small_long()); break;
    case Action::array:
    case Action::skip_array: return read_array(step, in);
    case Action::record:
      in = run(step.children, 1, in);
      builder->end_row();
      break;
    case Action::choice:
    case Action::skip_choice: return read_choice(step, in);
    case Action::constant: run(step.children, 1, BinaryReader(step.type->encoded.bytes())); break;
    case Action::skip_number: in.read_long(); break;
    case Action::skip_bytes: in.read_bytes(); break;
    case Action::skip_fixed: in.read_fixed(step.type->size); break;
    case Action::skip_record: return run(step.children, 1, in);
  }
  return in;
}

BinaryReader RecordDecoder::run(std::span<const Step> steps, std::size_t times, BinaryReader in) {
  const Step* step = nullptr;
  try {
    for (; times != 0; --times) {
      for (step = steps.data(); step != steps.data() + steps.size(); ++step) {
        const std::int64_t branch = step->value_branch == Step::none ? Step::none : in.read_small_long();
        if (branch == step->value_branch) [[likely]] {
          in = read_value(*step, in);
        } else if (branch != step->null_branch || branch < 0) {
          fail_no_branch(branch);
        } else if (step->builder != nullptr) {
          step->builder->append_null();
        }
      }
    }
  } catch (const Error& error) {
    if (step->builder == nullptr) throw;
    throw error.within({.column = step->builder->path()});
  }
  return in;
}

std::size_t RecordDecoder::decode(BinaryReader& in, std::size_t count, std::size_t most_bytes) {
  if (rows_ == 0) {
    for (ArrayBuilder& builder : builders_) builder.reserve_as_before();
  }
  std::size_t done = steps_.empty() ? count : 0;
  for (; done < count && batch_bytes_ <= most_bytes; ++done) {
    const std::size_t before = in.remaining();
    row_bytes_ = slot_bytes_;
    in = run(steps_, 1, in);
    batch_bytes_ += row_bytes_ + before - in.remaining();
  }
  rows_ += done;
  return done;
}

RecordBatch RecordDecoder::finish() {
  std::vector<Array> columns;
  columns.reserve(builders_.size());
  for (ArrayBuilder& builder : builders_) columns.push_back(builder.finish());
  batch_bytes_ = 0;
  return {schema_, std::move(columns), std::exchange(rows_, 0)};
}

}  // namespace inlay::avro
