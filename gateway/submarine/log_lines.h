#pragma once

#include <cstddef>
#include <string>

#include "slipway/v1/logs.pb.h"

namespace slipway::gateway::submarine {

// Writes one replica's log as the elements of a JSON array. Like Submarine, it leaves out empty
// lines at the end.
class LogLines {
 public:
  void Append(const v1::StreamLogsResponse& response, std::string& json);
  void Finish(std::string& json);

 private:
  void Open(std::string& json);

  bool any_written_ = false;
  // The last line was partial, and its string is not closed.
  bool open_ = false;
  size_t empty_lines_held_ = 0;
};

}  // namespace slipway::gateway::submarine
