#include "services/submitter/supervisor/descriptor_passing.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace slipway::submitter {
namespace {

struct ControlBuffer {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(SocketMessage::kMaxDescriptors * sizeof(int))> bytes;
};

}  // namespace

bool SendMessage(int socket, absl::string_view bytes, const std::vector<int>& descriptors) {
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  ControlBuffer control = {};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (const size_t size = descriptors.size() * sizeof(int); size > 0) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(size);
    cmsghdr* const header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(size);
    std::memcpy(CMSG_DATA(header), descriptors.data(), size);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) >= 0;
}

std::optional<SocketMessage> ReceiveMessage(int socket) {
  SocketMessage received{.bytes = std::string(SocketMessage::kMaxBytes, '\0')};
  iovec data{received.bytes.data(), received.bytes.size()};
  ControlBuffer control = {};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.bytes.data(),
                 .msg_controllen = control.bytes.size()};
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  if (size <= 0) return std::nullopt;
  received.bytes.resize(size);
  if (const cmsghdr* const header = CMSG_FIRSTHDR(&message)) {
    for (size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
      int descriptor = -1;
      std::memcpy(&descriptor, CMSG_DATA(header) + offset, sizeof descriptor);
      received.descriptors.emplace_back(descriptor);
    }
  }
  return received;
}

}  // namespace slipway::submitter
