#include "services/submitter/backends/kubernetes/log_cursor.h"

#include <gtest/gtest.h>

namespace slipway::submitter::kubernetes {
namespace {

// With two equal lines at one time, a line that is older than the one before it, an empty line and
// an unfinished one, and line feeds of the launcher's.
constexpr absl::string_view kStream =
    "2026-01-01T00:00:01.500000000Z same\n"
    "2026-01-01T00:00:01.500000000Z same\n"
    "2026-01-01T00:00:02.000000001Z out \xff\n"
    "2026-01-01T00:00:01.999999999Z err\n"
    "2026-01-01T00:00:02.500000000Z \n"
    "2026-01-01T00:00:02.510000000Z \r50%\u2063\u2063\u2063\u2063\n"
    "2026-01-01T00:00:02.520000000Z \u2063\u2063\u2063\n"
    "2026-01-01T00:00:02.600000000Z no end";
constexpr absl::string_view kOutput = "same\nsame\nout \xff\nerr\n\n\r50%\u2063no end";

// Keeps its progress as the log store does.
struct Store {
  void Read(LogCursor& cursor, absl::string_view stream) {
    cursor.Read(stream, [this](absl::Time time, absl::string_view bytes) {
      EXPECT_GE(time, progress.time);
      if (time != progress.time) progress = {time, 0};
      progress.bytes_at_time += bytes.size();
      text.append(bytes.data(), bytes.size());
    });
  }

  std::string text;
  LogWriter::Progress progress;
};

TEST(LogCursor, WhereAStreamIsCutIntoPiecesDoesNotMatter) {
  for (size_t cut = 0; cut <= kStream.size(); ++cut) {
    Store store;
    LogCursor cursor({});
    store.Read(cursor, kStream.substr(0, cut));
    store.Read(cursor, kStream.substr(cut));
    EXPECT_EQ(store.text, kOutput) << cut;
  }
}

TEST(LogCursor, AStreamThatBreaksAnywhereLosesAndRepeatsNothing) {
  for (size_t cut = 0; cut <= kStream.size(); ++cut) {
    for (const bool restarted : {false, true}) {
      Store store;
      LogCursor cursor({});
      store.Read(cursor, kStream.substr(0, cut));
      if (restarted) cursor = LogCursor(store.progress);
      cursor.Rewind();
      store.Read(cursor, kStream);
      EXPECT_EQ(store.text, kOutput) << cut;
    }
  }
}

TEST(LogCursor, ItResumesASecondBeforeWhatItHas) {
  Store store;
  LogCursor cursor({});
  EXPECT_EQ(cursor.Rewind(), "");
  store.Read(cursor, kStream);
  EXPECT_EQ(cursor.Rewind(), "2026-01-01T00:00:01Z");
}

TEST(LogCursor, TheKubeletsOwnErrorsAreNotOutput) {
  Store store;
  LogCursor cursor({});
  store.Read(cursor, "unable to retrieve container logs\n\n2026-01-01T00:00:01Z real\n");
  EXPECT_EQ(store.text, "real\n");
}

}  // namespace
}  // namespace slipway::submitter::kubernetes
