#include "common/spec/credentials.h"

namespace slipway {

v1::GitSource TakeCredentials(v1::ExperimentSpec& spec) {
  v1::GitSource taken;
  if (!HasCredentials(spec.code().git())) return taken;
  v1::GitSource& git = *spec.mutable_code()->mutable_git();
  taken.set_url(git.url());
  taken.mutable_username()->swap(*git.mutable_username());
  taken.mutable_password()->swap(*git.mutable_password());
  taken.mutable_ssh_key()->swap(*git.mutable_ssh_key());
  return taken;
}

bool HasCredentials(const v1::GitSource& git) {
  return !git.username().empty() || !git.password().empty() || !git.ssh_key().empty();
}

void RestoreCredentials(const v1::GitSource& credentials, v1::ExperimentSpec& spec) {
  const v1::GitSource& git = spec.code().git();
  if (HasCredentials(credentials) && git.url() == credentials.url() && !HasCredentials(git)) {
    spec.mutable_code()->mutable_git()->MergeFrom(credentials);
  }
}

}  // namespace slipway
