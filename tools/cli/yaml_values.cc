#include "tools/cli/yaml_values.h"

#include "common/yaml/emit.h"

namespace slipway::cli {
namespace {

yaml::Node QuotedNode(const std::string& text) {
  return {.kind = yaml::Node::Kind::kScalar, .text = text, .quoted = true};
}

}  // namespace

std::string QuotedInYaml(const std::string& text) { return ToFlowYaml(QuotedNode(text)); }

std::string ListInYaml(const std::vector<std::string>& texts) {
  yaml::Node list{.kind = yaml::Node::Kind::kList};
  for (const std::string& text : texts) list.children.push_back(QuotedNode(text));
  return ToFlowYaml(list);
}

}  // namespace slipway::cli
