#include "services/submitter/provisioning/event_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <boost/crc.hpp>
#include <charconv>
#include <cstring>
#include <deque>
#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/text.h"
#include "common/base/wording.h"
#include "services/submitter/provisioning/code_files.h"
#include "services/submitter/provisioning/directories.h"
#include "services/submitter/provisioning/tensorboard.pb.h"

namespace slipway::submitter::provisioning {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxEventFiles = 256;
// So many names of one folder, and of all, are looked at. A data set must not hide the rest.
constexpr int kMaxNamesInFolder = 2000;
constexpr int kMaxNames = 50'000;
// A larger record is an image or a graph.
constexpr uint64_t kLargestScalarRecord = 256 << 10;

// Those nearest the top first.
std::vector<std::string> FindEventFiles(int top, Curves& curves) {
  const CodeFiles code(top);
  std::vector<std::string> paths;
  std::deque<std::string> folders = {""};
  for (int names = 0; !folders.empty(); folders.pop_front()) {
    if (names > kMaxNames || paths.size() > kMaxEventFiles) {
      curves.Warn("event files may have been left out: the job directory has too many files");
      break;
    }
    const std::string prefix = folders.front();
    const auto folder = OpenBeneath(top, prefix.empty() ? "." : prefix, O_RDONLY | O_DIRECTORY);
    if (!folder.ok()) continue;
    std::error_code error;
    fs::directory_iterator entry(absl::StrCat("/proc/self/fd/", folder->get()), error);
    for (const int most = names + kMaxNamesInFolder;
         entry != fs::directory_iterator() && ++names <= most; entry.increment(error)) {
      const std::string name = entry->path().filename();
      const std::string path = prefix + name;
      struct stat about = {};
      if (absl::StrContains(name, "tfevents") &&
          fstatat(folder->get(), name.c_str(), &about, AT_SYMLINK_NOFOLLOW) == 0 &&
          S_ISREG(about.st_mode)) {
        if (!code.IsUnchanged(path, about)) paths.push_back(path);
      } else if (!name.starts_with('.') && !entry->is_symlink(error) &&
                 entry->is_directory(error)) {
        folders.push_back(path + "/");
      }
    }
  }
  return paths;
}

template <typename Number>
Number NumberAt(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

// A masked CRC-32C follows the bytes.
bool HasChecksum(const char* bytes, size_t size) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes, size);
  const uint32_t sum = crc.checksum();
  return (sum >> 15 | sum << 17) + 0xa282ead8 == NumberAt<uint32_t>(bytes + size);
}

// The double with the same shortest digits, so that 0.1 is not 0.10000000149.
double Widen(float number) {
  std::array<char, 32> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
  double wide = number;
  std::from_chars(digits.begin(), end, wide);
  return wide;
}

std::optional<double> ScalarOf(const tensorboard::Value& value) {
  if (value.has_simple_value()) return Widen(value.simple_value());
  const tensorboard::Tensor& tensor = value.tensor();
  const std::string& plugin = value.metadata().plugin().name();
  if (!tensor.shape().dimensions().empty() || (!plugin.empty() && plugin != "scalars")) {
    return std::nullopt;
  }
  const std::string& content = tensor.content();
  if (tensor.type() == tensorboard::Tensor::FLOAT) {
    if (content.size() == sizeof(float)) return Widen(NumberAt<float>(content.data()));
    if (tensor.floats_size() == 1) return Widen(tensor.floats(0));
  } else if (tensor.type() == tensorboard::Tensor::DOUBLE) {
    if (content.size() == sizeof(double)) return NumberAt<double>(content.data());
    if (tensor.doubles_size() == 1) return tensor.doubles(0);
  }
  return std::nullopt;
}

std::string RunOf(const std::string& path) {
  const std::string folder = fs::path(path).parent_path().filename();
  return std::ranges::any_of(folder, absl::ascii_isdigit) ? "" : ToUtf8(folder);
}

}  // namespace

// A record is its length, a checksum, the event, and another checksum.
bool EventFiles::CatchUp(int directory, const std::string& path, absl::Time deadline, File& file) {
  constexpr int kRecordsBetweenThinning = 20'000;
  const auto opened = OpenBeneath(directory, path, O_RDONLY | O_NONBLOCK);
  struct stat about = {};
  if (!opened.ok() || fstat(opened->get(), &about) != 0 || !S_ISREG(about.st_mode)) return true;
  if (about.st_ino != file.inode || about.st_size < file.offset) file = {about.st_ino};
  const auto read = [&opened](std::string& bytes, size_t size, int64_t offset) {
    bytes.resize(size);
    return std::cmp_equal(pread(opened->get(), bytes.data(), size, offset), size);
  };
  constexpr size_t kHeaderBytes = sizeof(uint64_t) + sizeof(uint32_t);
  std::string bytes;
  tensorboard::Event event;
  for (int records = 1; read(bytes, kHeaderBytes, file.offset); ++records) {
    // A network file system may show zeros where another node has just written, so it is tried
    // anew.
    file.is_damaged = !HasChecksum(bytes.data(), sizeof(uint64_t));
    const auto length = NumberAt<uint64_t>(bytes.data());
    if (file.is_damaged || std::cmp_greater(length, about.st_size)) break;
    const auto end = static_cast<int64_t>(file.offset + kHeaderBytes + length + sizeof(uint32_t));
    if (end > about.st_size) break;
    event.Clear();
    if (length <= kLargestScalarRecord) {
      file.is_damaged =
          !read(bytes, length + sizeof(uint32_t), file.offset + int64_t{kHeaderBytes}) ||
          !HasChecksum(bytes.data(), length);
      if (file.is_damaged) break;
      if (!event.ParseFromArray(bytes.data(), static_cast<int>(length))) event.Clear();
    }
    if (file.offset == 0) file.start = absl::UnixEpoch() + absl::Seconds(event.wall_time());
    file.offset = end;
    for (const tensorboard::Value& value : event.summary().values()) {
      const std::optional<double> scalar = ScalarOf(value);
      if (!scalar) continue;
      file.curves.Add(Abridge(value.tag(), Curves::kMaxNameBytes),
                      {static_cast<double>(event.step()), *scalar});
    }
    if (records % kRecordsBetweenThinning != 0) continue;
    file.curves.Thin();
    if (absl::Now() > deadline) return false;
  }
  file.curves.Thin();
  return true;
}

Curves EventFiles::Read(int directory, absl::Time until) {
  const absl::Time deadline = absl::Now() + absl::Seconds(2);
  Curves all;
  std::map<std::string, File> known = std::exchange(files_, {});
  std::vector<std::pair<std::string, const File*>> ordered;
  std::map<std::string, std::set<std::string>> runs_by_tag;
  for (const std::string& path : FindEventFiles(directory, all)) {
    File& file = files_[path] = std::move(known[path]);
    if (!CatchUp(directory, path, deadline, file)) all.Warn("event files are still being read");
    if (file.is_damaged) {
      all.Warn(absl::StrCat(Quote(path), " is damaged from byte ", file.offset, " on"));
    }
    if (file.start > until) continue;
    ordered.emplace_back(RunOf(path), &file);
    for (const auto& [tag, points] : file.curves.series()) runs_by_tag[tag].insert(RunOf(path));
  }
  std::ranges::stable_sort(ordered, {}, [](const auto& one) { return one.second->start; });
  for (const auto& [run, file] : ordered) {
    for (const auto& [tag, points] : file->curves.series()) {
      const std::string name =
          run.empty() || runs_by_tag[tag].size() == 1 ? tag : absl::StrCat(run, "/", tag);
      for (const Curves::Point& point : points) all.Add(name, point);
    }
    for (const std::string& warning : file->curves.warnings()) all.Warn(warning);
    all.Thin();
  }
  return all;
}

}  // namespace slipway::submitter::provisioning
