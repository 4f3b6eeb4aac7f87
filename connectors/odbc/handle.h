#pragma once

#include <sql.h>
#include <sqlext.h>

#include <string>
#include <string_view>

namespace inlay::odbc {

/// An environment, a connection or a statement.
class Handle {
 public:
  /// No message repeats `password`, as that of a driver which quotes its connection string would.
  Handle(SQLSMALLINT kind, SQLHANDLE parent, std::string password = {});
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  SQLHANDLE get() const noexcept { return handle_; }
  /// Throws ErrorKind::io with the driver's messages, unless the call has succeeded.
  void check(SQLRETURN status) const;
  /// For a statement: closes its last result, and runs the SQL.
  void run(std::string_view sql) const;

 private:
  SQLSMALLINT kind_;
  SQLHANDLE handle_ = nullptr;
  std::string password_;
};

/// The wide calls take UTF-16, whatever the process's locale is.
std::u16string to_utf16(std::string_view text);
/// Half a surrogate pair becomes bytes that are not UTF-8, which a column of strings then refuses.
void to_utf8(std::u16string_view text, std::string& out);

inline SQLWCHAR* wide(std::u16string& text) noexcept { return reinterpret_cast<SQLWCHAR*>(text.data()); }
/// An attribute's value is a number in the place of a pointer.
inline SQLPOINTER as_attribute(SQLULEN value) noexcept {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace inlay::odbc
