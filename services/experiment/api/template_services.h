#pragma once

#include <memory>
#include <vector>

#include "services/experiment/api/experiments.h"
#include "services/experiment/targets/targets.h"
#include "services/experiment/templates/environments.h"
#include "services/experiment/templates/forms.h"
#include "services/experiment/templates/templates.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// All that a form is drawn from and submitted to.
struct FormParts {
  FormParts(Catalog& catalog, SpecChecker& checker, const TargetLinks& links)
      : targets(links, catalog),
        environments(catalog, checker),
        templates(catalog, checker, targets),
        forms(templates, environments, checker) {}

  Targets targets;
  Environments environments;
  Templates templates;
  Forms forms;
};

// slipway.v1.TemplateService and EnvironmentService.
std::vector<std::shared_ptr<grpc::Service>> MakeTemplateServices(const Authenticator& authenticator,
                                                                 FormParts& parts,
                                                                 Experiments& experiments);

}  // namespace slipway::experiment
