#include <algorithm>
#include <array>
#include <bit>

#include "formats/text/csv/split.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text/csv/split_simd.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each target, so it comes before highway.h.
#include <hwy/highway.h>

#include "formats/text/read/byte_masks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace inlay::text::HWY_NAMESPACE {

/// Of 64 bytes, those outside quotes that end a cell or a row, and the quotes that open a cell.
struct Structure {
  std::uint64_t cell_ends;
  std::uint64_t row_ends;
  std::uint64_t openers;
  std::uint64_t escaped_in_quotes = 0;
  std::uint64_t doubled_quotes = 0;  ///< The second of each pair.
  std::uint64_t misplaced_quotes = 0;
};

/// Whether the text has anything that needs the Scanner's slower variant.
inline bool may_have_hidden_bytes(std::string_view text, const CsvDialect& dialect) noexcept {
  if (dialect.escapes != Escapes::none) return true;
  if (dialect.comment.empty()) return false;
  for (std::size_t at = text.find(dialect.comment); at != text.npos; at = text.find(dialect.comment, at + 1)) {
    if (at == 0 || text[at - 1] == '\n' || text[at - 1] == '\r') return true;
  }
  return false;
}

/// Finds the structure of CSV as simdjson does that of JSON, with a bit for each byte. The prefix XOR of the quotes
/// marks the bytes inside quotes, whose separators and line ends do not count:
///
///     text       a,"b,c",d
///     quotes     001000100
///     quoted     001111000
///     cell_ends  010000010
///
/// With `hides_bytes`, it first drops the bits of what is escaped, and of the quotes in comments.
template <bool hides_bytes>
class Scanner {
 public:
  Scanner(std::string_view text, const CsvDialect& dialect)
      : text_(text), dialect_(dialect), separator_(dialect.separator), knows_quotes_(dialect.has_quotes) {}

  /// Must be called for each multiple of 64 in turn, since quotes carry over.
  HWY_INLINE Structure scan(std::size_t at) {
    const char* chunk = text_.data() + at;
    const std::uint64_t in_text = low_bits(text_.size() - at);
    LineBreaks breaks = find_line_breaks(chunk, text_.size() - at);
    std::uint64_t separators = equal_bytes(chunk, separator_) & in_text;
    std::uint64_t quotes = knows_quotes_ ? equal_bytes(chunk, '"') & in_text : 0;
    std::uint64_t escaped = 0;
    if constexpr (hides_bytes) escaped = hide_bytes(at, breaks, separators, quotes);
    const std::uint64_t ends = separators | breaks.ends;
    cr_seen |= breaks.returns;
    const std::uint64_t starts = ends << 1 | follows_end_;
    follows_end_ = ends >> 63;
    if ((quotes | quoted_carry | follows_closer_) == 0) return {ends, breaks.ends, 0};

    has_quotes = true;
    std::uint64_t quoted = prefix_xor(quotes) ^ quoted_carry;
    std::uint64_t ordinary_quotes = 0;
    // A quote that seems to open neither at the start of a cell nor as the second of a pair, as in `5" nail`.
    if ((quotes & quoted & ~(starts | (quotes & ~quoted) << 1 | follows_closer_)) != 0) [[unlikely]] {
      ordinary_quotes = quotes & ~without_ordinary_quotes(at, quotes);
      quotes ^= ordinary_quotes;
      quoted = prefix_xor(quotes) ^ quoted_carry;
      irregular_quotes = 1;
    }
    const std::uint64_t closers = quotes & ~quoted;
    const std::uint64_t after_closers = closers << 1 | follows_closer_;
    const std::uint64_t unended = after_closers & in_text & ~(ends | breaks.returns);
    follows_closer_ = closers >> 63;
    irregular_quotes |= unended;
    quoted_carry = 0 - (quoted >> 63);
    return {ends & ~quoted,   breaks.ends & ~quoted, quotes & quoted & ~after_closers,
            escaped & quoted, unended & quotes,      ordinary_quotes | (unended & ~quotes)};
  }

  std::uint64_t quoted_carry = 0;      ///< All ones inside quotes.
  std::uint64_t irregular_quotes = 0;  ///< Not zero after a quote that is not at either end of its cell.
  std::uint64_t cr_seen = 0;
  bool has_quotes = false;

 private:
  /// Returns the bytes that are escaped.
  HWY_INLINE std::uint64_t hide_bytes(std::size_t at, LineBreaks& breaks, std::uint64_t& separators,
                                      std::uint64_t& quotes) {
    const char* chunk = text_.data() + at;
    const std::uint64_t in_text = low_bits(text_.size() - at);
    if (dialect_.escapes == Escapes::dump) breaks.ends &= ~breaks.returns;
    if (dialect_.keeps_returns) breaks.returns = 0;
    const std::uint64_t backslashes = dialect_.escapes != Escapes::none ? equal_bytes(chunk, '\\') & in_text : 0;
    const std::uint64_t escaped = escapes_.step(backslashes) & in_text;
    irregular_quotes |= backslashes;
    quotes &= ~escaped;
    const std::uint64_t hidden_ends = dialect_.escapes == Escapes::dump ? escaped : 0;
    const std::uint64_t comments = dialect_.comment.empty() ? 0 : find_comments(at, breaks.ends, hidden_ends, quotes);
    quotes &= ~comments;
    separators &= ~hidden_ends;
    breaks.ends &= ~hidden_ends | comments;
    return escaped;
  }

  /// The bytes of comments, each with its line end. Whether a line is one depends on the quotes before it, and those
  /// depend on the comments before them, so the lines are taken in turn.
  HWY_INLINE std::uint64_t find_comments(std::size_t at, std::uint64_t line_ends, std::uint64_t hidden_ends,
                                         std::uint64_t quotes) {
    const auto to_line_end = [&](std::uint64_t start) {
      const std::uint64_t later_ends = line_ends & (0 - start);
      is_in_comment_ = later_ends == 0;
      return (later_ends ^ (later_ends - 1)) & (0 - start);
    };
    std::uint64_t comments = is_in_comment_ ? to_line_end(1) : 0;
    const auto line_starts = [&] { return (line_ends & (~hidden_ends | comments)) << 1 | follows_line_end_; };
    std::uint64_t candidates = equal_bytes(text_.data() + at, dialect_.comment.front()) & low_bits(text_.size() - at);
    for (candidates &= line_ends << 1 | 1; candidates != 0; candidates &= candidates - 1) {
      const std::uint64_t start = candidates & (0 - candidates);
      const std::uint64_t quotes_before = without_ordinary_quotes(at, quotes & ~comments & (start - 1));
      const bool is_quoted = ((hwy::PopCount(quotes_before) ^ quoted_carry) & 1) != 0;
      const bool has_prefix = text_.substr(at + std::countr_zero(start)).starts_with(dialect_.comment);
      if ((line_starts() & start) != 0 && !is_quoted && has_prefix) comments |= to_line_end(start);
    }
    follows_line_end_ = (line_ends & (~hidden_ends | comments)) >> 63;
    return comments;
  }

  HWY_INLINE bool starts_cell(std::size_t at) const {
    while (at != 0 && text_[at - 1] == ' ' && separator_ != ' ') --at;
    return at == 0 || text_[at - 1] == separator_ || text_[at - 1] == '\n' || text_[at - 1] == '\r';
  }

  /// A doubled quote counts as closing and opening again.
  HWY_INLINE std::uint64_t without_ordinary_quotes(std::size_t at, std::uint64_t quotes) const {
    std::uint64_t kept = 0;
    bool is_quoted = quoted_carry != 0;
    for (; quotes != 0; quotes &= quotes - 1) {
      const std::uint64_t quote = quotes & (0 - quotes);
      if (is_quoted || ((kept << 1 | follows_closer_) & quote) != 0 || starts_cell(at + std::countr_zero(quote))) {
        kept |= quote;
        is_quoted = !is_quoted;
      }
    }
    return kept;
  }

  std::string_view text_;
  const CsvDialect& dialect_;
  char separator_;
  bool knows_quotes_;
  std::uint64_t follows_end_ = 1;
  std::uint64_t follows_closer_ = 0;
  EscapeTracker escapes_;
  std::uint64_t follows_line_end_ = 1;
  bool is_in_comment_ = false;
};

/// For each byte, the positions of its set bits.
alignas(32) constexpr auto bit_positions = [] {
  std::array<std::array<std::uint32_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned rest = byte, i = 0; rest != 0; rest &= rest - 1) table[byte][i++] = std::countr_zero(rest);
  }
  return table;
}();

/// Writes `base` plus the position of each set bit, and up to eight more values that mean nothing. It has no branch,
/// because the number of cells in 64 bytes is hard to predict.
HWY_INLINE void write_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, 8> tag;
  auto start = hn::Set(tag, base);
  for (int byte = 0; byte < 8; ++byte, bits >>= 8) {
    const std::uint32_t* positions = bit_positions[bits & 0xFF].data();
    for (std::size_t i = 0; i < 8; i += hn::Lanes(tag))
      hn::StoreU(hn::Add(start, hn::LoadU(tag, positions + i)), tag, out + i);
    out += hwy::PopCount(bits & 0xFF);
    start = hn::Add(start, hn::Set(tag, 8));
  }
}

template <bool hides_bytes>
void index_cells(std::string_view text, const CsvDialect& dialect, CsvIndex& out) {
  constexpr std::size_t bytes_per_step = 4096;
  constexpr std::size_t slack = 8;
  Scanner<hides_bytes> scanner(text, dialect);
  out.bounds.push_back(UINT32_MAX);
  out.rows.push_back(0);
  for (std::size_t first = 0; first < text.size(); first += bytes_per_step) {
    auto cells = static_cast<std::uint32_t>(out.bounds.size() - 1);
    std::uint32_t* bound = out.bounds.extend(bytes_per_step + slack);
    std::uint32_t* row = out.rows.extend(bytes_per_step + slack);
    for (std::size_t at = first, end = std::min(first + bytes_per_step, text.size()); at < end; at += 64) {
      const Structure found = scanner.scan(at);
      const std::uint64_t cell_ends = found.cell_ends;
      std::uint64_t row_ends = found.row_ends;
      write_positions(cell_ends, static_cast<std::uint32_t>(at), bound);
      std::uint32_t* next_row = row;
      row += hwy::PopCount(row_ends);
      // Each row ends after the cells up to its line end. Writing two at a time makes the loop predictable.
      do {
        for (int i = 0; i < 2; ++i, row_ends &= row_ends - 1) {
          *next_row++ = cells + hwy::PopCount(cell_ends & (row_ends ^ (row_ends - 1)));
        }
      } while (row_ends != 0);
      bound += hwy::PopCount(cell_ends);
      cells += hwy::PopCount(cell_ends);
    }
    out.bounds.resize(bound - out.bounds.data());
    out.rows.resize(row - out.rows.data());
  }
  // The last row may lack its line end.
  if (out.bounds[out.rows.back()] + 1 != static_cast<std::uint32_t>(text.size())) {
    out.bounds.push_back(static_cast<std::uint32_t>(text.size()));
    out.rows.push_back(static_cast<std::uint32_t>(out.bounds.size() - 1));
  }
  out.has_quotes = scanner.has_quotes;
  out.has_cr = scanner.cr_seen != 0;
  out.ends_in_quotes = scanner.quoted_carry != 0;
  out.has_only_simple_quotes = scanner.irregular_quotes == 0 && !out.ends_in_quotes;
}

void index_csv_kernel(std::string_view text, const CsvDialect& dialect, CsvIndex& out) {
  if (dialect.escapes == Escapes::none) {
    // Comments hide only quotes, so most text needs no search for them.
    index_cells<false>(text, dialect, out);
    if (!out.has_quotes || !may_have_hidden_bytes(text, dialect)) return;
    out.bounds.clear();
    out.rows.clear();
  }
  index_cells<true>(text, dialect, out);
}

template <bool hides_bytes>
CsvTail find_tail(std::string_view text, const CsvDialect& dialect) {
  Scanner<hides_bytes> scanner(text, dialect);
  std::size_t rows_size = 0;
  std::size_t past_opener = 0;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const Structure found = scanner.scan(at);
    rows_size = found.row_ends != 0 ? at + std::bit_width(found.row_ends) : rows_size;
    past_opener = found.openers != 0 ? at + std::bit_width(found.openers) : past_opener;
  }
  return {rows_size, scanner.quoted_carry != 0 ? std::optional(past_opener - 1) : std::nullopt};
}

/// A place shortly before the last line end that is surely outside quotes, or else 0. It follows a quote as in `x",`,
/// which closes a cell if one is open, and is an ordinary character if none is.
inline std::size_t unquoted_place_near_end(std::string_view text, char separator) {
  constexpr std::size_t reach = 4096;
  const auto ends_cell = [&](char c) { return c == separator || c == '\n' || c == '\r'; };
  const std::size_t line_end = text.rfind('\n');
  for (std::size_t at = line_end; line_end != text.npos && at >= 2 && line_end - at < reach; --at) {
    const char before = text[at - 2];
    if (text[at - 1] == '"' && ends_cell(text[at]) && !ends_cell(before) && before != '"' && before != ' ') return at;
  }
  return 0;
}

CsvTail find_csv_tail_kernel(std::string_view text, const CsvDialect& dialect) {
  if (may_have_hidden_bytes(text, dialect)) return find_tail<true>(text, dialect);
  // One thread cuts all blocks, so it should not have to follow the quotes from each block's start.
  const std::size_t start = unquoted_place_near_end(text, dialect.separator);
  const CsvTail tail = find_tail<false>(text.substr(start), dialect);
  if (start != 0 && tail.whole_rows_size == 0) return find_tail<false>(text, dialect);
  return {start + tail.whole_rows_size, tail.open_quote ? std::optional(start + *tail.open_quote) : std::nullopt};
}

QuoteSurvey survey_quotes_kernel(std::string_view text, const CsvDialect& dialect) {
  Scanner<true> scanner(text, dialect);
  QuoteSurvey survey;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const Structure found = scanner.scan(at);
    survey.has_misplaced_quote |= found.misplaced_quotes != 0;
    survey.has_doubled_quote |= found.doubled_quotes != 0;
    if (found.escaped_in_quotes == 0) continue;
    const std::uint64_t quotes = equal_bytes(text.data() + at, '"');
    const std::uint64_t backslashes = equal_bytes(text.data() + at, '\\');
    survey.has_escaped_quote |= (found.escaped_in_quotes & quotes) != 0;
    survey.has_escaped_backslash |= (found.escaped_in_quotes & backslashes) != 0;
    survey.has_other_escape |= (found.escaped_in_quotes & ~(quotes | backslashes)) != 0;
  }
  survey.ends_in_quotes = scanner.quoted_carry != 0;
  return survey;
}

}  // namespace inlay::text::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlay::text {

HWY_EXPORT(index_csv_kernel);
HWY_EXPORT(find_csv_tail_kernel);
HWY_EXPORT(survey_quotes_kernel);

void index_csv(std::string_view text, const CsvDialect& dialect, CsvIndex& out) {
  HWY_DYNAMIC_DISPATCH(index_csv_kernel)(text, dialect, out);
}

CsvTail find_csv_tail(std::string_view text, const CsvDialect& dialect) noexcept {
  const bool has_quotes = dialect.has_quotes && text.find('"') != std::string_view::npos;
  if (!has_quotes && dialect.escapes != Escapes::dump) return {text.find_last_of("\r\n") + 1};
  return HWY_DYNAMIC_DISPATCH(find_csv_tail_kernel)(text, dialect);
}

QuoteSurvey survey_quotes(std::string_view text, const CsvDialect& dialect) noexcept {
  return HWY_DYNAMIC_DISPATCH(survey_quotes_kernel)(text, dialect);
}

}  // namespace inlay::text
#endif
