#include "io/failures.h"

#include <atomic>
#include <clocale>
#include <cstring>

#include "base/fail.h"

namespace inlay {
namespace {

std::atomic<bool> io_interrupted = false;

}  // namespace

void interrupt_io() noexcept { io_interrupted = true; }
bool is_io_interrupted() noexcept { return io_interrupted; }

void fail_system(const std::string& name, std::string_view action, int error) {
  if (error == EINTR) check_interrupt(name);
  static const locale_t plain_locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
  throw Error(ErrorKind::io, fmt::format("cannot {}: {}", action, ::strerror_l(error, plain_locale)), {.file = name});
}

}  // namespace inlay
