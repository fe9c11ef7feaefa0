#include "services/experiment/templates/built_in.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "services/experiment/templates/spec_tree.h"
#include "services/experiment/templates/values.h"

namespace slipway::experiment {
namespace {

// Clones rely on the names of parameters and the fields that they fill. Raise this if those change.
constexpr int kRevision = 1;
constexpr int kMaxReplicas = 1024;
constexpr char kStorageSection[] = "Storage";

// A parameter, and the field of the spec that it fills.
struct Field {
  std::string name;
  std::string path;
  std::string title;
  std::string help;
  std::string type = kString;
  std::string default_value;
  std::string example;
  bool required = false;
  bool advanced = false;
  int min = 0;
  int max = 0;
};

class Builder {
 public:
  Builder(const char* name, const char* title, const char* group, const char* framework,
          const char* description) {
    built_.set_name(name);
    built_.set_title(title);
    built_.set_group(group);
    built_.set_description(description);
    built_.set_author("Slipway");
    built_.set_revision(kRevision);
    built_.set_built_in(true);
    Set("meta.framework", framework);
  }

  Builder& Section(const char* title) {
    section_ = title;
    return *this;
  }

  Builder& Add(const Field& field) {
    Set(field.path, absl::StrCat("{{", field.name, "}}"));
    v1::Parameter& parameter = *built_.add_parameters();
    parameter.set_name(field.name);
    parameter.set_title(field.title);
    parameter.set_help(field.help);
    parameter.set_type(field.type);
    parameter.set_default_(field.default_value);
    parameter.set_example(field.example);
    parameter.set_required(field.required);
    parameter.set_advanced(field.advanced);
    parameter.set_section(section_);
    if (field.type == kInteger) {
      parameter.set_min(field.min);
      parameter.set_max(field.max);
    }
    return *this;
  }

  // Adds what all job types have.
  v1::Template Finish() {
    Section("");
    Add({.name = "image",
         .path = "environment.image",
         .title = "Image",
         .help = "The container image on a cluster. Empty: the environment's, or the target's "
                 "default. Local jobs do not use it.",
         .example = "registry.example/train:1"});
    Add({.name = "environment",
         .path = "environment.name",
         .title = "Environment",
         .help = "A registered environment, for its image and variables.",
         .advanced = true});
    Add({.name = "retries",
         .path = "runPolicy.backoffLimit",
         .title = "Retries",
         .help = "How often the job starts again after a failure.",
         .type = kInteger,
         .default_value = "3",
         .advanced = true,
         .max = 1000});
    Section(kStorageSection);
    AddDirectory("work", "Work", "Your own files, read-write, in $SLIPWAY_WORK_DIR.");
    AddDirectory("data", "Data", "Files that all users share, read-only, in $SLIPWAY_DATA_DIR.");
    AddDirectory("job", "Job", "This experiment's outputs, in $SLIPWAY_JOB_DIR.");
    Add({.name = "storage",
         .path = "storage.name",
         .title = "Storage",
         .help = "Where the three directories are.",
         .type = kChoice,
         .advanced = true});
    return built_;
  }

 private:
  void Set(const std::string& path, const std::string& text) {
    const std::vector<std::string> keys = absl::StrSplit(path, '.');
    Tree* tree = built_.mutable_spec();
    for (size_t i = 0; i + 1 < keys.size(); ++i) tree = &MakeBranch(*tree, keys[i]);
    SetText(*tree, keys.back(), text);
  }

  void AddDirectory(const std::string& key, const std::string& title, const std::string& help) {
    Add({.name = key + "_path",
         .path = "storage." + key + ".subPath",
         .title = title + " directory",
         .help = help + " A relative path on the storage; empty for the usual place."});
    Add({.name = key + "_mount",
         .path = "storage." + key + ".mountPath",
         .title = title + " mount path",
         .help = "Where the " + key + " directory appears in a container.",
         .default_value = "/" + key,
         .advanced = true});
  }

  v1::Template built_;
  std::string section_;
};

Field Command(const std::string& name, const std::string& path, const std::string& help) {
  return {.name = name,
          .path = path,
          .title = "Command",
          .help = help,
          .type = kCommand,
          .example = "python3 train.py",
          .required = true};
}

Field Size(const std::string& name, const std::string& role, const std::string& whose) {
  return {.name = name,
          .path = "spec." + role + ".resources",
          .title = "Size",
          .help = "What " + whose + " gets: a preset, or resources such as cpu=2,memory=4Gi,gpu=1.",
          .type = kPreset,
          .example = "cpu=2,memory=4Gi"};
}

Field Count(const std::string& name, const std::string& role, const std::string& title, int usual,
            int min = 1) {
  return {.name = name,
          .path = "spec." + role + ".replicas",
          .title = title,
          .help = "How many run.",
          .type = kInteger,
          .default_value = absl::StrCat(usual),
          .min = min,
          .max = kMaxReplicas};
}

Field Optional(Field field) {
  field.required = false;
  field.advanced = true;
  return field;
}

v1::Template SingleNode(const char* name, const char* title, const char* framework,
                        const char* description) {
  return Builder(name, title, kSingleNode, framework, description)
      .Add(Command("command", "meta.cmd", "What to run, as a shell command."))
      .Add(Size("resources", "Worker", "the job"))
      .Finish();
}

Builder Workers(const char* name, const char* title, const char* framework,
                const char* description) {
  return Builder(name, title, kDistributed, framework, description)
      .Add(Command("command", "meta.cmd", "What each worker runs, as a shell command."))
      .Add(Count("worker_count", "Worker", "Workers", 2))
      .Add(Size("resources", "Worker", "each worker"));
}

v1::Template TensorFlowDistributed() {
  Field chief_count = Optional(Count("chief_count", "Chief", "Count", 0, 0));
  chief_count.max = 1;
  chief_count.help =
      "1 for a coordinator, as ParameterServerStrategy needs. With parameter servers, its exit "
      "ends the job.";
  return Builder("tensorflow-distributed", "Distributed TensorFlow", kDistributed, "TensorFlow",
                 "Parameter servers and workers that find each other in TF_CONFIG. The job "
                 "succeeds when all workers have.")
      .Section("Parameter servers")
      .Add(Command("ps_command", "spec.Ps.cmd",
                   "What each parameter server runs, as a shell command."))
      .Add(Count("ps_count", "Ps", "Count", 1, 0))
      .Add(Size("ps_resources", "Ps", "each parameter server"))
      .Section("Workers")
      .Add(Command("worker_command", "spec.Worker.cmd",
                   "What each worker runs, as a shell command."))
      .Add(Count("worker_count", "Worker", "Count", 2))
      .Add(Size("worker_resources", "Worker", "each worker"))
      .Section("Chief")
      .Add(Optional(
          Command("chief_command", "spec.Chief.cmd", "What the chief runs, as a shell command.")))
      .Add(chief_count)
      .Add(Optional(Size("chief_resources", "Chief", "the chief")))
      .Finish();
}

v1::Template PyTorchDistributed() {
  return Workers("pytorch-distributed", "Distributed PyTorch", "PyTorch",
                 "Workers that are wired for init_process_group and for torchrun.")
      .Add({.name = "processes",
            .path = "spec.Worker.nprocPerNode",
            .title = "Processes per worker",
            .help = "For torchrun. Empty: one for each GPU, or else one.",
            .type = kInteger,
            .advanced = true,
            .min = 1,
            .max = kMaxReplicas})
      .Finish();
}

}  // namespace

const std::vector<v1::Template>& BuiltInTemplates() {
  static const auto* const kAll = new std::vector{
      SingleNode("single-task", "Single task", "Generic", "Any command, on one machine."),
      SingleNode("tensorflow-single", "TensorFlow", "TensorFlow",
                 "A TensorFlow or Keras program, on one machine."),
      TensorFlowDistributed(), PyTorchDistributed(),
      Workers("xgboost-distributed", "Distributed XGBoost", "XGBoost",
              "Workers that find the tracker of rank 0 at MASTER_ADDR and MASTER_PORT.")
          .Finish()};
  return *kAll;
}

const v1::Template* FindBuiltIn(const std::string& name) {
  const auto found = std::ranges::find(BuiltInTemplates(), name, &v1::Template::name);
  return found == BuiltInTemplates().end() ? nullptr : &*found;
}

void FitStorage(const v1::Target& target, v1::Template& built_in) {
  auto& parameters = *built_in.mutable_parameters();
  if (target.storages().empty()) {
    built_in.mutable_spec()->mutable_fields()->erase("storage");
    parameters.erase(std::ranges::find(parameters, kStorageSection, &v1::Parameter::section),
                     parameters.end());
    return;
  }
  v1::Parameter& parameter = *std::ranges::find(parameters, "storage", &v1::Parameter::name);
  parameter.set_default_(target.storages(0).name());
  for (const v1::Storage& storage : target.storages()) {
    v1::Choice& choice = *parameter.add_choices();
    choice.set_value(storage.name());
    choice.set_title(storage.description().empty() ? storage.name() : storage.description());
  }
}

}  // namespace slipway::experiment
