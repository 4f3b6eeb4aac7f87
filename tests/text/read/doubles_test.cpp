#include <fmt/format.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <random>
#include <regex>

#include "formats/text/read/fast_parse.h"
#include "support/catch.h"
#include "support/rounds.h"
#include "support/simd_targets.h"

namespace inlay::test {
namespace {

/// What the kernel makes of `text`, when more of a number follows it.
std::optional<double> parsed_by_kernel(const std::string& text) {
  const std::string padded = " " + text + "5e-1.5" + std::string(Allocator::padding, '7');
  const text::Cell cell{1, static_cast<std::uint32_t>(text.size())};
  double value = 0;
  std::uint64_t pending = 1;
  text::NumberEvidence seen;
  text::fast_parse_doubles({{padded.data(), {&cell, 1}},
                            TypeId::float64,
                            text::DecimalMark::point,
                            false,
                            reinterpret_cast<std::uint8_t*>(&value),
                            {&pending, 1}},
                           seen);
  return pending == 0 ? std::optional(value) : std::nullopt;
}

/// The kernel takes just the numbers that it promises to, and gives them the bits that the C library does.
void check_kernel(const std::string& text, bool is_promised) {
  const double expected = std::strtod(text.c_str(), nullptr);
  const std::optional<double> got = parsed_by_kernel(text);
  const bool has_kernel = hwy::SupportedAndGeneratedTargets().front() != HWY_SCALAR;
  CAPTURE(text);
  REQUIRE(got.has_value() == (is_promised && has_kernel));
  REQUIRE(std::bit_cast<std::uint64_t>(got.value_or(expected)) == std::bit_cast<std::uint64_t>(expected));
}

TEST_CASE("of all short texts, the kernel for doubles takes those that JSON spells with a fraction or an exponent") {
  const std::regex promised(R"(-?(0|[1-9]\d*)(\.(\d\d?|\d{4,})|(\.\d+)?e[-+]?\d{1,3}))");
  std::vector<std::string> texts = {""};
  for (std::size_t i = 0; texts[i].size() < 5; ++i) {
    for (const char character : std::string_view("01.e-+")) texts.push_back(texts[i] + character);
  }
  texts.insert(texts.end(), {"1e0001", "1.5e1.5", "1e1e1", "1.1.1e1", "-1.5e--1", "1.5e-1-", "1.5f10", "1:5e1"});
  for (const std::string& text : texts) check_kernel(text, std::regex_match(text, promised));
}

TEST_CASE("the kernel for doubles takes up to 19 digits of any normal number") {
  for_each_simd_target([](const char* target) {
    CAPTURE(target);
    std::mt19937_64 random(1);
    for (int turn = 0; turn < rounds(4000); ++turn) {
      const int digits = 1 + turn % 22;
      const double mantissa = std::uniform_real_distribution(1.0, 9.0)(random) * (turn % 3 == 0 ? -1 : 1);
      const double large = mantissa * std::pow(10.0, static_cast<int>(random() % 615) - 307);
      check_kernel(fmt::format("{:.{}E}", large, digits - 1), digits <= 19);
      const int zeros = static_cast<int>(random() % 8);
      check_kernel(fmt::format("{:.{}f}e0", mantissa * std::pow(10.0, -zeros), digits - 1 + zeros),
                   digits <= 19 && (mantissa < 0 ? 1 : 0) + 3 + digits + zeros < 32);
    }
    for (const char* text : {"1e309", "1e-309", "1e-999", "0.00000000000000000000000000000001"})
      check_kernel(text, false);
    for (const char* text : {"-0e999", "1.7976931348623157e308", "2.2250738585072014e-308"}) check_kernel(text, true);
  });
}

}  // namespace
}  // namespace inlay::test
