#include "common/auth/key_set.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "common/auth/json_text.h"
#include "common/base/owned.h"

namespace slipway {

struct JwtAlgorithm {
  absl::string_view name;
  // The JWK's `kty` and `crv`.
  absl::string_view type;
  absl::string_view curve;
  const char* digest;
};

namespace {

using PublicKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using BigNumber = Owned<BIGNUM, BN_free>;

constexpr int kMinRsaBits = 2048;

// The first that fits a key is its default.
constexpr JwtAlgorithm kAlgorithms[] = {
    {"RS256", "RSA", "", "SHA256"},     {"RS384", "RSA", "", "SHA384"},
    {"RS512", "RSA", "", "SHA512"},     {"PS256", "RSA", "", "SHA256"},
    {"PS384", "RSA", "", "SHA384"},     {"PS512", "RSA", "", "SHA512"},
    {"ES256", "EC", "P-256", "SHA256"}, {"ES384", "EC", "P-384", "SHA384"},
    {"ES512", "EC", "P-521", "SHA512"}, {"EdDSA", "OKP", "Ed25519", nullptr},
};

const unsigned char* Unsigned(absl::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

BIGNUM* NewNumber(absl::string_view bytes) {
  return BN_bin2bn(Unsigned(bytes), static_cast<int>(bytes.size()), nullptr);
}

std::string BytesOf(const nlohmann::json& jwk, const char* name) {
  std::string bytes;
  return absl::WebSafeBase64Unescape(TextOf(jwk, name), &bytes) ? bytes : "";
}

const JwtAlgorithm* AlgorithmOf(const nlohmann::json& jwk) {
  const std::string named = TextOf(jwk, "alg");
  for (const JwtAlgorithm& algorithm : kAlgorithms) {
    if (algorithm.type == TextOf(jwk, "kty") && algorithm.curve == TextOf(jwk, "crv") &&
        (named.empty() || named == algorithm.name)) {
      return &algorithm;
    }
  }
  return nullptr;
}

PublicKey KeyFrom(const char* type, OSSL_PARAM_BLD& builder) {
  const Owned<OSSL_PARAM, OSSL_PARAM_free> parameters(OSSL_PARAM_BLD_to_param(&builder));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY* key = nullptr;
  const bool made = EVP_PKEY_fromdata_init(context.get()) == 1 &&
                    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY,  //
                                      parameters.get()) == 1;
  return PublicKey(made ? key : nullptr);
}

// Null if it is malformed or weak.
PublicKey KeyOf(const nlohmann::json& jwk, const JwtAlgorithm& algorithm) {
  if (algorithm.type == "OKP") {
    const std::string x = BytesOf(jwk, "x");
    return PublicKey(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, Unsigned(x), x.size()));
  }
  const Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
  if (algorithm.type == "EC") {
    const std::string curve(algorithm.curve);
    const std::string point = "\x04" + BytesOf(jwk, "x") + BytesOf(jwk, "y");
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve.c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                     point.size());
    return KeyFrom("EC", *builder);
  }
  const BigNumber modulus(NewNumber(BytesOf(jwk, "n")));
  const BigNumber exponent(NewNumber(BytesOf(jwk, "e")));
  if (BN_num_bits(modulus.get()) < kMinRsaBits || BN_num_bits(exponent.get()) < 2) return nullptr;
  OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
  OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  return KeyFrom("RSA", *builder);
}

// A JWS has ECDSA's two numbers side by side, where OpenSSL wants DER.
std::string ToDer(absl::string_view signature, int key_bits) {
  const size_t half = (key_bits + 7) / 8;
  if (signature.size() != 2 * half) return "";
  const Owned<ECDSA_SIG, ECDSA_SIG_free> pair(ECDSA_SIG_new());
  ECDSA_SIG_set0(pair.get(), NewNumber(signature.substr(0, half)),
                 NewNumber(signature.substr(half)));
  std::string der(i2d_ECDSA_SIG(pair.get(), nullptr), '\0');
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  i2d_ECDSA_SIG(pair.get(), &end);
  return der;
}

}  // namespace

class KeySet::Key {
 public:
  Key(std::string id, const JwtAlgorithm& algorithm, PublicKey key)
      : id_(std::move(id)), algorithm_(algorithm), key_(std::move(key)) {}

  const std::string& id() const { return id_; }

  bool HasSigned(const std::string& algorithm, absl::string_view message,
                 std::string signature) const {
    if (algorithm != algorithm_.name) return false;
    if (algorithm_.type == "EC") signature = ToDer(signature, EVP_PKEY_get_bits(key_.get()));
    const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
    EVP_PKEY_CTX* settings = nullptr;
    bool ok = EVP_DigestVerifyInit_ex(context.get(), &settings, algorithm_.digest, nullptr, nullptr,
                                      key_.get(), nullptr) == 1;
    if (ok && absl::StartsWith(algorithm, "PS")) {
      ok = EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING) > 0 &&
           EVP_PKEY_CTX_set_rsa_pss_saltlen(settings, RSA_PSS_SALTLEN_DIGEST) > 0;
    }
    ok = ok && EVP_DigestVerify(context.get(), Unsigned(signature), signature.size(),
                                Unsigned(message), message.size()) == 1;
    ERR_clear_error();  // It would pass for the error of a TLS connection on this thread.
    return ok;
  }

 private:
  const std::string id_;
  const JwtAlgorithm& algorithm_;
  const PublicKey key_;
};

absl::StatusOr<KeySet> KeySet::Parse(const std::string& json) {
  const auto document = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!document.contains("keys") || !document["keys"].is_array()) {
    return absl::InvalidArgumentError(
        "it is not a JWKS, a JSON object with a list of \"keys\"; a provider names its own as "
        "jwks_uri in /.well-known/openid-configuration");
  }
  KeySet set;
  for (const nlohmann::json& jwk : document["keys"]) {
    const JwtAlgorithm* algorithm = AlgorithmOf(jwk);
    if (algorithm == nullptr || (jwk.contains("use") && TextOf(jwk, "use") != "sig")) continue;
    if (PublicKey key = KeyOf(jwk, *algorithm)) {
      set.keys_.push_back(std::make_shared<Key>(TextOf(jwk, "kid"), *algorithm, std::move(key)));
    }
  }
  ERR_clear_error();
  if (!set.keys_.empty()) return set;
  return absl::InvalidArgumentError(
      "it has no signing key of RSA (2048 bits or more), P-256, P-384, P-521 or Ed25519");
}

absl::Status KeySet::Verify(const std::string& key_id, const std::string& algorithm,
                            absl::string_view message, const std::string& signature) const {
  bool known = false;
  for (const auto& key : keys_) {
    if (!key_id.empty() && key->id() != key_id) continue;
    if (key->HasSigned(algorithm, message, signature)) return absl::OkStatus();
    known = !key_id.empty();
  }
  return known ? absl::UnauthenticatedError("the JWT's signature or algorithm is not its key's")
               : absl::NotFoundError("the JWT is signed by no key of the provider");
}

}  // namespace slipway
