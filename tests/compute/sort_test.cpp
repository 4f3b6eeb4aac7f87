#include <fmt/format.h>
#include <inlay/table.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <random>

#include "compute/cast.h"
#include "compute/row_sorter.h"
#include "support/catch.h"
#include "support/columns.h"
#include "support/rounds.h"

namespace inlay::test {
namespace {

/// A type, and some of its values in ascending order. Those in one inner list are equal.
struct OrderedValues {
  DataType type;
  std::vector<std::vector<std::string>> ascending;
};

std::vector<OrderedValues> ordered_values() {
  const std::string stem(70, 'x');
  const std::vector<std::vector<std::string>> text = {
      {""},   {std::string(1, '\0')}, {"B"},        {"a"},       {std::string("a\0", 2)}, {"abcdef"}, {"abcdefg"},
      {stem}, {stem + "a"},           {stem + "b"}, {"\xC3\xA9"}};
  const std::vector<std::vector<std::string>> floats = {{"-inf"}, {"-2.5"}, {"-0", "0"}, {"0.25"}, {"inf"}, {"NaN"}};
  const std::string wide(38, '9');
  return {
      {TypeId::boolean, {{"false"}, {"true"}}},
      {TypeId::int8, {{"-128"}, {"-1"}, {"0"}, {"127"}}},
      {TypeId::int64, {{"-9223372036854775808"}, {"-1"}, {"0"}, {"1"}, {"9223372036854775807"}}},
      {TypeId::uint64, {{"0"}, {"9223372036854775808"}, {"18446744073709551614"}, {"18446744073709551615"}}},
      {TypeId::float16, floats},
      {TypeId::float32, floats},
      {TypeId::float64, floats},
      {DataType::decimal(9, 2, 32), {{"-1.50"}, {"0"}, {"2.25"}}},
      {DataType::decimal(18, 0), {{"-5"}, {"0"}, {"7"}}},
      {DataType::decimal(38, 0), {{"-" + wide}, {"-1"}, {"0"}, {"18446744073709551616"}, {wide}}},
      {DataType::decimal(76, 0), {{"-" + wide + wide}, {"-1"}, {"1"}, {wide}, {wide + wide}}},
      {TypeId::date32, {{"1969-12-31"}, {"1970-01-01"}, {"2031-02-01"}}},
      {DataType::fixed_binary(2), {{"AA"}, {"AB"}, {"a!"}}},
      {TypeId::string, text},
      {TypeId::string_view, text},
      {DataType::dictionary(TypeId::int8, TypeId::string), text},
      {DataType::dictionary(TypeId::int32, TypeId::int32), {{"-3"}, {"0"}, {"9"}}},
  };
}

/// Rows with random keys, and for each row a plain tuple that sorts as it should.
struct RandomRows {
  Table table{};
  std::vector<SortKey> keys{};
  std::vector<std::vector<int>> places;
};

RandomRows random_rows(std::mt19937& random, std::size_t rows) {
  const std::vector<OrderedValues> kinds = ordered_values();
  RandomRows result{.places = std::vector<std::vector<int>>(rows)};
  std::vector<Field> fields;
  std::vector<Array> columns;
  for (std::size_t key = 0, count = 1 + random() % 3; key < count; ++key) {
    const OrderedValues& kind = kinds[random() % kinds.size()];
    const SortKey& order =
        result.keys.emplace_back(SortKey{fmt::format("k{}", key), random() % 2 == 0, random() % 2 == 0});
    const bool has_nulls = random() % 2 == 0;
    std::vector<std::string> cells;
    for (std::vector<int>& place : result.places) {
      const int rank = static_cast<int>(random() % kind.ascending.size());
      const bool is_null = has_nulls && random() % 4 == 0;
      cells.push_back(is_null ? "null" : kind.ascending[rank][random() % kind.ascending[rank].size()]);
      place.push_back(is_null ? (order.nulls_first ? -100 : 100) : (order.descending ? -rank : rank));
    }
    fields.push_back({order.column, kind.type});
    columns.push_back(compute::cast(array_from_text({"", kind.type.value_type()}, cells), kind.type));
  }
  ArrayBuilder numbers(DataType{TypeId::int64});
  for (std::size_t row = 0; row < rows; ++row) numbers.append(row);
  fields.push_back({"n", TypeId::int64});
  columns.push_back(numbers.finish());

  const RecordBatch whole(Schema(fields), columns);
  std::vector<RecordBatch> batches;
  for (std::size_t first = 0; first < rows; first += batches.back().num_rows()) {
    batches.push_back(whole.slice(first, 1 + random() % (rows - first)));
  }
  result.table = Table(whole.schema(), batches);
  return result;
}

std::vector<std::uint64_t> expected_order(const RandomRows& rows) {
  std::vector<std::uint64_t> order(rows.places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint64_t row) -> const auto& { return rows.places[row]; });
  return order;
}

std::vector<std::uint64_t> numbers_in(const Table& table) {
  std::vector<std::uint64_t> numbers;
  for (const Array& part : table.column("n"))
    std::ranges::copy(part.values<std::int64_t>(), std::back_inserter(numbers));
  return numbers;
}

TEST_CASE("a table sorts as a stable sort of plain tuples does") {
  std::mt19937 random(GENERATE(range(0, rounds(150))));
  const RandomRows rows = random_rows(random, 1 + random() % 300);
  CAPTURE(rows.table.schema().to_string());
  const Table sorted = rows.table.sort_by(rows.keys);
  REQUIRE(numbers_in(sorted) == expected_order(rows));
  CHECK(sorted == rows.table.take(expected_order(rows)));

  compute::OrderCheck check(compute::RowOrder(rows.keys, sorted.schema()));
  CHECK_FALSE(check.add(sorted.combine()));
  check.restart();
  const auto descent = std::ranges::is_sorted_until(rows.places);
  const std::size_t first_unsorted = descent - rows.places.begin();
  CHECK(check.add(rows.table.combine()).value_or(rows.places.size()) == first_unsorted);
}

TEST_CASE("a sort gives the same rows within any budget, also when it must merge more than once") {
  std::mt19937 random(GENERATE(range(0, rounds(12))));
  const RandomRows rows = random_rows(random, 2500);
  std::atomic<std::size_t> spilled_rows = 0;
  const auto spill = [&](std::span<const RecordBatch> blocks) -> compute::SpilledRows {
    const Table table(blocks[0].schema(), {blocks.begin(), blocks.end()});
    spilled_rows += table.num_rows();
    return [table] { return table.stream(); };
  };
  const std::size_t budget = random() % 2 == 0 ? 6'000 : 100'000;
  compute::RowSorter sorter(rows.table.schema(), rows.keys, {.memory_budget = budget, .spill = spill});
  for (const RecordBatch& batch : rows.table.batches()) sorter.add(batch);
  CAPTURE(rows.table.schema().to_string(), budget);
  CHECK(numbers_in(Table(sorter)) == expected_order(rows));
  CHECK(spilled_rows >= (budget < 10'000 ? 2500 : 0));
}

TEST_CASE("text without repeats sorts by its bytes") {
  std::mt19937 random(7);
  std::vector<std::string> cells(5000);
  for (std::string& cell : cells) cell = fmt::format("{}{:x}", std::string(random() % 12, 'p'), random());
  const Table sorted = table_from_text({{{"s", TypeId::string}, cells}}).sort_by({{"s"}});
  std::ranges::sort(cells);
  CHECK(sorted == table_from_text({{{"s", TypeId::string}, cells}}));
}

TEST_CASE("rows that are in order are not moved") {
  const Table table = table_from_text({{{"n", TypeId::int64}, {"1", "2", "2", "3"}}});
  const Table sorted = table.sort_by({{"n"}});
  CHECK(sorted.column("n")[0].values<std::int64_t>().data() == table.column("n")[0].values<std::int64_t>().data());
}

TEST_CASE("sort keys are read from text, and bad ones are named") {
  const std::vector<SortKey> keys = parse_sort_keys(R"(symbol ASC,time Desc nulls first , "a, ""b"" desc" nulls last)");
  REQUIRE(keys.size() == 3);
  CHECK((keys[0].column == "symbol" && !keys[0].descending && !keys[0].nulls_first));
  CHECK((keys[1].column == "time" && keys[1].descending && keys[1].nulls_first));
  CHECK((keys[2].column == R"(a, "b" desc)" && !keys[2].descending && !keys[2].nulls_first));
  CHECK_THROWS_AS(parse_sort_keys("a,,b"), Error);

  const Table table = table_from_text({{{"time", TypeId::int64}, {"1"}}});
  CHECK(mentions(error_of([&] { return table.sort_by({{"tme"}}); }), "did you mean \"time\""));
  CHECK(mentions(error_of([&] { return table.take(std::vector<std::uint64_t>{1}); }), "no row 1"));
}

}  // namespace
}  // namespace inlay::test
