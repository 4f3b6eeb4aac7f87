#pragma once

#include <inlay/buffer.h>

#include <optional>
#include <string>
#include <string_view>

namespace inlay {

/// In the standard alphabet, with padding.
INLAY_API std::string to_base64(Bytes bytes);
inline std::string to_base64(std::string_view bytes) { return to_base64(bytes_of(bytes)); }
/// Nothing if the text is empty or has other characters.
INLAY_API std::optional<ByteVector> from_base64(std::string_view text);

}  // namespace inlay
