#include "compression/codec.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/words.h"
#include "compression/library_codec.h"

namespace inlay {
namespace {

constexpr std::array<std::string_view, 6> compression_names = {"uncompressed", "snappy", "gzip",
                                                               "zstd",         "lz4",    "brotli"};

class CopyCodec final : public Codec {
 public:
  CopyCodec() noexcept : Codec({.name = "uncompressed"}) {}

 private:
  std::size_t compress_bound(std::size_t size) const override { return size; }
  std::optional<std::size_t> compress_block(Bytes input, MutableBytes out, int /*level*/) const override {
    std::copy(input.begin(), input.end(), out.begin());
    return input.size();
  }
  bool decompress_block(Bytes input, MutableBytes out) const override {
    return input.size() == out.size() && compress_block(input, out, 0);
  }
};

}  // namespace

std::string_view to_string(Compression compression) noexcept {
  return compression_names[static_cast<std::size_t>(compression)];
}

Compression parse_compression(std::string_view name) {
  return static_cast<Compression>(choose_word(name, compression_names, "compression"));
}

BlockFormat block_format(Compression compression) noexcept {
  switch (compression) {
    case Compression::uncompressed: break;
    case Compression::snappy: return BlockFormat::snappy;
    case Compression::gzip: return BlockFormat::gzip;
    case Compression::zstd: return BlockFormat::zstd;
    case Compression::lz4: return BlockFormat::lz4_raw;
    case Compression::brotli: return BlockFormat::brotli;
  }
  return BlockFormat::uncompressed;
}

const Codec& Codec::get(BlockFormat format) noexcept {
  switch (format) {
    case BlockFormat::uncompressed: break;
    case BlockFormat::snappy: return snappy_codec();
    case BlockFormat::gzip: return gzip_codec();
    case BlockFormat::zstd: return zstd_codec();
    case BlockFormat::lz4_raw: return lz4_raw_codec();
    case BlockFormat::brotli: return brotli_codec();
    case BlockFormat::lz4_frame: return lz4_frame_codec();
    case BlockFormat::lz4_hadoop: return lz4_hadoop_codec();
  }
  return immortal<CopyCodec>();
}

void fail_without_codec_memory() { fail(ErrorKind::limit, "out of memory: the system refuses a codec's context"); }

int Codec::resolve_level(std::optional<int> level) const {
  if (!level) return traits_.default_level;
  if (traits_.lowest_level == traits_.highest_level) {
    fail(ErrorKind::invalid_input, "{} has no compression levels", traits_.name);
  }
  if (*level < traits_.lowest_level || *level > traits_.highest_level) {
    fail(ErrorKind::invalid_input, "{} has no compression level {}; its levels run from {} to {}", traits_.name, *level,
         traits_.lowest_level, traits_.highest_level);
  }
  return *level;
}

std::size_t Codec::max_compressed_size(std::size_t size) const {
  if (size > traits_.max_block_bytes) {
    fail(ErrorKind::limit, "{} cannot compress {} bytes as one block; its limit is {}", traits_.name, size,
         traits_.max_block_bytes);
  }
  return compress_bound(size);
}

std::size_t Codec::compress(Bytes input, MutableBytes out, int level) const {
  if (out.size() < max_compressed_size(input.size())) {
    fail(ErrorKind::misuse, "{} bytes are too few to compress {} into", out.size(), input.size());
  }
  const std::optional<std::size_t> size = compress_block(input, out, level);
  if (!size) fail(ErrorKind::limit, "{} ran out of memory while compressing {} bytes", traits_.name, input.size());
  return *size;
}

void Codec::decompress(Bytes input, MutableBytes out) const {
  if (input.empty() && out.empty()) return;
  std::uint8_t unused = 0;  // Some libraries refuse a null pointer even for no bytes.
  if (input.empty() || !decompress_block(input, out.empty() ? MutableBytes(&unused, 0) : out)) {
    fail(ErrorKind::corrupt, "{} data is damaged, or does not hold the {} bytes stated", traits_.name, out.size());
  }
}

void Codec::check_claimed_size(Bytes input, std::uint64_t size) const {
  if (size / traits_.max_ratio > input.size()) {
    fail(ErrorKind::corrupt, "{} bytes of {} data cannot hold the {} bytes stated", input.size(), traits_.name, size);
  }
}

}  // namespace inlay
