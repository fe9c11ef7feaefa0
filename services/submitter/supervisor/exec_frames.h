#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

// What a backend and the supervisor's program say to each other about one exec, over that program's
// standard input and output. A frame is its kind, four bytes of length, and that many bytes. The
// end of the input ends the command.
namespace slipway::submitter {

inline constexpr char kExecArgument[] = "--exec";

struct ExecFrame {
  enum Kind : char {
    // Encoded Instructions. It comes first.
    kInstructions = 'I',
    kInput = '0',
    kEndOfInput = 'C',
    // "ROWS COLUMNS".
    kResize = 'R',
    kOutput = '1',
    kErrorOutput = '2',
    // The code, in decimal. It comes last.
    kExit = 'X',
  };

  std::string Encode() const {
    std::string bytes(1, kind);
    for (int shift = 0; shift < kLengthBits; shift += 8) {
      bytes += static_cast<char>(payload.size() >> shift);
    }
    return bytes + payload;
  }

  // Takes the first frame off `bytes`, if it is whole.
  static std::optional<ExecFrame> Take(std::string& bytes) {
    constexpr size_t kHeaderBytes = 1 + kLengthBits / 8;
    if (bytes.size() < kHeaderBytes) return std::nullopt;
    size_t length = 0;
    for (size_t at = kHeaderBytes - 1; at > 0; --at) {
      length = length << 8 | static_cast<uint8_t>(bytes[at]);
    }
    if (bytes.size() < kHeaderBytes + length) return std::nullopt;
    ExecFrame frame{static_cast<Kind>(bytes[0]), bytes.substr(kHeaderBytes, length)};
    bytes.erase(0, kHeaderBytes + length);
    return frame;
  }

  static constexpr int kLengthBits = 32;

  Kind kind = kInput;
  std::string payload;
};

}  // namespace slipway::submitter
