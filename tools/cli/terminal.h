#pragma once

#include "slipway/v1/inspection_service.pb.h"

namespace slipway::cli {

// While it lives, the terminal of standard input passes on each key as it is typed, Ctrl-C too.
// It is put back as well if a signal ends the process. There may be only one at a time.
class RawTerminal {
 public:
  RawTerminal();
  ~RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;

  static v1::TerminalSize Size();
};

}  // namespace slipway::cli
