#include "common/base/text.h"

#include <google/protobuf/stubs/common.h>
#include <google/protobuf/stubs/stringpiece.h>

#include <random>

#include "absl/strings/str_cat.h"

namespace slipway {
namespace {

size_t ValidPrefix(absl::string_view bytes) {
  return google::protobuf::internal::UTF8SpnStructurallyValid({bytes.data(), bytes.size()});
}

}  // namespace

bool IsUtf8(absl::string_view bytes) { return ValidPrefix(bytes) == bytes.size(); }

std::string ToUtf8(absl::string_view bytes) {
  std::string text;
  while (true) {
    const size_t valid = ValidPrefix(bytes);
    text.append(bytes.data(), valid);
    if (valid == bytes.size()) return text;
    text.append("\uFFFD");
    bytes.remove_prefix(valid + 1);
  }
}

std::string Abridge(absl::string_view bytes, size_t max_bytes) {
  std::string text = ToUtf8(bytes.substr(0, max_bytes + 1));
  if (text.size() <= max_bytes) return text;
  const absl::string_view head = absl::string_view(text).substr(0, max_bytes - 3);
  return absl::StrCat(head.substr(0, ValidPrefix(head)), "...");
}

std::string RandomName(size_t length) {
  // Crockford's alphabet: nothing that is misread when copied by eye.
  constexpr absl::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  thread_local std::random_device device("getentropy");
  constexpr int kCharactersInDraw = 6;  // Of 5 bits each, in 32. Each draw is a system call.
  std::string name;
  while (name.size() < length) {
    unsigned bits = device();
    for (int left = kCharactersInDraw; left > 0 && name.size() < length; --left, bits >>= 5) {
      name += kAlphabet[bits % kAlphabet.size()];
    }
  }
  return name;
}

}  // namespace slipway
