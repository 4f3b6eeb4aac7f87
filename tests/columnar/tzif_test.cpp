#include "columnar/tzif.h"

#include <string>

#include "columnar/time_zone.h"
#include "support/catch.h"

namespace inlay::test::tzif {

/// A file with no transitions, one type at UTC, and this rule.
std::string file_with_rule(const std::string& rule) {
  std::string block = "TZif2" + std::string(39, '\0') + std::string(6, '\0') + std::string("UTC\0", 4);
  block[39] = 1;  // Types.
  block[43] = 4;  // Bytes of names.
  return block + block + '\n' + rule + '\n';
}

LocalOffset offset_at(const std::string& rule, std::int64_t days, std::int64_t hour) {
  return offset_of_local_time(parse_tzif(file_with_rule(rule)).value(), days, hour * 3600);
}

constexpr std::int64_t new_year_2032 = 22'645;  // A leap year.

TEST_CASE("a rule's days of the year count the leap day unless they start with J") {
  CHECK(offset_at("AAA0BBB,J60,J300", new_year_2032 + 59, 12).seconds == 0);
  CHECK(offset_at("AAA0BBB,J60,J300", new_year_2032 + 60, 12).seconds == 3600);
  CHECK(offset_at("AAA0BBB,59,300", new_year_2032 + 58, 12).seconds == 0);
  CHECK(offset_at("AAA0BBB,59,300", new_year_2032 + 59, 12).seconds == 3600);
}

TEST_CASE("summer time all year has no gap at the new year") {
  const LocalOffset offset = offset_at("EST5EDT,0/0,J365/25", new_year_2032, GENERATE(0, 1, 4000));
  CHECK(offset.occurrence == LocalOffset::Occurrence::once);
  CHECK(offset.seconds == -4 * 3600);
}

TEST_CASE("a rule holds however far ahead") {
  const std::int64_t days = new_year_2032 + std::int64_t{146'097} * 20'000'000'000;
  CHECK(offset_at("CET-1CEST,M3.5.0,M10.5.0/3", days + 10, 0).seconds == 3600);
  CHECK(offset_at("CET-1CEST,M3.5.0,M10.5.0/3", days + 180, 0).seconds == 7200);
}

TEST_CASE("a zone's file that is cut short or has a malformed rule is refused") {
  const std::string whole = file_with_rule("CET-1CEST,M3.5.0,M10.5.0/3");
  for (std::size_t size = 0; size < whole.size(); ++size) CHECK(!parse_tzif(whole.substr(0, size)));
  for (const char* rule :
       {"CET", "<+01", "CET-1CEST", "CET-1CEST,M13.5.0,M10.5.0", "CET-1CEST,J0,J9", "CET-1CEST,1,2,3"}) {
    CHECK(!parse_tzif(file_with_rule(rule)));
  }
}

}  // namespace inlay::test::tzif
