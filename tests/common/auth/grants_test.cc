#include "common/auth/grants.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace slipway {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string FileWith(absl::string_view fields) {
  return absl::StrCat("tokens:\n  - {user: ana, sha256: ", HashToken("secret"), ", ", fields,
                      "}\n");
}

TEST(Grants, TheHashIsPlainSha256) {
  EXPECT_EQ(HashToken("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Grants, AFileSavedOnWindowsMeansTheSame) {
  const std::string clean = FileWith("expires: 2030-01-31, roles: {lab: Submitter}");
  const auto grants = ParseGrants("\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", " \r\n"}}));

  ASSERT_TRUE(grants.ok()) << grants.status();
  const Caller& ana = grants->tokens.at(HashToken("secret"));
  EXPECT_EQ(ana.user, "ana");
  EXPECT_EQ(ana.roles, (UserRoles{{"lab", UserRole::kSubmitter}}));
  EXPECT_EQ(ana.expires, absl::FromCivil(absl::CivilDay(2030, 1, 31), absl::UTCTimeZone()));
}

TEST(Grants, AFileThatTurnsBadKeepsOnlyWhatItStillNames) {
  const std::string kept =
      absl::StrCat("- {user: a, roles: {lab: admin}, sha256: ", HashToken("a"), "}\n");
  const std::string gone =
      absl::StrCat("- {user: b, roles: {lab: admin}, sha256: ", HashToken("b"), "}\n");
  const std::string bindings = "bindings:\n- {group: ml team, roles: {lab: admin}}\n";
  const std::string before =
      absl::StrCat("tokens:\n", kept, gone, bindings, "- {user: a, roles: {lab: viewer}}");
  const Grants good = ParseGrants(before).value();
  for (const std::string& rest : {std::string(), "# " + gone}) {
    const Grants left =
        SalvageGrants(good, before, absl::StrCat("tokens: [\n", kept, rest, bindings));
    EXPECT_THAT(left.tokens, testing::ElementsAre(testing::Key(HashToken("a"))));
    EXPECT_TRUE(left.groups.contains("ml team"));
    EXPECT_TRUE(left.users.empty());
  }
  EXPECT_TRUE(SalvageGrants(good, before, "").tokens.empty());
}

TEST(Grants, AMistakeIsNamedWithItsLine) {
  const std::string good = FileWith("roles: {lab: viewer}");
  const std::pair<std::string, std::string> cases[] = {
      {"", "tokens: []"},
      {"tokens: {}", "line 1: tokens: must be a list"},
      {"tokens: []\ntokens: []", "line 2: tokens: is set twice"},
      {"tokens: [word]", "line 1: a token: must be a mapping"},
      {FileWith("roles: {lab: owner}"), "line 2: roles: \"owner\" is no role"},
      {FileWith("roles: {Lab: viewer}"), "\"Lab\" is no namespace"},
      {FileWith("roles: {lab: viewer, lab: admin}"), "lab: is set twice"},
      {FileWith("roles: {*: viewer}"), "in quotes"},
      {FileWith("roles: admin"), "roles: must map namespaces to roles"},
      {FileWith("roles: {}, expiry: 2030-01-31"), "has no field \"expiry\""},
      {FileWith("roles: {}, expires: soon"), "line 2: expires: write"},
      {good + good.substr(good.find('\n') + 1), "line 3: sha256: is that of an earlier token"},
      {"bindings: [{user: a, group: b, roles: {}}]", "either a user or a group"},
  };
  for (const auto& [yaml, words] : cases) {
    EXPECT_THAT(ParseGrants(yaml).status().ToString(), HasSubstr(words)) << yaml;
  }
}

TEST(Grants, ATokenPastedInPlaceOfItsHashIsNotRepeated) {
  const std::string error =
      ParseGrants("tokens: [{user: a, roles: {}, sha256: hunter2}]").status().ToString();

  EXPECT_THAT(error, HasSubstr("sha256: must be the token's hash"));
  EXPECT_THAT(error, Not(HasSubstr("hunter2")));
}

TEST(Grants, AUserGetsTheHighestRoleOfAllTheirBindings) {
  const auto grants = ParseGrants(R"(
bindings:
  - {user: ana, roles: {lab: admin, ops: viewer}}
  - {group: staff, roles: {lab: viewer, ops: submitter}}
  - {group: ana, roles: {"*": admin}}
)");

  ASSERT_TRUE(grants.ok()) << grants.status();
  EXPECT_EQ(grants->RolesOf("ana", {"staff", "other"}),
            (UserRoles{{"lab", UserRole::kAdmin}, {"ops", UserRole::kSubmitter}}));
  EXPECT_THAT(grants->RolesOf("staff", {}), IsEmpty());
}

TEST(Caller, WithNoRoleIsNotConfinedToEverything) {
  EXPECT_TRUE(absl::IsPermissionDenied(Caller{.user = "ana"}.Confine("").status()));
}

TEST(Caller, SeesWhereverTheyHaveARoleAndSubmitsByDefaultWhereThereIsNoChoice) {
  Caller ana{"ana", {{"lab", UserRole::kSubmitter}, {"ops", UserRole::kViewer}}};
  EXPECT_THAT(*ana.Confine(""), ElementsAre("lab", "ops"));
  EXPECT_EQ(ana.DefaultNamespace(), "lab");

  ana.roles["*"] = UserRole::kViewer;
  EXPECT_THAT(*ana.Confine(""), IsEmpty());
  EXPECT_EQ(ana.DefaultNamespace(), "lab");

  ana.roles["ops"] = UserRole::kAdmin;
  EXPECT_EQ(ana.DefaultNamespace(), "");
}

}  // namespace
}  // namespace slipway
