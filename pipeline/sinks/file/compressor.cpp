#include "pipeline/sinks/file/compressor.hpp"

#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <string>

#include "grammar/scan/characters.hpp"

namespace redoflow {
namespace {

constexpr int fastest_level = 1;  // Compression runs in the serial stage, so it sets the run's pace.
constexpr int gzip_window_bits = MAX_WBITS + 16;
constexpr std::size_t room_bytes = 128 << 10;

// zlib does not write to its input, though its type allows that.
Bytef* as_zlib_bytes(const char* bytes) { return reinterpret_cast<Bytef*>(const_cast<char*>(bytes)); }

class gzip_compressor final : public compressor {
 public:
  explicit gzip_compressor(output out) : compressor(std::move(out)) {
    if (deflateInit2(&stream_, fastest_level, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  ~gzip_compressor() override { deflateEnd(&stream_); }

 private:
  void compress(std::string_view bytes) override {
    // zlib counts in 32 bits.
    for (std::size_t at = 0; at < bytes.size(); at += room_bytes)
      pump(bytes.substr(at, room_bytes), Z_NO_FLUSH);
  }

  void finish_frame() override {
    pump({}, Z_FINISH);
    deflateReset(&stream_);
  }

  void pump(std::string_view bytes, int mode) {
    stream_.next_in = as_zlib_bytes(bytes.data());
    stream_.avail_in = bytes.size();
    int status = Z_OK;
    do {
      stream_.next_out = as_zlib_bytes(room_.data());
      stream_.avail_out = room_.size();
      status = deflate(&stream_, mode);
      if (status == Z_STREAM_ERROR) throw storage_error("cannot compress the output.");
      out_({room_.data(), room_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0 && status != Z_STREAM_END);
  }

  z_stream stream_ = {};
  std::string room_ = std::string(room_bytes, '\0');
};

class zstd_compressor final : public compressor {
 public:
  explicit zstd_compressor(output out) : compressor(std::move(out)) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, fastest_level);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

 private:
  void compress(std::string_view bytes) override { pump(bytes, ZSTD_e_continue); }
  void finish_frame() override { pump({}, ZSTD_e_end); }

  void pump(std::string_view bytes, ZSTD_EndDirective mode) {
    ZSTD_inBuffer in = {bytes.data(), bytes.size(), 0};
    std::size_t left = 0;
    do {
      ZSTD_outBuffer made = {room_.data(), room_.size(), 0};
      left = ZSTD_compressStream2(context_.get(), &made, &in, mode);
      if (ZSTD_isError(left) != 0)
        throw storage_error(fmt::format("cannot compress the output: {}.", ZSTD_getErrorName(left)));
      out_({room_.data(), made.pos});
    } while (mode == ZSTD_e_end ? left > 0 : in.pos < in.size);
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string room_ = std::string(room_bytes, '\0');
};

enum class frame_place { inside, at_end, damaged };

// `decode` takes some bytes off the front of what it is given.
bool decodes_to_a_frames_end(stored_file& file, const std::function<frame_place(std::string_view&)>& decode) {
  std::string room(room_bytes, '\0');
  frame_place place = frame_place::at_end;
  std::uint64_t offset = 0;
  while (const std::size_t count = file.read_at(offset, room.data(), room.size())) {
    offset += count;
    for (std::string_view rest(room.data(), count); !rest.empty();) {
      place = decode(rest);
      if (place == frame_place::damaged) return false;
    }
  }
  return place == frame_place::at_end;
}

}  // namespace

compression compression_named_by(std::string_view name) {
  const std::string_view ending = name.substr(std::min(name.rfind('.'), name.size()));
  return scan::equal_any_case(ending, ".gz")    ? compression::gzip
         : scan::equal_any_case(ending, ".zst") ? compression::zstd
                                                : compression::none;
}

std::unique_ptr<compressor> compressor::make(compression kind, output out) {
  if (kind == compression::gzip) return std::make_unique<gzip_compressor>(std::move(out));
  if (kind == compression::zstd) return std::make_unique<zstd_compressor>(std::move(out));
  return std::make_unique<compressor>(std::move(out));
}

bool starts_as(compression kind, stored_file& file) {
  std::string start(4, '\0');
  file.read_at(0, start.data(), start.size());
  return kind == compression::none ||
         start.starts_with(kind == compression::gzip ? "\x1f\x8b" : "\x28\xb5\x2f\xfd");
}

bool holds_whole_frames(compression kind, stored_file& file) {
  using enum frame_place;
  if (kind == compression::none) return true;
  std::string text(room_bytes, '\0');
  if (kind == compression::zstd) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    return decodes_to_a_frames_end(file, [&](std::string_view& rest) {
      ZSTD_inBuffer in = {rest.data(), rest.size(), 0};
      ZSTD_outBuffer made = {text.data(), text.size(), 0};
      const std::size_t left = ZSTD_decompressStream(context.get(), &made, &in);
      rest.remove_prefix(in.pos);
      return ZSTD_isError(left) != 0 ? damaged : left == 0 ? at_end : inside;
    });
  }
  z_stream stream = {};
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ends_stream(&stream, inflateEnd);
  return decodes_to_a_frames_end(file, [&](std::string_view& rest) {
    stream.next_in = as_zlib_bytes(rest.data());
    stream.avail_in = rest.size();
    stream.next_out = as_zlib_bytes(text.data());
    stream.avail_out = text.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    rest.remove_prefix(rest.size() - stream.avail_in);
    if (status == Z_STREAM_END) inflateReset(&stream);
    return status == Z_STREAM_END ? at_end : status == Z_OK ? inside : damaged;
  });
}

}  // namespace redoflow
