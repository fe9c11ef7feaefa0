#pragma once

#include <functional>
#include <thread>

namespace slipway::cli {

// Catches Ctrl-C for as long as it lives. A second Ctrl-C ends the process at once. There may be
// only one at a time.
class Interrupt {
 public:
  Interrupt();
  // If Ctrl-C has come, waits for the reaction to it.
  ~Interrupt();

  bool raised() const;

  // Runs `reaction` on another thread when Ctrl-C comes, or now if it has come. Call it once.
  void OnRaised(std::function<void()> reaction);

 private:
  std::thread waiter_;
};

}  // namespace slipway::cli
