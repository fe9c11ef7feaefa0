#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "services/validator/dialects/kubeflow/part.h"

namespace slipway::validator::kubeflow {

// Builds a task from the pods of a manifest. It may be given several layers, as a TrainJob has its
// runtime, its patches and its own fields; later ones win.
class TaskBuilder {
 public:
  // `main` names the container that runs the command. `wired` are the variables that a controller
  // adds to it, which $(NAME) can therefore refer to.
  TaskBuilder(std::string main, std::set<std::string> wired, TextPosition place)
      : main_(std::move(main)),
        wired_(std::move(wired)),
        task_{.kind = Node::Kind::kMap, .place = place} {}

  void ReadTemplate(Part pod);
  void ReadPodSpec(Part spec);
  // Takes the labels and annotations, which the pods get.
  void ReadMetadata(Part metadata);
  // Takes image, command, args and env out of a container, or a TrainJob's trainer.
  void ReadProgram(Part& container);
  void ReadResources(Part resources);

  Node& task() { return task_; }
  Node Finish(Report& report) &&;

 private:
  struct Quantity {
    std::string text;
    std::string path;
    TextPosition place;
  };

  void ReadContainer(Part& container);
  void ReadVariable(Part& variable);
  // Adds to a list of the pod's options, or merges into the items with the same `identity`.
  void MergeList(Part& from, absl::string_view key, absl::string_view identity);
  void SettleResources(Report& report);
  Node& options() { return Section(task_, "kubernetes"); }

  const std::string main_;
  std::set<std::string> wired_;
  Node task_;
  std::string args_path_;
  std::string env_path_;
  // Whether an earlier layer has had the container.
  bool has_container_ = false;
  // By the resource's name.
  std::map<std::string, Quantity> requests_;
  std::map<std::string, Quantity> limits_;
};

// Copies the entries of a mapping of `from`, such as its labels, into that of `to`.
void MergeMapping(Part& from, absl::string_view key, Node& to);

}  // namespace slipway::validator::kubeflow
