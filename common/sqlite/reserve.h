#pragma once

#include <cstdint>
#include <string>

namespace slipway::sqlite {

// Disk space that only one database can use, so that it still opens and commits when something else
// has filled the disk. While the database is open the space is allocated past the end of its
// write-ahead log. SQLite removes that log when it closes, so meanwhile a file holds the space.
//
// It is best effort: a file system that cannot allocate ahead gives none. Not thread-safe.
class Reserve {
 public:
  // Make it before the database's first connection, and destroy it after the last.
  explicit Reserve(std::string database_path);
  ~Reserve();
  Reserve(const Reserve&) = delete;
  Reserve& operator=(const Reserve&) = delete;

  // Makes up for what the log has grown by. Call it after each commit.
  void Refill();

 private:
  const std::string path_;
  // How much of the log is known to be allocated.
  int64_t allocated_ = 0;
};

}  // namespace slipway::sqlite
