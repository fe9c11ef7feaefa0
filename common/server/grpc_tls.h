#pragma once

#include <memory>

#include "common/net/certificates.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace slipway {

// For one listening address: each handshake uses the latest of `certificates`, which must outlive
// the server, as must the result. With `mutual`, a client may show a certificate, which the
// authorities must then vouch for.
std::shared_ptr<grpc::ServerCredentials> ListenerCredentials(const Certificates& certificates,
                                                             bool mutual);

// For links to other services: TLS if there is a `ca_file`, which gRPC reads again by itself. With
// `mutual`, they show the certificate.
std::shared_ptr<grpc::ChannelCredentials> LinkCredentials(const TlsFiles& files, bool mutual);

}  // namespace slipway
