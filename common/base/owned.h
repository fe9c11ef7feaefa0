#pragma once

#include <memory>

namespace slipway {

template <auto Free>
struct FreeWith {
  void operator()(auto* object) const { Free(object); }
};

// An object of a C library, such as Owned<BIO, BIO_free>.
template <typename Object, auto Free>
using Owned = std::unique_ptr<Object, FreeWith<Free>>;

}  // namespace slipway
