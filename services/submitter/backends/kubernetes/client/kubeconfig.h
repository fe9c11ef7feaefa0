#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::submitter::kubernetes {

// Something that a kubeconfig holds itself, or names the file of. A file is read again from time
// to time, because tokens and certificates rotate.
struct Material {
  std::string data;
  // Wins over `data`.
  std::string path;

  absl::StatusOr<std::string> Read() const;
};

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::vector<std::string> argv;
  // Added to this process's own, with KUBERNETES_EXEC_INFO among them.
  std::map<std::string, std::string> variables;
  std::string install_hint;
};

// One context of a kubeconfig.
struct ClusterAccess {
  // With no slash at its end. Where `tls-server-name` is set, that is its host.
  std::string server;
  // See http::ConnectionSettings.
  std::string connect_to;
  std::string proxy;
  bool skip_verification = false;
  Material authority;

  Material token;
  Material client_certificate;
  Material client_key;
  std::optional<ExecPlugin> exec;

  std::string default_namespace = "default";
};

// Reads `context` (if empty, the current one) from the first of: the file `path`, the files in
// $KUBECONFIG, the service account of the pod that this runs in, ~/.kube/config.
absl::StatusOr<ClusterAccess> LoadClusterAccess(const std::string& path,
                                                const std::string& context);

// The service account that is mounted at `directory`, for the API server at `host` and `port`.
absl::StatusOr<ClusterAccess> InClusterAccess(const std::string& host, const std::string& port,
                                              const std::string& directory);

}  // namespace slipway::submitter::kubernetes
