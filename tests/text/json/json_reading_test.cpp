#include <inlay/text_writer.h>

#include <random>

#include "formats/text/json/json_bounds.h"
#include "support/rounds.h"
#include "support/simd_targets.h"
#include "text/read/reading.h"

namespace inlay::test {
namespace {

std::unique_ptr<TextReader> open_json(const std::string& text, std::size_t piece_size, const TextReadOptions& options) {
  return read_json({TextInput(std::make_unique<ScriptedPipe>(text, piece_size))}, options);
}

/// Such as `[1,"a"] [2,null]`.
std::string json_rows(const Table& table) {
  std::string rows;
  for (const Row row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) rows += (i != 0 ? "," : rows.empty() ? "[" : " [") + to_json(row[i]);
    rows += ']';
  }
  return rows;
}

/// The rows, after the columns if they are inferred, or the error after its file's name.
std::string json_outcome(const std::string& text, std::size_t piece_size, const TextReadOptions& options) {
  try {
    const Table table = read_to_end(*open_json(text, piece_size, options));
    return (options.schema ? "" : columns_of(table.schema()) + ": ") + json_rows(table);
  } catch (const Error& error) {
    return "error" + std::string(error.what()).substr(error.place().file.size());
  }
}

/// An error need only start as expected. Text that arrives a byte at a time must give the same rows, or fail too.
void check_json(const std::vector<TextCase>& cases, const std::optional<Schema>& schema = {}) {
  for (TextCase one : cases) {
    CAPTURE(printable(one.text));
    one.options.schema = schema;
    const bool fails = one.expected.starts_with("error");
    const auto start_of = [&](const std::string& outcome, std::size_t size) {
      return fails ? outcome.substr(0, size) : outcome;
    };
    CHECK(start_of(json_outcome(one.text, one.text.size() + 1, one.options), one.expected.size()) == one.expected);
    one.options.may_restart = true;
    CHECK(start_of(json_outcome(one.text, 1, one.options), 5) == start_of(one.expected, 5));
  }
}

const Schema users{{"id", TypeId::int64, false}, {"name", TypeId::string}};

TEST_CASE("rows are found inside the documents around them") {
  const std::string two = R"([1,"a"] [2,null])";
  const TextReadOptions inside{.rows_at = "data.items"};
  check_json({{R"({"n":"]\"{","items":[7],"data":{"items":[{"id":1,"name":"a"},{"id":2}],"next":[{}]}})", two, inside},
              {"{\"data\":{\"items\":[[1,\"a\"]]}}\n{\"data\":{\"items\":[]}}\n{\"data\":{\"items\":[[2,null]]}}", two,
               inside},
              {R"([{"d\u0061ta":{"items":[{"id":1,"name":"a"}]}},{"data":{"items":[{"id":2}]}}])", two, inside},
              {R"({"data":{"rows":[{"id":1}]}})", "error:1: the document that ends here has no array", inside},
              {R"({"data":{"items":[{"id":1}]})", "error", inside},
              {R"({"data":{"items":[1]}})", "error:1: invalid JSON", inside}},
             users);

  const auto reader = open_json(R"({"page":1,"data":[{"id":1}]})", 100, {});
  CHECK(read_to_end(*reader).num_rows() == 1);
  REQUIRE(reader->summary().notes.size() == 1);
  CHECK(reader->summary().notes[0].find("`rows_at`") != std::string::npos);

  const std::string large = R"({"data":{"items":[)" + repeated(R"({"id":1},)", 50'000) + R"({"id":2}]}})";
  CHECK(read_to_end(*open_json(large, 4096, {.rows_at = "data.items", .limits = {.max_record_bytes = 1000}}))
            .num_rows() == 50'001);
}

TEST_CASE("a type is given to one place among inferred ones") {
  check_json({{R"({"zip":123,"at":{"t":86400,"n":1}})",
               R"(zip string, at struct<t: date32, n: int64>: ["123",{"t":"1970-01-02","n":1}])",
               {.types = {{"zip", TypeId::string}, {"at.t", TypeId::date32}}, .epoch = TimeUnit::seconds}}});
}

TEST_CASE("JSON rows come in lines, in series or in arrays") {
  const std::string two = R"([1,"a"] [2,null])";
  check_json({{"{\"id\":1,\"name\":\"a\"}\n{\"id\":2}\n", two},
              {"\xEF\xBB\xBF\r\n { \"name\" : \"a\" , \"id\" : 1 } \r\n\r\n\t{\"name\":null,\"id\":2}", two},
              {"{\"id\":1,\"name\":\"a\"}\r{\"id\":2}\r", two},
              {R"({"id":1,"name":"a"}{"id":2})", two},
              {"{\n  \"id\": 1,\n  \"name\": \"a\"\n}\n{\n\"id\":\n2\n}\n", two},
              {R"([{"id":1,"name":"a"},{"id":2}])", two},
              {"[\n  {\"id\": 1, \"name\": \"a\"}\n  ,\n  {\"id\": 2}\n]\n", two},
              {"[{\"id\":1,\"name\":\"a\"}]\n[]\n[{\"id\":2}]", two},
              {R"([["1","a"],[2,null]])", two},
              {"[1,\"a\"]\n[2,null]\n", two},
              {R"([["Name","ID"],["a",1],[null,2]])", two},
              {R"({" ID ":1,"n\u0061me":"a"} {"id":2.0e0})", two},
              {R"({"id":1,"name":"\"]}\\\u00e9\ud83d\ude00\n"} {"id":2,"name":""})", R"([1,"\"]}\\é😀\n"] [2,""])"},
              {"", ""},
              {" [ ] ", ""}},
             users);
}

TEST_CASE("broken JSON is refused at its line") {
  const std::string good = "{\"id\":1}\n";
  check_json({{good + "{\"id\":2\n" + good, "error:2: invalid JSON: the row ends before"},
              {good + "{\"id\":\n" + good + good, "error:2: invalid JSON: the row ends before"},
              {good + "{\"id\":2,\"name\":\"a}\n" + good, "error:2: invalid JSON: a string has no closing quote"},
              {good + "{\"id\":2,\"name\":\"a\tb\"}", "error:2: invalid JSON: a string holds \"\\t\""},
              {good + "{\"id\":2,\"name\":\"caf\xE9\"}", "error:2: "},
              {good + R"({"id":2,"name":"\x41"})", "error:2: \"\\x41\" is not a JSON escape"},
              {good + R"({"id":2,"name":"\ud83d"})", "error:2: \"\\ud83d\" is half of a surrogate pair"},
              {good + "{\"id\":007}", "error:2: invalid JSON: expected a value, not \"007\""},
              {good + "{\"id\":1.}", "error:2: invalid JSON: expected a value"},
              {good + "{\"id\":2,\"other\":tru}", "error:2: invalid JSON: expected a value"},
              {good + "{\"id\":2,}",
               "error:2: invalid JSON: expected a name in double quotes, not \"}\"; JSON allows no trailing"},
              {good + "{'id':2}", "error:2: invalid JSON: expected a name in double quotes"},
              {good + "{\"id\":2},\n" + good, "error:2: invalid JSON: expected the end of the line"},
              {good + "null\n", "error:2: invalid JSON: expected a row"},
              {good + "{\"id\":2,\"id\":3}", "error:2: column id: it is given twice"},
              {"[{\"id\":1},\n{\"id\":2}", "error:2: invalid JSON: the text ends before the array's closing ]"},
              {"[{\"id\":1},\n{\"id\":2", "error:2: invalid JSON: the row ends before"},
              {"[{\"id\":1}\n{\"id\":2}]", "error:2: invalid JSON: expected a comma or ]"},
              {"[{\"id\":1},\n]", "error:2: invalid JSON: expected a row; JSON allows no trailing comma"},
              {"[{\"id\":1}]\nmore", "error:2: invalid JSON: expected nothing after"},
              {"[[1,\"a\"]]\n[[2,\"b\"]]", "error:2: invalid JSON: expected nothing after"},
              {"{\"id\":1,\"x\":" + repeated("[", 300), "error:1: the JSON is nested too deeply"}},
             users);
}

TEST_CASE("JSON values must fit the given schema") {
  check_json({{"{\n\"name\":\"a\",\n\"id\":1.5\n}", "error:3: column id: \"1.5\""},
              {R"({"id":9223372036854775808})", "error:1: column id: \"9223372036854775808\" is out of range"},
              {R"({"id":true})", "error:1: column id: \"true\" is not an int64"},
              {R"({"id":[1]})", "error:1: column id: \"[1]\" is a list"},
              {R"({"id":""})", "error:1: column id: the value is missing"},
              {R"({"idd":1})", "error:1: column id: the value is missing or null, but the column is required; "},
              {R"({"id":1,"nmae":"a"})", "error: column name: no row has it, while the schema lacks \"nmae\""},
              {R"([[1,"a",3]])", "error:1: the list has 3 values, but the schema has 2 columns"},
              {R"({"id":9223372036854775807,"name":1.50})", R"([9223372036854775807,"1.50"])"}},
             users);
  // JSON's own numbers keep their point, whatever the strings beside them use.
  check_json({{R"({"n":1.234} {"n":"1.234,5"} {"n":12345678901234567890.123})",
               "[1.234] [1234.500] [12345678901234567890.123]"},
              {R"({"n":"1,234"})", "error:1: column n: \"1,234\" could have"}},
             Schema{{"n", DataType::decimal(30, 3)}});

  const auto reader = open_json(R"({"id":1,"name":"a","x":{"y":[1]}})", 100, {.schema = users});
  CHECK(read_to_end(*reader).num_rows() == 1);
  CHECK(reader->summary().left_out_columns == std::vector<std::string>{"x"});
}

TEST_CASE("nested JSON fills nested schemas") {
  const DataType point = DataType::structure({{"x", TypeId::int32, false}, {"y", TypeId::int32}});
  check_json({{R"({"a":[]} {"a":null} {"a":[null]} {"a":[{"x":1},[2,3]]} {})",
               R"([[]] [null] [[null]] [[{"x":1,"y":null},{"x":2,"y":3}]] [null])"},
              {"{\"a\":[]}\n{\"a\":[{\"x\":1},{\"y\":1}]}", "error:2: column a.x: the value is missing"},
              {R"({"a":{}})", "error:1: column a: \"{}\" is not a list"},
              {R"({"a":[4]})", "error:1: column a: \"4\" is not an object"}},
             Schema{{"a", DataType::large_list({"item", point})}});
  check_json({{R"({"m":{"1":"a","2":null}} {"m":[{"key":3},[4,"b"]]} {"m":{"5":"c"}} {"m":{}} {})",
               R"([{"1":"a","2":null}] [{"3":null,"4":"b"}] [{"5":"c"}] [{}] [null])"},
              {R"({"m":{"x":"a"}})", "error:1: column m.key: \"x\" is not an int32"}},
             Schema{{"m", DataType::map(TypeId::int32, TypeId::string)}});
  check_json({{R"({} {"v":[1,2]} {"v":null} {})", "[null] [[1,2]] [null] [null]"},
              {R"({"v":[1]})", "error:1: column v: the list has 1 values, not 2"}},
             Schema{{"v", DataType::fixed_list({"item", TypeId::int8, false}, 2)}});
  check_json({{R"({"j":{"a": [1e400]}} {"j":"s\n"} {"j":null})", R"([{"a": [1e400]}] ["s\n"] [null])"}},
             Schema{{"j", TypeId::string, true, {{"ARROW:extension:name", "arrow.json"}}}});
}

TEST_CASE("a nested column of CSV holds JSON") {
  const Schema schema{{"n", TypeId::int32},
                      {"a", DataType::list({"item", DataType::structure({{"s", TypeId::string}})})}};
  const auto read = [&](const std::string& rows) {
    return json_rows(read_to_end(*open_files({"n,a\n" + rows}, {.schema = schema})));
  };
  CHECK(read("1,[]\n2,\n3,\"[{\"\"s\"\":\"\"x\\ty\"\"},null]\"\n") == R"([1,[]] [2,null] [3,[{"s":"x\ty"},null]])");
  CHECK(mentions(error_of([&] { read("1,[]\n2,[\n"); }), ":3: column a: invalid JSON"));
  CHECK(mentions(error_of([&] { read("1,\"[{\"\"t\"\":1}]\"\n"); }), "the schema has no field \"t\""));
}

TEST_CASE("types inferred from JSON lose nothing") {
  check_json(
      {{R"({"a":1} {"b":true,"a":2.5})", "a double, b bool: [1.0,null] [2.5,true]"},
       {R"({"a":"1","b":"true","c":null,"A":""})", R"(a string, b string, c string, A string: ["1","true",null,""])"},
       {R"({"a":1} {"a":"n/a"} {"a":false})", R"(a string: ["1"] ["n/a"] ["false"])"},
       {R"({"a":70000000000000000001})", "a decimal128(38, 0): [70000000000000000001]"},
       {R"({"a":9007199254740993} {"a":0.5})", "a decimal128(18, 1): [9007199254740993.0] [0.5]"},
       {R"({"a":"NaN"} {"a":1} {"a":-Infinity})", R"(a double: ["NaN"] [1.0] ["-Infinity"])"},
       {R"({"a":"Infinity"})", R"(a string: ["Infinity"])"},
       {R"({"a":"2031-03-04"} {"a":"2031-03-04T05:06:07"})",
        R"(a timestamp[us]: ["2031-03-04T00:00:00"] ["2031-03-04T05:06:07"])"},
       {R"({"a":"03/04/2031"})", R"(a string: ["03/04/2031"])"},
       {R"({"a":[]} {"a":[[1],null]})", "a list<element: list<element: int64>>: [[]] [[[1],null]]"},
       {R"({"a":{}} {"a":{"x":1}} {"a":null})", R"(a struct<x: int64>: [{"x":null}] [{"x":1}] [null])"},
       {R"({"a":{}} {})", "a string: [{}] [null]"},
       {R"({"a":"1"} {"a":[1]} {"a":{"b":2}})", R"(a string: ["1"] [[1]] [{"b":2}])"},
       {R"([["1","a"],["2"]])", R"(column1 string, column2 string: ["1","a"] ["2",null])"},
       {"[1,2]\n", "error:1: the array's items are not rows"},
       {"[1,2]\n[3,4]", "column1 int64, column2 int64: [1,2] [3,4]"},
       {R"([["n","s"],[1,"a"]])", R"(n int64, s string: [1,"a"])"},
       {R"([["n"],["a"]])", R"(n string: ["a"])", {.header = true}},
       {R"([["n"],[1]])", R"(column1 string: ["n"] ["1"])", {.header = false}}});
}

TEST_CASE("late keys and late shapes change the inferred schema") {
  const std::string rows = repeated("{\"a\":1,\"s\":{\"x\":[1]},\"pad\":\"" + std::string(60, 'p') + "\"}\n", 15'000);
  const std::string text = rows + R"({"s":{"x":[0.5],"y":true},"pad":[]} {"b":9})";
  const auto reader = open_json(text, 300'000, {.may_restart = GENERATE(false, true), .threads = GENERATE(1, 3)});
  const Table table = read_to_end(*reader);
  CHECK(json_rows(table.slice(14'999, 3)) == "[1,{\"x\":[1.0],\"y\":null},\"" + std::string(60, 'p') +
                                                 R"(",null] [null,{"x":[0.5],"y":true},[],null] [null,null,null,9])");
}

TEST_CASE("objects with ever new names are inferred to be maps") {
  std::string text;
  for (int i = 0; i < 20'000; ++i) text += "{\"m\":{\"k" + std::to_string(i) + "\":" + (i == 5 ? "0.5" : "1") + "}}\n";
  const Table table = read_to_end(*open_json(text, GENERATE(5'000, 1'000'000), {}));
  CHECK(table.schema()[0].type == DataType::map(TypeId::string, TypeId::float64));
  CHECK(json_rows(table.slice(19'999, 1)) == R"([{"k19999":1.0}])");
}

TEST_CASE("bad JSON rows are set aside whole, and leave no trace") {
  const std::vector<std::string> bad = {R"({"id":"x"})",
                                        R"({"name":"a","id":)",
                                        R"({"id":1,"name":"open)",
                                        "{\"name\":\"\xFF\",\"id\":1}",
                                        "plain text",
                                        R"({"id":1},"name":"a"})",
                                        "{\n  \"id\": [\n  {\"id\":1}\n  {\"id\":1}]\n}"};
  std::string text;
  std::string expected;
  for (std::size_t i = 0; i < bad.size(); ++i) {
    text += bad[i] + "\n{\"id\":" + std::to_string(i) + "}\n";
    expected += (i == 0 ? "[" : " [") + std::to_string(i) + ",null]";
  }
  std::vector<std::string> set_aside;
  std::vector<std::int64_t> lines;
  const auto note = [&](const BadRow& row) {
    set_aside.emplace_back(row.text);
    lines.push_back(*row.error.place().line);
  };
  CHECK(json_outcome(text, 10'000, {.schema = users, .on_bad_row = note}) == expected);
  CHECK(set_aside == bad);
  CHECK(lines == std::vector<std::int64_t>{1, 3, 5, 7, 9, 11, 16});

  set_aside.clear();
  CHECK(json_outcome("[{\"a\":1},{\"b\":x},7,{\"c\":\"\n\"},{\"a\":2}]", 100, {.on_bad_row = note}) ==
        "a int64: [1] [2]");
  CHECK(set_aside == std::vector<std::string>{"{\"b\":x}", "7", "{\"c\":\"\n\"}"});
}

TEST_CASE("a row of JSON is delivered while its pipe waits") {
  auto pipe = std::make_unique<ScriptedPipe>(std::deque<std::string>{"{\"id\":1}\n", "{\"id\":2}\n", "{\"id\":3}\n"});
  const ScriptedPipe& watched = *pipe;
  const auto reader = read_json({TextInput(std::move(pipe))}, {.schema = users, .threads = 1});
  CHECK(reader->next()->num_rows() == 1);
  CHECK(watched.pieces_left() == 2);
}

TEST_CASE("damaged JSON gives rows or an error, and an array's rows are never dropped unnoticed") {
  const std::string row = R"({"a":[1,{"b":"x\"\\"}],"c":-1.5e3,"d":{"e":null}})";
  const std::string lines = repeated(row + "\n", 3);
  const std::string array = "[" + row + ",\n" + row + "]";
  std::mt19937 random(5);
  for (int round = 0; round < rounds(3000); ++round) {
    std::string text = round % 2 == 0 ? lines : array;
    text[random() % text.size()] = std::string_view("{}[]\",:\\\n 1x\xFF\0", 14)[random() % 14];
    CAPTURE(printable(text));
    std::size_t bad_rows = 0;
    const std::string strict = json_outcome(text, 1000, {.threads = 1});
    const std::string lenient =
        json_outcome(text, 1000, {.on_bad_row = [&](const BadRow&) { ++bad_rows; }, .threads = 1});
    REQUIRE(strict.starts_with("error") == (bad_rows != 0 || lenient.starts_with("error")));
    if (!strict.starts_with("error")) REQUIRE(strict == lenient);
  }
  for (std::size_t size = 1; size < array.size(); ++size)
    CHECK(json_outcome(array.substr(0, size), 1000, {}).starts_with("error"));
}

text::OuterBrackets plain_outer_brackets(std::string_view text) {
  text::OuterBrackets found;
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escaped = (i - (i == 0 ? 0 : text.find_last_not_of('\\', i - 1) + 1)) % 2 == 1;
    if (text[i] == '"' && !is_escaped) is_in_string = !is_in_string;
    if (is_in_string) continue;
    depth += text[i] == '{' || text[i] == '[' ? 1 : 0;
    if (text[i] != '}' && text[i] != ']') continue;
    if (--depth < 0) return {found.values_end, i};
    if (depth == 0) found.values_end = i + 1;
  }
  return found;
}

TEST_CASE("brackets are counted as a plain loop counts them") {
  for_each_simd_target([](std::string_view target) {
    std::mt19937 random(3);
    for (int round = 0; round < rounds(300); ++round) {
      std::string padded = "[[[";
      while (padded.size() < 400) padded += "{[]}\"\\\\a"[random() % 8];
      const std::string_view text(padded.data(), random() % 300);
      CAPTURE(target, text);
      const text::OuterBrackets found = text::scan_outer_brackets(text);
      const text::OuterBrackets expected = plain_outer_brackets(text);
      REQUIRE(found.values_end == expected.values_end);
      REQUIRE(found.stray_closer == expected.stray_closer);
    }
  });
}

}  // namespace
}  // namespace inlay::test
