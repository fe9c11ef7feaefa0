#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/yaml/emit.h"
#include "common/yaml/parse.h"
#include "services/validator/dialects/kubeflow/manifests.h"
#include "services/validator/public/validate.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

// The blank lines in front of each document add up to the square of a file's length.
constexpr size_t kMaxPaddingBytes = 64 << 20;

// YAML forbids these markers at the start of any other line, even within a quoted or block scalar,
// so a file can be split without being parsed, and one document's mistakes stay its own.
bool ConsumeMarker(absl::string_view& line, absl::string_view marker) {
  if (!absl::StartsWith(line, marker)) return false;
  if (line.size() > marker.size() && !absl::ascii_isspace(line[marker.size()])) return false;
  line.remove_prefix(marker.size());
  return true;
}

bool HasContent(absl::string_view line) {
  if (absl::StartsWith(line, "%")) return false;  // A directive.
  line = absl::StripLeadingAsciiWhitespace(line);
  return !line.empty() && line.front() != '#';
}

// JSON values one after another, as `-o json` prints them. Within a value a comma would part them.
bool StartsAnotherObject(absl::string_view text, absl::string_view last, absl::string_view line) {
  return absl::StartsWith(absl::StripLeadingAsciiWhitespace(text.substr(0, 1000)), "{") &&
         absl::StartsWith(line, "{") &&
         absl::EndsWith(absl::StripTrailingAsciiWhitespace(last), "}");
}

struct Start {
  size_t offset = 0;
  size_t lines_before = 0;
};

std::vector<Start> FindStarts(absl::string_view text) {
  std::vector<Start> starts = {{}};
  std::optional<Start> next;  // Where the last document ended, if it has.
  absl::string_view last;     // The last line with content.
  size_t lines = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    const Start here = {static_cast<size_t>(line.data() - text.data()), lines++};
    const Start after = {here.offset + line.size() + 1, lines};
    const bool opens = ConsumeMarker(line, "---");
    const bool closes = !opens && ConsumeMarker(line, "...");
    const bool is_another = opens || StartsAnotherObject(text, last, line);
    if (is_another && !last.empty() && !next) next = here;
    if (HasContent(line)) {
      if (next) starts.push_back(*std::exchange(next, std::nullopt));
      last = line;
    }
    if (closes && !last.empty()) next = after;
  }
  return starts;
}

// A document, and how many lines of its file come before it.
struct Document {
  size_t lines_before = 0;
  std::string text;
  // As kubeflow::RuntimeName.
  std::string runtime;
};

// The documents as one text, in which each has its line numbers unless another is in the way.
std::string Assemble(std::vector<const Document*> documents) {
  std::ranges::stable_sort(documents, {}, &Document::lines_before);
  std::string text;
  size_t lines = 0;
  for (const Document* document : documents) {
    const size_t start = text.size();
    // Several values of JSON are read as YAML.
    const bool is_json = absl::StartsWith(absl::StripLeadingAsciiWhitespace(document->text), "{");
    const bool has_marker = absl::StartsWith(document->text, "---") ||
                            (start == 0 && (!is_json || documents.size() == 1));
    if (start > 0 && text.back() != '\n') text += '\n';
    if (!has_marker && !is_json) text += "---\n";
    const size_t used =
        lines + std::count(text.begin() + static_cast<ptrdiff_t>(start), text.end(), '\n');
    absl::StrAppend(&text, std::string(std::max(document->lines_before, used) - used, '\n'),
                    !has_marker && is_json ? "--- " : "", document->text);
    lines += std::count(text.begin() + static_cast<ptrdiff_t>(start), text.end(), '\n');
  }
  return text;
}

// An item of a List in its own lines, where it is laid out as kubectl does it, and else written
// anew. It ends before the line `next`, or one that is indented less.
std::string TextOfItem(const std::vector<absl::string_view>& lines, const Node& item, size_t next) {
  std::string flow = ToFlowYaml(item) + "\n";
  const size_t first = item.place.line - 1;
  const size_t indent = item.place.column - 1;
  if (first >= std::min(next, lines.size())) return flow;
  std::string text =
      absl::StrCat(std::string(indent, ' '), absl::ClippedSubstr(lines[first], indent), "\n");
  for (size_t line = first + 1; line < std::min(next, lines.size()); ++line) {
    if (HasContent(lines[line]) && lines[line].find_first_not_of(' ') < indent) break;
    absl::StrAppend(&text, lines[line], "\n");
  }
  if (const absl::string_view body = absl::StripTrailingAsciiWhitespace(text);
      absl::EndsWith(body, "},"))
    text.erase(body.size() - 1, 1);
  const yaml::Parsed again = yaml::Parse(text, kReadLimits);
  const bool is_same =
      !again.error && again.documents.size() == 1 && ToFlowYaml(again.documents[0]) + "\n" == flow;
  return is_same ? text : flow;
}

struct Sorted {
  std::vector<Document> jobs;
  std::vector<Document> runtimes;
};

// Only what may be a Kubernetes object is parsed.
void Sort(Document document, Sorted& sorted) {
  yaml::Parsed parsed;
  if (absl::StrContains(document.text, "apiVersion"))
    parsed = yaml::Parse(document.text, kReadLimits);
  if (parsed.error || parsed.documents.empty()) return sorted.jobs.push_back(std::move(document));
  const std::vector<Node> items = kubeflow::FlattenLists(std::move(parsed.documents));
  const std::vector<absl::string_view> lines = absl::StrSplit(document.text, '\n');
  for (size_t i = 0; i < items.size(); ++i) {
    const Node& item = items[i];
    const size_t next = i + 1 < items.size() ? items[i + 1].place.line - 1 : lines.size();
    Document part = items.size() == 1 ? document
                                      : Document{document.lines_before + item.place.line - 1,
                                                 TextOfItem(lines, item, next)};
    part.runtime = kubeflow::RuntimeName(item);
    (kubeflow::IsRuntime(item) ? sorted.runtimes : sorted.jobs).push_back(std::move(part));
  }
}

}  // namespace

std::vector<std::string> SplitDocuments(absl::string_view text) {
  if (text.size() > kMaxSpecBytes) return {std::string(text)};
  // Files that were put together may each have brought a byte-order mark.
  const std::string body =
      absl::StrReplaceAll(absl::StripPrefix(text, "\uFEFF"), {{"\n\uFEFF", "\n"}});
  const std::vector<Start> starts = FindStarts(body);
  if (starts.size() > kMaxDocuments) return {std::string(text)};
  Sorted sorted;
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t end = i + 1 < starts.size() ? starts[i + 1].offset : body.size();
    Sort({starts[i].lines_before,
          body.substr(std::min(starts[i].offset, body.size()), end - starts[i].offset)},
         sorted);
  }
  if (sorted.jobs.empty() || sorted.jobs.size() > kMaxDocuments) return {std::string(text)};
  std::vector<std::string> documents;
  size_t bytes = 0;
  for (const Document& job : sorted.jobs) {
    std::vector<const Document*> parts = {&job};
    for (const Document& runtime : sorted.runtimes) {
      if (runtime.runtime == job.runtime) parts.push_back(&runtime);
    }
    bytes += documents.emplace_back(Assemble(parts)).size();
    if (bytes > kMaxPaddingBytes) return {std::string(text)};
  }
  return documents;
}

}  // namespace slipway::validator
