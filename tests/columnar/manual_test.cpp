// The examples of docs/arrays.md.

#include <inlay/array_builder.h>
#include <inlay/arrow_c.h>
#include <inlay/table.h>

#include "support/catch.h"

TEST_CASE("the manual's table is built, read and exchanged") {
  const inlay::Schema schema{{"id", inlay::TypeId::int64},
                             {"tags", inlay::DataType::list({"item", inlay::TypeId::string})}};
  inlay::ArrayBuilder ids(schema[0]);
  inlay::ArrayBuilder tags(schema[1]);
  ids.append(7);
  tags.child().append("new");
  tags.end_row();
  ids.append_text("8");
  tags.append_null();
  const inlay::Table table(inlay::RecordBatch(schema, {ids.finish(), tags.finish()}));
  CHECK(table.to_tsv() == "id\ttags\n7\t[\"new\"]\n8\t\\N\n");

  std::int64_t total = 0;
  std::string first_tag;
  for (const inlay::Row row : table) {
    total += row["id"].as_int64();
    if (!row["tags"].is_null()) first_tag = row["tags"][0].as_string();
  }
  CHECK((total == 15 && first_tag == "new"));

  ArrowArrayStream exported;
  inlay::export_stream(table.stream(), &exported);
  const inlay::Table imported(*inlay::import_stream(&exported));
  CHECK(imported == table);
}

TEST_CASE("the manual's array wraps the caller's memory") {
  const auto fares = std::make_shared<std::vector<double>>(std::vector{2.5, 4.0});
  const inlay::Bytes bytes(reinterpret_cast<const std::uint8_t*>(fares->data()), fares->size() * sizeof(double));
  const inlay::Array array(
      {.type = inlay::TypeId::float64, .length = fares->size(), .buffers = {inlay::Buffer(bytes, fares)}});
  CHECK(array.values<double>().data() == fares->data());
}

TEST_CASE("a value is given only as its own kind") {
  inlay::ArrayBuilder flags(inlay::TypeId::boolean);
  inlay::ArrayBuilder counts(inlay::TypeId::uint64);
  flags.append(true);
  counts.append(UINT64_MAX);
  const inlay::Schema schema{{"flag", flags.type()}, {"count", counts.type()}};
  const inlay::RecordBatch batch(schema, {flags.finish(), counts.finish()});
  const inlay::Row row(batch, 0);
  CHECK((row["flag"].as_bool() && row["count"].as_uint64() == UINT64_MAX));
  CHECK(inlay::test::error_of([&] { row["count"].as_int64(); }).kind() == inlay::ErrorKind::misuse);
  CHECK(inlay::test::error_of([&] { row["count"].as_bool(); }).kind() == inlay::ErrorKind::misuse);
}
