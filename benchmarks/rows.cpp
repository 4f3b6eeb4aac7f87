// The row interfaces on one thread, with Snappy and default options, to and from memory.
//
//   benchmark_rows [flat]    events and a RollingWriter, beside a RecordWriter
//   benchmark_rows nested    nested structs, beside the same rows as batches
//   benchmark_rows memory    the resident size of a writer with a 64 MiB budget that is fed 10 GB
//   benchmark_rows rolling   a RollingWriter at full speed, into $TMPDIR, beside one that keeps no journal

#include "rows.h"

#include <inlay/inlay.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "structs.h"

namespace {

using structs::User;

struct Address {
  std::string city;
  std::int32_t zip = 0;
};
INLAY_RECORD(Address, city, zip)

struct Item {
  std::string sku;
  std::int32_t quantity = 0;
  double price = 0;
};
INLAY_RECORD(Item, sku, quantity, price)

struct Order {
  std::int64_t id = 0;
  std::optional<Address> address;
  std::vector<Item> items;
  std::vector<std::string> tags;
};
INLAY_RECORD(Order, id, address, items, tags)

void report(const char* name, double rate, const char* other = "", double other_rate = 0) {
  std::printf("%-24s %7.2f million rows/s", name, rate);
  if (other_rate != 0) std::printf("   %5.2fx %s (%.2f)", rate / other_rate, other, other_rate);
  std::printf("\n");
}

/// Times `fill(writer)` with the writer's whole life, and keeps the file.
template <class T, class Fill>
double write_rate(std::size_t rows, inlay::Buffer& file, Fill fill) {
  return best_rate(rows, [&] {
    inlay::MemoryOutput output;
    inlay::RecordWriter<T> writer(output, {.threads = 1});
    fill(writer);
    writer.close();
    file = output.finish();
  });
}

void race_flat() {
  const std::vector<User> users = structs::draw_records<User>();
  inlay::Buffer file;
  const double records = write_rate<User>(users.size(), file, [&](auto& writer) { writer.write_all(users); });
  const double events = write_rate<User>(users.size(), file, [&](auto& writer) {
    for (const User& user : users) {
      writer.write_record([&](inlay::RecordConsumer& record) {
        record.field("id", user.id).field("name", user.name).field("active", user.active);
      });
    }
  });
  report("write_record", events, "RecordWriter", records);
  const double rolling = best_rate(users.size(), [&] {
    inlay::RollingWriter log("log", inlay::schema_of<User>(),
                             {.write = {.file_system = inlay::memory_file_system(), .threads = 1}});
    for (const User& user : users) log.write(user);
    log.close();
  });
  report("RollingWriter", rolling, "RecordWriter", records);
}

std::vector<Order> make_orders() {
  std::mt19937_64 random(2);
  const auto word = [&](const char* stem, std::size_t choices) { return stem + std::to_string(random() % choices); };
  std::vector<Order> orders(500'000);
  for (std::int64_t id = 0; Order & order : orders) {
    order.id = id++;
    if (random() % 10 != 0) order.address = {word("city ", 800), static_cast<std::int32_t>(random() % 90'000)};
    order.items.resize(random() % 6);
    for (Item& item : order.items) {
      item = {word("SKU-", 20'000), static_cast<std::int32_t>(random() % 9 + 1),
              static_cast<double>(random() % 20'000) / 100};
    }
    order.tags.resize(random() % 4);
    for (std::string& tag : order.tags) tag = word("tag", 40);
  }
  return orders;
}

void race_nested() {
  const std::vector<Order> orders = make_orders();
  inlay::Buffer file;
  const double records = write_rate<Order>(orders.size(), file, [&](auto& writer) { writer.write_all(orders); });
  const inlay::Table table = inlay::ParquetReader(file).read({.threads = 1});
  const double batches =
      write_rate<Order>(orders.size(), file, [&](inlay::ParquetWriter& writer) { writer.write(table); });
  report("nested RecordWriter", records, "batches", batches);

  std::size_t items = 0;
  report("nested read_records", best_rate(orders.size(), [&] {
           items = 0;
           for (const Order& order : inlay::read_records<Order>(inlay::ParquetReader(file), {.threads = 1}))
             items += order.items.size();
         }));
  for (const Order& order : orders) items -= order.items.size();
  if (items != 0) throw std::runtime_error("the items that were read are not those that were written");
}

class NullOutput final : public inlay::OutputStream {
 public:
  const std::string& name() const noexcept override { return name_; }
  void write(inlay::Bytes /*bytes*/) override {}

 private:
  std::string name_ = "nothing";
};

/// Too random and too long for compression or a dictionary.
std::string random_letters(std::mt19937_64& random) {
  std::string letters(std::size_t{4} << 20, ' ');
  for (char& letter : letters) letter = static_cast<char>(' ' + random() % 95);
  return letters;
}

void measure_memory() {
  NullOutput output;
  inlay::RecordWriter<User> writer(output, {.memory_budget = std::size_t{64} << 20});
  std::mt19937_64 random(3);
  const std::string letters = random_letters(random);
  User user;
  for (std::uint64_t bytes = 0; bytes < 10'000'000'000; bytes += sizeof(user.id) + user.name.size() + 1) {
    ++user.id;
    user.name.assign(letters, random() % (letters.size() - 256), 20 + random() % 200);
    writer.write(user);
  }
  writer.close();
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  std::printf("%.2f GB written, at most %.1f MiB resident\n", static_cast<double>(writer.bytes_written()) / 1e9,
              static_cast<double>(usage.ru_maxrss) / 1024);
}

/// Writes the rows over and over for three seconds, which is long enough for the journal to matter.
double rolling_rate(const std::vector<User>& users, inlay::RollingOptions options) {
  using Clock = std::chrono::steady_clock;
  const auto folder = std::filesystem::temp_directory_path() / ("inlay-rolling-" + std::to_string(::getpid()));
  options.on_published = [](const inlay::PublishedFile& file) { std::filesystem::remove(file.path); };
  const Clock::time_point start = Clock::now();
  inlay::RollingWriter log(folder.string(), inlay::schema_of<User>(), options);
  std::size_t rows = 0;
  for (; Clock::now() - start < std::chrono::seconds(3); rows += users.size()) {
    for (const User& user : users) log.write(user);
  }
  log.close();
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  std::filesystem::remove(folder);
  return static_cast<double>(rows) / elapsed.count() / 1e6;
}

void race_rolling() {
  const auto race = [](const char* name, const std::vector<User>& users, inlay::Compression compression) {
    const inlay::WriteOptions write{.compression = compression};
    double with_journal = 0;
    double without_journal = 0;
    for (int turn = 0; turn < 3; ++turn) {
      with_journal = std::max(with_journal, rolling_rate(users, {.write = write}));
      without_journal = std::max(without_journal, rolling_rate(users, {.max_loss = std::nullopt, .write = write}));
    }
    report(name, with_journal, "no journal", without_journal);
  };
  std::vector<User> users = structs::draw_records<User>();
  race("short rows", users, inlay::Compression::snappy);

  std::mt19937_64 random(4);
  const std::string letters = random_letters(random);
  users.resize(200'000);
  for (User& user : users)
    user.name = "GET /search?user=" + user.name + "&q=" + letters.substr(random() % 100'000, 200);
  race("long rows", users, inlay::Compression::snappy);
  race("long rows, Zstandard", users, inlay::Compression::zstd);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> modes{
      {"flat", race_flat}, {"nested", race_nested}, {"memory", measure_memory}, {"rolling", race_rolling}};
  const auto mode = modes.find(argc > 1 ? argv[1] : "flat");
  if (mode == modes.end()) throw std::runtime_error("usage: benchmark_rows [flat | nested | memory | rolling]");
  mode->second();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
