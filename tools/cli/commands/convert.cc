#include "common/base/status_macros.h"
#include "services/validator/public/validate.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {
namespace {

// A server's default is the caller's own namespace, which is not known here.
v1::ExperimentSpec WithoutDefaultNamespace(const SpecDocument& document) {
  v1::ValidateSpecRequest request;
  request.set_text(document.text);
  request.mutable_overrides()->Add(document.overrides.begin(), document.overrides.end());
  request.set_default_namespace("another");
  v1::ExperimentSpec spec = document.verdict.spec();
  if (validator::Validate(request).spec().meta().namespace_() != spec.meta().namespace_()) {
    spec.mutable_meta()->clear_namespace_();
  }
  return spec;
}

class ConvertCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { files_.AddTo(arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    constexpr DocumentStyle kStyle = {.omit_defaults = true};
    ASSIGN_OR_RETURN(const std::vector<SpecDocument> documents, files_.Load(session.console()));
    for (const SpecDocument& document : documents) {
      PrintWarnings(document.verdict.warnings(), document.source, session.console());
      const v1::ExperimentSpec spec = WithoutDefaultNamespace(document);
      ASSIGN_OR_RETURN(const std::string yaml, ToDocument(spec, Format::kYaml, kStyle));
      session.Print(spec, yaml, kStyle);
    }
    return ExitCode::kSuccess;
  }

 private:
  SpecFiles files_;
};

}  // namespace

std::unique_ptr<Command> MakeConvert() { return std::make_unique<ConvertCommand>(); }

}  // namespace slipway::cli
