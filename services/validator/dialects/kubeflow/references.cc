#include "services/validator/dialects/kubeflow/references.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/wording.h"
#include "common/shell/outline.h"
#include "services/validator/dialects/kubeflow/part.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator::kubeflow {
namespace {

// A run of text, or a reference to a variable whose value is known only in the pod.
struct Piece {
  std::string text;
  bool is_variable = false;
};

// Reads text as Kubernetes does: $$ is $, and $(NAME) is a variable if there is one of that name.
std::vector<Piece> Expand(absl::string_view text, const Node* values,
                          const std::set<std::string>& in_pod) {
  std::vector<Piece> pieces(1);
  size_t bytes = 0;
  // The last ")" bounds the search for one, which would else be quadratic.
  const size_t last = text.rfind(')');
  for (size_t at = 0; at < text.size() && bytes <= kMaxArgumentBytes; ++at) {
    const absl::string_view start = text.substr(at, 2);
    const size_t end =
        start == "$(" && last != text.npos && at < last ? text.find(')', at) : text.npos;
    if (end == text.npos) {
      pieces.back().text += text[at];
      at += start == "$$" ? 1 : 0;
      continue;
    }
    const std::string name(text.substr(at + 2, end - at - 2));
    const Node* value = values != nullptr ? values->Find(name) : nullptr;
    if (in_pod.contains(name)) {
      pieces.insert(pieces.end(), {{name, true}, {}});
    } else {
      const absl::string_view run = value != nullptr ? value->text : text.substr(at, end + 1 - at);
      absl::StrAppend(&pieces.back().text, run);
      bytes += run.size();
    }
    at = end;
  }
  return pieces;
}

std::string ShellWord(const std::vector<Piece>& pieces) {
  std::string word;
  for (const Piece& piece : pieces) {
    if (piece.is_variable) {
      absl::StrAppend(&word, "\"${", piece.text, "}\"");
    } else if (!piece.text.empty() || pieces.size() == 1) {
      word += shell::Quote(piece.text);
    }
  }
  return word;
}

}  // namespace

void ExpandValues(Node& task, const std::string& env_path, Report& report) {
  Node* variables = task.Find("envVars");
  if (variables == nullptr) return;
  std::set<std::string> secrets;
  if (const Node* named = Under(&task, {"kubernetes", "secretEnvVars"})) {
    for (const Node& secret : named->children) secrets.insert(secret.key);
  }
  Node earlier{.kind = Node::Kind::kMap};
  size_t bytes = 0;
  for (Node& variable : variables->children) {
    const std::vector<Piece> pieces = Expand(variable.text, &earlier, secrets);
    if (pieces.size() > 1) {
      report.Refuse(
          env_path,
          absl::StrCat(
              "has ", Quote(variable.key),
              ", which refers to a variable from a Secret; put it together in the command"),
          variable.place);
    }
    variable.text = pieces.front().text;
    bytes += variable.text.size();
    if (bytes > kReadLimits.bytes) {
      return report.Refuse(env_path, "is too large once its variables are expanded",
                           variable.place);
    }
    earlier.children.push_back(variable);
  }
}

void ExpandCommand(Node& task, const std::set<std::string>& in_pod, const std::string& args_path,
                   Report& report) {
  std::vector<std::string> script;
  const Node* needs_shell = nullptr;
  size_t bytes = 0;
  for (const char* key : {"command", "args"}) {
    Node* words = task.Find(key);
    if (words == nullptr) continue;
    // Decode says what is wrong with these.
    if (!words->is_list() || !std::ranges::all_of(words->children, &Node::is_scalar)) return;
    for (Node& word : words->children) {
      const std::vector<Piece> pieces = Expand(word.text, task.Find("envVars"), in_pod);
      script.push_back(ShellWord(pieces));
      if (pieces.size() > 1) needs_shell = &word;
      word.text = pieces.front().text;
      bytes += script.back().size();
      if (bytes > kReadLimits.bytes) {
        return report.Refuse(key, "is too large once its variables are expanded", words->place);
      }
    }
  }
  if (needs_shell == nullptr) return;
  if (task.Find("command") == nullptr) {
    report.Refuse(args_path,
                  "refers to a variable that only the pod has, which takes a command; add the "
                  "image's entrypoint as one",
                  needs_shell->place);
    return;
  }
  Node cmd = Node::Scalar(absl::StrJoin(script, " "));
  cmd.place = task.Take("command")->place;
  task.Take("args");
  task.Put("cmd", std::move(cmd));
}

}  // namespace slipway::validator::kubeflow
