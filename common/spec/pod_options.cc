#include "common/spec/pod_options.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>

namespace slipway {
namespace {

// Removes those of `shared` that have the key of one in `own`.
template <typename List, typename Key>
void RemoveReplaced(List& shared, const List& own, Key key) {
  const auto is_replaced = [&](const auto& one) {
    return std::ranges::count(own, std::invoke(key, one), key) > 0;
  };
  shared.erase(std::remove_if(shared.begin(), shared.end(), is_replaced), shared.end());
}

}  // namespace

v1::KubernetesOptions PodOptionsOf(const v1::ExperimentSpec& spec, const v1::TaskSpec& task) {
  v1::KubernetesOptions options = spec.kubernetes();
  const v1::KubernetesOptions& own = task.kubernetes();
  if (own.has_affinity()) options.clear_affinity();
  RemoveReplaced(*options.mutable_volumes(), own.volumes(), &v1::PodVolume::name);
  RemoveReplaced(*options.mutable_volume_mounts(), own.volume_mounts(),
                 &v1::VolumeMount::mount_path);
  options.MergeFrom(own);
  return options;
}

std::vector<std::string> SourcesOf(const v1::PodVolume& volume) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::PodVolume::GetReflection()->ListFields(volume, &fields);
  std::vector<std::string> names;
  for (const auto* field : fields) {
    if (field->message_type() != nullptr) names.push_back(field->json_name());
  }
  return names;
}

std::vector<std::string> AllVolumeSources() {
  const google::protobuf::Descriptor& type = *v1::PodVolume::descriptor();
  std::vector<std::string> names;
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->message_type() != nullptr) names.push_back(type.field(i)->json_name());
  }
  return names;
}

}  // namespace slipway
