#if INLAY_USE_ISAL
#include <isa-l/crc.h>
#else
#include <libdeflate.h>
#endif

#include "compression/codec.h"

namespace inlay {

std::uint32_t crc32_of(Bytes bytes, std::uint32_t crc) noexcept {
#if INLAY_USE_ISAL
  return crc32_gzip_refl(crc, bytes.data(), bytes.size());
#else
  // libdeflate answers a null pointer with the initial value, not with `crc`.
  return bytes.empty() ? crc : libdeflate_crc32(crc, bytes.data(), bytes.size());
#endif
}

}  // namespace inlay
