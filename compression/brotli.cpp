#include <brotli/decode.h>
#include <brotli/encode.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "compression/library_codec.h"

namespace inlay {
namespace {

/// Brotli has no way to reset a context, so each call makes its own.
class BrotliCodec final : public Codec {
 public:
  // A meta-block stands for at most 16 MiB.
  BrotliCodec() noexcept
      : Codec({.name = "brotli",
               .lowest_level = BROTLI_MIN_QUALITY,
               .highest_level = BROTLI_MAX_QUALITY,
               .default_level = 5,
               .max_ratio = 1 << 24}) {}

  void decompress_prefix(Bytes input, MutableBytes out, std::size_t wanted) const override {
    const std::unique_ptr<BrotliDecoderState, decltype(&BrotliDecoderDestroyInstance)> state(
        BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance);
    std::size_t input_left = input.size();
    const std::uint8_t* from = input.data();
    std::size_t room = std::min(wanted, out.size());
    std::uint8_t* to = out.data();
    const bool has_more = state && BrotliDecoderDecompressStream(state.get(), &input_left, &from, &room, &to,
                                                                 nullptr) == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    if (!has_more || room != 0) decompress(input, out);
  }

 private:
  std::size_t compress_bound(std::size_t size) const override { return BrotliEncoderMaxCompressedSize(size); }

  std::optional<std::size_t> compress_block(Bytes input, MutableBytes out, int level) const override {
    // A window larger than the input gains nothing, and its memory has to be cleared.
    const int window = std::clamp<int>(std::bit_width(input.size()), 18, BROTLI_DEFAULT_WINDOW);
    std::size_t size = out.size();
    const bool is_done = BrotliEncoderCompress(level, window, BROTLI_MODE_GENERIC, input.size(), input.data(), &size,
                                               out.data()) == BROTLI_TRUE;
    return is_done ? std::optional(size) : std::nullopt;
  }

  bool decompress_block(Bytes input, MutableBytes out) const override {
    std::size_t size = out.size();
    return BrotliDecoderDecompress(input.size(), input.data(), &size, out.data()) == BROTLI_DECODER_RESULT_SUCCESS &&
           size == out.size();
  }
};

}  // namespace

const Codec& brotli_codec() noexcept { return immortal<BrotliCodec>(); }

}  // namespace inlay
