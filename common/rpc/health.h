#pragma once

namespace slipway {

// The name under which a server's gRPC health service says whether its disks have room. The server
// as a whole goes on serving without, or nobody could reach it to make room.
inline constexpr char kDiskHealth[] = "slipway.Disk";

}  // namespace slipway
