#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <rapidcheck.h>

#include "common/base/text.h"
#include "common/spec/violations.h"
#include "gateway/json/members.h"
#include "gateway/json/printer.h"
#include "tests/gateway/fake_site.h"

namespace slipway::gateway {
namespace {

using testing::HasSubstr;

std::string Print(const google::protobuf::Message& message, Unpopulated unpopulated) {
  std::string json;
  AppendJson(message, unpopulated, json);
  return json;
}

TEST(JsonPrinter, WritesUnpopulatedFieldsButNoUnsetOptional) {
  EXPECT_EQ(Print(library::Book(), Unpopulated::kWrite),
            R"({"name":"","pages":0,"copies":0,"balance":"0","isbn":"0","weight":0,"price":0,)"
            R"("lent":false,"cover":"","format":"FORMAT_UNSPECIFIED","formats":[],"authors":[],)"
            R"("notes":{},"volumes":{},"printTime":null,"loanPeriod":null})");
}

TEST(JsonPrinter, AgreesWithProtobufsOwn) {
  const auto book = Proto<library::Book>(R"(
    name: "a\"b\\c\n\001é" pages: -1 copies: 4294967295 balance: -9223372036854775808
    isbn: 18446744073709551615 weight: 0.1 price: -inf lent: true cover: "\377\000"
    format: FORMAT_PAPER formats: [1, 7] authors: ["", "["] notes {key: "{" value: "x"}
    volumes {key: -3 value {price: nan}} edition: 0
    print_time {seconds: 1 nanos: 5000000} loan_period {seconds: -1 nanos: -500})");
  std::string theirs;
  ASSERT_TRUE(google::protobuf::util::MessageToJsonString(book, &theirs).ok());
  EXPECT_EQ(Print(book, Unpopulated::kOmit), theirs);
}

TEST(JsonPrinter, WhatItWritesIsReadBackUnchanged) {
  EXPECT_TRUE(rc::check([](const std::string& bytes, const std::string& key, uint64_t isbn,
                           double price) {
    library::Book book;
    book.set_name(ToUtf8(bytes));
    book.set_cover(bytes);
    book.set_isbn(isbn);
    book.set_price(price);
    (*book.mutable_notes())[ToUtf8(key)] = book.name();
    library::Book read;
    RC_ASSERT(
        google::protobuf::util::JsonStringToMessage(Print(book, Unpopulated::kWrite), &read).ok());
    RC_ASSERT(google::protobuf::util::MessageDifferencer::Equals(read, book));
  }));
}

TEST(JsonPrinter, AStatusCarriesItsDetails) {
  std::string json;
  AppendJson(BadRequest("meta.name", "is empty"), json);
  EXPECT_EQ(json, R"({"code":3,"message":"meta.name: is empty","details":[{)"
                  R"("@type":"type.googleapis.com/google.rpc.BadRequest",)"
                  R"("fieldViolations":[{"field":"meta.name","description":"is empty"}]}]})");
}

TEST(JsonMembers, KeepTheBytesOfEachValue) {
  const auto members = SplitJsonObject(
      "\xEF\xBB\xBF { \"sp\\u0065c\" : {\"a\": 0.10, \"a\": \"}\\\"\"} ,\r\n\"n\":1e3}");
  ASSERT_TRUE(members.ok()) << members.status();
  ASSERT_EQ(members->size(), 2);
  EXPECT_EQ(members->front().key, "spec");
  EXPECT_EQ(members->front().value, R"({"a": 0.10, "a": "}\""})");
  EXPECT_EQ(members->back().value, "1e3");
}

TEST(JsonMembers, AnErrorSaysWhatWasExpectedAndWhere) {
  const std::pair<std::string, std::string> cases[] = {
      {"meta: {}", "send Content-Type: application/yaml"},
      {"{\"a\": 1,\n}", "a key in double quotes at line 2, column 1"},
      {"{\"a\": [1}", "expected \"]\" at line 1, column 9"},
      {"{\"a\": \"b\\", "the closing quote"},
      {"{\"a\": }", "a value"},
      {"{} {}", "the end of the body"},
      {"{\"a\":" + std::string(100000, '['), "64 levels of nesting"},
  };
  for (const auto& [json, message] : cases) {
    EXPECT_THAT(std::string(SplitJsonObject(json).status().message()), HasSubstr(message));
  }
}

}  // namespace
}  // namespace slipway::gateway
