// The data frame, against results that can be checked by eye. It links the shared library, as the connector does.

#include <inlay/inlay.h>

#include <chrono>
#include <cmath>
#include <string>

#include "support/catch.h"

namespace {

using inlay::col;
using inlay::Frame;
using inlay::test::mentions;
using namespace std::chrono_literals;

Frame from_csv(std::string_view text) {
  const auto file = inlay::memory_file(inlay::Buffer::copy_of(inlay::bytes_of(text)));
  return Frame(inlay::Dataset::open(inlay::stream_of(file), {.format = "csv"}).scan().to_table());
}

/// The header and the rows, with commas between cells and spaces between lines.
std::string shown(const Frame& frame) {
  std::string text = frame.to_table().to_tsv();
  text.pop_back();
  std::ranges::replace(text, '\t', ',');
  std::ranges::replace(text, '\n', ' ');
  return text;
}

Frame sales() { return from_csv("city,item,n,price\nOslo,tea,1,2.5\nLima,tea,4,2.0\nOslo,jam,2,\nOslo,tea,3,1.5\n"); }

}  // namespace

TEST_CASE("columns are chosen, derived, renamed and dropped") {
  CHECK(shown(sales().filter(col("n") >= 3).select({"city", (col("n") + 1) * 2, col("item").upper().as("ITEM")})) ==
        "city,(n + 1) * 2,ITEM Lima,10,TEA Oslo,8,TEA");
  CHECK(shown(sales().with_column("n", col("n") / 2).drop({"city", "price"}).rename("item", "N").limit(2)) ==
        "N,n tea,0.5 tea,2.0");
  CHECK(shown(sales().filter(col("price").is_null() || col("city").in({"Lima"})).select({"n"})) == "n 4 2");
  CHECK(shown(sales().filter(col("n").in({}))) == "city,item,n,price");
}

TEST_CASE("each function has the meaning of its name") {
  const Frame row = from_csv("x,s,t\n-2.25,\" Ab \",2031-05-07T09:30:00\n");
  const auto value = [&](const inlay::Term& term) { return row.select({term}).to_table().row(0)[0].to_string(); };
  const inlay::Term x = col("x");
  const inlay::Term s = col("s").trim();
  const inlay::Term t = col("t");
  const std::pair<inlay::Term, std::string> cases[] = {
      {x.abs().sqrt(), "1.5"},
      {x.round(1), "-2.3"},
      {x.floor() - x.ceil(), "-1.0"},
      {(-x).pow(2), "5.0625"},
      {(x * 0).exp().log(), "0.0"},
      {x.to_int64() % 3, "-2"},
      {x.between(-3, -2) && !(x != -2.25) && x <= 0 && x < 0 && x.is_not_null(), "true"},
      {(x > 0).choose("up", "down"), "down"},
      {inlay::Term(nullptr).fill_null(x), "-2.25"},
      {x.to_text().length().to_double(), "5.0"},
      {s.lower().concat("c").replace("b", "-"), "a-c"},
      {s.starts_with("A") && s.ends_with("b") && !s.contains("%"), "true"},
      {t.year() + t.month() + t.day() + t.hour(), "2052"},
      {t.truncate(inlay::CalendarUnit::quarter).to_date(), "2031-04-01"},
      {t + 90min == "2031-05-07 11:00:00" && t > std::chrono::year(2031) / 5 / 7, "true"},
  };
  for (const auto& [term, expected] : cases) CHECK(value(term) == expected);
}

TEST_CASE("rows are grouped, sorted and made distinct") {
  const inlay::Term n = col("n");
  CHECK(
      shown(
          sales().group_by({"city"}).aggregate({inlay::count_rows(), n.sum(), col("price").mean()}).top(5, "count")) ==
      "city,count,sum(n),mean(price) Oslo,3,6,2.0 Lima,1,4,2.0");
  CHECK(shown(sales().aggregate({(n.max() - n.min()).as("a"), n.median().as("b"), n.quantile(0.25).as("c"),
                                 col("city").count_distinct().as("d"), col("price").count().as("e"),
                                 col("city").last_by(n).as("f"), col("price").first_by(n).as("g"),
                                 (n.variance() - n.stddev().pow(2)).abs().round(6).as("h")})) ==
        "a,b,c,d,e,f,g,h 3,2.5,1.75,2,3,Lima,2.5,0.0");
  CHECK(shown(sales().select({"city", "item"}).distinct().sort_by({{"item", true}, {"city"}})) ==
        "city,item Lima,tea Oslo,tea Oslo,jam");
  CHECK(shown(sales().sort_by({{"price", false, true}}).filter(n < 4).select({"n"})) == "n 2 3 1");
}

TEST_CASE("frames are joined in each way") {
  const Frame left = from_csv("k,v\n1,a\n2,b\n");
  const Frame right = from_csv("id,v\n2,c\n3,d\n");
  const auto joined = [&](inlay::JoinKind kind) {
    return shown(left.join(right, {inlay::JoinKey::of("k", "id")}, kind).sort_by({{"k"}}));
  };
  CHECK(joined(inlay::JoinKind::inner) == "k,v,v_right 2,b,c");
  CHECK(joined(inlay::JoinKind::left) == R"(k,v,v_right 1,a,\N 2,b,c)");
  CHECK(joined(inlay::JoinKind::full) == R"(k,v,v_right 1,a,\N 2,b,c 3,\N,d)");
  CHECK(joined(inlay::JoinKind::semi) == "k,v 2,b");
  CHECK(joined(inlay::JoinKind::anti) == "k,v 1,a");
  const Frame moved = left.filter(col("k") == 1).with_column("k", col("k") + 1);
  CHECK(shown(left.join(moved, {"k"})) == "k,v,v_right 2,b,a");
}

TEST_CASE("time series are aligned and resampled") {
  const Frame trades = from_csv("s,t,n\nA,2031-01-01T09:00:00,1\nA,2031-01-01T09:07:00,2\nA,2031-01-01T09:09:00,4\n");
  const Frame quotes = from_csv("s,t,bid\nA,2031-01-01T09:07:00,7\nB,2031-01-01T08:00:00,0\nA,2031-01-01T09:08:00,8\n");
  CHECK(shown(trades.asof_join(quotes, "t", {"s"}).sort_by({{"n"}}).select({"n", "bid"})) == R"(n,bid 1,\N 2,7 4,8)");
  CHECK(shown(trades.resample("t", 5min, {"s"}).aggregate({col("n").sum()})) ==
        "s,t,sum(n) A,2031-01-01T09:00:00,1 A,2031-01-01T09:05:00,6");
}

TEST_CASE("a frame is pivoted and described") {
  CHECK(shown(sales().group_by({"city"}).pivot("item", col("n").sum()).sort_by({{"city"}})) ==
        R"(city,jam,tea Lima,\N,4 Oslo,2,4)");
  CHECK(shown(sales().group_by({}).pivot("price", inlay::count_rows())) == "1.5,2.0,2.5,null 1,1,1,1");
  CHECK(shown(sales().select({"city", "price"}).describe()) ==
        R"(column,count,nulls,min,max,mean,stddev,median city,4,0,Lima,Oslo,\N,\N,\N price,3,1,1.5,2.5,2.0,0.5,2.0)");
}

TEST_CASE("names and constants stay what they are") {
  const std::string odd = "x\"); SELECT '{0}' --";
  const Frame frame = sales().rename("city", odd).with_column("a.b", odd).with_column("A.B", 1);
  const inlay::Table table = frame.filter(col("a.b") == odd && col(odd) == "Lima").to_table();
  REQUIRE(table.num_rows() == 1);
  CHECK(table.row(0)[odd].as_string() == "Lima");
  CHECK(table.row(0)["a.b"].as_string() == odd);
  CHECK(table.row(0)["A.B"].as_int64() == 1);
}

TEST_CASE("a mistake names its operation and the caller's columns") {
  const auto says = [](const Frame& frame, std::string_view start, std::string_view words) {
    const inlay::Error error = inlay::test::error_of([&] { shown(frame); });
    CHECK(error.kind() == inlay::ErrorKind::invalid_input);
    CHECK((!mentions(error, "inlay_") && !mentions(error, "SELECT")));
    return mentions(error, words) && error.message().starts_with(start);
  };
  CHECK(says(sales().filter(col("pric") > 1).limit(1), "filter: ", "mean \"price\""));
  CHECK(says(sales().with_column("x", col("city").sqrt()).limit(1), "with_column: ", "sqrt(VARCHAR)"));
  CHECK(says(sales().group_by({"city"}).aggregate({"n"}), "aggregate: ", "\"n\" needs an aggregate"));
  CHECK(says(sales().filter(col("n").sum() > 1), "filter: ", "\"sum(n)\" is an aggregate"));
  CHECK(says(sales().rename("n", "city"), "rename: ", "two columns would have the name \"city\""));
  CHECK(says(sales().join(sales(), {"town"}), "join: ", "town"));
  CHECK(says(sales().select({col("city").to_int64()}), "Could not convert string 'Oslo'", "city"));
}

TEST_CASE("a frame's columns and conditions reach its source") {
  struct Source final : inlay::Fragment {
    inlay::Schema schema() const override { return rows.schema(); }
    inlay::BatchStream read() const override { return rows.stream(); }
    inlay::BatchStream scan(const inlay::ScanRequest& given) const override {
      request = given;
      return read();
    }
    inlay::Table rows = sales().to_table();
    mutable inlay::ScanRequest request;
  };
  const auto source = std::make_shared<Source>();
  CHECK(
      shown(Frame(inlay::Dataset(source, "sales")).select({"n", col("price") * 2}).filter(col("n") > 3).drop({"n"})) ==
      "price * 2 4.0");
  CHECK(source->request.filter.to_string() == inlay::parse_filter("n > 3").to_string());
  CHECK(source->request.columns.value_or(std::vector<inlay::ColumnPath>()).size() == 2);
}

TEST_CASE("the engine and a scan share the threads") {
  struct Source final : inlay::Fragment {
    inlay::Schema schema() const override { return rows.schema(); }
    inlay::BatchStream read() const override { return rows.stream(); }
    inlay::BatchStream scan(const inlay::ScanRequest& request) const override {
      threads = request.threads;
      return read();
    }
    inlay::Table rows = sales().to_table();
    mutable int threads = 0;
  };
  const auto scan_threads = [](const char* sql, int threads) {
    const auto source = std::make_shared<Source>();
    (void)inlay::Table(*inlay::query(sql, {{"t", inlay::Dataset(source, "t")}}, {.threads = threads}));
    return source->threads;
  };
  inlay::set_thread_count(16);
  // Three of the engine's threads take part, and one of them is also the scan's.
  CHECK(scan_threads("SELECT sum(n) FROM t", 6) == 4);
  CHECK(scan_threads("SELECT n FROM t", 6) == 6);
  CHECK(scan_threads("SELECT sum(n) FROM t", 0) == 16);
  inlay::set_thread_count(0);
}
