#include "base/small_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace inlay {

std::string read_small_file(const std::string& path) {
  std::string text;
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(file, block.data(), block.size())) > 0;) text.append(block.data(), size);
  ::close(file);
  return text;
}

}  // namespace inlay
