#include <gtest/gtest.h>

#include <filesystem>
#include <iostream>

#include "common/base/files.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace slipway {
namespace {

// A fuzz target ends the process when a property fails, so each input is named before it runs.
TEST(Corpus, EveryInputKeepsTheProperties) {
  int replayed = 0;
  for (const auto& file : std::filesystem::directory_iterator(SLIPWAY_CORPUS)) {
    const absl::StatusOr<std::string> bytes = ReadFile(file.path());
    ASSERT_TRUE(bytes.ok()) << bytes.status();
    std::cerr << file.path().filename().string() << '\n';
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes->data()), bytes->size());
    ++replayed;
  }
  EXPECT_GT(replayed, 0);
}

}  // namespace
}  // namespace slipway
