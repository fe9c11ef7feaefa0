#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "services/submitter/logs/log_format.h"
#include "services/submitter/logs/log_reader.h"
#include "services/submitter/logs/log_writer.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter {
namespace {

using testing::ElementsAre;

constexpr int64_t kLargeCap = 1 << 20;

struct Output {
  std::string bytes;
  uint64_t dropped = 0;
  // Each gap's reason, and how many bytes of output came before it.
  std::vector<std::pair<v1::DropReason, size_t>> gaps;
  bool has_raw_lines = false;
};

Output Drain(LogReader& reader) {
  Output output;
  for (v1::StreamLogsResponse batch; *reader.Read(batch); batch.Clear()) {
    output.dropped += batch.dropped_bytes();
    if (batch.dropped_bytes() > 0)
      output.gaps.emplace_back(batch.drop_reason(), output.bytes.size());
    for (const v1::LogLine& line : batch.lines()) {
      output.has_raw_lines |= !line.raw().empty();
      absl::StrAppend(&output.bytes, line.raw().empty() ? line.text() : line.raw(),
                      line.partial() ? "" : "\n");
    }
  }
  return output;
}

std::string Numbers(int first, int last) {
  std::string lines;
  for (int number = first; number <= last; ++number) absl::StrAppend(&lines, number, "\n");
  return lines;
}

class LogTest : public testing::Test {
 protected:
  // Each piece is shown as soon as it is written.
  void Write(const std::vector<std::string>& pieces, int64_t cap = kLargeCap, int second = 0) {
    LogWriter writer = *LogWriter::Open(directory, cap);
    for (const std::string& piece : pieces) {
      ASSERT_TRUE(writer.Append(At(second), piece).ok());
      ASSERT_TRUE(writer.FlushPartial().ok());
    }
    ASSERT_TRUE(writer.Finish().ok());
  }

  std::string Tail(int lines) {
    LogReader tail(directory);
    EXPECT_TRUE(tail.SeekToTail(lines).ok());
    return Drain(tail).bytes;
  }

  ScratchDirectory scratch;
  std::string directory = scratch.path() + "/log";
  LogReader reader{directory};
};

TEST_F(LogTest, AnyBytesCutAnywhereComeBackUnchanged) {
  const auto piece = rc::gen::container<std::string>(
      rc::gen::oneOf(rc::gen::arbitrary<char>(), rc::gen::element('\n', '\r', '\0', '\xe2')));
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const auto pieces =
        rc::gen::container<std::vector<std::string>>(piece)(rc::Random(seed), 50).value();
    Write(pieces);
    std::string written;
    for (const std::string& each : pieces) written += each;
    ASSERT_EQ(Drain(reader).bytes, written) << "seed " << seed;
  }
}

TEST_F(LogTest, NeitherALongLineNorAFlushCutsACharacter) {
  std::string line = "x";
  while (line.size() < 3 * kMaxRecordText) line += "数é";
  Write({line + "\xe6\x95", "\xb0\n"});
  const Output output = Drain(reader);
  EXPECT_EQ(output.bytes, line + "数\n");
  EXPECT_FALSE(output.has_raw_lines);
}

TEST_F(LogTest, TheCapKeepsTheStartAndTheEndAndSaysWhatItDropped) {
  Write({Numbers(1, 5000)}, LogWriter::kSmallestCap);
  int64_t size = 0;
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    size += static_cast<int64_t>(file.file_size());
  }
  EXPECT_LE(size, LogWriter::kSmallestCap);
  EXPECT_GT(size, LogWriter::kSmallestCap / 2);
  const Output output = Drain(reader);
  ASSERT_THAT(output.gaps, ElementsAre(testing::Key(v1::DROP_REASON_SIZE_CAP)));
  const std::string end = output.bytes.substr(output.gaps[0].second);
  EXPECT_THAT(output.bytes, testing::StartsWith(Numbers(1, 40)));
  EXPECT_EQ(end, Numbers(std::stoi(end), 5000));
}

TEST_F(LogTest, ZerosAnywhereInAFileAreMarkedWhereTheyAre) {
  Write({Numbers(1, 5000)});
  const std::string whole = ReadFile(SegmentPath(directory, 0)).value();
  for (size_t at = 30'000; at < 30'030; ++at) {
    for (const size_t length : {512, 40'000}) {
      std::ofstream(SegmentPath(directory, 0)) << std::string(whole).replace(at, length, length, 0);
      LogReader damaged(directory);
      const Output output = Drain(damaged);
      ASSERT_THAT(output.gaps, ElementsAre(testing::Key(v1::DROP_REASON_DAMAGED))) << at;
      const std::string start = output.bytes.substr(0, output.gaps[0].second);
      const std::string end = output.bytes.substr(start.size());
      EXPECT_THAT(Numbers(1, 5000), testing::StartsWith(start));
      EXPECT_EQ(end, Numbers(std::stoi(end), 5000));
    }
  }
}

TEST_F(LogTest, AMissingSegmentAndATornEndAreMarked) {
  Write({Numbers(1, 40'000)});
  const std::vector<uint64_t> segments = ListSegments(directory);
  ASSERT_EQ(segments.size(), 4);
  std::filesystem::remove(SegmentPath(directory, segments[2]));
  std::ofstream(SegmentPath(directory, segments[3]), std::ios::app) << "0000000000000000 torn";
  EXPECT_THAT(Drain(reader).gaps, ElementsAre(testing::Key(v1::DROP_REASON_DAMAGED)));
  reader.NoteComplete();
  EXPECT_EQ(Drain(reader).dropped, 21);
}

TEST_F(LogTest, ASmallBatchStillTakesALongLine) {
  Write({std::string(10'000, '#') + "\n"});
  v1::StreamLogsResponse batch;
  ASSERT_TRUE(reader.Read(batch, 100).value());
  EXPECT_EQ(batch.lines(0).text().size(), 10'000);
}

TEST_F(LogTest, AMetricLineCountsHoweverLongItIsAndWhereverItIsCut) {
  std::string line = R"(slipway-metrics {"step": 1, "loss": 0.5)";
  for (int layer = 0; layer < 1200; ++layer)
    absl::StrAppend(&line, ", \"grad_norm/", layer, "\": 1");
  line += "}\n";
  for (const size_t cut : {0, 1, 8, 16, 17, 18, 20'000}) {
    std::filesystem::remove_all(directory);
    Write({"a bar " + line.substr(0, cut), line.substr(cut, 1), line.substr(cut + 1)});
    const Curves curves = ReadCurves(directory).value();
    EXPECT_EQ(curves.series().size(), Curves::kMaxSeries) << cut;
    EXPECT_TRUE(curves.series().contains("loss"));
    EXPECT_THAT(curves.warnings(), ElementsAre("series past the first 1000 were left out"));
  }
}

TEST(Curves, HundredsOfLongSeriesShareOneBudgetOfPoints) {
  Curves curves;
  for (int series = 0; series < 500; ++series) {
    for (int step = 0; step < 1000; ++step) curves.Add(absl::StrCat(series), {1.0 * step, 0});
  }
  curves.Thin();
  for (const auto& [name, points] : curves.series()) {
    EXPECT_LE(points.size(), Curves::kMaxTotalPoints / 500);
    EXPECT_EQ(points.back().step, 999);
  }
}

TEST(Curves, AResumeCountsOnASeriesWithNoStepsAlsoOnceThatHasBeenCompacted) {
  Curves written;
  for (const char* line : {R"({"a": 7})", R"({"a": 8})", R"({"step": 2, "b": 9})"}) {
    written.AddLine(line);
  }
  Curves compacted;
  for (const std::string& line : written.ToLines()) compacted.AddLine(line);
  written.Continue(compacted);
  using Point = Curves::Point;
  EXPECT_THAT(written.series().at("a"),
              ElementsAre(Point{1, 7}, Point{2, 8}, Point{3, 7}, Point{4, 8}));
  EXPECT_THAT(written.series().at("b"), ElementsAre(Point{2, 9}));
}

TEST(Curves, SpikesOutlastRepeatedThinning) {
  const std::map<int, double> spikes = {{777, 50}, {12'345, -9}, {54'321, INFINITY}};
  Curves curves;
  for (int step = 1; step <= 100'000; ++step) {
    const double usual = 1 + std::sin(step) / 10;
    curves.Add("loss",
               {static_cast<double>(step), spikes.contains(step) ? spikes.at(step) : usual});
    if (step % 2500 == 0) curves.Thin();
  }
  const std::vector<Curves::Point>& points = curves.series().at("loss");
  EXPECT_LE(points.size(), Curves::kMaxPoints);
  for (const auto& [step, value] : spikes) {
    EXPECT_THAT(points, testing::Contains(Curves::Point{static_cast<double>(step), value})) << step;
  }
}

TEST_F(LogTest, TailCrossesBlocksAndSegments) {
  Write({Numbers(1, 30000)});
  ASSERT_GT(ListSegments(directory).size(), 2);
  for (const int lines : {0, 1, 2978, 2979, 2980, 20000, 30000}) {
    EXPECT_EQ(Tail(lines), Numbers(30001 - lines, 30000)) << lines;
  }
}

TEST_F(LogTest, TailCountsALineOnceHoweverItWasFlushed) {
  Write({"a\nb", "c", "d\ne"});
  EXPECT_EQ(Tail(2), "bcd\ne");
}

TEST_F(LogTest, TheTailOfAnEndlessLineIsBounded) {
  Write({std::string(500'000, '#')});
  EXPECT_LT(Tail(1).size(), 100'000);
}

TEST_F(LogTest, AWriterResumesAfterARecordThatACrashCutShort) {
  Write({"old\n"}, kLargeCap, 1);
  Write({"one\ntw"}, kLargeCap, 2);
  std::ofstream(SegmentPath(directory, 0), std::ios::app) << "0000000000000000 torn";
  EXPECT_EQ(Drain(reader).bytes, "old\none\ntw");

  const LogWriter::Progress progress = LogWriter::Open(directory, kLargeCap)->progress();
  EXPECT_EQ(progress.time, At(2));
  EXPECT_EQ(progress.bytes_at_time, 6);
  Write({"o\n"});
  EXPECT_EQ(Drain(reader).bytes, "o\n");
}

TEST_F(LogTest, AReaderThatDoesNotFollowIgnoresLaterOutput) {
  Write({"before\n"});
  ASSERT_TRUE(reader.StopAtPresentEnd().ok());
  Write({"after\n"});
  EXPECT_EQ(Drain(reader).bytes, "before\n");
}

TEST_F(LogTest, LastLinesShowAProgressBarAsATerminalLeavesIt) {
  Write({"skipped\n10%\r", "20%\r\n", "bad \xff"});
  EXPECT_THAT(LastLines(directory, 2), ElementsAre(testing::Field(&TailLine::text, "20%"),
                                                   testing::Field(&TailLine::text, "bad \uFFFD")));
}

}  // namespace
}  // namespace slipway::submitter
