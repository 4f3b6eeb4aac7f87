#include <inlay/inlay.h>

#include "support/catch.h"
#include "support/temp_folder.h"

namespace inlay::test::evolution {

enum class OldPlan { free, gold, trial };
INLAY_ENUM(OldPlan, free, gold, trial)
enum class Plan { unknown, free, premium };
INLAY_ENUM(Plan, (unknown, .is_fallback = true), free, (premium, .name = "PREMIUM", .former_names = {"gold"}))

struct OldHome {
  std::string town;
};
INLAY_RECORD(OldHome, town)
struct Home {
  std::string city;
};
INLAY_RECORD(Home, (city, .former_names = {"town"}))

struct OldUser {
  std::int32_t id = 0;
  std::optional<std::string> login;
  OldPlan plan{};
  OldHome address;
};
INLAY_RECORD(OldUser, id, login, plan, address)

struct User {
  std::int64_t number = 0;
  std::optional<std::string> name;
  Plan plan{};
  Home home;
  std::int32_t quota = 100;
};
INLAY_RECORD(User, (number, .name = "id"), (name, .former_names = {"nick", "login"}), plan,
             (home, .former_names = {"address"}), (quota, .has_default = true))

struct Swapped {
  std::int32_t a = 0;
  std::int32_t b = 0;
};
INLAY_RECORD(Swapped, (a, .field_id = 2), (b, .field_id = 1))
struct Numbered {
  std::int32_t a = 0;
  std::int32_t b = 0;
};
INLAY_RECORD(Numbered, (a, .field_id = 1), (b, .field_id = 2))

struct Document {
  Json body;
  std::array<float, 3> embedding{};
  std::optional<std::array<float, 2>> place{};
  bool operator==(const Document&) const = default;
};
INLAY_RECORD(Document, body, embedding, place)

template <class T>
void write_all(const std::string& path, const std::vector<T>& records) {
  RecordWriter<T> writer(path);
  writer.write_all(records);
  writer.close();
}

std::string describe(const std::vector<User>& users) {
  std::string text;
  for (const User& user : users) {
    text += std::to_string(user.number) + ' ' + user.name.value_or("-") + ' ' +
            std::to_string(static_cast<int>(user.plan)) + ' ' + user.home.city + ' ' + std::to_string(user.quota) +
            "; ";
  }
  return text;
}

TEST_CASE("a struct reads the files of its older selves: alone, as a dataset, and compacted") {
  const TempFolder folder;
  write_all<OldUser>(folder / "1.parquet", {{1, "ann", OldPlan::gold, {"Oslo"}}, {2, {}, OldPlan::trial, {"Rome"}}});
  write_all<User>(folder / "2.parquet", {{3, "bo", Plan::premium, {"Lima"}, 7}});
  const std::string old_users = "1 ann 2 Oslo 100; 2 - 0 Rome 100; ";

  CHECK(describe(read_records<User>(folder / "1.parquet").to_vector()) == old_users);
  CHECK(describe(read_records<User>(Dataset::open(folder.path())).to_vector()) == old_users + "3 bo 2 Lima 7; ");
  CHECK(compact(folder.path()).written.files == 1);
  CHECK(describe(read_records<User>(Dataset::open(folder.path())).to_vector()) == old_users + "3 bo 2 Lima 7; ");
}

TEST_CASE("files store a member's name and id, and none of its other options") {
  const Schema schema = schema_of<User>();
  CHECK(schema[0].name == "id");
  CHECK(schema[1].metadata.empty());
  CHECK(schema[3].type.fields()[0].metadata.empty());
  CHECK(to_message_type(schema_of<Swapped>()).fields()[0].field_id == 2);
}

TEST_CASE("field ids count for more than names, in a struct and in a dataset") {
  const TempFolder folder;
  write_all<Numbered>(folder / "1.parquet", {{10, 20}});
  write_all<Swapped>(folder / "2.parquet", {{21, 11}});
  CHECK(read_records<Swapped>(folder / "1.parquet").to_vector().at(0).a == 20);

  const Dataset dataset = Dataset::open(folder.path());
  CHECK(dataset.scan().to_table().to_tsv() == "b\ta\n10\t20\n11\t21\n");
  const Scanner narrow = dataset.scan({.columns = {"a"}, .filter = parse_filter("b = 10")});
  CHECK(narrow.to_table().to_tsv() == "a\n20\n");
  CHECK(Table(*read_split(narrow.splits(1).at(0))).to_tsv() == "a\n20\n");
  CHECK(Dataset::open(folder.path(), {.schema = schema_of<Numbered>()}).scan().to_table().to_tsv() ==
        "a\tb\n10\t20\n11\t21\n");
}

TEST_CASE("JSON and arrays of numbers have types of their own") {
  const TempFolder folder;
  const std::vector<Document> documents = {{{R"({"a": [1]})"}, {1, 2, 3}, {}}, {{}, {4, 5, 6}, {{7, 8}}}};
  write_all(folder / "a.parquet", documents);
  const ParquetReader file(folder / "a.parquet");
  CHECK(file.message_type().columns()[0].logical_type.kind == LogicalType::Kind::json);
  CHECK(file.schema()[1].type == DataType::fixed_list({"element", TypeId::float32, false}, 3));
  CHECK(read_records<Document>(file).to_vector() == documents);

  RecordWriter<Document> writer(folder / "b.parquet");
  CHECK(mentions(error_of([&] { return writer.write({.body = {"{"}}); }), "column body"));
}

TEST_CASE("an error in a dataset's records names their file") {
  const TempFolder folder;
  const Schema schema = {{"a", TypeId::int64}, {"b", TypeId::int32}};
  for (const std::int64_t value : {std::int64_t{1}, std::int64_t{1} << 40}) {
    ParquetWriter writer(folder / (std::to_string(value) + ".parquet"), schema);
    writer.write_row(value, 0);
    writer.close();
  }
  CHECK(mentions(error_of([&] { return read_records<Numbered>(Dataset::open(folder.path())).to_vector(); }),
                 "1099511627776.parquet"));
  CHECK(mentions(error_of([&] { return read_records<User>(ParquetReader(folder / "1.parquet")); }), "1.parquet"));
}

}  // namespace inlay::test::evolution
