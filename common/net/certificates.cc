#include "common/net/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/owned.h"
#include "common/base/status_macros.h"

namespace slipway {
namespace {

using Certificate = Owned<X509, X509_free>;

Owned<BIO, BIO_free> PemSource(const std::string& pem) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

// OpenSSL would otherwise ask on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*argument*/) { return -1; }

absl::StatusOr<std::vector<Certificate>> ReadChain(absl::string_view flag, const std::string& pem) {
  std::vector<Certificate> chain;
  const auto source = PemSource(pem);
  while (X509* next = PEM_read_bio_X509(source.get(), nullptr, NoPassword, nullptr)) {
    chain.emplace_back(next);
  }
  if (!chain.empty() && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE) return chain;
  return absl::InvalidArgumentError(absl::StrCat(flag, ": must hold whole certificates, in PEM"));
}

absl::StatusOr<std::shared_ptr<SSL_CTX>> MakeServerContext(const TlsMaterial& material) {
  ASSIGN_OR_RETURN(const auto chain, ReadChain("--tls-cert-file", material.chain));
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(PemSource(material.key).get(), nullptr, NoPassword, nullptr));
  if (key == nullptr) {
    return absl::InvalidArgumentError(
        "--tls-key-file: must hold a private key, in PEM and with no password");
  }
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    return absl::InvalidArgumentError(
        "--tls-key-file: is not the key of the first certificate in --tls-cert-file");
  }
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  bool ok = SSL_CTX_use_cert_and_key(context.get(), chain.front().get(), key.get(), nullptr,
                                     /*override=*/1) == 1;
  for (size_t index = 1; ok && index < chain.size(); ++index) {
    ok = SSL_CTX_add1_chain_cert(context.get(), chain[index].get()) == 1;
  }
  if (!ok) {
    return absl::InvalidArgumentError(
        absl::StrCat("--tls-cert-file: ",
                     absl::NullSafeStringView(ERR_reason_error_string(ERR_peek_last_error()))));
  }
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  return context;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Certificates>> LoadCertificates(const TlsFiles& files,
                                                               ReloadListener listener) {
  if (files.cert_file.empty() != files.key_file.empty()) {
    return absl::InvalidArgumentError("--tls-cert-file and --tls-key-file must be given together");
  }
  const auto read = [files]() -> absl::StatusOr<Certificates::Texts> {
    Certificates::Texts texts;
    for (const std::string& path : {files.cert_file, files.key_file, files.ca_file}) {
      ASSIGN_OR_RETURN(texts.emplace_back(), path.empty() ? std::string() : ReadFile(path));
    }
    return texts;
  };
  const auto parse = [files](const Certificates::Texts& texts) -> absl::StatusOr<TlsMaterial> {
    const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
    TlsMaterial material{.chain = texts[0], .key = texts[1], .authorities = texts[2]};
    if (!files.ca_file.empty()) {
      RETURN_IF_ERROR(ReadChain("--tls-ca-file", material.authorities).status());
    }
    if (!files.cert_file.empty()) {
      ASSIGN_OR_RETURN(material.context, MakeServerContext(material));
    }
    return material;
  };
  auto certificates = std::make_unique<Certificates>(read, parse, std::move(listener));
  RETURN_IF_ERROR(certificates->Load());
  return certificates;
}

}  // namespace slipway
