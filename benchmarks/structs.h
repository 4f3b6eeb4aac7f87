#pragma once

// The structs that benchmark_structs and its peer write: one of each kind that services log.

#include <inlay/record.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace structs {

using Micros = std::chrono::sys_time<std::chrono::microseconds>;
using Millis = std::chrono::sys_time<std::chrono::milliseconds>;

/// Draws the values of one row after another.
class Dice {
 public:
  std::int64_t row = 0;

  template <class T = std::int32_t>
  T below(std::uint64_t end) {
    return static_cast<T>(random_() % end);
  }
  /// As `below`, with small numbers far likelier.
  template <class T = std::int32_t>
  T skewed(std::uint64_t end) {
    return below<T>(1 + below<std::uint64_t>(1 + below<std::uint64_t>(end)));
  }
  bool chance(int percent) { return below(100) < percent; }
  template <class T>
  std::optional<T> maybe(int percent, T value) {
    return chance(percent) ? std::optional(std::move(value)) : std::nullopt;
  }
  template <std::size_t Count>
  std::string one_of(const char* const (&choices)[Count]) {
    return choices[skewed(Count)];
  }
  std::string word(const char* stem, std::uint64_t choices) { return stem + std::to_string(skewed(choices)); }
  /// Rises by `step` a row on average.
  Micros time(std::chrono::microseconds step) {
    return std::chrono::sys_days(std::chrono::year(2031) / 2 / 1) + step * row +
           std::chrono::microseconds(below<std::int64_t>(step.count()));
  }

 private:
  std::mt19937_64 random_{1};
};

/// Three members.
struct User {
  std::int64_t id = 0;
  std::string name;
  bool active = false;

  static User draw(Dice& dice) { return {dice.row, "user_" + std::to_string(dice.below(5000)), dice.chance(50)}; }
};
INLAY_RECORD(User, id, name, active)

/// Numbers only.
struct Quote {
  Micros time;
  std::int32_t instrument = 0;
  double bid = 0, ask = 0;
  std::int32_t bid_size = 0, ask_size = 0;

  static Quote draw(Dice& dice) {
    const int instrument = dice.skewed(500);
    const int cents = 1000 + instrument * 37 + dice.below(50);
    return {dice.time(std::chrono::microseconds(80)),
            instrument,
            cents / 100.0,
            (cents + 1 + dice.below(3)) / 100.0,
            dice.skewed(90) * 100,
            dice.skewed(90) * 100};
  }
};
INLAY_RECORD(Quote, time, instrument, bid, ask, bid_size, ask_size)

enum class Mode : std::uint8_t { idle, heating, cooling };

/// Optionals and narrow types.
struct Reading {
  Millis time;
  std::uint16_t device = 0;
  Mode mode{};
  float celsius = 0;
  std::optional<float> humidity;
  std::optional<std::int8_t> battery;
  std::optional<bool> door_open;
  bool alarm = false;

  static Reading draw(Dice& dice) {
    return {std::chrono::floor<std::chrono::milliseconds>(dice.time(std::chrono::milliseconds(5))),
            dice.below<std::uint16_t>(3000),
            dice.skewed<Mode>(3),
            dice.below<float>(400) / 10,
            dice.maybe(80, dice.below<float>(1000) / 10),
            dice.maybe(50, dice.below<std::int8_t>(101)),
            dice.maybe(30, dice.chance(10)),
            dice.chance(1)};
  }
};
INLAY_RECORD(Reading, time, device, mode, celsius, humidity, battery, door_open, alarm)

/// Mostly strings, from two bytes to over a hundred.
struct Request {
  Micros time;
  std::string method, path, agent, country;
  std::optional<std::string> referrer;
  std::int16_t status = 0;

  static Request draw(Dice& dice) {
    return {
        dice.time(std::chrono::microseconds(300)),
        dice.one_of({"GET", "POST", "PUT", "DELETE"}),
        dice.one_of({"/", "/search/", "/api/v2/catalogue/items/"}) + dice.word("page-", 4000),
        dice.word("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Safari/537.36 Build/", 80),
        dice.one_of({"US", "DE", "JP", "BR", "IN", "FR", "NO"}),
        dice.maybe(40, dice.word("https://shop.example/campaign/", 300)),
        static_cast<std::int16_t>(dice.chance(95) ? 200 : 404)};
  }
};
INLAY_RECORD(Request, time, method, path, agent, country, referrer, status)

/// Text that never repeats, and is not all ASCII. The codec takes most of its time.
struct Review {
  std::int64_t id = 0;
  std::string author, text;
  std::uint8_t stars = 0;

  static Review draw(Dice& dice) {
    std::string text;
    for (int words = 2 + dice.below(12); words != 0; --words)
      text += dice.word(dice.chance(10) ? " größe" : " word", 900);
    return {dice.row, "customer" + std::to_string(dice.below(50'000'000)), text, dice.below<std::uint8_t>(5)};
  }
};
INLAY_RECORD(Review, id, author, text, stars)

enum class Status { settled, pending, refunded, declined };
INLAY_ENUM(Status, settled, pending, refunded, declined)

/// Types that are checked or converted.
struct Payment {
  std::int64_t id = 0;
  std::chrono::sys_days day;
  std::chrono::sys_seconds time;
  inlay::Decimal<12, 2> amount;
  std::optional<inlay::Decimal<9, 2>> fee;
  Status status{};
  char currency[4] = "EUR";

  static Payment draw(Dice& dice) {
    const Micros time = dice.time(std::chrono::seconds(2));
    return {dice.row,
            std::chrono::floor<std::chrono::days>(time),
            std::chrono::floor<std::chrono::seconds>(time),
            {dice.skewed(50'000)},
            dice.maybe(70, inlay::Decimal<9, 2>{dice.skewed(300)}),
            dice.skewed<Status>(4)};
  }
};
INLAY_RECORD(Payment, id, day, time, amount, fee, status, currency)

/// Written under a schema that is given as text, with wider types than its own and a column that it lacks.
struct Shipment {
  std::int32_t id = 0;
  Millis sent;
  std::int16_t parcels = 0;
  float kilograms = 0;
  std::string depot;
  bool insured = false;

  static constexpr const char* schema = R"(message shipment {
    required int64 id; required int64 sent (TIMESTAMP(MICROS,true)); optional int32 parcels; required double kilograms;
    required binary depot (STRING); required boolean insured; optional binary note (STRING);
  })";

  static Shipment draw(Dice& dice) {
    return {static_cast<std::int32_t>(dice.row),
            std::chrono::floor<std::chrono::minutes>(dice.time(std::chrono::seconds(1))),
            dice.skewed<std::int16_t>(40),
            dice.skewed<float>(2000) / 4,
            dice.word("depot-", 120),
            dice.chance(20)};
  }
};
INLAY_RECORD(Shipment, id, sent, parcels, kilograms, depot, insured)

/// Thirty members.
struct Session {
  std::int64_t id = 0, user = 0;
  Millis start;
  std::string browser, system, language, city, landing, source;
  std::optional<std::string> campaign;
  std::int32_t seconds = 0, pages = 0, clicks = 0, scrolls = 0, errors = 0, bytes = 0;
  std::int16_t width = 0, height = 0;
  std::uint8_t depth = 0, hour = 0;
  std::optional<std::int32_t> basket, age;
  std::optional<double> revenue;
  double score = 0;
  float load_time = 0;
  bool is_new = false, is_mobile = false, is_robot = false, bounced = false, consented = false;

  static Session draw(Dice& dice) {
    return {dice.row,
            dice.skewed(2'000'000),
            std::chrono::floor<std::chrono::seconds>(dice.time(std::chrono::milliseconds(40))),
            dice.one_of({"Chrome", "Safari", "Firefox", "Edge"}),
            dice.one_of({"Android", "iOS", "Windows", "macOS", "Linux"}),
            dice.one_of({"en-US", "de", "fr", "pt-BR"}),
            dice.word("City ", 3000),
            dice.word("/collections/seasonal/", 500),
            dice.one_of({"direct", "search", "social", "email"}),
            dice.maybe(25, dice.word("spring-", 40)),
            dice.skewed(3600),
            dice.skewed(50),
            dice.skewed(200),
            dice.skewed(500),
            dice.skewed(3),
            dice.skewed(9'000'000),
            static_cast<std::int16_t>(320 + 80 * dice.skewed(30)),
            static_cast<std::int16_t>(480 + 60 * dice.skewed(20)),
            dice.skewed<std::uint8_t>(100),
            dice.below<std::uint8_t>(24),
            dice.maybe(15, dice.skewed(20)),
            dice.maybe(60, 18 + dice.below(60)),
            dice.maybe(5, dice.skewed(30'000) / 100.0),
            dice.below(1000) / 1000.0,
            dice.skewed<float>(8000) / 1000,
            dice.chance(30),
            dice.chance(60),
            dice.chance(2),
            dice.chance(40),
            dice.chance(90)};
  }
};
INLAY_RECORD(Session, id, user, start, browser, system, language, city, landing, source, campaign, seconds, pages,
             clicks, scrolls, errors, bytes, width, height, depth, hour, basket, age, revenue, score, load_time, is_new,
             is_mobile, is_robot, bounced, consented)

// The writer was never profiled on the next three.

/// A point of a time series.
struct Sample {
  Millis time;
  std::string host, metric;
  double value = 0;

  static Sample draw(Dice& dice) {
    return {std::chrono::floor<std::chrono::seconds>(dice.time(std::chrono::milliseconds(2))),
            "node-" + std::to_string(dice.below(400)) + ".eu-west", dice.word("service.http.latency.p", 60),
            dice.below<double>(1'000'000) / 1000};
  }
};
INLAY_RECORD(Sample, time, host, metric, value)

/// Positions that seldom repeat.
struct Fix {
  std::uint32_t vehicle = 0;
  Micros time;
  double latitude = 0, longitude = 0;
  std::optional<float> speed;
  std::uint16_t heading = 0;
  bool is_moving = false;

  static Fix draw(Dice& dice) {
    return {dice.below<std::uint32_t>(20'000),
            dice.time(std::chrono::microseconds(700)),
            59 + dice.below<double>(1'000'000) / 1e6,
            10 + dice.below<double>(1'000'000) / 1e6,
            dice.maybe(90, dice.skewed<float>(1200) / 10),
            dice.below<std::uint16_t>(360),
            dice.chance(70)};
  }
};
INLAY_RECORD(Fix, vehicle, time, latitude, longitude, speed, heading, is_moving)

/// Keys, counts and short codes.
struct Stock {
  std::int64_t movement = 0;
  std::chrono::sys_days day;
  std::string article, warehouse;
  std::int32_t quantity = 0;
  inlay::Decimal<10, 2> cost;
  std::optional<std::string> reason;

  static Stock draw(Dice& dice) {
    return {dice.row,
            std::chrono::floor<std::chrono::days>(dice.time(std::chrono::seconds(20))),
            dice.word("SKU-", 30'000),
            dice.one_of({"OSL", "HAM", "LYS", "MAD", "WAW"}),
            dice.skewed(200) - 20,
            {dice.skewed(90'000)},
            dice.maybe(15, dice.one_of({"damaged", "returned by customer", "recount"}))};
  }
};
INLAY_RECORD(Stock, movement, day, article, warehouse, quantity, cost, reason)

/// Calls `use(member...)`.
template <class T, class Use>
void with_members(T& record, Use use) {
  [&]<auto... Members>(const inlay::detail::Listing<Members...>&) {
    use(record.*Members...);
  }(inlay::detail::listing_of<std::remove_const_t<T>>);
}

/// About four million values.
template <class T>
std::vector<T> draw_records() {
  std::vector<T> records(4'000'000 / inlay::detail::listing_of<T>.names.size());
  for (Dice dice; T & record : records) {
    record = T::draw(dice);
    ++dice.row;
  }
  return records;
}

/// Calls `visit(name, records)` for each struct, or only for the one that `chosen` names.
template <class Visit>
void for_each_struct(const std::string& chosen, Visit visit) {
  const auto offer = [&]<class T>(const std::string& name, const T& /*model*/) {
    if (chosen.empty() || chosen == name) visit(name, draw_records<T>());
  };
  offer("user", User());
  offer("quote", Quote());
  offer("reading", Reading());
  offer("request", Request());
  offer("review", Review());
  offer("payment", Payment());
  offer("shipment", Shipment());
  offer("session", Session());
  offer("sample", Sample());
  offer("fix", Fix());
  offer("stock", Stock());
}

}  // namespace structs
