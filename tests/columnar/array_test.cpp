#include <inlay/array_builder.h>
#include <inlay/arrow_c.h>
#include <inlay/table.h>

#include <random>

#include "support/catch.h"

namespace inlay::test {
namespace {

using Texts = std::vector<std::string>;

/// Appends a random value, and returns the JSON that it should print as.
std::string append_random(ArrayBuilder& builder, std::mt19937& random, bool may_be_null = true) {
  const DataType& type = builder.type();
  if (may_be_null && (type.id() == TypeId::null || random() % 4 == 0)) {
    builder.append_null();
    return "null";
  }
  if (type.id() == TypeId::boolean) {
    const bool value = random() % 2 == 0;
    builder.append(value);
    return value ? "true" : "false";
  }
  if (type.is_integer()) {
    const auto value = random() % 100;
    builder.append(value);
    return std::to_string(value);
  }
  if (type.is_string()) {
    const std::string value(random() % 30, static_cast<char>('a' + random() % 26));
    builder.append(value);
    return '"' + value + '"';
  }
  std::string text;
  if (type.is_list()) {
    const std::size_t count = type.id() == TypeId::fixed_list ? type.list_size() : random() % 4;
    for (std::size_t i = 0; i < count; ++i) text += (i == 0 ? "" : ",") + append_random(builder.child(), random);
  } else {
    for (std::size_t i = 0; i < type.fields().size(); ++i) {
      text += (i == 0 ? "\"" : ",\"") + type.fields()[i].name + "\":" + append_random(builder.child(i), random);
    }
  }
  builder.end_row();
  return type.is_list() ? '[' + text + ']' : '{' + text + '}';
}

Texts texts_of(const Array& array) {
  array.validate();
  const Field field{"x", array.type()};
  Texts texts;
  for (std::size_t row = 0; row < array.length(); ++row) texts.push_back(Value(field, array, row).to_string());
  return texts;
}

/// Between them, every layout that a builder makes.
std::vector<DataType> nested_types() {
  const auto flat = DataType::structure({{"n", TypeId::null},
                                         {"b", TypeId::boolean},
                                         {"i", TypeId::int16},
                                         {"s", TypeId::string},
                                         {"l", TypeId::large_string},
                                         {"v", TypeId::string_view}});
  return {flat, DataType::list({"item", flat}), DataType::fixed_list({"item", flat}, 2),
          DataType::large_list({"item", DataType::list({"item", TypeId::uint64})})};
}

template <class T>
Array array_of(const DataType& type, std::initializer_list<T> values) {
  ArrayBuilder builder(type);
  for (const T& value : values) builder.append(value);
  return builder.finish();
}

template <class T>
Buffer buffer_of(const std::vector<T>& values) {
  return Buffer::copy_of({reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T)});
}

TEST_CASE("slices, joins, selections and exports keep every value") {
  const DataType type = GENERATE(from_range(nested_types()));
  CAPTURE(type.to_string());
  std::mt19937 random(3);
  ArrayBuilder builder(type);
  Texts all;
  for (int row = 0; row < 150; ++row) all.push_back(append_random(builder, random));
  const Array whole = builder.finish();
  REQUIRE(texts_of(whole) == all);

  std::vector<Array> slices;
  Texts joined;
  for (const auto& [first, count] : {std::pair{3, 70}, {0, 0}, {149, 1}, {65, 64}}) {
    slices.push_back(whole.slice(first, count));
    joined.insert(joined.end(), all.begin() + first, all.begin() + first + count);
  }
  CHECK(texts_of(concatenate(slices)) == joined);
  CHECK(concatenate(slices).slice(0, 70) == slices[0]);
  CHECK_FALSE(whole.slice(4, 70) == slices[0]);

  const std::uint32_t rows[] = {69, 0, 0, 31};
  CHECK(texts_of(take(slices[0], rows)) == Texts{all[72], all[3], all[3], all[34]});
  CHECK(error_of([&] { return take(slices[2], rows); }).kind() == ErrorKind::misuse);

  ArrowArray exported;
  export_array(slices[3], &exported);
  CHECK(texts_of(import_array(&exported, type)) == Texts(all.begin() + 65, all.begin() + 129));
  CHECK(texts_of(Array::nulls(type, 2)) == Texts{"null", "null"});
}

TEST_CASE("strings lie in memory as the Arrow format says") {
  ArrayBuilder builder(TypeId::string);
  builder.append("joe");
  builder.append_null();
  builder.append_null();
  builder.append("mark");
  const Array array = builder.finish();
  CHECK((array.parts().validity.data()[0] & 0b1111) == 0b1001);
  CHECK(std::vector(array.offsets().begin(), array.offsets().end()) == std::vector{0, 3, 3, 3, 7});
  CHECK(array.parts().buffers[1].text() == "joemark");
  CHECK(array.slice(3, 1).bytes_at(0).data() == array.bytes_at(3).data());
}

TEST_CASE("dictionary arrays join although their dictionaries differ") {
  const auto type = DataType::dictionary(TypeId::int8, TypeId::string);
  const auto encoded = [&](const std::vector<std::int8_t>& indices, const Array& values) {
    return Array({.type = type, .length = indices.size(), .buffers = {buffer_of(indices)}, .children = {values}});
  };
  const Array parts[] = {encoded({1, 0, 1}, array_of(TypeId::string, {"a", "b"})),
                         encoded({0, 1}, array_of(TypeId::string, {"b", "c"}))};
  CHECK(texts_of(concatenate(parts)) == Texts{"b", "a", "b", "b", "c"});
  // Repeating the entries would overflow the indices.
  std::vector<Array> many;
  for (std::size_t i = 0; i < 200; ++i) many.push_back(parts[i % 2]);
  CHECK(texts_of(concatenate(many).dictionary()) == Texts{"a", "b", "c"});
  CHECK(parts[0].slice(0, 1) == parts[1].slice(0, 1));
  CHECK(error_of([&] { encoded({2}, parts[0].dictionary()).validate(); }).kind() == ErrorKind::invalid_input);
}

TEST_CASE("validation finds bad offsets and bad text") {
  const auto check = [](const std::vector<std::int32_t>& offsets, std::string_view bytes) {
    Array({.type = TypeId::string, .length = 2, .buffers = {buffer_of(offsets), Buffer(bytes_of(bytes))}}).validate();
  };
  CHECK_NOTHROW(check({0, 2, 3}, "éa"));
  CHECK_THROWS_AS(check({0, 1, 3}, "éa"), Error);
  CHECK_THROWS_AS(check({0, 3, 2}, "abc"), Error);
  CHECK_THROWS_AS(check({0, 2, 4}, "abc"), Error);
  CHECK_THROWS_AS(check({-1, 2, 3}, "abc"), Error);
  CHECK_THROWS_AS(check({0, 2}, "abc"), Error);
}

TEST_CASE("a table takes batches over and shows them as one sequence of rows") {
  const Schema schema{{"id", TypeId::int64}, {"name", TypeId::string}};
  const RecordBatch batch(schema, {array_of(TypeId::int64, {1, 2, 3}), array_of(TypeId::string, {"a", "b\tc", "d"})});
  const RecordBatch blank(schema, {Array::nulls(TypeId::int64, 1), Array::nulls(TypeId::string, 1)});
  const Table table(schema, {batch.slice(0, 2), batch.slice(0, 0), batch.slice(2, 1), blank});

  CHECK(table.column("id")[0].values<std::int64_t>().data() == batch.column(0).values<std::int64_t>().data());
  CHECK(table.to_tsv() == "id\tname\n1\ta\n2\tb\\tc\n3\td\n\\N\t\\N\n");
  CHECK(table.row(2)["name"].as_string() == "d");
  std::int64_t sum = 0;
  for (const Row row : table.slice(1, 2)) sum += row["id"].as_int64();
  CHECK(sum == 5);
  CHECK(Table(table.combine()) == table);

  ArrowArrayStream stream;
  export_stream(table.stream(), &stream);
  CHECK(Table(*import_stream(&stream)) == table);

  CHECK(mentions(error_of([&] { return table.column("nmae"); }), "did you mean \"name\""));
  CHECK(error_of([&] { return table.row(3)["id"].as_int64(); }).kind() == ErrorKind::misuse);
  CHECK_THROWS_AS(RecordBatch(schema, {batch.column(0), blank.column(1)}), Error);
}

}  // namespace
}  // namespace inlay::test
