// The memmove of the Snappy decompressor that is linked into the shared library.

#include <cstddef>
#include <cstring>

namespace {

/// Loads all of `Size` bytes into registers before it stores any, so the two places may overlap.
template <std::size_t Size>
void move_in_registers(char* to, const char* from) {
  if constexpr (Size != 0) {
    char piece [[gnu::vector_size(16)]];
    std::memcpy(&piece, from + Size - sizeof(piece), sizeof(piece));
    move_in_registers<Size - sizeof(piece)>(to, from);
    std::memcpy(to + Size - sizeof(piece), &piece, sizeof(piece));
  }
}

}  // namespace

/// Snappy copies 64 bytes for each element, and counts on the compiler to inline that, as clang does. g++ calls the C
/// library instead, whose wide loads wait for the stores just before them. That is a fifth of all decompression time.
extern "C" void* snappy_move(void* to, const void* from, std::size_t size) {
  constexpr std::size_t element_bytes = 64;
  if (size != element_bytes) return std::memmove(to, from, size);
  move_in_registers<element_bytes>(static_cast<char*>(to), static_cast<const char*>(from));
  return to;
}
