#include "columnar/views.h"

#include <inlay/array_builder.h>

#include <random>

#include "base/utf8.h"
#include "columnar/layouts.h"
#include "support/catch.h"

namespace inlay::test {
namespace {

Array random_strings(TypeId type, std::size_t count, std::mt19937& random) {
  ArrayBuilder builder(type);
  for (std::size_t row = 0; row < count; ++row) {
    std::string text;
    for (std::size_t size = random() % (row % 2 == 0 ? 14 : 60); text.size() < size;)
      text += random() % 9 == 0 ? "é" : "a";
    builder.append(text);
  }
  return builder.finish();
}

/// The Arrow format's rules, one after another.
bool follows_the_format(const BinaryView& view, std::string_view bytes) {
  std::string_view value(reinterpret_cast<const char*>(&view) + 4, BinaryView::max_inline);
  if (view.size < 0) return false;
  if (view.size <= BinaryView::max_inline) {
    return value.find_first_not_of('\0', view.size) == value.npos && is_utf8(value.substr(0, view.size));
  }
  if (view.buffer != 0 || view.offset < 0 || std::int64_t{view.offset} + view.size > std::ssize(bytes)) return false;
  return bytes.substr(view.offset, 4) == value.substr(0, 4) && is_utf8(bytes.substr(view.offset, view.size));
}

TEST_CASE("views of a whole array are those of its values, also where its bytes have no padding") {
  std::mt19937 random(1);
  ArrayParts parts = random_strings(TypeId::string, 300, random).parts();
  const std::vector<std::uint8_t> unpadded(parts.buffers[1].bytes().begin(), parts.buffers[1].bytes().end());
  parts.buffers[1] = Buffer(unpadded);
  const Array strings = Array(parts).slice(3, 297);
  const Buffer views = views_of(strings, {});
  for (std::size_t row = 0; row < strings.length(); ++row) {
    const BinaryView expected = make_view(strings.bytes_at(row), 0, strings.offsets()[row]);
    REQUIRE(std::memcmp(&views.as<BinaryView>()[row], &expected, sizeof(BinaryView)) == 0);
  }
}

TEST_CASE("a changed byte in views or in their text is found exactly if it breaks the format") {
  std::mt19937 random(2);
  const Array strings = random_strings(TypeId::string_view, 20, random);
  const std::span<const BinaryView> sound = strings.values<BinaryView>();
  int faults = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::vector<BinaryView> views(sound.begin(), sound.end());
    std::string bytes(strings.parts().buffers[1].text());
    char* const changed = round % 2 == 0 ? &bytes[random() % bytes.size()]
                                         : reinterpret_cast<char*>(views.data()) + random() % sound.size_bytes();
    *changed = static_cast<char>(random() % 2 == 0 ? random() : random() % 16);
    const Buffer buffer(bytes_of(bytes));
    const bool is_valid =
        std::ranges::all_of(views, [&](const BinaryView& view) { return follows_the_format(view, bytes); });
    REQUIRE(are_valid_views(views, {&buffer, 1}, true) == is_valid);
    faults += is_valid ? 0 : 1;
  }
  CHECK((faults > 2'000 && faults < 18'000));
}

TEST_CASE("a null row may hold any view") {
  const std::vector<BinaryView> views = {make_view("a", 0, 0), {99, {}, 7, 0}};
  const auto validate = [&](std::uint8_t validity) {
    const Buffer stored(Bytes(reinterpret_cast<const std::uint8_t*>(views.data()), 2 * sizeof(BinaryView)));
    Array({.type = TypeId::string_view, .length = 2, .validity = Buffer(Bytes(&validity, 1)), .buffers = {stored}})
        .validate();
  };
  CHECK_NOTHROW(validate(0b01));
  CHECK_THROWS_AS(validate(0b10), Error);
}

}  // namespace
}  // namespace inlay::test
