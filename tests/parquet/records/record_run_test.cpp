#include <random>

#include "parquet/records/rows.h"

namespace meter {

enum class Phase : std::int8_t { off = -1, on = 1 };

struct Reading {
  std::uint16_t sensor = 0;
  std::optional<std::string> note{};
  std::chrono::sys_time<std::chrono::microseconds> at{};
  std::string place{};
  std::optional<double> value{};
  std::optional<bool> is_valid{};
  Phase phase = Phase::off;
  bool operator==(const Reading&) const = default;
};
INLAY_RECORD(Reading, sensor, note, at, place, value, is_valid, phase)

enum class Tariff { day, night, peak = 7, unlisted };
INLAY_ENUM(Tariff, day, night, peak)

struct Percent {
  int value = 0;
};

/// Every member needs a check or a conversion.
struct Bill {
  std::optional<std::uint64_t> account{};
  std::optional<inlay::Decimal<9, 2>> amount{};
  std::optional<std::chrono::sys_seconds> issued{};
  std::chrono::year_month_day due{};
  Tariff tariff{};
  std::optional<float> kilowatts{};
  std::optional<Percent> discount{};
  inlay::Uuid id{};
  char currency[3] = {};
};
INLAY_RECORD(Bill, account, amount, issued, due, tariff, kilowatts, discount, id, currency)

}  // namespace meter

template <>
struct inlay::StoredAs<meter::Percent> {
  static int store(meter::Percent percent) {
    return percent.value <= 100 ? percent.value : throw std::range_error("%");
  }
  static meter::Percent load(int value) { return {value}; }
};

namespace inlay::test {
namespace {

using meter::Reading;

static_assert(detail::FlatRecord<Reading>);

Reading random_reading(std::mt19937& random) {
  const auto text = [&] {
    std::string letters(random() % 8 == 0 ? random() % 200 : random() % 20, static_cast<char>('a' + random() % 26));
    return random() % 10 == 0 ? letters + "é" : letters;
  };
  Reading reading{.sensor = static_cast<std::uint16_t>(random()), .place = text()};
  reading.at += std::chrono::microseconds(random()) * 1000 - std::chrono::days(9000);
  if (random() % 3 == 0) reading.note = text();
  if (random() % 50 != 0) reading.value = static_cast<double>(random()) / 7;
  if (random() % 2 == 0) reading.is_valid = random() % 2 == 0;
  if (random() % 2 == 0) reading.phase = meter::Phase::on;
  return reading;
}

TEST_CASE("runs of plain records keep their values among refused records, other rows and row groups") {
  // The same types in another order, and wider types.
  const std::string fields = GENERATE(
      "required int32 phase (INTEGER(8,true)); optional string place; required int32 sensor (INTEGER(16,false));",
      "required int64 phase; required string place; required int32 sensor;");
  Sheet sheet(fields +
                  "optional string note; required int64 at (TIMESTAMP(MICROS,true)); optional double value;"
                  "optional boolean is_valid;",
              {.row_group_rows = GENERATE(std::size_t{700}, std::size_t{100'000})});
  std::mt19937 random(11);
  std::vector<Reading> accepted;
  for (int i = 0; i < 6000; ++i) {
    Reading reading = random_reading(random);
    const auto event = random() % 200;
    if (event == 0) {
      reading.note.reset();
      reading.place += '\xFF';
      const Error error = error_of([&] { sheet.writer.write(reading); });
      CHECK(error.place().column == "place");
      CHECK(error.place().row == std::ssize(accepted));
      continue;
    }
    if (event == 1) {
      sheet.writer.write_row(reading.phase, reading.place, reading.sensor, reading.note, reading.at, reading.value,
                             reading.is_valid);
    } else {
      sheet.writer.write(reading);
    }
    accepted.push_back(reading);
    if (event == 2) CHECK(sheet.writer.rows_written() == accepted.size());
  }
  std::vector<Reading> read;
  for (const Reading& reading : read_records<Reading>(sheet.file())) read.push_back(reading);
  CHECK((read == accepted));
  CHECK(error_of([&] { sheet.writer.write(accepted[0]); }).kind() == ErrorKind::misuse);
}

/// About one in twenty has a value that some column refuses.
meter::Bill random_bill(std::mt19937_64& random) {
  using namespace std::chrono;
  const auto rarely = [&] { return random() % 150 == 0; };
  const auto number = [&](std::uint64_t end) {
    return static_cast<std::int64_t>(rarely() ? random() >> random() % 64 : random() % end);
  };
  meter::Bill bill{.due = 2031y / 2 / (rarely() ? 30 : 3),
                   .tariff = rarely() ? meter::Tariff::unlisted : static_cast<meter::Tariff>(random() % 2 * 7)};
  if (random() % 2 == 0) bill.account = number(1000);
  if (random() % 2 == 0) bill.amount = {number(100'000) / 2 - 5000};
  if (random() % 400 != 0) bill.issued = sys_seconds(seconds(number(2'000'000'000)));
  if (random() % 9 == 0) bill.kilowatts = static_cast<float>(random() % 1000) / 7;
  if (random() % 2 == 0) bill.discount = {rarely() ? 101 : static_cast<int>(random() % 100)};
  bill.id.bytes[random() % 16] = static_cast<std::uint8_t>(random());
  std::string_view(rarely() ? "\xFF" : random() % 2 == 0 ? "EUR" : "€").copy(bill.currency, 3);
  return bill;
}

TEST_CASE("runs accept, convert and refuse the same values as events, which never make a run") {
  const std::string fields = GENERATE(
      "uint64 account; decimal(9,2) amount; timestamp(MILLIS,true) issued; date due; string tariff; float kilowatts;"
      "int32 discount; uuid id; string currency;",
      "int64 account; decimal(12,6) amount; timestamp(NANOS,true) issued; timestamp due; binary tariff;"
      "double kilowatts; uint8 discount; string id; binary currency;",
      "int16 account; decimal(40,2) amount; required timestamp issued; date due; fixed_len_byte_array(3) tariff;"
      "double kilowatts; decimal(5,1) discount; binary id; string currency;");
  const std::string others = "string lacking; bool also_lacking; int64 lacking_too;";
  CAPTURE(fields);
  const WriteOptions options{.row_group_rows = 1100};
  Sheet structs(fields + others, options), values(fields + others, options), events(fields + others, options);
  const auto outcome_of = [](const std::function<void()>& write) -> std::string {
    try {
      write();
      return "accepted";
    } catch (const std::exception& error) {
      return error.what();
    }
  };
  std::mt19937_64 random(12);
  for (int i = 0; i < 3000; ++i) {
    const meter::Bill bill = random_bill(random);
    const auto with_members = [&](auto use) {
      use(bill.account, bill.amount, bill.issued, bill.due, bill.tariff, bill.kilowatts, bill.discount, bill.id,
          bill.currency, std::nullopt, std::nullopt, std::nullopt);
    };
    const std::string expected = outcome_of([&] {
      events.writer.write_record(
          [&](RecordConsumer& record) { with_members([&](const auto&... value) { (record.value(value), ...); }); });
    });
    REQUIRE(outcome_of([&] { structs.writer.write(bill); }) == expected);
    REQUIRE(outcome_of([&] { with_members([&](const auto&... value) { values.writer.write_row(value...); }); }) ==
            expected);
  }
  CHECK((events.writer.rows_written() > 1200 && events.writer.rows_written() < 2990));
  const std::string expected = events.rows();
  CHECK((structs.rows() == expected));
  CHECK((values.rows() == expected));
}

TEST_CASE("decimals and times of another scale are multiplied exactly, up to the last value that fits") {
  using namespace std::chrono;
  Sheet sheet("decimal(6,4) d; timestamp(NANOS,true) t;");
  const auto write = [&](std::int64_t cents, std::int64_t second) {
    sheet.writer.write_row(Decimal<9, 2>{cents}, sys_seconds(seconds(second)));
  };
  std::string expected;
  for (int i = 0; i < 100; ++i) {
    write(-9999, 9'223'372'036);
    expected += "-99.9900|2262-04-11T23:47:16Z;";
    if (i % 20 != 19) continue;
    CHECK(error_of([&] { write(i % 40 == 19 ? 10'000 : -10'000, 0); }).place().column == "d");
    CHECK(error_of([&] { write(0, 9'223'372'037); }).place().column == "t");
  }
  CHECK(sheet.rows() == expected);
}

TEST_CASE("a run of plain records refuses a null in a required column") {
  Sheet sheet(
      "required int32 sensor (INTEGER(16,false)); optional string note; required int64 at (TIMESTAMP(MICROS,true));"
      "required string place; required double value; optional boolean is_valid; required int32 phase "
      "(INTEGER(8,true));");
  for (int i = 0; i < 5; ++i) sheet.writer.write(Reading{.value = 1});
  CHECK(error_of([&] { sheet.writer.write(Reading{}); }).place().column == "value");
  CHECK(sheet.file().read().num_rows() == 5);
}

}  // namespace
}  // namespace inlay::test
