// On libyaml, not yaml-cpp, which accepts a file cut off inside quotes, loses the spelling of
// nulls, and loops for ever on a stray comma.
#include <yaml.h>

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/yaml/parse.h"
#include "common/yaml/tree_builder.h"

namespace slipway::yaml {
namespace {

constexpr std::array<absl::string_view, 5> kNulls = {"", "~", "null", "Null", "NULL"};
constexpr std::array<absl::string_view, 9> kTags = {"",
                                                    YAML_STR_TAG,
                                                    YAML_INT_TAG,
                                                    YAML_FLOAT_TAG,
                                                    YAML_BOOL_TAG,
                                                    YAML_NULL_TAG,
                                                    YAML_SEQ_TAG,
                                                    YAML_MAP_TAG,
                                                    "tag:yaml.org,2002:merge"};

std::string Text(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

TextPosition PlaceOf(const yaml_mark_t& mark) {
  return {static_cast<int>(mark.line) + 1, static_cast<int>(mark.column) + 1};
}

// An unknown tag asks for something that would not be done, and `cmd: ! grep x` would lose its !.
bool CheckTag(const yaml_char_t* tag, TextPosition place, TreeBuilder& builder) {
  return std::ranges::count(kTags, Text(tag)) > 0 ||
         builder.Fail("this YAML tag is not supported; if a value starts with !, put it in quotes",
                      place);
}

// libyaml compares each with all before it, and reports no event until it has read them all.
bool HasManyTagDirectives(absl::string_view text) {
  constexpr int kMany = 1000;
  const auto pieces = absl::StrSplit(text, "%TAG");
  return std::distance(pieces.begin(), pieces.end()) > kMany;
}

bool AddScalar(const yaml_event_t& event, TextPosition place, TreeBuilder& builder) {
  const auto& scalar = event.data.scalar;
  Node node = Node::Scalar({reinterpret_cast<const char*>(scalar.value), scalar.length});
  node.place = place;
  const bool is_plain = scalar.style == YAML_PLAIN_SCALAR_STYLE && Text(scalar.tag) != YAML_STR_TAG;
  if (Text(scalar.tag) == YAML_NULL_TAG ||
      (is_plain && std::ranges::count(kNulls, node.text) > 0)) {
    node.kind = Node::Kind::kNull;
  }
  node.quoted = !is_plain;
  const bool is_merge_key = is_plain && node.text == "<<";
  return CheckTag(scalar.tag, place, builder) &&
         builder.Add(std::move(node), Text(scalar.anchor), is_merge_key);
}

bool Handle(const yaml_event_t& event, TreeBuilder& builder) {
  const TextPosition place = PlaceOf(event.start_mark);
  switch (event.type) {
    case YAML_SCALAR_EVENT:
      return AddScalar(event, place, builder);
    case YAML_ALIAS_EVENT:
      return builder.AddAlias(Text(event.data.alias.anchor), place);
    case YAML_SEQUENCE_START_EVENT:
      return CheckTag(event.data.sequence_start.tag, place, builder) &&
             builder.Open(Node::Kind::kList, place, Text(event.data.sequence_start.anchor));
    case YAML_MAPPING_START_EVENT:
      return CheckTag(event.data.mapping_start.tag, place, builder) &&
             builder.Open(Node::Kind::kMap, place, Text(event.data.mapping_start.anchor));
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
      return builder.Close();
    default:
      return event.type != YAML_STREAM_END_EVENT;
  }
}

std::string Advice(const yaml_parser_t& parser, absl::string_view problem, absl::string_view text) {
  const absl::string_view unread(reinterpret_cast<const char*>(parser.buffer.pointer),
                                 parser.buffer.last - parser.buffer.pointer);
  if (absl::StartsWith(unread, "\t") || absl::StrContains(problem, "tab")) {
    return "; indent with spaces, not tabs";
  }
  if (absl::StartsWith(unread, "``")) return "; remove the lines of Markdown's code fence";
  if (const size_t offset = text.find("\u00A0"); offset != absl::string_view::npos) {
    const int line = PlaceFinder(text).At(offset).line;
    if (line <= PlaceOf(parser.problem_mark).line) {
      return absl::StrCat("; line ", line, " has a no-break space, which YAML takes for a letter");
    }
  }
  if (absl::StrContains(problem, "mapping values are not allowed")) {
    return "; check the indentation, and put a value that holds \": \" in quotes";
  }
  if (absl::StrContains(problem, "expected key")) {
    return "; check the indentation, and that no text follows a closing quote";
  }
  if (absl::StrContains(problem, "cannot start any token")) return "; put the value in quotes";
  if (absl::StrContains(problem, "expected alphabetic")) {
    return "; * begins an alias and & an anchor, so put such a value in quotes";
  }
  if (absl::StrContains(problem, "escape")) return "; a backslash is literal in single quotes";
  return "";
}

void ReportError(const yaml_parser_t& parser, absl::string_view text, TreeBuilder& builder) {
  const absl::string_view problem = absl::NullSafeStringView(parser.problem);
  std::string description = absl::StrCat(builder.subject(), " is not valid YAML: ", problem);
  if (parser.error == YAML_READER_ERROR) {
    builder.Fail(description, PlaceFinder(text).At(parser.problem_offset));
    return;
  }
  if (parser.context != nullptr && parser.context_mark.line != parser.problem_mark.line) {
    absl::StrAppend(&description, " ", parser.context, " from line ",
                    PlaceOf(parser.context_mark).line);
  }
  builder.Fail(absl::StrCat(description, Advice(parser, problem, text)),
               PlaceOf(parser.problem_mark));
}

}  // namespace

Parsed ParseYaml(absl::string_view text, const ReadLimits& limits) {
  if (text.empty()) return {};
  if (HasManyTagDirectives(text)) {
    return {.error = SyntaxError{
                absl::StrCat(limits.subject, " has too many %TAG directives; it needs none")}};
  }
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) return {.error = SyntaxError{"out of memory"}};
  const absl::Cleanup delete_parser = [&parser] { yaml_parser_delete(&parser); };
  yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(text.data()),
                               text.size());
  TreeBuilder builder(limits);
  for (bool more = true; more;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      ReportError(parser, text, builder);
      break;
    }
    more = Handle(event, builder);
    yaml_event_delete(&event);
  }
  return std::move(builder).Finish();
}

}  // namespace slipway::yaml
