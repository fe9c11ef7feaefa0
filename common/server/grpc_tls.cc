#include "common/server/grpc_tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <string>

namespace slipway {
namespace {

constexpr unsigned kLinkFileCheckSeconds = 1;

// gRPC's own watcher of files would stop serving on a bad one. Its C API can ask for the
// certificate at each handshake instead.
class ReloadingCredentials : public grpc::ServerCredentials {
 public:
  ReloadingCredentials(const Certificates& certificates, bool mutual)
      : certificates_(certificates), mutual_(mutual) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            mutual_ ? GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY
                    : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
            Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  // gRPC makes one such call at a time.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* argument, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<ReloadingCredentials*>(argument);
    const std::shared_ptr<const TlsMaterial> latest = self.certificates_.get();
    if (latest == self.in_use_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    self.in_use_ = latest;
    const grpc_ssl_pem_key_cert_pair pair{latest->key.c_str(), latest->chain.c_str()};
    // gRPC aborts without roots, even if it will ask for no client's certificate.
    const std::string& roots = self.mutual_ ? latest->authorities : latest->chain;
    *config = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Certificates& certificates_;
  const bool mutual_;
  std::shared_ptr<const TlsMaterial> in_use_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> ListenerCredentials(const Certificates& certificates,
                                                             bool mutual) {
  return std::make_shared<ReloadingCredentials>(certificates, mutual);
}

std::shared_ptr<grpc::ChannelCredentials> LinkCredentials(const TlsFiles& files, bool mutual) {
  // Made in either case: it starts gRPC's library, which the watcher of files does not.
  std::shared_ptr<grpc::ChannelCredentials> plain = grpc::InsecureChannelCredentials();
  if (files.ca_file.empty()) return plain;
  grpc::experimental::TlsChannelCredentialsOptions options;
  options.set_certificate_provider(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          mutual ? files.key_file : "", mutual ? files.cert_file : "", files.ca_file,
          kLinkFileCheckSeconds));
  options.watch_root_certs();
  if (mutual) options.watch_identity_key_cert_pairs();
  return grpc::experimental::TlsCredentials(options);
}

}  // namespace slipway
