#include <cmath>

#include "absl/strings/str_cat.h"
#include "tests/services/validator/verdict.h"

namespace slipway::validator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

v1::ValidateSpecResponse With(const std::string& assignment) { return Check(kSpec, {assignment}); }

v1::ValidateSpecResponse Roles(const std::string& framework, const std::string& roles) {
  return Check("meta: {name: a, cmd: run, framework: " + framework + "}\nspec: {" + roles + "}");
}

v1::ValidateSpecResponse Resources(const std::string& resources) {
  return With("spec.Worker.resources=\"" + resources + "\"");
}

v1::ValidateSpecResponse Kubernetes(const std::string& options) {
  return Check(kSpec + "kubernetes: {" + options + "}");
}

TEST(Defaults, AreFilledInAndNothingElseIs) {
  EXPECT_EQ(Accepted(kSpec + "environment: {}\nkubernetes: {}\ncode: {git: {}}").ShortDebugString(),
            R"(meta { name: "a" namespace: "default" framework: "PyTorch" cmd: "run" } )"
            R"(spec { key: "Worker" value { replicas: 1 } } )"
            R"(run_policy { backoff_limit: 3 retry_delay { seconds: 1 } })");
}

TEST(Defaults, ZeroIsAValue) {
  const v1::ExperimentSpec spec =
      Accepted(kSpec + "runPolicy: {backoffLimit: 0, retryDelay: 0s}", {"spec.Master.replicas=0"});
  EXPECT_EQ(spec.run_policy().backoff_limit(), 0);
  EXPECT_EQ(spec.run_policy().retry_delay().seconds(), 0);
  EXPECT_EQ(spec.spec().at("Master").replicas(), 0);
}

TEST(Defaults, TheRequestsNamespaceServesOnlyASpecThatNamesNone) {
  v1::ValidateSpecRequest request;
  request.set_text(kSpec);
  request.set_default_namespace("team");
  EXPECT_EQ(Validate(request).spec().meta().namespace_(), "team");
  request.add_overrides("meta.namespace=own");
  EXPECT_EQ(Validate(request).spec().meta().namespace_(), "own");
}

TEST(Sweep, KeepsValuesAsTheyWereTypedAndGetsItsDefaults) {
  const v1::SweepSpec sweep =
      Accepted(kSpec + "sweep: {parameters: {LR: [0.10, 1e-3, true, 007]}}").sweep();
  EXPECT_THAT(sweep.parameters().at("LR").values(), ElementsAre("0.10", "1e-3", "true", "007"));
  EXPECT_EQ(sweep.method(), "grid");
  EXPECT_EQ(sweep.parallel(), 4);
}

TEST(Sweep, AReferenceThatWouldNotBeFilledInIsNoticed) {
  const std::string spec = kSpec + "sweep: {parameters: {LR: [1]}}";
  EXPECT_THAT(Check(spec, {"meta.cmd=run $(LR)"}), IsRefused("write $LR"));
  for (const std::string word : {"'--lr=$LR'", "'${LR}'", "'$(lr)'"}) {
    EXPECT_THAT(Check(spec, {"spec.Worker.command=[run, " + word + "]"}),
                IsWarned("exactly $(LR)"));
  }
  EXPECT_THAT(Warnings(Check(spec, {"spec.Worker.command=[sh, -c, 'run $LR']"})), IsEmpty());
}

TEST(Sweep, IsRefusedWithTheFieldAndTheCause) {
  const std::string random = "method: random, trials: 2, parameters: ";
  for (const auto& [sweep, words] : std::vector<std::pair<std::string, std::string>>{
           {"parameters: {A: []}", "sweep.parameters.A: needs values"},
           {"parameters: {A: [1, 1]}", "sweep.parameters.A.values[1]: repeats"},
           {"parameters: {A: {min: 1, max: 2}}", "only method random"},
           {"parameters: {A: [1]}, trials: 3", "sweep.trials: goes with method random"},
           {"parameters: {A: [1]}, parallel: 0", "sweep.parallel: is 0"},
           {"parameters: {A: [1]}, goal: {metric: a}", "sweep.goal.direction: is missing"},
           {"parameters: {SLIPWAY_ATTEMPT: [1]}", "sweep.parameters.SLIPWAY_ATTEMPT"},
           {random + "{A: {min: 0, max: 1, scale: log}}", "a log scale needs more than 0"},
           {random + "{A: {min: 2, max: 1}}", "write more than min"},
           {random + "{A: {min: 0.5, max: 3, integer: true}}", "whole numbers"}}) {
    EXPECT_THAT(Check(absl::StrCat(kSpec, "sweep: {", sweep, "}")), IsRefused(words));
  }
}

TEST(Violations, AllComeAtOnceInTheOrderOfTheText) {
  EXPECT_THAT(Violations(Check(R"(meta:
  framework: pytorch
  cmd: run
spec:
  worker:
    replicas: -1
    resources: memory=2GB
  Ps: {}
runPolicy: {retryDelay: 5})")),
              ElementsAre("meta.name: is missing; give the experiment a name, such as digits "
                          "(line 1, column 1)",
                          "spec.worker.replicas: is -1; write 0 to 1024 (line 6, column 5)",
                          "spec.worker.resources: \"memory=2GB\" has no such unit; write 2G or 2Gi "
                          "(line 7, column 5)",
                          "spec.Ps: is not a role of PyTorch; write Master or Worker "
                          "(line 8, column 3)",
                          "runPolicy.retryDelay: is \"5\"; write a duration such as 500ms, 10s or "
                          "2m (line 9, column 13)"));
}

TEST(Messages, GetTheSameRulesWithNoPlaces) {
  v1::ValidateSpecRequest request;
  v1::ExperimentSpec& spec = *request.mutable_spec() = Accepted(kSpec);
  spec.mutable_meta()->set_cmd("\xFF");
  spec.mutable_run_policy()->mutable_memory_growth()->set_factor(NAN);
  (*spec.mutable_spec())["Master"].set_replicas(2);
  EXPECT_THAT(Violations(Validate(request)),
              ElementsAre("meta.cmd: is not UTF-8 text",
                          "runPolicy.memoryGrowth.factor: is \"nan\"; write a number",
                          StartsWith("spec.Master.replicas: is 2, but a job has at most one")));
}

TEST(Messages, AFieldOfANewerClientIsNotDropped) {
  v1::ValidateSpecRequest request;
  *request.mutable_spec() = Accepted(kSpec);
  ASSERT_TRUE(request.mutable_spec()->mutable_meta()->MergeFromString("\x98\x06\x01"));
  EXPECT_THAT(Validate(request), IsRefused("meta: has a field number 99"));
}

TEST(Meta, NamesAreChecked) {
  EXPECT_EQ(Accepted(With("meta.name=Gr\u00f6\u00dfe 2")).meta().name(), "Gr\u00f6\u00dfe 2");
  EXPECT_THAT(With("meta.name=a\nb"), IsRefused("one line of text"));
  EXPECT_THAT(With("meta.name=" + std::string(254, 'a')), IsRefused("the limit is 253"));
  EXPECT_THAT(With("meta.namespace=Team"), IsRefused("lower-case"));
  EXPECT_THAT(With("meta.framework=pytoch"), IsRefused("did you mean \"PyTorch\"?"));
  EXPECT_THAT(With("meta.framework=null"),
              IsRefused("TensorFlow, PyTorch, JAX, XGBoost or Generic"));
  EXPECT_THAT(With("meta.tags=[a, '']"), IsRefused("meta.tags[1]: is empty"));
  EXPECT_THAT(Accepted(With("meta.tags=[b, a, b]")).meta().tags(), ElementsAre("b", "a"));
}

TEST(Images, FollowTheGrammarOfRegistries) {
  for (const std::string image :
       {"busybox", "apache/submarine:tf-mnist-with-summaries-1.0",
        "Host.example:5000/a/b__c:V1_x@sha256:0123abcd", "[::1]:5000/a"}) {
    EXPECT_EQ(Accepted(With("environment.image=" + image)).environment().image(), image);
  }
  for (const std::string image : {"a b", "https://host/a", "host/Train", "a:", "-a"}) {
    EXPECT_THAT(With("spec.Worker.image=" + image), IsRefused("repository[:tag]"));
  }
}

TEST(Roles, TakeTheSpellingOfTheirFramework) {
  const v1::ExperimentSpec spec = Accepted(Roles("TENSORFLOW", "PS: {}, chief: {}, eValuator: {}"));
  EXPECT_EQ(spec.meta().framework(), "TensorFlow");
  EXPECT_THAT(spec.spec(), UnorderedElementsAre(Key("Ps"), Key("Chief"), Key("Evaluator")));
  EXPECT_THAT(Roles("PyTorch", "Workers: {}"), IsRefused("did you mean \"Worker\"?"));
  EXPECT_THAT(Roles("PyTorch", "Worker: {}, worker: {}"), IsRefused("same role as \"Worker\""));
}

TEST(Roles, WorkersAloneAreAJobOnEveryFramework) {
  for (const char* framework : {"TensorFlow", "PyTorch", "XGBoost", "Generic"}) {
    EXPECT_EQ(Accepted(Roles(framework, "Worker: {replicas: 3}")).meta().framework(), framework);
  }
}

TEST(Roles, AJobHasAtMostOneLeaderAndAReplicaThatDecides) {
  EXPECT_THAT(Roles("XGBoost", "Master: {replicas: 2}"), IsRefused("at most one Master"));
  EXPECT_THAT(Roles("TensorFlow", "Chief: {}, Master: {}"), IsRefused("so does Chief"));
  EXPECT_THAT(Violations(Roles("TensorFlow", "Chief: {}, Master: {replicas: 0}")), IsEmpty());
  EXPECT_THAT(Roles("TensorFlow", "Ps: {}, Evaluator: {}, Worker: {replicas: 0}"),
              IsRefused("give Chief, Master or Worker a replica"));
  EXPECT_THAT(Roles("Generic", "a: {replicas: 0}"), IsRefused("give a role a replica"));
  EXPECT_THAT(Roles("Generic", ""), IsRefused("has no roles"));
}

TEST(Roles, GenericOnesMustFitAHostName) {
  EXPECT_THAT(Accepted(Roles("Generic", "Data-2: {}")).spec(), ElementsAre(Key("Data-2")));
  EXPECT_THAT(Roles("Generic", "param_server: {}"), IsRefused("part of host names"));
  EXPECT_THAT(Roles("Generic", std::string(21, 'a') + ": {}"), IsRefused("the limit is 20"));
  EXPECT_THAT(Roles("Generic", "a: {}, A: {}"), IsRefused("another letter case"));
}

TEST(Roles, CountsAreLimited) {
  EXPECT_THAT(Violations(Roles("Generic", "a: {replicas: 1024}")), IsEmpty());
  EXPECT_THAT(Roles("Generic", "a: {replicas: 1024}, b: {}"), IsRefused("1025 replicas in all"));
  std::string many;
  for (int i = 0; i < 33; ++i) absl::StrAppend(&many, "r", i, ": {},");
  EXPECT_THAT(Roles("Generic", many), IsRefused("33 roles; the limit is 32"));
  EXPECT_THAT(Roles("PyTorch", "Worker: {nprocPerNode: 0}"), IsRefused("write 1 to"));
  EXPECT_THAT(Roles("XGBoost", "Worker: {nprocPerNode: 2}"), IsRefused("for PyTorch"));
}

TEST(Commands, EveryReplicaNeedsExactlyOne) {
  EXPECT_THAT(With("meta.cmd=null"), IsRefused("meta.cmd: is missing"));
  EXPECT_THAT(Check(kSpec, {"meta.cmd=null", "spec.Master.cmd=a"}),
              IsRefused("spec.Worker.cmd: is missing"));
  EXPECT_THAT(Violations(Check(
                  kSpec, {"meta.cmd=null", "spec.Worker.command=[a]", "spec.Master.replicas=0"})),
              IsEmpty());
  EXPECT_THAT(Roles("PyTorch", "Worker: {cmd: a, command: [b]}"), IsRefused("together with cmd"));
}

TEST(Commands, WhatCannotBeExecutedIsRefused) {
  EXPECT_THAT(With(R"(meta.cmd="a\0b")"), IsRefused("NUL"));
  EXPECT_THAT(With(R"(meta.command=[a, "\0"])"), IsRefused("meta.command[1]: holds a NUL"));
  EXPECT_THAT(With("meta.cmd= "), IsRefused("only white space"));
  EXPECT_THAT(With("meta.command=['', a]"), IsRefused("meta.command[0]: is empty"));
  EXPECT_THAT(With("meta.cmd=" + std::string(128 << 10, 'a')), IsRefused("the limit is 131071"));
  EXPECT_THAT(With("meta.command=[python a.py]"), IsWarned("spaces included"));
}

TEST(Commands, ContinuedLinesThatYamlHasJoinedGetAWarning) {
  const auto with_cmd = [](const std::string& cmd) {
    return Check("spec: {a: {}}\nmeta:\n  name: a\n  framework: Generic\n  cmd: " + cmd + "\n");
  };
  EXPECT_THAT(with_cmd("train \\\n    --lr 0.1 \\\n    --epochs 5"), IsWarned("\"cmd: |\""));
  EXPECT_THAT(with_cmd(">\n    train \\\n    -v"), IsWarned("meta.cmd: has a backslash"));
  for (const char* sound : {"|\n    train \\\n    --lr 0.1", R"(cat a\ -\ b)", R"(echo \\ -n \)"}) {
    EXPECT_THAT(Warnings(with_cmd(sound)), IsEmpty()) << sound;
  }
}

TEST(Variables, OneThatRefersToItselfGetsAWarning) {
  for (const std::string value : {"$PATH:/x", "/x:$PATH", "$HOME/bin:${PATH}", "${PATH:-/bin}"}) {
    EXPECT_THAT(With("meta.envVars={PATH: '" + value + "'}"), IsWarned("are not expanded"));
  }
  EXPECT_THAT(Warnings(With("meta.envVars={PATH: '$PATH_2:$PYTHONPATH:PATH:$'}")), IsEmpty());
}

TEST(Variables, ThoseThatSlipwaySetsCannotBeOverridden) {
  for (const std::string name :
       {"JOB_ID", "SLIPWAY_ROLE", "SLIPWAY_HOSTS_ANY", "RANK", "PET_NNODES"}) {
    EXPECT_THAT(With("spec.Worker.envVars." + name + "=1"), IsRefused("is set by Slipway"));
  }
  EXPECT_THAT(Roles("TensorFlow", "Worker: {envVars: {TF_CONFIG: a}}"), IsRefused("by Slipway"));
  EXPECT_THAT(Roles("XGBoost", "Worker: {envVars: {WORKER_PORT: 1}}"), IsRefused("by Slipway"));
  EXPECT_THAT(Kubernetes("secretEnvVars: {RANK: {name: a, key: b}}"), IsRefused("by Slipway"));
  EXPECT_THAT(Violations(Roles("Generic", "a: {envVars: {RANK: 1}}")), IsEmpty());
  EXPECT_THAT(With("meta.envVars.PYTHONUNBUFFERED=0"), IsRefused("by Slipway"));
  for (const std::string name :
       {"SLIPWAY_JOB_DIR", "SLIPWAY_WORK_DIR", "NODE_RANK", "LOCAL_RANK"}) {
    EXPECT_THAT(With("meta.envVars." + name + "=1"), IsRefused("is set by Slipway"));
  }
  EXPECT_THAT(Check(kSpec + "code: {git: {url: 'https://a/b'}}", {"meta.envVars.CODE_PATH=a"}),
              IsRefused("by Slipway"));
  EXPECT_THAT(Violations(With("meta.envVars={CODE_PATH: a, ACCELERATE_USE_CPU: no}")), IsEmpty());
  EXPECT_THAT(Warnings(With("meta.envVars.PYTHONUNBUFFERED=1")), IsEmpty());
}

TEST(Roles, OneMustBeWaitedFor) {
  EXPECT_THAT(Roles("Generic", "a: {background: true}"), IsRefused("remove `background`"));
  EXPECT_THAT(Violations(Roles("Generic", "a: {background: true}, b: {}")), IsEmpty());
  EXPECT_THAT(With("runPolicy.evaluatorGraceSeconds=-1"), IsRefused("write 0 or more"));
}

TEST(Roles, ALayoutThatTfDistributeRefusesIsReported) {
  EXPECT_THAT(Roles("TensorFlow", "master: {}, Worker: {}"), IsWarned("name it Chief"));
  EXPECT_THAT(Roles("TensorFlow", "Worker: {}, Evaluator: {replicas: 2}"), IsWarned("write 1"));
  EXPECT_THAT(Roles("TensorFlow", "Chief: {}, Ps: {}"), IsWarned("has no Worker"));
  EXPECT_THAT(Warnings(Roles("TensorFlow", "Chief: {}, Worker: {}, Ps: {}, Evaluator: {}")),
              IsEmpty());
}

TEST(Launchers, PlainPythonForSeveralProcessesIsToldOfTorchrun) {
  const auto with_two_gpus = [](const std::string& command) {
    return Roles("PyTorch", "Worker: {replicas: 2, resources: gpu=2, " + command + "}");
  };
  for (const char* command : {"cmd: python train.py", "command: [./train.py]",
                              "cmd: pip install accelerate && timeout 1h python3 a.py | tee log"}) {
    EXPECT_THAT(with_two_gpus(command), IsWarned("Start it with torchrun, or set nprocPerNode: 1"));
  }
  for (const char* command : {"cmd: python prepare.py; torchrun train.py", "cmd: ./run.sh",
                              "command: [python, -m, torch.distributed.run, a.py]",
                              "cmd: python train.py, nprocPerNode: 1"}) {
    EXPECT_THAT(Warnings(with_two_gpus(command)), IsEmpty()) << command;
  }
}

TEST(Variables, NamesAndValuesMustReachAProgram) {
  EXPECT_THAT(With("meta.envVars={A=B: c}"), IsRefused("not a variable's name"));
  EXPECT_THAT(With("meta.envVars.1A=c"), IsRefused("not a variable's name"));
  EXPECT_THAT(With("meta.envVars.a.b=c"), IsWarned("a shell may not pass it on"));
  EXPECT_THAT(With("meta.envVars={A: }"), IsWarned("meta.envVars.A: has no value"));
  EXPECT_THAT(With(R"(meta.envVars.A="\0")"), IsRefused("NUL"));
  EXPECT_THAT(With("meta.envVars.A=" + std::string(131'070, 'a')), IsRefused("131072 bytes"));
  std::string many;
  for (int i = 0; i < 1001; ++i) absl::StrAppend(&many, "V", i, ": a,");
  EXPECT_THAT(With("meta.envVars={" + many + "}"), IsRefused("the limit is 1000"));
  EXPECT_THAT(Check(kSpec + "kubernetes: {secretEnvVars: {A: {name: a, key: b}}}",
                    {"spec.Worker.envVars.A=1"}),
              IsRefused("is also in kubernetes.secretEnvVars"));
}

TEST(Resources, HaveOneNormalForm) {
  EXPECT_EQ(Accepted(Resources(" Memory = 2 Gi, gpu=1 ,vcores=500m,rdma/ib=2,hugepages-2Mi=4Mi,"))
                .spec()
                .at("Worker")
                .resources(),
            "cpu=500m,hugepages-2Mi=4Mi,memory=2Gi,nvidia.com/gpu=1,rdma/ib=2");
}

TEST(Resources, LikelyMistakesAreRefused) {
  EXPECT_THAT(Resources("memory=512m"), IsRefused("write 512M or 512Mi"));
  EXPECT_THAT(Resources("memory=1024"), IsRefused("is only 1024 bytes"));
  EXPECT_THAT(Resources("memory=4g"), IsRefused("write 4G or 4Gi"));
  EXPECT_THAT(Resources("mem=1G"), IsRefused("did you mean \"memory\"?"));
  EXPECT_THAT(Resources("gpus=1"), IsRefused("did you mean \"gpu\"?"));
  EXPECT_THAT(Resources("cpu=500M"), IsRefused("not a number of cores"));
  EXPECT_THAT(Resources("cpu="), IsRefused("not a number of cores"));
  EXPECT_THAT(Resources("cpu=1,5"), IsRefused("\"5\" is not name=quantity"));
  EXPECT_THAT(Resources("cpu=1 memory=1G"), IsRefused("put commas between them"));
  EXPECT_THAT(Resources("cpu=1,vcores=2"), IsRefused("gives \"cpu\" twice"));
  EXPECT_THAT(Resources("amd.com/gpu=0.5"), IsRefused("write a whole number"));
  EXPECT_THAT(Resources("gpu=1T"), IsRefused("over the limit"));
}

TEST(RunPolicy, RangesAreChecked) {
  EXPECT_THAT(With("runPolicy.backoffLimit=-1"), IsRefused("write 0 to 1000"));
  EXPECT_THAT(With("runPolicy.retryDelay=-1s"), IsRefused("write 0s or more"));
  EXPECT_THAT(With("runPolicy.retryDelay=inf"), IsRefused("write a duration"));
  EXPECT_EQ(Accepted(With("runPolicy.retryDelay=250ms")).run_policy().retry_delay().nanos(),
            250'000'000);
  for (const std::string key : {"activeDeadline", "pendingTimeout", "stallTimeout"}) {
    EXPECT_THAT(With("runPolicy." + key + "Seconds=0"), IsRefused(key + "Seconds: is 0"));
    EXPECT_THAT(With("runPolicy." + key + "Seconds=1h"), IsRefused("whole number of seconds"));
  }
}

TEST(RunPolicy, MemoryGrowthMustBeAbleToGrow) {
  const auto growth = [](const std::string& fields) {
    return Check(kSpec + "runPolicy: {memoryGrowth: {" + fields + "}}",
                 {"spec.Worker.resources=memory=1Gi"});
  };
  EXPECT_EQ(Accepted(growth("")).run_policy().memory_growth().factor(), 2);
  EXPECT_EQ(Accepted(growth("factor: 1.1")).run_policy().memory_growth().factor(), 1.1);
  EXPECT_THAT(growth("factor: 1"), IsRefused("write more than 1"));
  EXPECT_THAT(growth("max: 8GB"), IsRefused("write 8G or 8Gi"));
  EXPECT_THAT(growth("max: 0"), IsRefused("allows no memory"));
  EXPECT_THAT(growth("max: 1G"), IsRefused("spec.Worker starts with 1Gi"));
  EXPECT_THAT(With("runPolicy.memoryGrowth={}"), IsWarned("no role requests memory"));
}

TEST(Kubernetes, ChoicesTakeTheirUsualLetterCase) {
  const v1::KubernetesOptions options =
      Accepted(Kubernetes("imagePullPolicy: never, shmSize: 0, nodeSelector: {a.io/b: ''},"
                          "tolerations: [{operator: exists, effect: noexecute}]"))
          .kubernetes();
  EXPECT_EQ(options.image_pull_policy(), "Never");
  EXPECT_EQ(options.shm_size(), "0");
  EXPECT_EQ(options.tolerations(0).operator_(), "Exists");
  EXPECT_EQ(options.tolerations(0).effect(), "NoExecute");
}

TEST(Kubernetes, WhatTheClusterWouldRefuseIsRefusedHere) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"nodeSelector: {a/b/c: d}", "nodeSelector.a/b/c: \"a/b/c\" is not allowed"},
      {"labels: {a: b c}", "labels.a: \"b c\" is not allowed"},
      {"labels: {slipway.io/role: a}", "is reserved"},
      {"labels: {job-name: a}", "is reserved"},
      {"annotations: {slipway.io/a: b}", "is reserved"},
      {"labels: {kueue.x-k8s.io/queue-name: a}", "write kubernetes.queueName"},
      {"annotations: {a: " + std::string(256 << 10, 'b') + "}", "the limit is 262144"},
      {"tolerations: [{value: a}]", "tolerations[0].key: is missing"},
      {"tolerations: [{key: a, operator: Exists, value: b}]", "is given with Exists"},
      {"tolerations: [{key: a, operator: Equals}]", "did you mean \"Equal\"?"},
      {"tolerations: [{key: a, tolerationSeconds: 1}]", "needs effect: NoExecute"},
      {"priorityClassName: High", "priorityClassName: \"High\""},
      {"serviceAccountName: a_b", "serviceAccountName: \"a_b\""},
      {"imagePullSecrets: [a, B]", "imagePullSecrets[1]"},
      {"imagePullPolicy: sometimes", "Always, IfNotPresent or Never"},
      {"secretEnvVars: {A: {name: a}}", "secretEnvVars.A.key: is empty"},
      {"shmSize: 64m", "write 64M or 64Mi"},
      {"queueName: " + std::string(64, 'a'), "the limit is 63"},
  };
  for (const auto& [options, words] : cases) EXPECT_THAT(Kubernetes(options), IsRefused(words));
  EXPECT_THAT(With("spec.Worker.kubernetes.queueName=a"), IsRefused("not allowed on a task"));
  EXPECT_THAT(With("spec.Worker.kubernetes.labels.a=-"),
              IsRefused("spec.Worker.kubernetes.labels.a"));
}

TEST(Code, AnAddressIsHttpOrSsh) {
  for (const std::string url :
       {"https://host/a/b.git", "ssh://git@host:22/a", "git@host:a/b.git"}) {
    EXPECT_EQ(Accepted(With("code.git.url=" + url)).code().sync_mode(), "git");
  }
  for (const std::string url :
       {"ext::sh -c id", "--upload-pack=a", "ssh://-oProxyCommand/a", "/a"}) {
    EXPECT_THAT(With("code.git.url=" + url), IsRefused("not a repository's address"));
  }
  EXPECT_THAT(With("code.git.branch=main"), IsRefused("code.git.url: is missing"));
  EXPECT_THAT(With("code.git={url: 'git@h:a', branch: --all}"), IsRefused("code.git.branch"));
  EXPECT_THAT(With("code.syncMode=hdfs"), IsRefused("\"hdfs\" is not supported"));
}

TEST(Code, CredentialsAreLeftOutOfTheVerdict) {
  const auto response = Check(kSpec + "code: {git: {url: 'https://host/a', password: hunter2}}");
  EXPECT_EQ(response.spec().code().git().url(), "https://host/a");
  EXPECT_THAT(response.DebugString(), Not(HasSubstr("hunter2")));
}

TEST(Code, MisplacedCredentialsAreRefusedAndNeverEchoed) {
  for (const std::string git :
       {"url: 'https://me:hunter2@host/a'", "url: 'https://hunter2@host/a'",
        "url: 'https://host/a?token=hunter2'", "url: 'ssh://me:hunter2@host/a'",
        "url: 'ftp://me:hunter2@host/a'", "url: 'git@h:a', password: hunter2",
        "url: 'git@h:a', username: hunter2", "url: 'git@h:a', pasword: hunter2"}) {
    const v1::ValidateSpecResponse response =
        Check(absl::StrCat(kSpec, "code: {git: {", git, "}}"));
    EXPECT_THAT(response, IsRefused("code.git."));
    EXPECT_THAT(response.DebugString(), Not(HasSubstr("hunter2")));
  }
  EXPECT_THAT(With("code.git.password=hunter2").DebugString(), Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace slipway::validator
