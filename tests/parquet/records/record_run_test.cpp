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

}  // namespace meter

namespace inlay::test {
namespace {

using meter::Reading;

static_assert(detail::PlainRecord<Reading>);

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
  // The same types in another order, and wider types, which allow no run.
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
