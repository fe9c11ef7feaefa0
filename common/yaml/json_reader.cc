#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/yaml/parse.h"
#include "common/yaml/tree_builder.h"

namespace slipway::yaml {
namespace {

// The library's words, less its own prefix and the text that it quotes.
std::string SyntaxProblem(const nlohmann::json::exception& error) {
  constexpr int kNumberOverflow = 406;
  if (error.id == kNumberOverflow) return "a number is too large; put it in quotes";
  const std::pair<absl::string_view, absl::string_view> halves =
      absl::StrSplit(error.what(), absl::MaxSplits(" - ", 1));
  return std::string(halves.second.substr(0, halves.second.find("; last read")));
}

class JsonReader final : public nlohmann::json::json_sax_t {
 public:
  JsonReader(absl::string_view text, const ReadLimits& limits)
      : text_(text), stream_(std::string(text)), places_(text), builder_(limits) {}

  Parsed Read() && {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return std::move(builder_).Finish();
  }

  bool null() override { return builder_.Add({.place = TokenPlace()}); }
  bool boolean(bool value) override { return Scalar(value ? "true" : "false"); }
  // Only numbers with a minus sign come here, "-0" among them.
  bool number_integer(int64_t value) override {
    return Scalar(value == 0 ? "-0" : absl::StrCat(value));
  }
  bool number_unsigned(uint64_t value) override { return Scalar(absl::StrCat(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return Scalar(text); }
  bool string(std::string& text) override { return Scalar(text, /*quoted=*/true); }
  bool key(std::string& text) override { return Scalar(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override {
    return builder_.Open(Node::Kind::kMap, TokenPlace());
  }
  bool start_array(size_t /*size*/) override {
    return builder_.Open(Node::Kind::kList, TokenPlace());
  }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    return builder_.Fail(
        absl::StrCat(builder_.subject(), " is not valid JSON: ", SyntaxProblem(error)),
        PlaceFinder(text_).At(position - 1));
  }

 private:
  // The library reports no positions, but the token that it has just read starts at the first
  // byte past the one before that is no separator.
  TextPosition TokenPlace() {
    const size_t start = text_.find_first_not_of(" \t\r\n,:", read_);
    NoteRead();
    return places_.At(start);
  }

  void NoteRead() { read_ = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in); }

  bool Scalar(std::string text, bool quoted = false) {
    return builder_.Add({.kind = Node::Kind::kScalar,
                         .text = std::move(text),
                         .place = TokenPlace(),
                         .quoted = quoted});
  }

  bool Close() {
    NoteRead();
    return builder_.Close();
  }

  const absl::string_view text_;
  std::istringstream stream_;
  PlaceFinder places_;
  size_t read_ = 0;
  TreeBuilder builder_;
};

}  // namespace

Parsed ParseJson(absl::string_view text, const ReadLimits& limits) {
  return JsonReader(text, limits).Read();
}

}  // namespace slipway::yaml
