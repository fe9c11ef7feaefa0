#pragma once

#include "slipway/v1/spec.pb.h"

// The write-only fields of a spec, as a GitSource that holds them and their address.
namespace slipway {

v1::GitSource TakeCredentials(v1::ExperimentSpec& spec);

bool HasCredentials(const v1::GitSource& git);

// Puts them back, unless the spec now names another address or has its own.
void RestoreCredentials(const v1::GitSource& credentials, v1::ExperimentSpec& spec);

}  // namespace slipway
