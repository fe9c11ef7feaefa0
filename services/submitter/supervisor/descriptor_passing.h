#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/base/file_descriptor.h"

// Messages that carry descriptors, over a Unix socket of type SOCK_SEQPACKET.
namespace slipway::submitter {

struct SocketMessage {
  static constexpr size_t kMaxBytes = 1024;
  static constexpr size_t kMaxDescriptors = 3;

  std::string bytes;
  std::vector<FileDescriptor> descriptors;
};

// `bytes` is not empty. Sets errno if it fails.
bool SendMessage(int socket, absl::string_view bytes, const std::vector<int>& descriptors);

// Waits for one, and cuts it to the limits above. Nothing once the other end is closed.
std::optional<SocketMessage> ReceiveMessage(int socket);

}  // namespace slipway::submitter
