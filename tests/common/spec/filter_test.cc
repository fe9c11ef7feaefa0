#include "common/spec/filter.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

namespace slipway {
namespace {

v1::Event FailureEvent() {
  v1::Event event;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      R"(type: EVENT_TYPE_PHASE_CHANGED name: "run 7*" owner: "ana@example.com" tags: "night"
         labels { key: "project" value: "llm" } labels { key: "example.com/team" value: "" }
         phase: PHASE_FAILED previous_phase: PHASE_RUNNING reason: REASON_OOM_KILLED
         create_time { seconds: 86400 } end_time { seconds: 90000 })",
      &event));
  return event;
}

Filter EventFilter(const std::string& text) {
  return ParseFilter(text, FilterOver::kEvents).value();
}

TEST(Filter, MatchesAsAip160Says) {
  for (const char* text : {"",
                           " ",
                           R"(labels.project = "llm" AND phase = PHASE_FAILED)",
                           "labels.project='llm' phase=failed",
                           "labels:project",
                           "labels.project:*",
                           R"(labels."example.com/team" = "")",
                           "labels.example.com/team:*",
                           "labels.other != x",
                           "tags:night",
                           "-tags:day",
                           "NOT(phase = RUNNING)",
                           "owner = ana@example.com",
                           R"(name = "run 7\*")",
                           R"(name = "*n 7*")",
                           "name = ru*",
                           "reason = oom_killed",
                           "type = PHASE_CHANGED",
                           "createTime >= 1970-01-02",
                           R"(create_time <= "1970-01-02T01:00:00+01:00")",
                           "endTime:*",
                           "NOT startTime:*",
                           "tags:day OR tags:night AND phase = FAILED"}) {
    EXPECT_TRUE(Matches(EventFilter(text), FailureEvent())) << text;
  }
  for (const char* text :
       {"labels.project = LLM", "labels:other", R"(labels.other = "")", "name = run",
        R"(name = "\*")", "createTime > 1970-01-02", "startTime < 2030-01-01",
        "tags:day AND phase = RUNNING OR tags:night"}) {
    EXPECT_FALSE(Matches(EventFilter(text), FailureEvent())) << text;
  }
}

TEST(Filter, AnEventTellsWhatMatchedBeforeIt) {
  v1::Event event = FailureEvent();
  EXPECT_TRUE(MatchedBefore(EventFilter("phase=RUNNING reason!=OOM_KILLED -endTime:*"), event));
  (*event.mutable_previous()->mutable_labels())["project"] = "old";
  EXPECT_TRUE(MatchedBefore(EventFilter("labels.project = old"), event));
  event.set_type(v1::EVENT_TYPE_CREATED);
  EXPECT_FALSE(MatchedBefore(EventFilter("phase != FAILED"), event));
}

TEST(Filter, AMistakeIsNamed) {
  std::string many;
  for (int count = 0; count < 65; ++count) many += "tags:a ";
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"lables.a = b", R"(did you mean "labels"?)"},
           {"type = CREATED", R"("type" is not a field)"},
           {"phase = FAILD", R"(did you mean "PHASE_FAILED"?)"},
           {"phase == FAILED", R"(write one "=")"},
           {"tags:a and tags:b", "write AND in capitals"},
           {"tags:a AND", "write a field"},
           {"(tags:a", "is missing"},
           {"tags:a)", "closes nothing"},
           {"name = \"a", "a quote is not closed"},
           {"name = a*b", "only at a value's start or end"},
           {"name >= a", "only times"},
           {"name =", "a value is missing"},
           {"name", "and a value"},
           {"labels = a", "labels.KEY = VALUE"},
           {"endTime > yesterday", "is not a time"},
           {std::string(100, '('), "the limit is 16"},
           {many, "the limit is 64"},
           {std::string(5000, ' '), "the limit is 4096"}}) {
    const absl::Status status = ParseFilter(text, FilterOver::kExperiments).status();
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr(words)) << text;
  }
}

}  // namespace
}  // namespace slipway
