#pragma once

#include <map>
#include <string>
#include <utility>

#include "slipway/v1/logs.pb.h"
#include "tools/cli/output/console.h"

namespace slipway::cli {

// Prints a job's output byte for byte, each line behind the name of its replica. For one thread at
// a time.
class LogPrinter {
 public:
  struct Options {
    Stream stream = Stream::kOut;
    bool name_replicas = true;
    bool timestamps = false;
    // Goes before the replica's name, where the output of several experiments is mixed.
    std::string label;
  };

  LogPrinter(Console& console, Options options) : console_(console), options_(std::move(options)) {}

  void Print(const v1::StreamLogsResponse& response);

 private:
  const std::string& Prefix(const std::string& replica);

  Console& console_;
  const Options options_;
  std::map<std::string, std::string> prefixes_;
  // Whether the last piece of each replica's output lacked its line feed.
  std::map<std::pair<int, std::string>, bool> mid_line_;
};

}  // namespace slipway::cli
