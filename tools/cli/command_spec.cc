#include "tools/cli/command_spec.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tools/cli/yaml_values.h"

namespace slipway::cli {
namespace {

// That of the script, or else of the module or the program.
std::string NameOfCommand(const std::vector<std::string>& command) {
  for (auto word = command.begin(); word != command.end(); ++word) {
    if (word->ends_with(".py") || word->ends_with(".sh")) {
      return std::filesystem::path(*word).stem();
    }
    if (*word == "-m" && word + 1 != command.end()) return word[1];
  }
  return std::filesystem::path(command.front()).filename();
}

}  // namespace

void CommandSpec::AddTo(Arguments& arguments) {
  arguments.push_back({"--", &command_, "In place of FILE, the program to run and its arguments"});
  arguments.push_back({"--replicas", &replicas_, "With a command: how many; default: 1", "N"});
  arguments.push_back({"--gpus", &gpus_, "With a command: the GPUs of each replica", "N"});
  arguments.push_back({"--resources", &resources_,
                       "With a command: what else each requests, as in cpu=4,memory=8Gi", "LIST"});
  arguments.push_back({"--framework", &framework_,
                       "With a command; default: PyTorch for several replicas, else Generic",
                       "NAME"});
  arguments.push_back({"--image", &image_, "With a command: its image, on a cluster", "IMAGE"});
  arguments.push_back({"--name", &name_, "With a command; default: its script's", "NAME"});
}

bool CommandSpec::has_flags() const {
  return replicas_ || gpus_ || !resources_.empty() || !framework_.empty() || !image_.empty() ||
         !name_.empty();
}

std::vector<std::string> CommandSpec::Overrides() const {
  const int replicas = replicas_.value_or(1);
  const std::string usual_framework = replicas > 1 ? "PyTorch" : "Generic";
  std::vector<std::string> overrides = {
      "meta.name=" + QuotedInYaml(name_.empty() ? NameOfCommand(command_) : name_),
      "meta.framework=" + QuotedInYaml(framework_.empty() ? usual_framework : framework_),
      "meta.command=" + ListInYaml(command_), absl::StrCat("spec.Worker.replicas=", replicas)};
  if (!resources_.empty()) overrides.push_back("spec.Worker.resources=" + QuotedInYaml(resources_));
  if (gpus_ > 0) overrides.push_back(absl::StrCat("spec.Worker.resources.gpu=", *gpus_));
  if (!image_.empty()) overrides.push_back("environment.image=" + QuotedInYaml(image_));
  return overrides;
}

}  // namespace slipway::cli
