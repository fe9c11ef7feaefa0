#include "services/experiment/store/keyring.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/owned.h"
#include "common/base/status_macros.h"
#include "common/spec/credentials.h"

namespace slipway::experiment {
namespace {

// A sealed value is its nonce, its tag and its ciphertext. This and the purposes are stored
// formats.
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;
constexpr int kSealBytes = kNonceBytes + kTagBytes;
constexpr char kEnvironmentPurpose[] = "the environment that it was submitted with";
constexpr char kCredentialsPurpose[] = "its git credentials";

const unsigned char* Unsigned(absl::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

// Encrypts or decrypts in place what follows the nonce and the tag of `bytes`.
bool RunCipher(const unsigned char* key, absl::string_view purpose, bool encrypts,
               std::string& bytes) {
  auto* nonce = reinterpret_cast<unsigned char*>(bytes.data());
  unsigned char* tag = nonce + kNonceBytes;
  unsigned char* text = nonce + kSealBytes;
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> owned(EVP_CIPHER_CTX_new());
  EVP_CIPHER_CTX* cipher = owned.get();
  int length = 0;
  return (!encrypts || RAND_bytes(nonce, kNonceBytes) == 1) &&
         EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nullptr, key, nonce, encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher, nullptr, &length, Unsigned(purpose),
                          static_cast<int>(purpose.size())) == 1 &&
         EVP_CipherUpdate(cipher, text, &length, text,
                          static_cast<int>(bytes.size()) - kSealBytes) == 1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag) == 1) &&
         EVP_CipherFinal_ex(cipher, text + length, &length) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
}

absl::Status MergeSealed(const Keyring& keyring, absl::string_view purpose,
                         const std::string& sealed, google::protobuf::Message& message) {
  ASSIGN_OR_RETURN(const std::string plain, keyring.Open(purpose, sealed));
  if (message.MergeFromString(plain)) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(purpose, " cannot be read"));
}

}  // namespace

Keyring::Keyring(const std::vector<std::string>& words) {
  constexpr absl::string_view kUse = "slipway store key";
  for (const std::string& word : words) {
    HMAC(EVP_sha256(), word.data(), static_cast<int>(word.size()), Unsigned(kUse), kUse.size(),
         keys_.emplace_back().data(), nullptr);
  }
}

std::string Keyring::Seal(absl::string_view purpose, absl::string_view plain) const {
  std::string sealed = absl::StrCat(std::string(kSealBytes, '\0'), plain);
  if (!RunCipher(keys_.front().data(), purpose, /*encrypts=*/true, sealed)) {
    log::Error("OpenSSL cannot encrypt");
    std::abort();
  }
  return sealed;
}

absl::StatusOr<std::string> Keyring::Open(absl::string_view purpose,
                                          absl::string_view sealed) const {
  for (const Key& key : keys_) {
    std::string bytes(sealed);
    if (bytes.size() >= kSealBytes && RunCipher(key.data(), purpose, /*encrypts=*/false, bytes)) {
      return bytes.substr(kSealBytes);
    }
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the server cannot decrypt ", purpose,
                   "; its admin must add the key, or root token, that it had then to --key-file"));
}

bool SealRecord(const Keyring& keyring, Record& record) {
  const bool has_environment = !record.launch_context().environment().empty();
  if (has_environment) {
    v1::LaunchContext context;
    context.mutable_environment()->Swap(record.mutable_launch_context()->mutable_environment());
    record.set_sealed_environment(keyring.Seal(kEnvironmentPurpose, context.SerializeAsString()));
  }
  if (!HasCredentials(record.git_credentials())) return has_environment;
  record.set_sealed_git_credentials(
      keyring.Seal(kCredentialsPurpose, record.git_credentials().SerializeAsString()));
  record.clear_git_credentials();
  return true;
}

absl::Status UnsealRecord(const Keyring& keyring, Record& record) {
  if (!record.sealed_environment().empty() && record.launch_context().environment().empty()) {
    RETURN_IF_ERROR(MergeSealed(keyring, kEnvironmentPurpose, record.sealed_environment(),
                                *record.mutable_launch_context()));
  }
  if (record.sealed_git_credentials().empty() || HasCredentials(record.git_credentials())) {
    return absl::OkStatus();
  }
  return MergeSealed(keyring, kCredentialsPurpose, record.sealed_git_credentials(),
                     *record.mutable_git_credentials());
}

}  // namespace slipway::experiment
