#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/reloadable.h"

namespace slipway {

// PEM files. The certificate and its key come together; any may be empty.
struct TlsFiles {
  std::string cert_file;
  std::string key_file;
  std::string ca_file;
};

// The contents of those files at one moment, known to be good and to fit together.
struct TlsMaterial {
  std::string chain;
  std::string key;
  std::string authorities;
  // For serving. Null with no certificate.
  std::shared_ptr<SSL_CTX> context;
};

using Certificates = Reloadable<TlsMaterial>;

absl::StatusOr<std::unique_ptr<Certificates>> LoadCertificates(const TlsFiles& files,
                                                               ReloadListener listener);

}  // namespace slipway
