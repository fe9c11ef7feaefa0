#include "services/validator/dialects/dialects.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

void TranslateCode(Node& code, Report& report) {
  if (std::optional<Node> url = TakeIfSet(code, "url")) {
    MoveInto(MapUnder(code, "git"), std::move(url), "code.url", "code.git.url", report);
  }
}

// A pod lists its pull secrets as {name: x}.
void TranslatePullSecrets(Node& owner) {
  Node* options = owner.Find("kubernetes");
  Node* secrets = options != nullptr ? options->Find("imagePullSecrets") : nullptr;
  if (secrets == nullptr || !secrets->is_list()) return;
  for (Node& secret : secrets->children) {
    if (secret.children.size() == 1 && secret.Find("name") != nullptr)
      secret = *secret.Take("name");
  }
}

void TranslateTaskEnvironment(Node& task, const std::string& task_path,
                              absl::string_view shared_name, Report& report) {
  std::optional<Node> environment = TakeIfSet(task, "environment");
  if (!environment) return;
  const std::string path = Path(task_path, "environment");
  TranslateEnvironment(*environment, path, report);
  MoveInto(&task, TakeIfSet(*environment, "image"), Path(path, "image"), Path(task_path, "image"),
           report);
  const std::optional<Node> name = TakeIfSet(*environment, "name");
  if (name && (!name->is_scalar() || name->text != shared_name)) {
    report.Refuse(Path(path, "name"),
                  "is not supported on a task; give the task an image, or name the environment at "
                  "the top level",
                  name->place);
  }
  if (!environment->is_map()) {
    report.Refuse(path, absl::StrCat("is ", KindWords(*environment), "; write {image: ...}"),
                  environment->place);
    return;
  }
  for (const Node& entry : environment->children) {
    report.Refuse(Path(path, entry.key), "is not a field; write image, or envVars on the task",
                  entry.place);
  }
}

// `LR: [0.1, 0.01]` stands for its values, and `after: prep` for a list of one.
void TranslateShortForms(Node& spec) {
  Node* meta = spec.Find("meta");
  if (Node* after = meta != nullptr ? meta->Find("after") : nullptr;
      after != nullptr && after->is_scalar() && !after->IsBlank()) {
    meta->Put("after", {.kind = Node::Kind::kList, .children = {*after}, .place = after->place});
  }
  Node* sweep = spec.Find("sweep");
  Node* parameters = sweep != nullptr ? sweep->Find("parameters") : nullptr;
  if (parameters == nullptr || !parameters->is_map()) return;
  for (Node& parameter : parameters->children) {
    if (!parameter.is_list()) continue;
    Node values = parameter;
    parameter.kind = Node::Kind::kMap;
    parameter.children.clear();
    parameter.Put("values", std::move(values));
  }
}

// A task is a mapping, so a `type` that is a word is no role.
void TranslateTypeEntry(Node& spec, Report& report) {
  Node* roles = spec.Find("spec");
  const Node* type = roles != nullptr ? roles->Find("type") : nullptr;
  if (type == nullptr || type->is_map() || type->is_list()) return;
  std::optional<Node> framework = TakeIfSet(*roles, "type");
  if (!framework) return;
  Node* meta = MapUnder(spec, "meta");
  const Node* named = meta != nullptr ? meta->Find("framework") : nullptr;
  if (named != nullptr && absl::EqualsIgnoreCase(named->text, framework->text)) return;
  MoveInto(meta, std::move(framework), "spec.type", "meta.framework", report);
}

}  // namespace

void TranslateDialects(Node& spec, Report& report) {
  TranslateJobForm(spec, report);
  TranslateTypeEntry(spec, report);
  TranslateShortForms(spec);
  TranslatePullSecrets(spec);
  if (const std::optional<Node> handler = TakeIfSet(spec, "experimentHandlerSpec")) {
    report.Refuse("experimentHandlerSpec",
                  "is not supported: Slipway prefetches no data; fetch it in the job's command",
                  handler->place);
  }
  // Submarine's server writes it, whatever a request says.
  if (Node* meta = spec.Find("meta")) meta->Take("experimentId");
  if (Node* code = spec.Find("code")) TranslateCode(*code, report);
  std::string environment_name;
  if (Node* environment = spec.Find("environment")) {
    TranslateEnvironment(*environment, "environment", report);
    if (const Node* name = environment->Find("name")) environment_name = name->text;
  }
  Node* roles = spec.Find("spec");
  if (roles == nullptr || !roles->is_map() || roles->children.size() > kMaxRoles) return;
  for (Node& task : roles->children) {
    if (!task.is_map()) continue;
    const std::string path = Path("spec", task.key);
    TranslateTaskEnvironment(task, path, environment_name, report);
    TranslateTaskResources(task, path, report);
    TranslatePullSecrets(task);
  }
}

void TranslateEnvironment(Node& environment, const std::string& path, Report& report) {
  MoveInto(&environment, TakeIfSet(environment, "dockerImage"), Path(path, "dockerImage"),
           Path(path, "image"), report);
  if (const std::optional<Node> description = TakeIfSet(environment, "description")) {
    report.Warn(Path(path, "description"), "has no effect, and is not kept", description->place);
  }
  if (const std::optional<Node> kernel = TakeIfSet(environment, "kernelSpec")) {
    report.Refuse(Path(path, "kernelSpec"),
                  "is not supported: Slipway installs no packages; put them in the image",
                  kernel->place);
  }
}

std::optional<Node> TakeIfSet(Node& map, absl::string_view key) {
  std::optional<Node> entry = map.Take(key);
  if (entry && entry->IsBlank()) entry.reset();
  return entry;
}

Node* MapUnder(Node& map, absl::string_view key) {
  Node* found = map.Find(key);
  if (found == nullptr) found = &map.Put(key, {.place = map.place});
  if (found->is_null()) found->kind = Node::Kind::kMap;
  return found->is_map() ? found : nullptr;
}

void MoveInto(Node* map, std::optional<Node> value, const std::string& from, const std::string& to,
              Report& report) {
  if (map == nullptr || !value) return;
  const std::string key = to.substr(to.rfind('.') + 1);
  const Node* present = map->Find(key);
  if (present == nullptr || present->IsBlank()) {
    map->Put(key, *std::move(value));
  } else if (!value->is_scalar() || value->text != present->text) {
    report.Refuse(from, absl::StrCat("is another name for ", to, ", which differs; keep one"),
                  value->place);
  }
}

}  // namespace slipway::validator
