#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/experiment/store/sql/sql.h"

struct pg_conn;

namespace slipway::experiment {

// Refuses a URL that libpq cannot read, or would read so that part of its password became a host's
// or a database's name. The error repeats nothing of the URL.
absl::Status CheckPostgresUrl(const std::string& url);

// One session with PostgreSQL, in which statements need not wait for each other's answers, and no
// wait is unbounded. Any failure closes it. Not thread-safe.
class PostgresSession {
 public:
  // `patience` bounds the wait for answers.
  PostgresSession(std::string url, absl::Duration patience)
      : url_(std::move(url)), patience_(patience) {}
  PostgresSession(const PostgresSession&) = delete;
  PostgresSession& operator=(const PostgresSession&) = delete;
  ~PostgresSession() { Close(); }

  // Begins a new session.
  absl::Status Open();
  void Close();
  // False also if the server has ended the session since its last use.
  bool IsOpen();

  // All strings are bound as bytea, which takes any bytes and sorts as they do.
  absl::Status Send(const std::string& sql, Sql::Values values = {});
  // Waits for all that was sent. Returns the rows of the last statement, or the first error.
  absl::StatusOr<std::unique_ptr<Sql::Rows>> Receive();
  // Send, then Receive: the first column of the first row, or zero.
  absl::StatusOr<int64_t> Ask(const std::string& sql, Sql::Values values = {});

  // Whether any notification but those with the payload `own` has come since the last call. It does
  // not wait.
  bool TakeNotifications(const std::string& own);
  // To wait on for them.
  int socket() const;

 private:
  absl::Status EndStatement(int sent);
  absl::Status WaitForAnswer(absl::Time deadline);
  // Closes the session, and returns its last error.
  absl::Status Break();

  const std::string url_;
  const absl::Duration patience_;
  pg_conn* connection_ = nullptr;
  // SQL to the name that it is prepared under.
  std::unordered_map<std::string, std::string> prepared_;
  int unanswered_ = 0;
};

}  // namespace slipway::experiment
