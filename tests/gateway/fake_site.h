#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <deque>
#include <memory>
#include <string>
#include <utility>

#include "gateway/site.h"
#include "slipway/v1/experiment_service.pb.h"
#include "slipway/v1/validation_service.pb.h"
#include "slipway/v1/watcher_service.pb.h"
#include "tests/gateway/library.pb.h"

namespace slipway::gateway {

template <typename Message>
Message Proto(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// A client that reads only when told to.
struct FakeExchange : Exchange {
  const Request& request() const override { return sent; }
  void Respond(Response whole) override {
    response = std::move(whole);
    ended = true;
  }
  void Begin(Response head) override { response = std::move(head); }
  void Write(std::string piece, std::function<void()> then) override {
    response.body += piece;
    on_sent = std::move(then);
  }
  void End() override { ended = true; }
  void Abort() override { aborted = true; }
  void OnGone(std::function<void()> gone) override { on_gone = std::move(gone); }

  void ReadPiece() { std::exchange(on_sent, nullptr)(); }

  Request sent;
  Response response{.status = 0};
  bool ended = false;
  bool aborted = false;
  std::function<void()> on_sent;
  std::function<void()> on_gone;
};

// A call that the test answers.
struct FakeCall : OpenCall {
  void Read(OnReply then) override { on_reply = std::move(then); }
  void Cancel() override { cancelled = true; }

  template <typename Message>
  Message Sent() const {
    Message message;
    EXPECT_TRUE(message.ParseFromString(call.request));
    return message;
  }
  void Send(const google::protobuf::Message& message, Fields metadata = {}) {
    std::exchange(on_reply, nullptr)(
        {.message = message.SerializeAsString(), .metadata = std::move(metadata)});
  }
  void Finish(const absl::Status& status = absl::OkStatus()) {
    std::exchange(on_reply, nullptr)({.status = status});
  }

  Call call;
  OnReply on_reply;
  bool cancelled = false;
};

// The real site, between a fake client and fake services.
class SiteTest : public testing::Test, private Services {
 protected:
  void SetUp() override { Serve({}); }

  void TearDown() override {
    for (const auto& exchange : exchanges_) exchange->on_sent = nullptr;
    for (const auto& call : calls_) call->on_reply = nullptr;
  }

  void Serve(CallPolicy policy) {
    site_ = CreateSite({v1::GetExperimentRequest::descriptor()->file()->service(0),
                        v1::ValidateSpecRequest::descriptor()->file()->service(0),
                        v1::WatchExperimentsRequest::descriptor()->file()->service(0),
                        library::Book::descriptor()->file()->service(0)},
                       *this, std::move(policy), BrowserGuard({"127.0.0.1", 8080}, {}))
                .value();
  }

  FakeExchange& Send(std::string method, const std::string& target, std::string body = "",
                     Fields headers = {}) {
    if (!body.empty()) headers.emplace_back("content-type", "application/json");
    const size_t mark = target.find('?');
    const auto& exchange = exchanges_.emplace_back(std::make_shared<FakeExchange>());
    exchange->sent = {std::move(method), target.substr(0, mark),
                      mark == std::string::npos ? "" : target.substr(mark + 1), std::move(headers),
                      std::move(body)};
    site_->Handle(exchange);
    return *exchange;
  }

  FakeCall& LastCall() { return *calls_.at(calls_.size() - 1); }

  std::deque<std::shared_ptr<FakeCall>> calls_;

 private:
  std::shared_ptr<OpenCall> Unary(Call call) override {
    calls_.emplace_back(std::make_shared<FakeCall>())->call = std::move(call);
    return calls_.back();
  }
  std::shared_ptr<OpenCall> Stream(Call call) override { return Unary(std::move(call)); }

  std::unique_ptr<Site> site_;
  std::deque<std::shared_ptr<FakeExchange>> exchanges_;
};

}  // namespace slipway::gateway
