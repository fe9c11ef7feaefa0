#include "services/submitter/provisioning/target_config.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/yaml/parse.h"

namespace slipway::submitter::provisioning {
namespace {

using Fields = std::map<std::string, std::string>;

// A YAML mapping of words. With no `keys`, any key is allowed.
absl::StatusOr<Fields> ReadMapping(const std::string& text, const std::vector<std::string>& keys) {
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Load(ToUtf8(text)));
  if (!root.is_map()) return absl::InvalidArgumentError("write a YAML mapping, {key: value, ...}");
  Fields fields;
  for (const yaml::Node& entry : root.children) {
    const std::string& key = entry.key;
    if (!keys.empty() && std::ranges::count(keys, key) == 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("there is no key \"", key, "\"; the keys are ", absl::StrJoin(keys, ", ")));
    }
    if (!entry.is_scalar()) return absl::InvalidArgumentError(key + " must be one value");
    fields[key] = entry.text;
  }
  return fields;
}

absl::Status RequireNewName(const std::string& name, const auto& others) {
  const auto same = [&name](const auto& other) { return other.name() == name; };
  if (!name.empty() && std::ranges::none_of(others, same)) return absl::OkStatus();
  return absl::InvalidArgumentError("it needs a name that no other has");
}

// Returns the key that gives the kind.
absl::StatusOr<std::string> ReadLocation(Fields& fields, Storage& storage) {
  if (fields.count("host") + fields.count("nfs") + fields.count("pvc") != 1) {
    return absl::InvalidArgumentError("give one of host: DIR, nfs: SERVER:/PATH and pvc: CLAIM");
  }
  if (fields.contains("pvc")) {
    storage.kind = Volume::Kind::kClaim;
    storage.source = fields["pvc"];
    return "pvc";
  }
  if (fields.contains("host")) {
    storage.path = fields["host"];
    if (absl::StartsWith(storage.path, "/")) return "host";
    return absl::InvalidArgumentError("host must be an absolute path");
  }
  const size_t colon = fields["nfs"].find(":/");
  if (colon == 0 || colon == std::string::npos) {
    return absl::InvalidArgumentError("nfs must be SERVER:/PATH");
  }
  storage.kind = Volume::Kind::kNfs;
  storage.source = fields["nfs"].substr(0, colon);
  storage.path = fields["nfs"].substr(colon + 1);
  return "nfs";
}

absl::Status AddStorage(Fields fields, TargetConfig& config) {
  Storage storage{.name = fields["name"], .local_path = fields["localPath"]};
  RETURN_IF_ERROR(RequireNewName(storage.name, config.description.storages()));
  ASSIGN_OR_RETURN(const std::string kind, ReadLocation(fields, storage));
  if (fields.contains("dataWritable")) {
    const std::optional<bool> writable = yaml::Node::Scalar(fields["dataWritable"]).AsBool();
    if (!writable) return absl::InvalidArgumentError("dataWritable must be true or false");
    storage.data_writable = *writable;
  }
  if (!config.mounts_volumes && storage.local_path.empty()) {
    if (kind != "host") {
      return absl::InvalidArgumentError(absl::StrCat(
          "the ", config.description.backend(), " backend needs localPath, where it is mounted"));
    }
    storage.local_path = storage.path;
  }
  if (std::error_code error;
      !storage.local_path.empty() && (!absl::StartsWith(storage.local_path, "/") ||
                                      !std::filesystem::is_directory(storage.local_path, error))) {
    return absl::InvalidArgumentError(
        absl::StrCat(storage.local_path, " is not the absolute path of a directory here"));
  }
  v1::Storage& described = *config.description.add_storages();
  described.set_name(storage.name);
  described.set_kind(kind);
  described.set_description(fields["description"]);
  config.storages.push_back(std::move(storage));
  return absl::OkStatus();
}

absl::Status AddStorageRoot(const std::string& root, TargetConfig& config) {
  std::error_code error;
  std::filesystem::create_directories(root, error);
  if (error) return absl::InvalidArgumentError(error.message());
  const std::string path = std::filesystem::canonical(root, error);
  return AddStorage({{"name", "default"}, {"host", path}, {"localPath", path}}, config);
}

absl::Status AddListedStorage(const std::string& text, TargetConfig& config) {
  ASSIGN_OR_RETURN(Fields fields, ReadMapping(text, {"name", "description", "host", "nfs", "pvc",
                                                     "localPath", "dataWritable"}));
  return AddStorage(std::move(fields), config);
}

absl::Status AddPreset(const std::string& text, TargetConfig& config) {
  ASSIGN_OR_RETURN(Fields fields, ReadMapping(text, {"name", "title", "resources"}));
  RETURN_IF_ERROR(RequireNewName(fields["name"], config.description.presets()));
  ASSIGN_OR_RETURN(const Resources resources,
                   Resources::Parse(absl::StrReplaceAll(fields["resources"], {{" ", ""}})));
  v1::ResourcePreset& preset = *config.description.add_presets();
  preset.set_name(fields["name"]);
  preset.set_title(fields["title"].empty() ? fields["name"] : fields["title"]);
  preset.set_resources(resources.ToString());
  return absl::OkStatus();
}

absl::Status AddDefaultImages(const std::string& text, TargetConfig& config) {
  ASSIGN_OR_RETURN(const Fields fields, ReadMapping(text, {}));
  for (const auto& [name, image] : fields) {
    const Framework* framework = FindFramework(name);
    if (framework == nullptr) {
      return absl::InvalidArgumentError(absl::StrCat("\"", name, "\" is not a framework"));
    }
    (*config.description.mutable_default_images())[std::string(framework->name)] = image;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Sandbox>> MakeSandbox(const Options& options,
                                                           const std::vector<Storage>& storages) {
  std::vector<Access> shared;
  const auto share = [&shared](const char* flag, const std::vector<std::string>& paths,
                               Access::Mode mode) {
    for (const std::string& path : paths) {
      std::error_code error;
      const std::filesystem::path real = std::filesystem::canonical(path, error);
      if (!absl::StartsWith(path, "/") || error || real == "/") {
        return absl::InvalidArgumentError(absl::StrCat(
            flag, ": \"", path, "\" must be the absolute path of a directory below / that exists"));
      }
      // With no slash at its end.
      shared.push_back({(std::filesystem::path(path) / "").lexically_normal().parent_path(), mode});
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(share("--confined-read-only", options.read_only_paths, Access::Mode::kRead));
  RETURN_IF_ERROR(share("--confined-writable", options.writable_paths, Access::Mode::kWrite));
  std::vector<std::string> roots;
  for (const Storage& storage : storages) {
    std::error_code error;
    roots.push_back(std::filesystem::canonical(storage.local_path, error));
  }
  return std::make_shared<const Sandbox>(std::move(shared), options.private_paths,
                                         std::move(roots));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const TargetConfig>> TargetConfig::Load(
    const std::string& backend, const Capabilities& capabilities, const Options& options,
    const std::string& backend_directory) {
  auto config = std::make_shared<TargetConfig>();
  config->description.set_backend(backend);
  config->mounts_volumes = capabilities.mounts_volumes;
  config->own_storage.local_path = backend_directory;
  const auto add = [&config](const char* flag, const std::string& text, const auto& step) {
    absl::Status status = text.empty() ? absl::OkStatus() : step(text, *config);
    if (status.ok()) return status;
    return absl::InvalidArgumentError(absl::StrCat(flag, ": ", text, ": ", status.message()));
  };
  RETURN_IF_ERROR(add("--storage-root", options.storage_root, AddStorageRoot));
  for (const std::string& text : options.storages) {
    RETURN_IF_ERROR(add("--storages", text, AddListedStorage));
  }
  if (!config->mounts_volumes && config->storages.empty()) {
    RETURN_IF_ERROR(add("--default-storage-root", options.default_storage_root, AddStorageRoot));
  }
  for (const std::string& text : options.presets) {
    RETURN_IF_ERROR(add("--presets", text, AddPreset));
  }
  RETURN_IF_ERROR(add("--default-images", options.default_images, AddDefaultImages));
  if (!capabilities.isolates_tenants && !options.trust_users) {
    ASSIGN_OR_RETURN(config->sandbox, MakeSandbox(options, config->storages));
  }
  return config;
}

}  // namespace slipway::submitter::provisioning
