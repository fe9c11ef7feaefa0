#include "tools/cli/output/definitions.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tools/cli/output/table.h"

namespace slipway::cli {
namespace {

std::string Heading(const std::string& name, const std::string& details,
                    const std::string& description, const View& view) {
  return absl::StrCat(view.paint(Style::kBold, Printable(name)), " (", Printable(details), ")\n",
                      PrintableLines(description), description.empty() ? "" : "\n");
}

template <typename Definition>
std::string Provenance(const Definition& definition) {
  return absl::StrCat("revision ", definition.revision(), ", owned by ", definition.owner());
}

std::string Accepts(const v1::Parameter& parameter) {
  const auto word = [](std::string* out, const v1::Choice& choice) { *out += choice.value(); };
  if (!parameter.choices().empty()) return absl::StrJoin(parameter.choices(), "|", word);
  if (!parameter.has_min() && !parameter.has_max()) return parameter.type();
  return absl::StrCat(parameter.type(), " ",
                      parameter.has_min() ? absl::StrCat(parameter.min()) : "", "..",
                      parameter.has_max() ? absl::StrCat(parameter.max()) : "");
}

}  // namespace

std::string DescribeDefinition(const v1::Template& definition, const View& view) {
  Table table({"PARAMETER", "TAKES", "DEFAULT", "HELP"});
  for (const v1::Parameter& parameter : definition.parameters()) {
    table.Add({{parameter.name()},
               {Accepts(parameter)},
               parameter.required() ? Cell("(required)", Style::kBold) : Cell(parameter.default_()),
               {parameter.help()}});
  }
  const std::string details = absl::StrCat(
      definition.group(), ", ", definition.built_in() ? "built in" : Provenance(definition));
  return absl::StrCat(Heading(definition.name(), details, definition.description(), view), "\n",
                      table.Render(view.paint));
}

std::string DescribeDefinition(const v1::Environment& environment, const View& view) {
  std::string text =
      Heading(environment.name(), Provenance(environment), environment.description(), view);
  const auto add = [&text](absl::string_view label, const std::string& value) {
    if (!value.empty()) absl::StrAppend(&text, label, Printable(value), "\n");
  };
  add("Image: ", environment.image());
  for (const auto& [name, value] :
       std::map(environment.env_vars().begin(), environment.env_vars().end())) {
    add("Variable: ", absl::StrCat(name, "=", value));
  }
  const v1::KernelSpec& kernel = environment.kernel_spec();
  add("Conda packages, not installed: ", absl::StrJoin(kernel.conda_dependencies(), ", "));
  add("Pip packages, not installed: ", absl::StrJoin(kernel.pip_dependencies(), ", "));
  return text;
}

std::string DescribeDefinitions(const v1::ListTemplatesResponse& list, const View& view) {
  Table table({"NAME", "GROUP", "OWNER", "DESCRIPTION"});
  for (const v1::Template& one : list.templates()) {
    table.Add({{one.name()}, {one.group()}, {one.owner()}, {one.description()}});
  }
  return table.Render(view.paint, view.width);
}

std::string DescribeDefinitions(const v1::ListEnvironmentsResponse& list, const View& view) {
  Table table({"NAME", "IMAGE", "OWNER", "DESCRIPTION"});
  for (const v1::Environment& one : list.environments()) {
    table.Add({{one.name()}, {one.image()}, {one.owner()}, {one.description()}});
  }
  return table.Render(view.paint, view.width);
}

}  // namespace slipway::cli
