#include "services/submitter/provisioning/confinement.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/str_cat.h"
#include "common/auth/authenticator.h"
#include "common/base/text.h"

namespace slipway::submitter::provisioning {
namespace {

// Whoever holds the root token owns the server, and has nothing to gain.
bool IsTenants(const internal::v1::AttemptPlan& plan) {
  return plan.has_other_author() || (!plan.owner().empty() && plan.owner() != kRootUser);
}

Access::Mode ModeOf(bool read_only) {
  return read_only ? Access::Mode::kRead : Access::Mode::kWrite;
}

void GrantStorage(const Layout& layout, Confinement& confinement) {
  // Whole areas, since a job could put a link in place of any path below one.
  std::map<std::string, bool> is_read_only;
  for (const Directory& directory : layout.directories) {
    is_read_only.try_emplace(directory.area, true).first->second &= directory.read_only;
  }
  for (const auto& [area, read_only] : is_read_only) {
    confinement.own.push_back(
        {absl::StrCat(layout.storage->local_path, "/", area), ModeOf(read_only)});
  }
  const auto needs_narrowing = [&](const Directory& directory) {
    return directory.read_only && !is_read_only[directory.area];
  };
  if (std::ranges::none_of(layout.directories, needs_narrowing)) return;
  for (const Directory& directory : layout.directories) {
    confinement.narrowed.push_back({layout.LocalPathOf(directory), ModeOf(directory.read_only)});
  }
}

Findings CheckWorkingDirectory(Job& job) {
  v1::LaunchContext& context = *job.plan.mutable_launch_context();
  const std::string& directory = context.working_directory();
  const auto holds = [&directory](const Access& access) {
    return IsWithin(directory, access.path);
  };
  Findings findings;
  if (directory.empty() || job.confinement->sandbox->Shares(directory) ||
      std::ranges::any_of(job.confinement->own, holds)) {
    return findings;
  }
  const bool optional = context.working_directory_optional();
  (optional ? findings.warnings : findings.violations)
      .Add(MakeViolation(
          "launchContext.workingDirectory",
          absl::StrCat("\"", Abridge(directory, 300), "\" is out of a confined job's reach",
                       optional ? ", so the job starts in a directory of its own" : "",
                       "; send the files with --code, or have the admin share it with "
                       "--confined-read-only or --confined-writable")));
  if (optional) context.clear_working_directory();
  return findings;
}

bool Overlaps(const v1::PodVolume& volume, const Storage& storage) {
  const auto shares_files = [&storage](const std::string& path) {
    return IsWithin(path, storage.path) ||
           IsWithin(storage.path, std::filesystem::path(path).lexically_normal());
  };
  switch (storage.kind) {
    case Volume::Kind::kClaim:
      return volume.persistent_volume_claim().claim_name() == storage.source;
    case Volume::Kind::kNfs:
      // A server has many names.
      return volume.has_nfs() && shares_files(volume.nfs().path());
    default:
      return volume.has_host_path() && shares_files(volume.host_path().path());
  }
}

}  // namespace

Findings Confine(const TargetConfig& config, const Layout& layout, Job& job) {
  if (config.sandbox == nullptr || !IsTenants(job.plan)) return {};
  job.confinement = {config.sandbox, {{job.own_directory, Access::Mode::kWrite}}};
  if (layout.storage != &config.own_storage) GrantStorage(layout, *job.confinement);
  return CheckWorkingDirectory(job);
}

Violations CheckOwnVolumes(const TargetConfig& config, const Job& job) {
  Violations violations;
  const auto check = [&](const v1::KubernetesOptions& options, const std::string& owner) {
    for (int i = 0; i < options.volumes_size(); ++i) {
      for (const Storage& storage : config.storages) {
        if (!Overlaps(options.volumes(i), storage)) continue;
        violations.Add(MakeViolation(
            absl::StrCat(owner, ".volumes[", i, "]"),
            absl::StrCat(
                "is the storage \"", storage.name,
                "\", which holds other users' files; ask for your part of it with `storage`")));
      }
    }
  };
  const v1::ExperimentSpec& spec = job.plan.spec();
  check(spec.kubernetes(), "kubernetes");
  for (const Role& role : job.group.roles) {
    check(spec.spec().at(role.name).kubernetes(), absl::StrCat("spec.", role.name, ".kubernetes"));
  }
  return violations;
}

Violations CheckSandbox(const Job& job) {
  Violations violations;
  const absl::Status works = job.confinement ? job.confinement->sandbox->Probe() : absl::OkStatus();
  if (works.ok()) return violations;
  violations.Add(MakeViolation(
      "meta.target",
      absl::StrCat(
          "this target must confine users' jobs, and cannot: ", Abridge(works.message(), 300),
          ". Its admin can install bubblewrap and allow user namespaces, or declare the "
          "users trusted with --trust-users")));
  return violations;
}

}  // namespace slipway::submitter::provisioning
