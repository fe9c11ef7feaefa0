#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace slipway {

// The settings of a server: flags, and the YAML file of `--config`, whose keys are the flags in
// camel case (`dataDir` for `--data-dir`). A flag wins over the file. In the file, a mapping given
// for a string arrives as its YAML text.
class Flags {
 public:
  Flags(const std::string& program, const std::string& description);
  ~Flags();

  // `name` has no dashes in front. What `value` holds now is the default.
  void Add(const std::string& name, std::string& value, const std::string& help);
  void Add(const std::string& name, std::vector<std::string>& value, const std::string& help);
  void Add(const std::string& name, bool& value, const std::string& help);
  void Add(const std::string& name, int& value, const std::string& help);
  void Add(const std::string& name, double& value, const std::string& help);
  void Add(const std::string& name, absl::Duration& value, const std::string& help);

  // Returns an exit code if the program should end: it has printed help, or an error.
  std::optional<int> Parse(int argc, char** argv);

  // Once parsed. Empty for none.
  std::string config_file() const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace slipway
