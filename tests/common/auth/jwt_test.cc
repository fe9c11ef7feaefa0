#include "common/auth/jwt.h"

#include <gmock/gmock.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rsa.h>

#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "common/auth/key_set.h"
#include "common/base/owned.h"

// A namespace of its own keeps these names apart from those of other files in the unity batch.
namespace slipway::jwt_test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr char kWrongSignature[] =
    "UNAUTHENTICATED: the JWT's signature or algorithm is not its key's";
constexpr char kUnknownKey[] = "NOT_FOUND: the JWT is signed by no key of the provider";
constexpr char kNoUsableKey[] =
    "INVALID_ARGUMENT: it has no signing key of RSA (2048 bits or more), P-256, P-384, P-521 or "
    "Ed25519";
constexpr int kNow = 1'800'000'000;

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string Encode(absl::string_view bytes) { return absl::WebSafeBase64Escape(bytes); }

std::string BigEndian(const BIGNUM* number, int size) {
  std::string bytes(size, '\0');
  EXPECT_EQ(BN_bn2binpad(number, Bytes(bytes), size), size);
  return bytes;
}

std::string SignedPart(const Json& header) { return Encode(header.dump()) + "." + Encode("{}"); }

// Signs with OpenSSL alone, so that libjose is not checked against itself.
class Signer {
 public:
  explicit Signer(size_t rsa_bits) : key_(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", rsa_bits)) {}
  explicit Signer(const std::string& curve)
      : curve_(curve),
        key_(curve == "Ed25519" ? EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519")
                                : EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", curve.c_str())) {}

  // The public key, with the `kid` "k". A null in `changes` removes a member.
  Json Jwk(const Json& changes = Json::object()) const {
    Json jwk;
    if (curve_.empty()) {
      jwk = {{"kty", "RSA"}, {"n", Number(OSSL_PKEY_PARAM_RSA_N)}, {"e", "AQAB"}};
    } else if (curve_ == "Ed25519") {
      size_t size = 32;
      std::string x(size, '\0');
      EXPECT_EQ(EVP_PKEY_get_raw_public_key(key_.get(), Bytes(x), &size), 1);
      jwk = {{"kty", "OKP"}, {"crv", curve_}, {"x", Encode(x)}};
    } else {
      jwk = {{"kty", "EC"},
             {"crv", curve_},
             {"x", Number(OSSL_PKEY_PARAM_EC_PUB_X)},
             {"y", Number(OSSL_PKEY_PARAM_EC_PUB_Y)}};
    }
    jwk["kid"] = "k";
    jwk.merge_patch(changes);
    return jwk;
  }

  std::string Token(const std::string& algorithm, const std::string& key_id = "k") const {
    Json header = {{"alg", algorithm}};
    if (!key_id.empty()) header["kid"] = key_id;
    const std::string message = SignedPart(header);
    return message + "." + Encode(Sign(algorithm, message));
  }

  std::string Sign(const std::string& algorithm, std::string message) const {
    const std::string digest = "SHA" + algorithm.substr(2);
    const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
    EVP_PKEY_CTX* settings = nullptr;
    EXPECT_EQ(EVP_DigestSignInit_ex(context.get(), &settings,
                                    algorithm == "EdDSA" ? nullptr : digest.c_str(), nullptr,
                                    nullptr, key_.get(), nullptr),
              1);
    if (absl::StartsWith(algorithm, "PS")) {
      EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING);
      EVP_PKEY_CTX_set_rsa_pss_saltlen(settings, RSA_PSS_SALTLEN_DIGEST);
    }
    size_t size = EVP_PKEY_get_size(key_.get());
    std::string signature(size, '\0');
    EXPECT_EQ(
        EVP_DigestSign(context.get(), Bytes(signature), &size, Bytes(message), message.size()), 1);
    signature.resize(size);
    if (!absl::StartsWith(algorithm, "ES")) return signature;
    const unsigned char* der = Bytes(signature);
    const Owned<ECDSA_SIG, ECDSA_SIG_free> pair(
        d2i_ECDSA_SIG(nullptr, &der, static_cast<int>(size)));
    return BigEndian(ECDSA_SIG_get0_r(pair.get()), Size()) +
           BigEndian(ECDSA_SIG_get0_s(pair.get()), Size());
  }

 private:
  int Size() const { return (EVP_PKEY_get_bits(key_.get()) + 7) / 8; }

  std::string Number(const char* name) const {
    BIGNUM* number = nullptr;
    EXPECT_EQ(EVP_PKEY_get_bn_param(key_.get(), name, &number), 1);
    const Owned<BIGNUM, BN_free> owned(number);
    return Encode(BigEndian(number, Size()));
  }

  std::string curve_;
  Owned<EVP_PKEY, EVP_PKEY_free> key_;
};

const Signer& SignerFor(const std::string& algorithm) {
  static const Signer rsa(2048);
  static const std::map<std::string, std::shared_ptr<Signer>> curves = {
      {"ES256", std::make_shared<Signer>("P-256")},
      {"ES384", std::make_shared<Signer>("P-384")},
      {"ES512", std::make_shared<Signer>("P-521")},
      {"EdDSA", std::make_shared<Signer>("Ed25519")}};
  return curves.contains(algorithm) ? *curves.at(algorithm) : rsa;
}

// "OK", or the first error of reading the keys, reading the token and checking its signature.
std::string VerdictOfSet(const std::vector<Json>& jwks, const std::string& token) {
  const auto keys = KeySet::Parse(Json{{"keys", jwks}}.dump());
  if (!keys.ok()) return keys.status().ToString();
  const auto jwt = Jwt::Parse(token);
  if (!jwt.ok()) return jwt.status().ToString();
  return keys->Verify(jwt->key_id, jwt->algorithm, jwt->signed_part, jwt->signature).ToString();
}

std::string Verdict(const Json& jwk, const std::string& token) {
  return VerdictOfSet(std::vector<Json>(1, jwk), token);
}

constexpr const char* kAllAlgorithms[] = {"RS256", "RS384", "RS512", "PS256", "PS384",
                                          "PS512", "ES256", "ES384", "ES512", "EdDSA"};

class JwtSignature : public testing::TestWithParam<const char*> {
 protected:
  const std::string algorithm = GetParam();
  const Signer& signer = SignerFor(algorithm);
  const Json jwk = signer.Jwk({{"alg", algorithm}, {"use", "sig"}});
  const std::string message = SignedPart({{"alg", algorithm}, {"kid", "k"}});
};

INSTANTIATE_TEST_SUITE_P(Each, JwtSignature, testing::ValuesIn(kAllAlgorithms),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(JwtSignature, TheKeysOwnIsAccepted) {
  EXPECT_EQ(Verdict(jwk, signer.Token(algorithm)), "OK");
}

TEST_P(JwtSignature, ChangedClaimsAreRefused) {
  const std::string changed = message.substr(0, message.find('.') + 1) + Encode(R"({"sub":"b"})");

  EXPECT_EQ(Verdict(jwk, changed + "." + Encode(signer.Sign(algorithm, message))), kWrongSignature);
}

TEST_P(JwtSignature, ADamagedOneIsRefusedAndLeavesNoOpenSslError) {
  const std::string good = signer.Sign(algorithm, message);
  std::string flipped = good;
  flipped.back() ^= 1;

  for (const std::string& bad :
       {flipped, good.substr(1), good + '\0', std::string(good.size(), '\0'), std::string()}) {
    EXPECT_EQ(Verdict(jwk, message + "." + Encode(bad)), kWrongSignature);
    EXPECT_EQ(ERR_peek_error(), 0);
  }
}

TEST_P(JwtSignature, EveryOtherAlgorithmIsRefused) {
  for (const std::string other : kAllAlgorithms) {
    if (other == algorithm) continue;
    EXPECT_EQ(Verdict(jwk, SignerFor(other).Token(other)), kWrongSignature) << other;
  }
}

TEST_P(JwtSignature, AlgorithmNoneIsRefused) {
  EXPECT_EQ(Verdict(jwk, SignedPart({{"alg", "none"}, {"kid", "k"}}) + "."), kWrongSignature);
}

TEST_P(JwtSignature, AnHmacWithThePublicKeyIsRefused) {
  const std::string secret = jwk.dump();
  Json with_secret = jwk;
  with_secret["k"] = Encode(secret);
  std::string input = SignedPart({{"alg", "HS256"}, {"kid", "k"}});
  std::string mac(32, '\0');
  HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), Bytes(input), input.size(),
       Bytes(mac), nullptr);

  EXPECT_EQ(Verdict(with_secret, input + "." + Encode(mac)), kWrongSignature);
}

TEST(JwtKeys, AKeyWithNoAlgIsForRs256OrTheAlgorithmOfItsCurve) {
  for (const std::string algorithm : kAllAlgorithms) {
    const Signer& signer = SignerFor(algorithm);
    const bool is_default = algorithm == "RS256" || algorithm.front() == 'E';
    EXPECT_EQ(Verdict(signer.Jwk(), signer.Token(algorithm)), is_default ? "OK" : kWrongSignature)
        << algorithm;
  }
}

TEST(JwtKeys, ATokenWithNoKeyIdIsTriedWithEveryKey) {
  const Signer other("P-256");
  const Signer& signer = SignerFor("ES256");
  const std::string token = signer.Token("ES256", "");

  EXPECT_EQ(VerdictOfSet({other.Jwk(), SignerFor("RS256").Jwk(), signer.Jwk()}, token), "OK");
  EXPECT_EQ(Verdict(other.Jwk(), token), kUnknownKey);
}

TEST(JwtKeys, AnUnknownKeyIdIsNotFound) {
  const Signer& signer = SignerFor("ES256");

  EXPECT_EQ(Verdict(signer.Jwk(), signer.Token("ES256", "new")), kUnknownKey);
}

TEST(JwtKeys, AKeyInTheTokenOrInsideAnotherKeyIsNotUsed) {
  const Signer other("P-256");
  const std::string message = SignedPart({{"alg", "ES256"}, {"kid", "k"}, {"jwk", other.Jwk()}});
  const Json jwk = SignerFor("ES256").Jwk({{"keys", Json::array({other.Jwk()})}});

  EXPECT_EQ(Verdict(jwk, message + "." + Encode(other.Sign("ES256", message))), kWrongSignature);
}

TEST(JwtKeys, AWeakRsaKeyIsLeftOut) {
  for (const size_t bits : {1024, 2047}) {
    const Signer weak(bits);
    EXPECT_EQ(Verdict(weak.Jwk(), weak.Token("RS256")), kNoUsableKey) << bits;
  }
  for (const char* exponent : {"", "AA", "AQ", "AAAB"}) {
    EXPECT_EQ(Verdict(SignerFor("RS256").Jwk({{"e", exponent}}), ""), kNoUsableKey) << exponent;
  }
}

TEST(JwtKeys, AKeyForAnotherUseOrAlgorithmIsLeftOut) {
  for (const Json& jwk :
       {SignerFor("RS256").Jwk({{"use", "enc"}}), SignerFor("RS256").Jwk({{"alg", "RSA-OAEP"}}),
        SignerFor("RS256").Jwk({{"alg", "HS256"}}), SignerFor("RS256").Jwk({{"alg", "none"}}),
        SignerFor("ES256").Jwk({{"alg", "ES384"}}), SignerFor("EdDSA").Jwk({{"crv", "X25519"}}),
        Json{{"kty", "oct"}, {"k", Encode(std::string(32, 'k'))}}}) {
    EXPECT_EQ(Verdict(jwk, ""), kNoUsableKey) << jwk;
  }
}

TEST(JwtKeys, AMalformedKeyIsLeftOutAndLeavesNoOpenSslError) {
  const Signer& p256 = SignerFor("ES256");
  std::string x;
  ASSERT_TRUE(absl::WebSafeBase64Unescape(p256.Jwk()["x"].get<std::string>(), &x));

  for (const Json& jwk :
       {p256.Jwk({{"y", Encode(x)}}), p256.Jwk({{"x", Encode('\0' + x)}}),
        p256.Jwk({{"y", nullptr}}), SignerFor("RS256").Jwk({{"n", "!"}}),
        SignerFor("RS256").Jwk({{"n", 7}}), SignerFor("EdDSA").Jwk({{"x", "AQAB"}}), Json(7)}) {
    EXPECT_EQ(Verdict(jwk, ""), kNoUsableKey) << jwk;
    EXPECT_EQ(ERR_peek_error(), 0);
  }
}

TEST(JwtKeys, AKeyThatIsLeftOutDoesNotSpoilTheOthers) {
  const Signer& good = SignerFor("EdDSA");
  const Signer weak(1024);
  const std::vector<Json> keys = {weak.Jwk({{"kid", "weak"}}), good.Jwk()};

  EXPECT_EQ(VerdictOfSet(keys, good.Token("EdDSA")), "OK");
  EXPECT_EQ(VerdictOfSet(keys, weak.Token("RS256", "weak")), kUnknownKey);
}

TEST(JwtKeys, PaddingAndOtherMembersOfAKeyAreIgnored) {
  const Signer& signer = SignerFor("RS256");
  const std::string padded = signer.Jwk()["n"].get<std::string>() + "==";
  const Json jwk = signer.Jwk({{"n", padded}, {"key_ops", Json::array({"sign"})}, {"p", 7}});

  EXPECT_EQ(Verdict(jwk, signer.Token("RS256")), "OK");
}

TEST(JwtKeys, ADocumentWithNoListOfKeysIsNotAJwks) {
  for (const char* text : {"", "junk", "[]", "{}", R"({"keys": {}})"}) {
    EXPECT_THAT(KeySet::Parse(text).status().ToString(),
                StartsWith("INVALID_ARGUMENT: it is not a JWKS"));
  }
}

TEST(JwtForm, ATokenIsThreePartsInBase64Url) {
  for (const char* token : {"", "a.b", "e30.e30.e30.e30", "!.e30.e30", "e30.!.e30", "e30.e30.+/"}) {
    EXPECT_EQ(Jwt::Parse(token).status().ToString(),
              "UNAUTHENTICATED: the JWT is not three parts in base64url");
  }
}

TEST(JwtForm, TheHeaderMustNameAnAlgorithm) {
  for (const char* header : {"junk", "[]", "{}", R"({"alg": 7})"}) {
    EXPECT_EQ(Jwt::Parse(Encode(header) + ".e30.").status().ToString(),
              "UNAUTHENTICATED: the JWT has no header that names an algorithm");
  }
}

TEST(JwtForm, ACriticalExtensionIsRefused) {
  const std::string token = SignedPart({{"alg", "RS256"}, {"crit", Json::array({"x"})}}) + ".";

  EXPECT_EQ(Jwt::Parse(token).status().ToString(),
            "UNAUTHENTICATED: the JWT needs an extension (crit) that is not supported");
}

TEST(JwtForm, ASecondAlgInTheHeaderDoesNotChooseTheAlgorithm) {
  const Signer& signer = SignerFor("RS256");
  for (const char* header : {R"({"kid": "k", "alg": "RS512", "alg": "RS256"})",
                             R"({"kid": "k", "alg": "RS256", "alg": "RS512"})",
                             R"({"kid": "k", "alg": "RS256", "alg\u0000": "RS512"})"}) {
    const std::string message = Encode(header) + ".e30";
    EXPECT_EQ(Verdict(signer.Jwk(), message + "." + Encode(signer.Sign("RS512", message))),
              kWrongSignature);
  }
}

// Checks good claims after `changes`, in which a null removes a claim.
absl::StatusOr<Claims> ClaimsWith(const Json& changes, const std::string& user_claim = "sub") {
  Json claims = {{"iss", "idp"}, {"aud", "slipway"}, {"sub", "ana"}, {"exp", kNow + 1}};
  claims.merge_patch(changes);
  return CheckClaims(claims.dump(),
                     {.issuer = "idp", .audience = "slipway", .user_claim = user_claim},
                     absl::FromUnixSeconds(kNow));
}

// Empty if the claims are accepted with this value.
std::string Refusal(const std::string& claim, const Json& value) {
  const absl::Status status = ClaimsWith({{claim, value}}).status();
  EXPECT_TRUE(status.ok() || absl::IsUnauthenticated(status)) << status;
  return std::string(status.message());
}

TEST(JwtClaims, TheyGiveTheUserTheGroupsAndTheExpiry) {
  const auto claims = ClaimsWith({{"groups", Json::array({"staff", 7, "lab"})}});

  ASSERT_TRUE(claims.ok()) << claims.status();
  EXPECT_EQ(claims->user, "ana");
  EXPECT_THAT(claims->groups, ElementsAre("staff", "lab"));
  EXPECT_EQ(claims->expires, absl::FromUnixSeconds(kNow + 1));
}

TEST(JwtClaims, TheIssuerMustMatch) {
  for (const Json& issuer : {Json("other"), Json()}) {
    EXPECT_EQ(Refusal("iss", issuer), "the JWT has an issuer (iss) other than idp");
  }
}

TEST(JwtClaims, TheAudienceMustBeAmongThoseNamed) {
  EXPECT_THAT(Refusal("aud", Json::array({"other", "slipway"})), IsEmpty());
  for (const Json& audience : {Json("other"), Json(), Json{{"a", "slipway"}}}) {
    EXPECT_EQ(Refusal("aud", audience), "the JWT is not for the audience (aud) slipway");
  }
}

TEST(JwtClaims, AnExpiryIsRequiredAndHasNoLeeway) {
  EXPECT_EQ(Refusal("exp", nullptr), "the JWT has no expiry (exp)");
  EXPECT_EQ(Refusal("exp", "never"), "the JWT has no expiry (exp)");
  EXPECT_EQ(Refusal("exp", kNow), "the JWT has expired; get a new one");
}

TEST(JwtClaims, NotBeforeMayBeAMinuteAhead) {
  EXPECT_THAT(Refusal("nbf", kNow + 60), IsEmpty());
  EXPECT_EQ(Refusal("nbf", kNow + 61), "the JWT is not valid yet (nbf)");
  EXPECT_EQ(Refusal("nbf", "now"), "the JWT is not valid yet (nbf)");
}

TEST(JwtClaims, TheUserMustHaveAValidNameThatIsNotReserved) {
  EXPECT_THAT(Refusal("sub", nullptr), HasSubstr(R"(claim "sub" must be a name)"));
  EXPECT_THAT(Refusal("sub", "a\nb"), HasSubstr(R"(claim "sub" must be a name)"));
  EXPECT_THAT(Refusal("sub", "admin"), HasSubstr("reserves"));
}

TEST(JwtClaims, AnUnverifiedEmailDoesNotNameAUser) {
  const auto status_with = [](const Json& verified) {
    return ClaimsWith({{"email", "ana@example.com"}, {"email_verified", verified}}, "email")
        .status()
        .ToString();
  };

  for (const Json& verified : {Json(true), Json("true"), Json()}) {
    EXPECT_EQ(status_with(verified), "OK");
  }
  EXPECT_EQ(status_with(false), "UNAUTHENTICATED: the JWT has an email that is not verified");
}

}  // namespace
}  // namespace slipway::jwt_test
