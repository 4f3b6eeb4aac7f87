// libdeflate is the faster library but takes only whole blocks, so streams go through zlib.

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "base/fail.h"
#include "compression/library_codec.h"
#include "compression/stream_decompressor.h"
#include "compression/unsized_block.h"

namespace inlay {
namespace {

constexpr std::uint8_t gzip_first_byte = 0x1F;

struct Deflater {
  Handle<libdeflate_compressor, libdeflate_free_compressor> state;
  int level = -1;

  libdeflate_compressor* at_level(int wanted) {
    if (level != wanted) state.reset(check_allocated(libdeflate_alloc_compressor(wanted)));
    level = wanted;
    return state.get();
  }
};

struct Inflater {
  Handle<libdeflate_decompressor, libdeflate_free_decompressor> state{check_allocated(libdeflate_alloc_decompressor())};
};

/// Compresses in the framing of these two libdeflate calls.
template <auto bound_of, auto deflate>
class DeflateCodec : public Codec {
 protected:
  explicit DeflateCodec(std::string_view name) noexcept
      : Codec({.name = name, .lowest_level = 0, .highest_level = 12, .default_level = 6, .max_ratio = 1032}) {}

 private:
  std::size_t compress_bound(std::size_t size) const override { return bound_of(nullptr, size); }

  std::optional<std::size_t> compress_block(Bytes input, MutableBytes out, int level) const override {
    const ThreadContext<Deflater> deflater;
    const std::size_t size = deflate(deflater->at_level(level), input.data(), input.size(), out.data(), out.size());
    return size != 0 ? std::optional(size) : std::nullopt;
  }
};

class RawDeflateCodec final : public DeflateCodec<libdeflate_deflate_compress_bound, libdeflate_deflate_compress> {
 public:
  RawDeflateCodec() noexcept : DeflateCodec("deflate") {}

 private:
  bool decompress_block(Bytes input, MutableBytes out) const override {
    return decompress_raw_deflate(input, out) == out.size();
  }
};

class GzipCodec final : public DeflateCodec<libdeflate_gzip_compress_bound, libdeflate_gzip_compress> {
 public:
  GzipCodec() noexcept : DeflateCodec("gzip") {}

 private:
  /// A page may hold several members. Like Arrow, this also takes zlib's framing.
  bool decompress_block(Bytes input, MutableBytes out) const override {
    const ThreadContext<Inflater> inflater;
    const auto inflate = input[0] == gzip_first_byte ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
    while (!input.empty()) {
      std::size_t used = 0;
      std::size_t stored = 0;
      if (inflate(inflater->state.get(), input.data(), input.size(), out.data(), out.size(), &used, &stored) !=
          LIBDEFLATE_SUCCESS) {
        return false;
      }
      input = input.subspan(used);
      out = out.subspan(stored);
    }
    return out.empty();
  }
};

class GzipStreamDecompressor final : public StreamDecompressor {
 public:
  GzipStreamDecompressor() {
    constexpr int gzip_framing = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_framing) != Z_OK) fail_without_codec_memory();
  }
  GzipStreamDecompressor(const GzipStreamDecompressor&) = delete;
  GzipStreamDecompressor& operator=(const GzipStreamDecompressor&) = delete;
  ~GzipStreamDecompressor() override { inflateEnd(&stream_); }

  std::size_t decompress(Bytes& input, MutableBytes out) override {
    if (is_between_members_) {
      // gzip ignores the zeros that tape and tar blocks pad a file with.
      while (!input.empty() && input[0] == 0) input = input.subspan(1);
      if (input.empty()) return 0;
      inflateReset(&stream_);
    }
    stream_.next_in = input.data();
    stream_.avail_in = std::min<std::size_t>(input.size(), UINT32_MAX);
    stream_.next_out = out.data();
    stream_.avail_out = std::min<std::size_t>(out.size(), UINT32_MAX);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) fail_without_codec_memory();
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      fail(ErrorKind::corrupt, "gzip data is damaged: {}", stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    is_between_members_ = status == Z_STREAM_END;
    input = input.subspan(stream_.next_in - input.data());
    return stream_.next_out - out.data();
  }

  bool is_complete() const noexcept override { return is_between_members_; }

 private:
  z_stream stream_{};
  bool is_between_members_ = false;
};

}  // namespace

const Codec& gzip_codec() noexcept { return immortal<GzipCodec>(); }
const Codec& raw_deflate_codec() noexcept { return immortal<RawDeflateCodec>(); }
std::unique_ptr<StreamDecompressor> make_gzip_decompressor() { return std::make_unique<GzipStreamDecompressor>(); }

/// Ignores what follows the last block, where Python's Avro writers leave a part of zlib's checksum.
std::optional<std::size_t> decompress_raw_deflate(Bytes input, MutableBytes out) {
  const ThreadContext<Inflater> inflater;
  std::size_t size = 0;
  const libdeflate_result result =
      libdeflate_deflate_decompress(inflater->state.get(), input.data(), input.size(), out.data(), out.size(), &size);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return {};
  if (result != LIBDEFLATE_SUCCESS) fail(ErrorKind::corrupt, "deflate data is damaged");
  return size;
}

}  // namespace inlay
