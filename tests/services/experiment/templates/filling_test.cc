#include "services/experiment/templates/filling.h"

#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include "absl/strings/str_cat.h"
#include "common/spec/violations.h"
#include "services/experiment/templates/built_in.h"
#include "services/experiment/templates/definition.h"
#include "services/experiment/templates/inference.h"

namespace slipway::experiment {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Pairs = std::map<std::string, std::string>;

template <typename Message>
Message FromJson(const std::string& json) {
  Message message;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &message).ok()) << json;
  return message;
}

absl::StatusOr<v1::Template> Define(const std::string& parameters, const std::string& meta,
                                    const std::string& task = "", const std::string& more = "") {
  return CompleteTemplate(FromJson<v1::Template>(
      absl::StrCat(R"({"name": "t", "parameters": [)", parameters, R"(], "spec": {"meta": {)", meta,
                   R"(}, "spec": {"Worker": {)", task, "}}", more, "}}")));
}

std::string Refusal(const absl::StatusOr<v1::Template>& result) {
  return std::string(result.status().message());
}

Filling FillWith(const v1::Template& definition, const Pairs& params,
                 const v1::Target& target = {}) {
  Form form;
  form.mutable_params()->insert(params.begin(), params.end());
  return Fill(definition, form, target);
}

Pairs Fields(Filling filling) {
  Pairs fields;
  for (const Leaf& leaf : Leaves(filling.spec)) fields[leaf.path] = TextOf(*leaf.value);
  return fields;
}

std::vector<std::string> Complaints(const Filling& filling) {
  std::vector<std::string> complaints;
  for (const auto& one : filling.violations) {
    complaints.push_back(one.parameter() + " " + one.description());
  }
  return complaints;
}

v1::Target Equipped() {
  return FromJson<v1::Target>(R"({"name": "gpu", "storages": [{"name": "nfs"}], "presets": [
      {"name": "small", "resources": "cpu=1"}, {"name": "big", "resources": "cpu=8"}]})");
}

TEST(Fill, QuotesAValueOnlyWhereAShellReadsIt) {
  const auto definition =
      Define(R"({"name": "x"})", R"("cmd": "{{x}}\n", "envVars": {"cmd": "<{{ x }}>"})",
             R"("cmd": "a {{x}}", "command": ["sh", "-ec", "a {{x}}", "b {{x}}"])");

  Pairs fields = Fields(FillWith(definition.value(), {{"x", "1 {{x}}"}}));

  EXPECT_EQ(fields["meta.cmd"], "1 {{x}}");
  EXPECT_EQ(fields["meta.envVars.cmd"], "<1 {{x}}>");
  EXPECT_EQ(fields["spec.Worker.cmd"], "a '1 {{x}}'");
  EXPECT_EQ(fields["spec.Worker.command[2]"], "a '1 {{x}}'");
  EXPECT_EQ(fields["spec.Worker.command[3]"], "b 1 {{x}}");
}

TEST(Fill, BracesAroundWhatIsNoNameAreText) {
  const auto definition = Define(R"({"name": "x"})", R"("cmd": "f '{{.Id}} {{{x}}}'")");

  EXPECT_EQ(Fields(FillWith(definition.value(), {{"x", "v"}}))["meta.cmd"], "f '{{.Id}} {v}'");
}

TEST(Fill, TakesSubmarinesParametersOfPathsAndRolesAndKeepsGpus) {
  const auto definition =
      Define(R"({"name": "x", "default": "all"}, {"name": "meta.cmd:x", "default": "own"},
                {"name": "meta.framework"})",
             R"("cmd": "a {{x}}", "name": "{{x}}", "framework": "Generic")",
             R"("resources": "cpu=1,memory=1G,nvidia.com/gpu=2")");

  EXPECT_EQ(Fields(FillWith(definition.value(), {{"meta.framework", "PyTorch"},
                                                 {"spec.Worker.replicas", "3"},
                                                 {"spec.Worker.resourceMap.memory", "4G"}})),
            (Pairs{{"meta.cmd", "a own"},
                   {"meta.name", "all"},
                   {"meta.framework", "PyTorch"},
                   {"spec.Worker.replicas", "3"},
                   {"spec.Worker.resources", "cpu=1,memory=4G,nvidia.com/gpu=2"}}));
}

TEST(Fill, ReportsEveryBadValueWithWhatWouldWork) {
  const auto definition = Define(
      R"({"name": "n", "type": "integer", "min": 1, "max": 8}, {"name": "r", "type": "number"},
         {"name": "c", "choices": [{"value": "a"}]}, {"name": "q", "required": true, "default": "d"})",
      R"("cmd": "a {{n}} {{r}} {{c}} {{q}}")");

  EXPECT_THAT(
      Complaints(FillWith(definition.value(), {{"n", "9"}, {"r", "nan"}, {"c", "b"}, {"z", ""}})),
      ElementsAre(R"(n is "9"; write a whole number from 1 to 8)", R"(r is "nan"; write a number)",
                  R"(c is "b"; write one of: a)", "q is required",
                  HasSubstr("z is not a parameter of t, which has n, r, c, q")));
}

TEST(Fill, RefusesValuesThatMultiplyPastTheLimit) {
  std::string many;
  for (int i = 0; i < 20'000; ++i) many += "{{x}}";
  const auto definition = Define(R"({"name": "x"})", R"("cmd": ")" + many + "\"");

  EXPECT_THAT(Complaints(FillWith(definition.value(), {{"x", std::string(100'000, 'a')}})),
              ElementsAre(HasSubstr("larger than its limit")));
}

TEST(Fill, BlamesTheParameterThatADescriptionQuotes) {
  const auto definition = Define(R"({"name": "c"}, {"name": "m"})", R"("cmd": "a")",
                                 R"("resources": "cpu={{c}},memory={{m}}")");
  const Filling filling = FillWith(definition.value(), {{"c", "2"}, {"m", "2GB"}});

  EXPECT_EQ(filling.Blame(MakeViolation("spec.worker.resources", "memory=2GB")).parameter(), "m");
  EXPECT_EQ(filling.Blame(MakeViolation("meta.cmd", "2GB")).parameter(), "");
}

TEST(Fill, ACredentialIsNotAmongTheValuesToRemember) {
  const std::string code = R"(, "code": {"git": {"password": "{{p}}"}})";
  const Filling filling =
      FillWith(Define(R"({"name": "p"})", R"("cmd": "a")", "", code).value(), {{"p", "secret"}});

  EXPECT_EQ(Fields(filling)["code.git.password"], "secret");
  EXPECT_FALSE(filling.params.contains("p"));
  EXPECT_THAT(Refusal(Define(R"({"name": "p", "default": "secret"})", R"("cmd": "a")", "", code)),
              HasSubstr("is a credential"));
}

TEST(BuiltIn, TakesPresetsAndDirectoriesFromTheTarget) {
  const v1::Template& single = *FindBuiltIn("single-task");

  Pairs fields = Fields(FillWith(single, {{"command", "a"}, {"work_path", "w"}}, Equipped()));

  EXPECT_EQ(fields["spec.Worker.resources"], "cpu=1");
  EXPECT_EQ(fields["storage.work.subPath"], "w");
  EXPECT_THAT(Complaints(FillWith(single, {{"command", "a"}, {"resources", "huge"}}, Equipped())),
              ElementsAre(HasSubstr("small, big")));
  EXPECT_THAT(Complaints(FillWith(single, {{"command", "a"}, {"work_path", "w"}})),
              ElementsAre(HasSubstr("work_path needs storage")));
  EXPECT_FALSE(FillWith(single, {{"command", "a"}}).spec.fields().contains("storage"));
}

TEST(BuiltIn, ARoleWithNoReplicasNeedsNoCommand) {
  const Filling filling = FillWith(*FindBuiltIn("tensorflow-distributed"),
                                   {{"worker_command", "a"}, {"ps_count", "0"}});

  EXPECT_THAT(Complaints(filling), IsEmpty());
  EXPECT_THAT(SortedKeys(Branch(filling.spec, "spec")), ElementsAre("Worker"));
}

TEST(BuiltIn, EachPassesTheChecksOnUsersTemplates) {
  for (const v1::Template& definition : BuiltInTemplates()) {
    EXPECT_EQ(Refusal(CompleteTemplate(ForTarget(definition, Equipped()))), "");
  }
}

TEST(CompleteTemplate, NamesTheMistake) {
  const std::string uses_x = R"("cmd": "a {{x}}")";
  EXPECT_THAT(Refusal(Define("", uses_x)), HasSubstr("spec.meta.cmd: has {{x}}"));
  EXPECT_THAT(Refusal(Define(R"({"name": "x"}, {"name": "y"})", uses_x)), HasSubstr("is not used"));
  EXPECT_THAT(Refusal(Define(R"({"name": "x"}, {"name": "x"})", uses_x)), HasSubstr("twice"));
  EXPECT_THAT(Refusal(Define(R"({"name": "x", "type": "int"})", uses_x)), HasSubstr("integer"));
  EXPECT_THAT(Refusal(Define(R"({"name": "x", "type": "choice"})", uses_x)), HasSubstr("choices"));
  EXPECT_THAT(Refusal(Define(R"({"name": "x", "type": "integer", "default": "1.5"})", uses_x)),
              HasSubstr("parameters[0].default"));
}

TEST(CompleteTemplate, DoingItTwiceChangesNothing) {
  const v1::Template once = Define("", R"("cmd": "a")", R"("replicas": "2")").value();

  EXPECT_EQ(once.group(), kDistributed);
  EXPECT_EQ(once.parameters_size(), 3);
  EXPECT_EQ(CompleteTemplate(once).value().DebugString(), once.DebugString());
}

TEST(ApplyChanges, LeavesWhatOthersHaveEdited) {
  auto tree = FromJson<Tree>(R"({"a": {"kept": "edited", "changed": "1", "gone": "1"}})");

  ApplyChanges(FromJson<Tree>(R"({"a": {"kept": "1", "changed": "1", "gone": "1"}})"),
               FromJson<Tree>(R"({"a": {"kept": "1", "changed": "2"}, "b": "3"})"), tree);

  EXPECT_THAT(
      Differences(tree, FromJson<Tree>(R"({"a": {"kept": "edited", "changed": "2"}, "b": "3"})")),
      IsEmpty());
}

TEST(Marker, CarriesAnyValueOnOneLine) {
  const auto definition = Define(R"({"name": "x"})", R"("cmd": "a {{x}}")");
  Params params;
  params["x"] = "one\ntwo\u2028\"three\"";

  const std::string marker = Marker(definition.value(), params);

  EXPECT_EQ(marker.find_first_of("\n\xe2"), marker.size() - 1);
  EXPECT_EQ(ReadMarker(marker + "meta: {}").params().at("x"), params["x"]);
}

}  // namespace
}  // namespace slipway::experiment
