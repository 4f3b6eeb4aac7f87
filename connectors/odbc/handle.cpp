#include "connectors/odbc/handle.h"

#include <algorithm>
#include <array>
#include <codecvt>
#include <locale>

#include "base/fail.h"
#include "connectors/database/server_address.h"

namespace inlay::odbc {
namespace {

// C++17 has deprecated it, and has put nothing in its place.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
using Utf16Converter = std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t>;

}  // namespace

Handle::Handle(SQLSMALLINT kind, SQLHANDLE parent, std::string password) : kind_(kind), password_(std::move(password)) {
  if (!SQL_SUCCEEDED(SQLAllocHandle(kind, parent, &handle_))) fail(ErrorKind::io, "the ODBC driver gives no handle");
}

Handle::~Handle() {
  if (kind_ == SQL_HANDLE_DBC) {
    SQLEndTran(kind_, handle_, SQL_ROLLBACK);
    SQLDisconnect(handle_);
  }
  SQLFreeHandle(kind_, handle_);
}

void Handle::check(SQLRETURN status) const {
  if (SQL_SUCCEEDED(status)) return;
  std::string messages;
  std::array<SQLCHAR, 6> state{};
  std::array<SQLCHAR, 1024> text{};
  for (SQLSMALLINT record = 1; record <= 3; ++record) {
    SQLINTEGER code = 0;
    SQLSMALLINT size = 0;
    if (!SQL_SUCCEEDED(SQLGetDiagRec(kind_, handle_, record, state.data(), &code, text.data(), text.size(), &size)))
      break;
    messages += fmt::format("{} ", reinterpret_cast<const char*>(text.data()));
  }
  for (std::size_t at = 0; !password_.empty() && (at = messages.find(password_, at)) != std::string::npos; at += 3) {
    messages.replace(at, password_.size(), "***");
  }
  database::fail_with_message(messages.empty() ? "the ODBC driver has failed, and gives no reason" : messages);
}

void Handle::run(std::string_view sql) const {
  SQLFreeStmt(handle_, SQL_CLOSE);
  std::u16string text = to_utf16(sql);
  const SQLRETURN status = SQLExecDirectW(handle_, wide(text), SQL_NTS);
  if (status != SQL_NO_DATA) check(status);
}

std::u16string to_utf16(std::string_view text) try {
  return Utf16Converter().from_bytes(text.data(), text.data() + text.size());
} catch (const std::range_error&) {
  fail(ErrorKind::invalid_input, "a name or a statement is not UTF-8");
}

void to_utf8(std::u16string_view text, std::string& out) {
  if (std::ranges::all_of(text, [](char16_t unit) { return unit < 0x80; })) {
    out.assign(text.begin(), text.end());
    return;
  }
  // The converter would drop half a pair that ends the text.
  const bool ends_halfway = (text.back() & 0xFC00) == 0xD800;
  out = ends_halfway ? "\xFF" : Utf16Converter("\xFF").to_bytes(text.data(), text.data() + text.size());
}

}  // namespace inlay::odbc
