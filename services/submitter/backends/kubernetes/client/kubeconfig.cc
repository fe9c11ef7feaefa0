#include "services/submitter/backends/kubernetes/client/kubeconfig.h"

#include <curl/curl.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {
namespace {

namespace fs = std::filesystem;

constexpr char kServiceAccountMount[] = "/var/run/secrets/kubernetes.io/serviceaccount";

// A file, or one cluster, user or context of it.
struct Section {
  Json fields;
  // Where relative paths start.
  fs::path directory;
};

template <typename... Parts>
absl::Status BadConfig(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("kubeconfig: ", parts...));
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The first definition wins.
absl::StatusOr<Section> Find(const std::vector<Section>& files, const std::string& kind,
                             const std::string& name) {
  for (const Section& file : files) {
    for (const Json& entry : Field(file.fields, {(kind + "s").c_str()})) {
      if (Text(entry, {"name"}) == name) {
        return Section{Field(entry, {kind.c_str()}), file.directory};
      }
    }
  }
  return BadConfig("there is no ", kind, " named \"", name, "\"");
}

// `key` names a file, and `key`-data, which wins, holds the same in base64.
absl::StatusOr<Material> ReadPem(const Section& section, const std::string& key) {
  Material material;
  if (!absl::Base64Unescape(Text(section.fields, {(key + "-data").c_str()}), &material.data)) {
    return BadConfig(key, "-data is not base64");
  }
  const std::string& path = Text(section.fields, {key.c_str()});
  if (material.data.empty() && !path.empty()) material.path = section.directory / path;
  return material;
}

absl::Status ReadServer(const Json& cluster, ClusterAccess& access) {
  const std::string& server = Text(cluster, {"server"});
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, server.c_str(), CURLU_DEFAULT_SCHEME) != CURLUE_OK) {
    return BadConfig("server \"", server, "\" is not a URL such as https://host:6443");
  }
  const auto part = [&url](CURLUPart which, unsigned flags = 0) {
    char* text = nullptr;
    curl_url_get(url.get(), which, &text, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
    return std::string(text == nullptr ? "" : text);
  };
  const std::string host = part(CURLUPART_HOST);
  const bool loopback = host == "localhost" || host == "127.0.0.1" || host == "[::1]";
  if (part(CURLUPART_SCHEME) != "https" && !(part(CURLUPART_SCHEME) == "http" && loopback)) {
    return BadConfig("server \"", server, "\" must use https; http is for loopback only");
  }
  if (const std::string& name = Text(cluster, {"tls-server-name"}); !name.empty()) {
    access.connect_to = absl::StrCat("::", host, ":", part(CURLUPART_PORT, CURLU_DEFAULT_PORT));
    if (curl_url_set(url.get(), CURLUPART_HOST, name.c_str(), 0) != CURLUE_OK) {
      return BadConfig("tls-server-name \"", name, "\" is not a host name");
    }
  }
  access.server = std::string(absl::StripSuffix(part(CURLUPART_URL), "/"));
  access.proxy = Text(cluster, {"proxy-url"});
  // kubectl has such a proxy resolve names, which libcurl spells with an h.
  if (access.proxy.starts_with("socks5:")) access.proxy.insert(access.proxy.find(':'), "h");
  access.skip_verification = IsTrue(cluster, {"insecure-skip-tls-verify"});
  return absl::OkStatus();
}

absl::StatusOr<Json> DescribeCluster(const Json& cluster, const Material& authority) {
  ASSIGN_OR_RETURN(const std::string pem, authority.Read());
  Json description = {{"certificate-authority-data", absl::Base64Escape(pem)}};
  for (const char* key : {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
    if (cluster.contains(key)) description[key] = cluster[key];
  }
  for (const Json& extension : Field(cluster, {"extensions"})) {
    if (Text(extension, {"name"}) == "client.authentication.k8s.io/exec") {
      description["config"] = Field(extension, {"extension"});
    }
  }
  return description;
}

absl::StatusOr<ExecPlugin> ReadExec(const Section& user, const Json& cluster,
                                    const Material& authority) {
  const Json& exec = Field(user.fields, {"exec"});
  const std::string& command = Text(exec, {"command"});
  if (command.empty()) return BadConfig("exec.command is missing");
  if (Text(exec, {"interactiveMode"}) == "Always") {
    return BadConfig("exec.interactiveMode is Always, but a server has no terminal");
  }
  ExecPlugin plugin{.install_hint = Text(exec, {"installHint"})};
  // A bare name is looked for in PATH.
  plugin.argv = {absl::StrContains(command, '/') ? (user.directory / command).string() : command};
  for (const Json& argument : Field(exec, {"args"})) {
    if (!argument.is_string()) return BadConfig("exec.args: put ", argument.dump(), " in quotes");
    plugin.argv.push_back(argument.get<std::string>());
  }
  for (const Json& variable : Field(exec, {"env"})) {
    plugin.variables[Text(variable, {"name"})] = Text(variable, {"value"});
  }
  Json input = {{"apiVersion", Text(exec, {"apiVersion"})},
                {"kind", "ExecCredential"},
                {"spec", {{"interactive", false}}}};
  if (IsTrue(exec, {"provideClusterInfo"})) {
    ASSIGN_OR_RETURN(input["spec"]["cluster"], DescribeCluster(cluster, authority));
  }
  plugin.variables["KUBERNETES_EXEC_INFO"] = Serialize(input);
  return plugin;
}

absl::Status ReadUser(const Section& user, const Json& cluster, ClusterAccess& access) {
  for (const char* key : {"auth-provider", "username", "as", "as-groups"}) {
    if (!Field(user.fields, {key}).empty()) {
      return BadConfig("a user with `", key,
                       "` is not supported; use a token, a client certificate or an exec plugin");
    }
  }
  access.token.data = Text(user.fields, {"token"});
  if (const std::string& file = Text(user.fields, {"tokenFile"}); !file.empty()) {
    access.token.path = user.directory / file;
  }
  ASSIGN_OR_RETURN(access.client_certificate, ReadPem(user, "client-certificate"));
  ASSIGN_OR_RETURN(access.client_key, ReadPem(user, "client-key"));
  if (!Field(user.fields, {"exec"}).is_null()) {
    ASSIGN_OR_RETURN(access.exec, ReadExec(user, cluster, access.authority));
  }
  return absl::OkStatus();
}

absl::StatusOr<ClusterAccess> LoadFiles(const std::vector<std::string>& paths,
                                        std::string context_name) {
  std::vector<Section> files;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    absl::StatusOr<Json> fields = ParseYaml(text);
    if (!fields.ok()) return BadConfig(path, ": ", fields.status().message());
    if (context_name.empty()) context_name = Text(*fields, {"current-context"});
    std::error_code error;
    files.push_back({*std::move(fields), fs::absolute(path, error).parent_path()});
  }
  if (context_name.empty()) return BadConfig("there is no current-context; use --kube-context");
  ASSIGN_OR_RETURN(const Section context, Find(files, "context", context_name));
  ASSIGN_OR_RETURN(const Section cluster,
                   Find(files, "cluster", Text(context.fields, {"cluster"})));

  ClusterAccess access;
  RETURN_IF_ERROR(ReadServer(cluster.fields, access));
  ASSIGN_OR_RETURN(access.authority, ReadPem(cluster, "certificate-authority"));
  if (const std::string& name = Text(context.fields, {"user"}); !name.empty()) {
    ASSIGN_OR_RETURN(const Section user, Find(files, "user", name));
    RETURN_IF_ERROR(ReadUser(user, cluster.fields, access));
  }
  if (const std::string& name = Text(context.fields, {"namespace"}); !name.empty()) {
    access.default_namespace = name;
  }
  return access;
}

}  // namespace

absl::StatusOr<std::string> Material::Read() const {
  if (path.empty()) return data;
  return ReadFile(path);
}

absl::StatusOr<ClusterAccess> LoadClusterAccess(const std::string& path,
                                                const std::string& context) {
  if (!path.empty()) return LoadFiles({path}, context);

  const auto missing = [](const std::string& file) {
    std::error_code error;
    return !fs::exists(file, error);
  };
  if (const std::string listed = Variable("KUBECONFIG"); !listed.empty()) {
    std::vector<std::string> paths = absl::StrSplit(listed, ':');
    std::erase_if(paths, missing);
    if (paths.empty()) return BadConfig("no file of KUBECONFIG=", listed, " exists");
    return LoadFiles(paths, context);
  }
  const std::string host = Variable("KUBERNETES_SERVICE_HOST");
  if (!host.empty() && context.empty() && !missing(kServiceAccountMount)) {
    return InClusterAccess(host, Variable("KUBERNETES_SERVICE_PORT"), kServiceAccountMount);
  }
  const std::string usual = Variable("HOME") + "/.kube/config";
  if (missing(usual)) return BadConfig("there is no ", usual, "; name one with --kubeconfig");
  return LoadFiles({usual}, context);
}

absl::StatusOr<ClusterAccess> InClusterAccess(const std::string& host, const std::string& port,
                                              const std::string& directory) {
  ASSIGN_OR_RETURN(const std::string own_namespace, ReadFile(directory + "/namespace"));
  const bool ipv6 = absl::StrContains(host, ':');
  return ClusterAccess{
      .server = absl::StrCat("https://", ipv6 ? "[" + host + "]" : host, ":", port),
      .authority = {.path = directory + "/ca.crt"},
      .token = {.path = directory + "/token"},
      .default_namespace = std::string(absl::StripAsciiWhitespace(own_namespace)),
  };
}

}  // namespace slipway::submitter::kubernetes
