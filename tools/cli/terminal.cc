#include "tools/cli/terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

namespace slipway::cli {
namespace {

termios usual_modes;

void RestoreModesAndEnd(int signal) {
  tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

RawTerminal::RawTerminal() {
  tcgetattr(STDIN_FILENO, &usual_modes);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, RestoreModesAndEnd);
  termios raw = usual_modes;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

RawTerminal::~RawTerminal() {
  tcsetattr(STDIN_FILENO, TCSADRAIN, &usual_modes);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
}

v1::TerminalSize RawTerminal::Size() {
  winsize window{};
  ioctl(STDIN_FILENO, TIOCGWINSZ, &window);
  v1::TerminalSize size;
  size.set_rows(window.ws_row);
  size.set_columns(window.ws_col);
  return size;
}

}  // namespace slipway::cli
