// Random filters on random files, against a reference that looks at one row at a time and shares no code with inlay's.

#include <fmt/format.h>
#include <inlay/dataset.h>

#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "compute/cast.h"
#include "support/catch.h"
#include "support/columns.h"
#include "support/rounds.h"

namespace inlay::test {
namespace {

/// Numbers are small multiples of an eighth, which every type here holds or misses exactly. Text is in `text`.
struct ModelCell {
  std::optional<double> number{};
  std::string text{};
};
using ModelRow = std::vector<ModelCell>;
using Truth = std::optional<bool>;

enum class Family { whole, natural, quarters, floating, day, flag, text };
struct ModelColumn {
  std::string name;
  Family family;
  DataType type;
};

const std::vector<ModelColumn> model_columns = {
    {"i8", Family::whole, TypeId::int8},
    {"i64", Family::whole, TypeId::int64},
    {"u32", Family::natural, TypeId::uint32},
    {"f32", Family::floating, TypeId::float32},
    {"f64", Family::floating, TypeId::float64},
    {"f16", Family::floating, TypeId::float16},
    {"d9", Family::quarters, DataType::decimal(9, 2)},
    {"d30", Family::quarters, DataType::decimal(30, 2)},
    {"d50", Family::quarters, DataType::decimal(50, 3)},
    {"day", Family::day, TypeId::date32},
    {"at", Family::day, DataType::timestamp(TimeUnit::microseconds)},
    {"flag", Family::flag, TypeId::boolean},
    {"word", Family::text, TypeId::string},
    {"tag", Family::text, TypeId::string},
    {"key", Family::natural, TypeId::uint8},
    {"outer.inner", Family::whole, TypeId::int32},
};
const std::vector<std::string> model_words = {"",  "a", "ab", "abc", "b", "ba", "common prefix, 1", "common prefix, 2",
                                              "z", "ñ", "ña"};

bool like_by_recursion(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) return text.empty();
  const std::string_view rest = text.substr(text.empty() ? 0 : text.starts_with("ñ") ? 2 : 1);
  if (pattern[0] == '%')
    return like_by_recursion(text, pattern.substr(1)) || (!text.empty() && like_by_recursion(rest, pattern));
  if (text.empty()) return false;
  if (pattern[0] == '_') return like_by_recursion(rest, pattern.substr(1));
  return text[0] == pattern[0] && like_by_recursion(text.substr(1), pattern.substr(1));
}

template <class T>
bool holds(const T& a, std::size_t comparison, const T& b) {
  return std::array{a == b, a != b, a<b, a <= b, a> b, a >= b}[comparison];
}

std::string spelled(const ModelCell& cell, Family family) {
  if (!cell.number) return "null";
  if (family == Family::text) return cell.text;
  if (family == Family::flag) return *cell.number != 0 ? "true" : "false";
  if (family != Family::day) return fmt::format("{}", *cell.number);
  const double whole = std::floor(*cell.number);
  return fmt::format("1969-12-{:02} {:02}:00:00", static_cast<int>(whole) + 15,
                     static_cast<int>((*cell.number - whole) * 24));
}

struct ModelFilter {
  std::string text;
  std::function<Truth(const ModelRow&)> test;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  /// Values drift with the row and nulls come in runs, so that bounds have something to rule out.
  std::vector<ModelRow> rows(std::size_t count) {
    std::vector<ModelRow> made(count);
    for (const ModelColumn& column : model_columns) {
      const std::size_t spread = std::array{1, 3, 25}[below(3)];
      const std::size_t null_run = std::array{0, 1, 70}[below(3)];
      const bool has_specials = below(2) == 0;
      for (std::size_t row = 0; row < count; ++row) {
        const bool is_null = null_run != 0 && row / null_run % 4 == 1;
        const std::size_t step = (row * 25 / count + below(spread)) % 25;
        made[row].push_back(is_null ? ModelCell{}
                                    : cell(column.family, column.name == "key" ? step / 8 : step, has_specials));
      }
    }
    return made;
  }

  ModelFilter filter(int depth) {
    if (depth == 0 || below(4) == 0) return condition();
    const ModelFilter a = filter(depth - 1);
    if (below(4) == 0) {
      return {"NOT (" + a.text + ")",
              [a](const ModelRow& row) { return a.test(row) ? Truth(!*a.test(row)) : Truth(); }};
    }
    const ModelFilter b = filter(depth - 1);
    const bool settles = below(2) == 0;  // True settles OR, and false AND.
    return {fmt::format("({} {} {})", a.text, settles ? "OR" : "AND", b.text), [=](const ModelRow& row) {
              const Truth x = a.test(row);
              const Truth y = b.test(row);
              return x == settles || y == settles ? Truth(settles) : x && y ? Truth(!settles) : Truth();
            }};
  }

 private:
  ModelCell cell(Family family, std::size_t step, bool has_specials) {
    const auto number = static_cast<double>(step);
    if (family == Family::floating && has_specials && below(20) == 0)
      return {std::array{std::nan(""), -0.0, HUGE_VAL, -HUGE_VAL}[below(4)]};
    switch (family) {
      case Family::natural: return {number};
      case Family::quarters:
      case Family::floating: return {(number - 12) / 4};
      case Family::flag: return {step > 12 ? 1.0 : 0.0};
      case Family::text: return {0, model_words[step * model_words.size() / 25]};
      default: return {number - 12};
    }
  }

  /// A value, or one a little off.
  std::pair<ModelCell, std::string> literal(Family family) {
    ModelCell value = below(30) == 0 ? ModelCell{} : cell(family, below(25), true);
    if (value.number && below(4) == 0) {
      if (family == Family::text) value.text += "a";
      if (family != Family::text && family != Family::flag) *value.number += 0.125;
    }
    const bool is_quoted = value.number && (family == Family::text || family == Family::day);
    return {value, is_quoted ? "'" + spelled(value, family) + "'" : spelled(value, family)};
  }

  ModelFilter condition() {
    const std::size_t index = below(model_columns.size());
    const std::string& name = model_columns[index].name;
    const Family family = model_columns[index].family;
    const auto compare = [family](const ModelCell& a, std::size_t comparison, const ModelCell& b) {
      if (!a.number || !b.number) return Truth();
      return Truth(family == Family::text ? holds(a.text, comparison, b.text)
                                          : holds(*a.number, comparison, *b.number));
    };
    const std::size_t comparison = below(6);
    const std::string symbol = std::array{" = ", " != ", " < ", " <= ", " > ", " >= "}[comparison];
    const std::size_t kind = below(10);
    if (kind == 0) return {name + " IS NULL", [=](const ModelRow& row) { return Truth(!row[index].number); }};
    if (kind < 4 && family == Family::text) {
      std::string pattern;
      for (std::size_t count = 1 + below(3); count != 0; --count)
        pattern += std::array{"%", "%", "_", "a", "b", "ñ", "common"}[below(7)];
      return {name + " LIKE '" + pattern + "'", [=](const ModelRow& row) {
                return row[index].number ? Truth(like_by_recursion(row[index].text, pattern)) : Truth();
              }};
    }
    if (const std::size_t other = (index + 1) % model_columns.size();
        kind == 4 && (other < 6 || model_columns[other].family == family)) {
      return {name + symbol + model_columns[other].name,
              [=](const ModelRow& row) { return compare(row[index], comparison, row[other]); }};
    }
    if (kind != 5 && kind != 6) {
      const auto value = literal(family);
      return {name + symbol + value.second,
              [=](const ModelRow& row) { return compare(row[index], comparison, value.first); }};
    }
    std::vector<ModelCell> values;
    std::string list;
    for (std::size_t count = std::array{1, 3, 60}[below(3)]; count != 0; --count) {
      const auto value = literal(family);
      values.push_back(value.first);
      list += (list.empty() ? "" : ", ") + value.second;
    }
    return {name + " IN (" + list + ")", [=](const ModelRow& row) {
              Truth found = false;
              for (std::size_t i = 0; i < values.size() && found != true; ++i) {
                if (const Truth is_equal = compare(row[index], 0, values[i]); is_equal != false) found = is_equal;
              }
              return found;
            }};
  }

  std::mt19937 random_;
};

/// The model's columns between a row number and a list that holds it.
Table table_of_model(const std::vector<ModelRow>& rows) {
  ArrayBuilder numbers(TypeId::int64);
  ArrayBuilder lists(DataType::list({"element", TypeId::int64}));
  ArrayBuilder outer(DataType::structure({{"inner", TypeId::int32}}));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    numbers.append(row);
    for (std::size_t i = 0; i < row % 3; ++i) lists.child().append(row);
    lists.end_row();
    const std::optional<double> inner = rows[row].back().number;
    if (!inner && row % 2 == 0) {
      outer.append_null();
      continue;
    }
    inner ? outer.child().append(static_cast<int>(*inner)) : outer.child().append_null();
    outer.end_row();
  }
  std::vector<Field> fields = {{"row", TypeId::int64}, {"list", lists.type()}, {"outer", outer.type()}};
  std::vector<Array> arrays = {numbers.finish(), lists.finish(), outer.finish()};
  for (std::size_t i = 0; i + 1 < model_columns.size(); ++i) {
    const ModelColumn& column = model_columns[i];
    std::vector<std::string> cells;
    for (const ModelRow& row : rows) cells.push_back(spelled(row[i], column.family));
    const DataType type = column.name == "tag" ? DataType::dictionary(TypeId::int16, column.type) : column.type;
    arrays.push_back(compute::cast(array_from_text({column.name, column.type}, cells), type));
    fields.push_back({column.name, type});
  }
  return Table(RecordBatch(Schema(fields), arrays));
}

/// Also checks that each row's list came with it.
std::vector<std::int64_t> row_numbers(const Table& table) {
  std::vector<std::int64_t> numbers;
  for (const Row row : table) {
    const std::int64_t number = row["row"].as_int64();
    const Value list = row["list"];
    const bool is_own = std::cmp_equal(list.size(), number % 3) && (list.size() == 0 || list[0].as_int64() == number);
    numbers.push_back(is_own ? number : -1);
  }
  return numbers;
}

}  // namespace

TEST_CASE("random filters keep the reference's rows, in memory and in files, with pruning on and off") {
  const unsigned seed = Catch::rngSeed() + GENERATE(range(0, rounds(8)));
  Generator generate(seed);
  const std::vector<ModelRow> rows = generate.rows(300 + generate.below(300));
  const Table table = table_of_model(rows);

  DatasetWriteOptions write{.file_system = memory_file_system()};
  write.parquet.row_group_rows = 50 + generate.below(200);
  write.parquet.page_rows = 5 + generate.below(40);
  write.parquet.dictionary = generate.below(3) != 0;
  write.parquet.page_index = generate.below(4) != 0;
  write.parquet.page_version = generate.below(2) == 0 ? PageVersion::v1 : PageVersion::v2;
  write.parquet.encodings = generate.below(2) == 0 ? Encodings::portable : Encodings::compact;
  write.parquet.statistics_bytes = generate.below(2) == 0 ? 4 : 64;
  write.parquet.bloom_filters = {"i8", "u32", "f32", "f64", "f16", "d9", "d30", "at", "word", "outer"};
  write_dataset(table, "one.parquet", write);
  write.partition_by = {"key", "flag"};
  write_dataset(table, "folder", write);
  const Dataset file = Dataset::open("one.parquet", {.file_system = write.file_system});
  const Dataset folder = Dataset::open("folder", {.file_system = write.file_system});

  ScanStats pruned;
  for (int round = 0; round < 50; ++round) {
    const ModelFilter model = generate.filter(static_cast<int>(generate.below(4)));
    CAPTURE(seed, model.text);
    std::vector<std::int64_t> expected;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (model.test(rows[row]) == true) expected.push_back(static_cast<std::int64_t>(row));
    }
    ScanOptions scan{.filter = parse_filter(model.text), .strings = static_cast<StringLayout>(generate.below(3))};
    if (generate.below(2) == 0) scan.columns = {"list", "row"};
    REQUIRE(row_numbers(filter_rows(table, parse_filter(scan.filter.to_string()))) == expected);
    for (const bool prune : {true, false}) {
      CAPTURE(prune);
      scan.prune = prune;
      const auto stream = file.scan(scan).stream();
      REQUIRE(row_numbers(Table(*stream)) == expected);
      if (prune) pruned += stream->stats();
      REQUIRE(file.scan(scan).count() == expected.size());
      std::vector<std::int64_t> found = row_numbers(folder.scan(scan).to_table());
      std::ranges::sort(found);
      REQUIRE(found == expected);
    }
  }
  CHECK(pruned.row_groups_skipped != 0);
}

}  // namespace inlay::test
