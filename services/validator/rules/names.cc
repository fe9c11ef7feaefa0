#include "services/validator/rules/names.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

struct Grammar {
  LazyRE2 pattern;
  size_t max_bytes;
  absl::string_view advice;
};

#define DNS_LABEL "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
#define DNS_SUBDOMAIN DNS_LABEL "(?:\\." DNS_LABEL ")*"
#define LABEL_NAME "[[:alnum:]](?:[-_.[:alnum:]]{0,61}[[:alnum:]])?"
#define IMAGE_PART "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"

// In the order of NameKind.
const Grammar kGrammars[] = {
    {{DNS_LABEL}, 63, "lower-case letters, digits and \"-\", with a letter or digit at each end"},
    {{DNS_SUBDOMAIN},
     253,
     "lower-case letters, digits, \"-\" and \".\", with a letter or digit at each end"},
    {{"(?:" DNS_SUBDOMAIN "/)?" LABEL_NAME},
     253 + 1 + 63,
     "up to 63 letters, digits, \"-\", \"_\" and \".\", with a letter or digit at each end, after "
     "an optional prefix such as example.com/"},
    {{"(?:" LABEL_NAME ")?"},
     63,
     "letters, digits, \"-\", \"_\" and \".\", with a letter or digit at each end"},
    {{"\\.?[-\\w][-.\\w]*"}, 253, "letters, digits, \"-\", \"_\" and \".\""},
    {{"(?:(?:[[:alnum:]][-.[:alnum:]]*|\\[[[:xdigit:]:]+\\])(?::\\d+)?/)?" IMAGE_PART
      "(?:/" IMAGE_PART ")*(?::\\w[-.\\w]*)?(?:@[[:alnum:]]+:[[:xdigit:]]+)?"},
     512,
     "[registry/]repository[:tag][@digest] with the repository in lower case, such as "
     "registry.example/train:1"},
    {{"[[:alpha:]](?:[-[:alnum:]]*[[:alnum:]])?"},
     kMaxRoleBytes,
     "letters, digits and \"-\", from a letter to a letter or digit: it is part of host names"},
    {{"[^-\\pC ~^:?*\\[\\\\][^\\pC ~^:?*\\[\\\\]*"}, 255, "the name of a branch, tag or commit"},
    {{"\\P{Cc}+"}, kMaxNameBytes, "one line of text, with no control characters"},
};

#undef DNS_LABEL
#undef DNS_SUBDOMAIN
#undef LABEL_NAME
#undef IMAGE_PART

}  // namespace

bool IsName(NameKind kind, const std::string& text) {
  const Grammar& grammar = kGrammars[static_cast<size_t>(kind)];
  return text.size() <= grammar.max_bytes && RE2::FullMatch(text, *grammar.pattern);
}

bool CheckName(NameKind kind, const std::string& text, const std::string& path, Report& report) {
  if (IsName(kind, text)) return true;
  const Grammar& grammar = kGrammars[static_cast<size_t>(kind)];
  if (text.size() > grammar.max_bytes) {
    report.Refuse(
        path, absl::StrCat(Quote(text), " ", OverLimit(text.size(), "bytes", grammar.max_bytes)));
  } else {
    report.Refuse(path, absl::StrCat(text.empty() ? "is empty" : Quote(text) + " is not allowed",
                                     "; write ", grammar.advice));
  }
  return false;
}

void CheckNameIfSet(NameKind kind, const std::string& text, const std::string& path,
                    Report& report) {
  if (!text.empty()) CheckName(kind, text, path, report);
}

}  // namespace slipway::validator
