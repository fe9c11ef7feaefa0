#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/pod_options.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"

namespace slipway::validator {
namespace {

using StringMap = google::protobuf::Map<std::string, std::string>;

constexpr size_t kMaxAnnotationBytes = 256 << 10;  // Kubernetes' own limit.

// Labels and annotations by which Slipway and the controllers find their pods. One that ends in
// "/" is a prefix.
constexpr std::array<absl::string_view, 6> kReservedKeys = {
    "slipway.io/", "batch.kubernetes.io/", "training.kubeflow.org/", "jobset.sigs.k8s.io/",
    "job-name",    "controller-uid"};

void CheckOwnKey(const std::string& key, const std::string& path, Report& report) {
  for (const absl::string_view reserved : kReservedKeys) {
    if (reserved.back() == '/' ? absl::StartsWith(key, reserved) : key == reserved) {
      report.Refuse(path,
                    absl::StrCat("is reserved: ", Quote(reserved),
                                 " is how pods are tied to their job; use a key of your own"));
    }
  }
  if (key == kKueueQueueLabel) {
    report.Refuse(path, "would queue each pod alone; write kubernetes.queueName");
  }
}

void CheckLabels(const StringMap& labels, const std::string& map_path, Report& report) {
  for (const auto& [key, value] : labels) {
    CheckName(NameKind::kLabelKey, key, Path(map_path, key), report);
    CheckName(NameKind::kLabelValue, value, Path(map_path, key), report);
  }
}

void CheckAnnotations(const StringMap& annotations, const std::string& map_path, Report& report) {
  size_t bytes = 0;
  for (const auto& [key, value] : annotations) {
    CheckName(NameKind::kLabelKey, key, Path(map_path, key), report);
    CheckOwnKey(key, Path(map_path, key), report);
    bytes += key.size() + value.size();
  }
  if (bytes > kMaxAnnotationBytes) {
    report.Refuse(map_path, OverLimit(bytes, "bytes", kMaxAnnotationBytes));
  }
}

void NormaliseToleration(v1::Toleration& toleration, const std::string& path, Report& report) {
  NormaliseChoice(*toleration.mutable_operator_(), {"Equal", "Exists"}, Path(path, "operator"),
                  report);
  NormaliseChoice(*toleration.mutable_effect(), {"NoSchedule", "PreferNoSchedule", "NoExecute"},
                  Path(path, "effect"), report);
  CheckNameIfSet(NameKind::kLabelKey, toleration.key(), Path(path, "key"), report);
  CheckName(NameKind::kLabelValue, toleration.value(), Path(path, "value"), report);
  const bool is_exists = toleration.operator_() == "Exists";
  if (toleration.key().empty() && !is_exists) {
    report.Refuse(Path(path, "key"),
                  "is missing; name the taint, or write operator: Exists to tolerate them all");
  }
  if (is_exists && !toleration.value().empty()) {
    report.Refuse(Path(path, "value"), "is given with Exists; remove it, or write operator: Equal");
  }
  if (toleration.has_toleration_seconds() && toleration.effect() != "NoExecute") {
    report.Refuse(Path(path, "tolerationSeconds"),
                  "needs effect: NoExecute; add that, or remove it");
  }
}

}  // namespace

void NormaliseChoice(std::string& word, absl::Span<const absl::string_view> choices,
                     const std::string& path, Report& report) {
  if (word.empty()) return;
  for (const absl::string_view choice : choices) {
    if (absl::EqualsIgnoreCase(word, choice)) {
      word = std::string(choice);
      return;
    }
  }
  report.Refuse(path, absl::StrCat(Quote(word), " is not known; ", Suggest(word, choices)));
}

void NormaliseKubernetes(v1::KubernetesOptions& options, const std::string& path, Report& report) {
  CheckLabels(options.node_selector(), Path(path, "nodeSelector"), report);
  CheckLabels(options.labels(), Path(path, "labels"), report);
  for (const auto& [key, value] : options.labels()) {
    CheckOwnKey(key, Path(Path(path, "labels"), key), report);
  }
  CheckAnnotations(options.annotations(), Path(path, "annotations"), report);
  for (int i = 0; i < options.tolerations_size(); ++i) {
    NormaliseToleration(*options.mutable_tolerations(i), Path(Path(path, "tolerations"), i),
                        report);
  }
  for (int i = 0; i < options.image_pull_secrets_size(); ++i) {
    CheckName(NameKind::kDnsSubdomain, options.image_pull_secrets(i),
              Path(Path(path, "imagePullSecrets"), i), report);
  }
  CheckNameIfSet(NameKind::kDnsSubdomain, options.priority_class_name(),
                 Path(path, "priorityClassName"), report);
  CheckNameIfSet(NameKind::kDnsSubdomain, options.service_account_name(),
                 Path(path, "serviceAccountName"), report);
  // It names an object, and is the value of a label.
  if (const std::string& queue = options.queue_name(); !queue.empty()) {
    const bool is_name = IsName(NameKind::kDnsSubdomain, queue);
    CheckName(is_name ? NameKind::kLabelValue : NameKind::kDnsSubdomain, queue,
              Path(path, "queueName"), report);
  }
  NormaliseChoice(*options.mutable_image_pull_policy(), {"Always", "IfNotPresent", "Never"},
                  Path(path, "imagePullPolicy"), report);
  if (options.has_affinity())
    NormaliseAffinity(*options.mutable_affinity(), Path(path, "affinity"), report);
  if (const std::string& directory = options.working_dir();
      !directory.empty() && directory[0] != '/') {
    report.Refuse(Path(path, "workingDir"), Quote(directory) + " is relative; begin it with /");
  }
  if (options.shm_size().empty()) return;
  if (const std::string problem = ByteQuantityProblem(options.shm_size()); !problem.empty()) {
    report.Refuse(Path(path, "shmSize"), absl::StrCat(Quote(options.shm_size()), " ", problem));
  }
}

}  // namespace slipway::validator
