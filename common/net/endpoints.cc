#include "common/net/endpoints.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway {

std::string EndpointsPath(const std::string& data_dir, const std::string& program) {
  return absl::StrCat(data_dir, "/", program, ".json");
}

absl::StatusOr<FileDescriptor> PublishEndpoints(const std::string& path,
                                                const Endpoints& endpoints) {
  nlohmann::json json = endpoints.addresses;
  json["pid"] = endpoints.pid;
  // On a full disk, the room of an earlier server's file is all that there is.
  if (!FindLiveEndpoints(path)) std::remove(path.c_str());
  std::string draft = path + ".XXXXXX";
  FileDescriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid() || flock(file.get(), LOCK_EX) != 0) return FileError("create", path);
  RETURN_IF_ERROR(WriteAll(file.get(), json.dump() + "\n"));
  if (std::rename(draft.c_str(), path.c_str()) != 0) return FileError("create", path);
  return file;
}

std::optional<Endpoints> FindLiveEndpoints(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid() || flock(file.get(), LOCK_SH | LOCK_NB) == 0) return std::nullopt;
  const auto json = nlohmann::json::parse(ReadFile(path).value_or(""), nullptr, false);
  if (!json.is_object()) return std::nullopt;
  Endpoints endpoints;
  for (const auto& [key, value] : json.items()) {
    if (value.is_string()) endpoints.addresses[key] = value.get<std::string>();
    if (key == "pid" && value.is_number()) endpoints.pid = value.get<int>();
  }
  return endpoints;
}

}  // namespace slipway
