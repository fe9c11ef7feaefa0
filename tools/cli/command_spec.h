#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/command.h"

namespace slipway::cli {

// A job with no spec file: the command after "--", and the flags that go with it.
class CommandSpec {
 public:
  // What its overrides apply to.
  static constexpr char kText[] = "{meta: {}, spec: {Worker: {}}}";

  void AddTo(Arguments& arguments);

  bool has_command() const { return !command_.empty(); }
  bool has_flags() const;

  std::vector<std::string> Overrides() const;

 private:
  std::vector<std::string> command_;
  std::optional<int> replicas_;
  std::optional<int> gpus_;
  std::string resources_;
  std::string framework_;
  std::string image_;
  std::string name_;
};

}  // namespace slipway::cli
