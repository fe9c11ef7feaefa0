#include "services/submitter/public/render.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/yaml/emit.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {
namespace {

class RenderCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    files_.AddTo(arguments);
    arguments.push_back({"--backend", &backend_, "One of " + submitter::BackendNames(), "NAME"});
    arguments.push_back({"--pod-patch", &pod_patch_, "The target's --pod-patch", "YAML"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    const bool as_json = session.format() == Format::kJson;
    ASSIGN_OR_RETURN(const std::vector<SpecDocument> documents, files_.Load(session.console()));

    std::string yaml;
    nlohmann::ordered_json list = {{"apiVersion", "v1"}, {"kind", "List"}};
    for (int position = 0; const SpecDocument& document : documents) {
      Violations warnings = document.verdict.warnings();
      if (document.verdict.spec().has_storage()) {
        warnings.Add(MakeViolation("storage", "is not rendered: only a target knows its storages"));
      }
      if (!document.verdict.spec().code().snapshot().empty()) {
        warnings.Add(
            MakeViolation("code.snapshot", "is not rendered: only a target knows where it lies"));
      }
      PrintWarnings(warnings, document.source, session.console());
      ASSIGN_OR_RETURN(
          const submitter::Rendering rendering,
          submitter::Render(document.verdict.spec(), position++, backend_, pod_patch_));
      if (as_json && !rendering.are_manifests) {
        return absl::InvalidArgumentError(
            absl::StrCat("-o json: the ", backend_, " backend renders ",
                         rendering.script.empty() ? "YAML" : "a script", " only"));
      }
      if (!rendering.violations.empty()) {
        ReportRefusal(BadRequest(rendering.violations), document.source, session.console())
            .IgnoreError();
        return absl::InvalidArgumentError(
            absl::StrCat("the ", backend_, " backend cannot run the spec"));
      }
      PrintWarnings(rendering.warnings, document.source, session.console());
      if (!rendering.script.empty())
        absl::StrAppend(&yaml, yaml.empty() ? "" : "\n", rendering.script);
      for (const std::string& text : rendering.objects) {
        const auto object = nlohmann::ordered_json::parse(text);
        absl::StrAppend(&yaml, yaml.empty() ? "" : "---\n", ToYaml(object));
        list["items"].push_back(object);
      }
    }
    session.console().Print(Stream::kOut, as_json ? list.dump(2) + "\n" : yaml);
    return ExitCode::kSuccess;
  }

 private:
  SpecFiles files_;
  std::string backend_ = "kubernetes";
  std::string pod_patch_;
};

}  // namespace

std::unique_ptr<Command> MakeRender() { return std::make_unique<RenderCommand>(); }

}  // namespace slipway::cli
