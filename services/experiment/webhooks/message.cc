#include "services/experiment/webhooks/message.h"

#include <google/protobuf/util/time_util.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"
#include "common/yaml/documents.h"

namespace slipway::experiment {
namespace {

constexpr char kSigningSecretPrefix[] = "whsec_";

// "created", "updated", "deleted", or the new phase.
std::string WhatHappened(const v1::Event& event) {
  return absl::AsciiStrToLower(
      event.type() == v1::EVENT_TYPE_PHASE_CHANGED
          ? absl::StripPrefix(v1::Phase_Name(event.phase()), "PHASE_")
          : absl::StripPrefix(v1::EventType_Name(event.type()), "EVENT_TYPE_"));
}

}  // namespace

std::string NewSigningSecret() {
  constexpr size_t kKeyBytes = 48;
  return kSigningSecretPrefix + absl::Base64Escape(RandomName(kKeyBytes));
}

std::optional<std::string> SigningKeyOf(absl::string_view secret) {
  constexpr size_t kFewestBytes = 24;
  constexpr size_t kMostBytes = 64;
  std::string key;
  if (!absl::ConsumePrefix(&secret, kSigningSecretPrefix) || !absl::Base64Unescape(secret, &key) ||
      key.size() < kFewestBytes || key.size() > kMostBytes) {
    return std::nullopt;
  }
  return key;
}

std::string WebhookBody(const v1::Event& event, v1::WebhookFormat format) {
  if (format != v1::WEBHOOK_FORMAT_SLACK) {
    const std::string data = ToDocument(event, Format::kJson, {.one_line = true}).value_or("null");
    return absl::StrCat(R"({"type":"experiment.)", WhatHappened(event), R"(","timestamp":")",
                        google::protobuf::util::TimeUtil::ToString(event.time()), R"(","data":)",
                        absl::StripTrailingAsciiWhitespace(data), "}");
  }
  const std::string sentence =
      absl::StrCat(event.namespace_(), "/", event.name(), " (", event.experiment_id(), ") ",
                   WhatHappened(event), event.message().empty() ? "" : ": ", event.message());
  // Or a job's name or exception could mention everyone, or hide a link.
  const std::string text =
      absl::StrReplaceAll(sentence, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
  return nlohmann::json{{"text", text}, {"mrkdwn", false}}.dump();
}

std::vector<std::string> WebhookHeaders(const std::string& id, absl::Time now,
                                        const std::string& body, const std::string& key) {
  const int64_t seconds = absl::ToUnixSeconds(now);
  const std::string content = absl::StrCat(id, ".", seconds, ".", body);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> signature{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(content.data()), content.size(), signature.data(),
       nullptr);
  return {"Content-Type: application/json", "webhook-id: " + id,
          absl::StrCat("webhook-timestamp: ", seconds),
          "webhook-signature: v1," +
              absl::Base64Escape(std::string(signature.begin(), signature.end()))};
}

}  // namespace slipway::experiment
