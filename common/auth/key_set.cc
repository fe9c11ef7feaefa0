#include "common/auth/key_set.h"

#include <jansson.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>

extern "C" {
#include <jose/jws.h>
#include <jose/openssl.h>
}

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "common/auth/json_text.h"
#include "common/base/owned.h"

namespace slipway {
namespace {

using PublicKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using JoseJson = std::shared_ptr<json_t>;

constexpr int kMinRsaBits = 2048;

struct JwtAlgorithm {
  absl::string_view name;
  // The JWK's `kty` and `crv`.
  absl::string_view type;
  absl::string_view curve;
};

// The first that fits a key is its default.
constexpr JwtAlgorithm kAlgorithms[] = {
    {"RS256", "RSA", ""},        {"RS384", "RSA", ""},     {"RS512", "RSA", ""},
    {"PS256", "RSA", ""},        {"PS384", "RSA", ""},     {"PS512", "RSA", ""},
    {"ES256", "EC", "P-256"},    {"ES384", "EC", "P-384"}, {"ES512", "EC", "P-521"},
    {"EdDSA", "OKP", "Ed25519"},
};

const unsigned char* Unsigned(absl::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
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

// Only the public key, without padding, which libjose refuses. libjose would act on other members
// too, such as `key_ops`, `d` and `keys`.
JoseJson ToJoseKey(const nlohmann::json& jwk) {
  nlohmann::json key = {{"kty", TextOf(jwk, "kty")}, {"crv", TextOf(jwk, "crv")}};
  for (const char* name : {"n", "e", "x", "y"}) {
    key[name] = absl::WebSafeBase64Escape(BytesOf(jwk, name));
  }
  return {json_loads(key.dump().c_str(), 0, nullptr), json_decref};
}

// Null if it is malformed or weak.
PublicKey KeyOf(const nlohmann::json& jwk, const JwtAlgorithm& algorithm) {
  const std::string x = BytesOf(jwk, "x");
  if (algorithm.type == "OKP") {
    return PublicKey(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, Unsigned(x), x.size()));
  }
  PublicKey key(jose_openssl_jwk_to_EVP_PKEY(nullptr, ToJoseKey(jwk).get()));
  if (key == nullptr) return nullptr;
  const int bits = EVP_PKEY_get_bits(key.get());
  if (algorithm.type == "EC") {
    const size_t size = (bits + 7) / 8;
    return x.size() == size && BytesOf(jwk, "y").size() == size ? std::move(key) : nullptr;
  }
  BIGNUM* exponent = nullptr;
  const bool strong = bits >= kMinRsaBits &&
                      EVP_PKEY_get_bn_param(key.get(), OSSL_PKEY_PARAM_RSA_E, &exponent) == 1 &&
                      BN_num_bits(exponent) >= 2;
  BN_free(exponent);
  return strong ? std::move(key) : nullptr;
}

// Uses the algorithm that the header in `message` names.
bool VerifyWithJose(const json_t& key, absl::string_view message, const std::string& signature) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(message, absl::MaxSplits('.', 1));
  const auto& [header, payload] = parts;
  const JoseJson jws(json_pack("{s:s%, s:s%, s:s}", "protected", header.data(), header.size(),
                               "payload", payload.data(), payload.size(), "signature",
                               absl::WebSafeBase64Escape(signature).c_str()),
                     json_decref);
  return jws != nullptr && jose_jws_ver(nullptr, jws.get(), nullptr, &key, /*all=*/true);
}

// libjose has no EdDSA.
bool VerifyEdDsa(EVP_PKEY& key, absl::string_view message, const std::string& signature) {
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  return EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, &key) == 1 &&
         EVP_DigestVerify(context.get(), Unsigned(signature), signature.size(), Unsigned(message),
                          message.size()) == 1;
}

}  // namespace

class KeySet::Key {
 public:
  Key(const nlohmann::json& jwk, absl::string_view algorithm, PublicKey key)
      : id_(TextOf(jwk, "kid")),
        algorithm_(algorithm),
        jwk_(ToJoseKey(jwk)),
        key_(std::move(key)) {}

  const std::string& id() const { return id_; }

  bool HasSigned(const std::string& algorithm, absl::string_view message,
                 const std::string& signature) const {
    // libjose 11 lets some algorithms pass that differ from a key's `alg`.
    if (algorithm != algorithm_) return false;
    const bool ok = algorithm == "EdDSA" ? VerifyEdDsa(*key_, message, signature)
                                         : VerifyWithJose(*jwk_, message, signature);
    ERR_clear_error();  // It would pass for the error of a TLS connection on this thread.
    return ok;
  }

 private:
  const std::string id_;
  const std::string algorithm_;
  const JoseJson jwk_;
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
      set.keys_.push_back(std::make_shared<Key>(jwk, algorithm->name, std::move(key)));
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
