#include "tests/services/validator/verdict.h"

namespace slipway::validator {
namespace {

using testing::ElementsAre;
using testing::Key;
using testing::Pair;
using testing::UnorderedElementsAre;

const std::string kBase = R"(
meta: {name: a, framework: PyTorch, cmd: run, tags: [old], env_vars: {A: 1, B: 2}}
spec: {Master: {}, worker: {replicas: 2, resources: {cpu: 1, memory: 1Gi}}}
runPolicy: {backoffLimit: 9})";

v1::ValidateSpecRequest Update(const std::string& text, const std::vector<std::string>& mask) {
  v1::ValidateSpecRequest request;
  request.set_text(text);
  *request.mutable_base() = Accepted(kBase);
  request.mutable_update_mask()->mutable_paths()->Assign(mask.begin(), mask.end());
  return request;
}

TEST(Overrides, FindAFieldInAnyOfItsSpellings) {
  const v1::ExperimentSpec spec =
      Accepted(kBase, {"spec.WORKER.replicas=4", "run_policy.backoff_limit=0", "meta.envVars.A=007",
                       "kubernetes.labels.example.com/team=x", "meta.tags=[p, q]"});
  EXPECT_EQ(spec.spec().at("Worker").replicas(), 4);
  EXPECT_EQ(spec.run_policy().backoff_limit(), 0);
  EXPECT_THAT(spec.meta().env_vars(), UnorderedElementsAre(Pair("A", "007"), Pair("B", "2")));
  EXPECT_THAT(spec.kubernetes().labels(), ElementsAre(Pair("example.com/team", "x")));
  EXPECT_THAT(spec.meta().tags(), ElementsAre("p", "q"));
}

TEST(Overrides, TextIsTakenAsItStandsUnlessItIsOneQuotedString) {
  for (const std::string cmd : {"echo a: b # c", "[ -f x ]", "\"$A\" \"$B\"", "{ a; }", "a=b  c"}) {
    EXPECT_EQ(Accepted(kBase, {"meta.cmd=" + cmd}).meta().cmd(), cmd);
  }
  EXPECT_EQ(Accepted(kBase, {R"(meta.cmd="a\nb")"}).meta().cmd(), "a\nb");
  EXPECT_EQ(Accepted(kBase, {"meta.envVars.A="}).meta().env_vars().at("A"), "");
  EXPECT_EQ(Accepted(kBase, {"meta.envVars.A='null'"}).meta().env_vars().at("A"), "null");
}

TEST(Overrides, NullRemovesAField) {
  const v1::ExperimentSpec spec = Accepted(
      kBase, {"spec.Master=null", "meta.envVars.A=null", "runPolicy=null", "code.git.url=null"});
  EXPECT_THAT(spec.spec(), ElementsAre(Key("Worker")));
  EXPECT_THAT(spec.meta().env_vars(), ElementsAre(Key("B")));
  EXPECT_EQ(spec.run_policy().backoff_limit(), 3);
}

TEST(Overrides, OneResourceChangesAndTheOthersStay) {
  const auto resources = [](const std::vector<std::string>& overrides) {
    return Accepted(kBase, overrides).spec().at("Worker").resources();
  };
  EXPECT_EQ(resources({"spec.Worker.resources.memory=2Gi"}), "cpu=1,memory=2Gi");
  EXPECT_EQ(resources({"spec.Worker.resources.cpu=null", "spec.Worker.resources.amd.com/gpu=1"}),
            "amd.com/gpu=1,memory=1Gi");
  EXPECT_EQ(resources({"spec.Worker.resources={gpu: 1}", "spec.Worker.resources.cpu=2"}),
            "cpu=2,nvidia.com/gpu=1");
  EXPECT_EQ(resources({"spec.Worker.resources=cpu=3,memory=1G"}), "cpu=3,memory=1G");
}

TEST(Overrides, ACommandTakesThePlaceOfACmd) {
  const v1::Meta meta = Accepted(kBase, {"meta.command=[a, b]"}).meta();
  EXPECT_THAT(meta.command(), ElementsAre("a", "b"));
  EXPECT_EQ(meta.cmd(), "");
}

TEST(Overrides, AreMadeBeforeTheCheck) {
  EXPECT_THAT(Accepted(kSpec + "runPolicy: {backoffLimit: many}", {"runPolicy.backoffLimit=3"}),
              SameAs(Accepted(kSpec)));
  EXPECT_THAT(Violations(Check(kBase, {"spec.Worker.replicas=-1"})),
              ElementsAre("spec.worker.replicas: is -1; write 0 to 1024"));
}

TEST(Overrides, ABadOneIsNamed) {
  EXPECT_THAT(Violations(Check(kBase, {"meta.name=b", "spec.Worker.replica=1"})),
              ElementsAre(R"(overrides[1]: "spec.Worker.replica" is not a field; )"
                          R"(did you mean "replicas"?)"));
  EXPECT_THAT(Check(kBase, {"meta.name"}), IsRefused("write path=value"));
  EXPECT_THAT(Check(kBase, {"meta.tags[0]=a"}), IsRefused("cannot be indexed"));
  EXPECT_THAT(Check(kBase, {"meta.name.first=a"}), IsRefused("has no fields"));
  EXPECT_THAT(Check(kBase, {"meta.tags=[a"}), IsRefused("cannot be read"));
  EXPECT_THAT(Check(kBase, std::vector<std::string>(257, "meta.name=a")),
              IsRefused("limit is 256"));
}

TEST(Overrides, WithNoSourceApplyToTheBase) {
  v1::ValidateSpecRequest request = Update("", {});
  request.clear_source();
  request.add_overrides("meta.name=b");
  EXPECT_THAT(Accepted(Validate(request)), SameAs(Accepted(kBase, {"meta.name=b"})));
}

TEST(UpdateMask, TakesOnlyItsFieldsFromTheSource) {
  const std::string source =
      "meta: {name: other, tags: [new], envVars: {A: 5}}\nspec: {WORKER: {replicas: 3}}";
  EXPECT_THAT(
      Accepted(Validate(Update(source, {"meta.tags", "meta.env_vars.A", "spec.Worker.replicas"}))),
      SameAs(Accepted(kBase, {"meta.tags=[new]", "meta.envVars.A=5", "spec.Worker.replicas=3"})));
}

TEST(UpdateMask, AFieldThatTheSourceLacksIsCleared) {
  v1::ValidateSpecRequest request = Update("", {"meta.tags", "run_policy"});
  request.mutable_spec();
  EXPECT_THAT(Accepted(Validate(request)), SameAs(Accepted(kBase, {"meta.tags=[]", "runPolicy="})));
}

TEST(UpdateMask, NoneOrAStarReplacesEverything) {
  EXPECT_THAT(Accepted(Validate(Update(kSpec, {}))), SameAs(Accepted(kSpec)));
  EXPECT_THAT(Accepted(Validate(Update(kSpec, {"*"}))), SameAs(Accepted(kSpec)));
}

TEST(UpdateMask, OverridesComeAfterIt) {
  v1::ValidateSpecRequest request = Update("meta: {tags: [new]}", {"meta.tags"});
  request.add_overrides("meta.name=b");
  EXPECT_THAT(Accepted(Validate(request)),
              SameAs(Accepted(kBase, {"meta.tags=[new]", "meta.name=b"})));
}

TEST(UpdateMask, ASlipInItOrInTheSourceChangesNothingSilently) {
  EXPECT_THAT(Validate(Update("meta: {tgas: [a]}", {"meta.tags"})), IsRefused("meta.tgas"));
  EXPECT_THAT(Validate(Update(kSpec, {"meta.tgas"})), IsRefused("updateMask: \"meta.tgas\""));
  EXPECT_THAT(Validate(Update(kSpec, {"spec.Wroker.replicas"})), IsRefused("in neither"));
}

}  // namespace
}  // namespace slipway::validator
