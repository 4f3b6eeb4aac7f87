// Structs of several kinds on one thread, with Snappy and default options, to and from memory, beside Arrow C++'s
// StreamWriter and StreamReader. "Batches" writes the same rows from a table, which no way of writing rows can beat.
//
//   benchmark_structs [STRUCT]

#include "structs.h"

#include <inlay/inlay.h>

#include <cmath>
#include <cstdio>

#include "rows.h"

namespace {

struct Rates {
  double writing = 0;
  double reading = 0;
  std::size_t bytes = 0;
};

Rates arrow_rates(const std::string& name) {
  Rates rates;
  FILE* peer = ::popen(("'" INLAY_ARROW_STRUCTS "' " + name).c_str(), "r");
  const bool is_read =
      peer != nullptr && std::fscanf(peer, "%lf %lf %zu", &rates.writing, &rates.reading, &rates.bytes) == 3;
  if (peer == nullptr || ::pclose(peer) != 0 || !is_read) throw std::runtime_error("benchmark_structs_arrow failed");
  return rates;
}

template <class T>
inlay::RecordWriter<T> open_writer(inlay::MemoryOutput& output) {
  if constexpr (requires { T::schema; }) {
    return {output, inlay::parse_schema(T::schema), {.threads = 1}};
  } else {
    return inlay::RecordWriter<T>(output, {.threads = 1});
  }
}

template <class T>
void write_as_row(inlay::ParquetWriter& writer, const T& record) {
  structs::with_members(record, [&](const auto&... member) {
    if constexpr (requires { T::schema; }) {
      writer.write_row(member..., std::nullopt);
    } else {
      writer.write_row(member...);
    }
  });
}

template <class T>
bool are_equal(const T& left, const T& right) {
  const auto same = []<class Member>(const Member& one, const Member& other) {
    if constexpr (std::is_array_v<Member>) {
      return std::ranges::equal(one, other);
    } else {
      return one == other;
    }
  };
  bool is_same = false;
  structs::with_members(left, [&](const auto&... one) {
    structs::with_members(right, [&](const auto&... other) { is_same = (same(one, other) && ...); });
  });
  return is_same;
}

/// The speeds as multiples of Arrow's: RecordWriter, write_row, batches and read_records. Then the file's size.
using Ratios = std::array<double, 5>;

template <class T>
Ratios race(const std::vector<T>& records, const Rates& arrow) {
  inlay::Buffer file;
  const auto read = [&] { return inlay::read_records<T>(inlay::ParquetReader(file), {.threads = 1}); };
  const auto write = [&](auto fill) {
    const double rate = best_rate(records.size(), [&] {
      inlay::MemoryOutput output;
      inlay::RecordWriter<T> writer = open_writer<T>(output);
      fill(writer);
      writer.close();
      file = output.finish();
    });
    if (!std::ranges::equal(read(), records, are_equal<T>)) throw std::runtime_error("other rows were read back");
    return rate / arrow.writing;
  };
  const double as_structs = write([&](auto& writer) {
    for (const T& record : records) writer.write(record);
  });
  const double as_rows = write([&](auto& writer) {
    for (const T& record : records) write_as_row(writer, record);
  });
  const inlay::Table table = inlay::ParquetReader(file).read({.threads = 1});
  const double as_batches = write([&](inlay::ParquetWriter& writer) { writer.write(table); });
  const double reading = best_rate(records.size(), [&] {
    for (const T& record : read()) asm volatile("" : : "r"(&record) : "memory");  // So that no member is skipped.
  });
  return {as_structs, as_rows, as_batches, reading / arrow.reading,
          static_cast<double>(file.size()) / static_cast<double>(arrow.bytes)};
}

void print(const std::string& name, const Ratios& ratios) {
  std::printf("%-15s %11.1fx %9.1fx %7.1fx %12.1fx %5.2f", name.c_str(), ratios[0], ratios[1], ratios[2], ratios[3],
              ratios[4]);
}

}  // namespace

int main(int argc, char** argv) try {
  std::printf("%28s  write_row  batches  read_records  size  million rows/s\n", "RecordWriter");
  Ratios means{1, 1, 1, 1, 1};
  int count = 0;
  structs::for_each_struct(argc > 1 ? argv[1] : "", [&](const std::string& name, const auto& records) {
    const Rates arrow = arrow_rates(name);
    const Ratios ratios = race(records, arrow);
    print(name, ratios);
    std::printf(" %7.1f\n", ratios[0] * arrow.writing);
    std::ranges::transform(means, ratios, means.begin(), std::multiplies());
    ++count;
  });
  for (double& mean : means) mean = std::pow(mean, 1.0 / count);
  print("geometric mean", means);
  std::printf("\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
