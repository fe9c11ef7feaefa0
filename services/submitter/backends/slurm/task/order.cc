#include "services/submitter/backends/slurm/task/order.h"

#include <memory>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/fields.h"

namespace slipway::submitter::slurm {
namespace {

void AddAccesses(const std::string& name, const std::vector<Access>& accesses, Fields& fields) {
  for (const Access& access : accesses) {
    fields.Add(name, access.path)
        .Add(name + "_mode", static_cast<int>(access.mode))
        .Add(name + "_optional", access.is_optional ? "yes" : "no")
        .Add(name + "_inner", access.inner_path);
  }
}

std::vector<Access> ReadAccesses(const std::string& name, const Fields& fields) {
  const std::vector<std::string> inner_paths = fields.All(name + "_inner");
  const std::vector<std::string> modes = fields.All(name + "_mode");
  const std::vector<std::string> optional = fields.All(name + "_optional");
  std::vector<Access> accesses;
  for (const std::string& path : fields.All(name)) {
    const size_t place = accesses.size();
    accesses.push_back({path, static_cast<Access::Mode>(std::stoi(modes[place])),
                        inner_paths[place], optional[place] == "yes"});
  }
  return accesses;
}

}  // namespace

std::string TaskOrder::HostPlaceholder(int rank) const {
  return absl::StrCat(placeholder_mark, "h", rank, "_");
}

std::string TaskOrder::PortPlaceholder(int rank) const {
  return absl::StrCat(placeholder_mark, "p", rank, "_");
}

std::string TaskOrder::Encode() const {
  Fields fields(instructions.Encode());
  fields.Add("placeholder_mark", placeholder_mark)
      .AddAll("inherited", inherited)
      .AddAll("server_variable", server_variables)
      .Add("hook_directory", hook_directory)
      .Add("has_gpus", has_gpus ? 1 : 0)
      .Add("is_contained", is_contained ? 1 : 0)
      .Add("uses_apptainer", uses_apptainer ? 1 : 0);
  if (confinement) {
    const Sandbox& sandbox = *confinement->sandbox;
    fields.AddAll("secret", sandbox.secrets()).AddAll("storage", sandbox.storages());
    AddAccesses("shared", sandbox.shared(), fields);
    AddAccesses("own", confinement->own, fields);
    AddAccesses("narrowed", confinement->narrowed, fields);
  }
  // Last, so that an order that was cut short is not taken for one with no confinement.
  return fields.Add("confined", confinement ? "yes" : "no").bytes();
}

absl::StatusOr<TaskOrder> TaskOrder::Decode(const std::string& bytes) {
  const Fields fields(bytes);
  if (fields.Text("confined").empty()) return absl::DataLossError("its order is not complete");
  TaskOrder order{.placeholder_mark = fields.Text("placeholder_mark"),
                  .inherited = fields.All("inherited"),
                  .server_variables = fields.All("server_variable"),
                  .hook_directory = fields.Text("hook_directory"),
                  .has_gpus = fields.Number("has_gpus") != 0,
                  .is_contained = fields.Number("is_contained") != 0,
                  .uses_apptainer = fields.Number("uses_apptainer") != 0};
  ASSIGN_OR_RETURN(order.instructions, Instructions::Decode(bytes));
  if (fields.Text("confined") == "no") return order;
  order.confinement = {std::make_shared<const Sandbox>(ReadAccesses("shared", fields),
                                                       fields.All("secret"), fields.All("storage")),
                       ReadAccesses("own", fields), ReadAccesses("narrowed", fields)};
  return order;
}

}  // namespace slipway::submitter::slurm
