#include "services/submitter/backends/kubernetes/render/secrets.h"

#include <nlohmann/json.hpp>

#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {

std::string VariablesSecretName(const Job& job) { return AttemptName(job.key()) + "-env"; }

void PrependSecret(const Job& job, const PodSettings& settings, const std::string& name,
                   const std::map<std::string, std::string>& values,
                   std::vector<Manifest>& manifests) {
  if (values.empty()) return;
  const Json secret = {{"apiVersion", kSecrets.api_version},
                       {"kind", kSecrets.kind},
                       {"metadata", ObjectMetadata(job, settings, name)},
                       {"stringData", values}};
  manifests.insert(manifests.begin(), {&kSecrets, name, Serialize(secret)});
}

}  // namespace slipway::submitter::kubernetes
