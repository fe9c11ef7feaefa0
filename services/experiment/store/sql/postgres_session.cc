#include "services/experiment/store/sql/postgres_session.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace slipway::experiment {
namespace {

// The first with idle_session_timeout.
constexpr int kOldestServer = 140000;
constexpr Oid kByteaType = 17;
constexpr Oid kBigintType = 20;
constexpr int kBinaryFormat = 1;
constexpr absl::string_view kDiskFullState = "53100";
// Their answers fit a socket's buffer, so the server never waits for this process to read them.
constexpr int kMaxUnanswered = 64;

// With the TCP settings, the server drops a client that has vanished or stopped reading, and with
// it that client's locks. Every query has an index, which a plan that was cached while its table
// was small might pass over.
constexpr char kSessionSettings[] = R"sql(DO $$ BEGIN
  SET search_path = slipway;
  SET client_min_messages = warning;
  SET jit = off;
  SET enable_seqscan = off;
  SET statement_timeout = '10s';
  SET idle_in_transaction_session_timeout = '30s';
  SET tcp_user_timeout = '3s';
  SET tcp_keepalives_idle = 5;
  SET tcp_keepalives_interval = 1;
  IF current_setting('synchronous_commit') = 'off' THEN SET synchronous_commit = on; END IF;
END $$)sql";

using PostgresResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

class PostgresRows : public Sql::Rows {
 public:
  explicit PostgresRows(PostgresResult result) : result_(std::move(result)) {}

  bool Next() override { return ++row_ < PQntuples(result_.get()); }

  // Booleans and integers of every width come with the highest byte first.
  int64_t Integer(int column) const override {
    const absl::string_view bytes = Bytes(column);
    int64_t number = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0 ? -1 : 0;
    for (const char byte : bytes) number = number * 256 + static_cast<unsigned char>(byte);
    return number;
  }

  absl::string_view Bytes(int column) const override {
    return {PQgetvalue(result_.get(), row_, column),
            static_cast<size_t>(PQgetlength(result_.get(), row_, column))};
  }

 private:
  const PostgresResult result_;
  int row_ = -1;
};

// The values of a statement, as libpq takes them.
struct PostgresParameters {
  explicit PostgresParameters(Sql::Values values) : formats(values.size(), kBinaryFormat) {
    numbers.reserve(values.size());
    for (const Sql::Value& value : values) {
      if (const auto* number = std::get_if<int64_t>(&value)) {
        const uint64_t& big_endian = numbers.emplace_back(htobe64(*number));
        Add(kBigintType, {reinterpret_cast<const char*>(&big_endian), sizeof(big_endian)});
      } else if (const auto* text = std::get_if<absl::string_view>(&value)) {
        Add(kByteaType, *text);
      } else {
        Add(kByteaType, std::get<Sql::Blob>(value).bytes);
      }
    }
  }

  void Add(Oid type, absl::string_view bytes) {
    types.push_back(type);
    data.push_back(bytes.empty() ? "" : bytes.data());  // A null pointer would be NULL.
    lengths.push_back(static_cast<int>(bytes.size()));
  }

  std::vector<uint64_t> numbers;
  std::vector<Oid> types;
  std::vector<const char*> data;
  std::vector<int> lengths;
  std::vector<int> formats;
};

std::string WithDollarParameters(absl::string_view sql) {
  std::string result;
  int count = 0;
  for (size_t index = 0; index < sql.size(); ++index) {
    result += sql[index] == '?' ? '$' : sql[index];
    const bool is_numbered = index + 1 < sql.size() && absl::ascii_isdigit(sql[index + 1]);
    if (sql[index] == '?' && !is_numbered) absl::StrAppend(&result, ++count);
  }
  return result;
}

std::string PostgresWords(absl::string_view message) {
  const auto words = absl::StrSplit(message, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
  return absl::StrCat("PostgreSQL: ", Abridge(absl::StrJoin(words, " "), 500));
}

// Without its detail, which may quote stored values.
absl::Status ErrorOf(const PGresult* result) {
  const auto field = [result](int code) {
    return absl::NullSafeStringView(PQresultErrorField(result, code));
  };
  const absl::string_view primary = field(PG_DIAG_MESSAGE_PRIMARY);
  const std::string message =
      PostgresWords(primary.empty() ? PQresultErrorMessage(result) : primary);
  const bool rolled_back = field(PG_DIAG_SEVERITY_NONLOCALIZED) == "ERROR";
  return rolled_back && field(PG_DIAG_SQLSTATE) == kDiskFullState
             ? absl::ResourceExhaustedError(message)
             : absl::UnavailableError(message);
}

void LogNotice(void* /*context*/, const char* message) {
  log::Warning("the database reports", {{"detail", PostgresWords(message)}});
}

}  // namespace

absl::Status CheckPostgresUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  bool readable = options != nullptr;
  for (const PQconninfoOption* option = options.get(); readable && option->keyword; ++option) {
    const absl::string_view key = option->keyword;
    if (key == "host" || key == "port" || key == "dbname") {
      readable = !absl::StrContains(absl::NullSafeStringView(option->val), '@');
    }
  }
  if (readable) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "--database: the URL cannot be read, and is not shown as it may hold a password; write "
      "postgresql://USER@HOST:PORT/DATABASE with only libpq's parameters after it, and put the "
      "password in PGPASSWORD or PGPASSFILE, or percent-encode its @, / and %");
}

absl::Status PostgresSession::Open() {
  Close();
  // The URL comes last, so that its own parameters win.
  const char* const keys[] = {"connect_timeout", "target_session_attrs",
                              "fallback_application_name", "dbname", nullptr};
  const char* const values[] = {"3", "read-write", "slipway", url_.c_str(), nullptr};
  connection_ = PQconnectdbParams(keys, values, /*expand_dbname=*/1);
  if (PQstatus(connection_) != CONNECTION_OK) return Break();
  if (const int version = PQserverVersion(connection_); version < kOldestServer) {
    Close();
    return absl::FailedPreconditionError(absl::StrCat("PostgreSQL: the server has version ",
                                                      version / 10000, "; use ",
                                                      kOldestServer / 10000, " or later"));
  }
  PQsetNoticeProcessor(connection_, LogNotice, nullptr);
  if (PQsetnonblocking(connection_, 1) != 0 || PQenterPipelineMode(connection_) != 1) {
    return Break();
  }
  return Ask(kSessionSettings).status();
}

void PostgresSession::Close() {
  PQfinish(std::exchange(connection_, nullptr));
  prepared_.clear();
  unanswered_ = 0;
}

bool PostgresSession::IsOpen() {
  // The first read may get the server's last words, and only the second the end of the stream.
  for (int reads = 0; reads < 2 && connection_ != nullptr; ++reads) {
    if (PQconsumeInput(connection_) != 1) Close();
  }
  return connection_ != nullptr;
}

absl::Status PostgresSession::Send(const std::string& sql, Sql::Values values) {
  if (connection_ == nullptr) return absl::UnavailableError("PostgreSQL: the session has ended");
  if (unanswered_ >= kMaxUnanswered) RETURN_IF_ERROR(Receive().status());
  const PostgresParameters parameters(values);
  const int count = static_cast<int>(values.size());
  const auto [entry, is_new] = prepared_.try_emplace(sql, absl::StrCat("s", prepared_.size()));
  const char* const name = entry->second.c_str();
  if (is_new) {
    RETURN_IF_ERROR(EndStatement(PQsendPrepare(connection_, name, WithDollarParameters(sql).c_str(),
                                               count, parameters.types.data())));
  }
  return EndStatement(PQsendQueryPrepared(connection_, name, count, parameters.data.data(),
                                          parameters.lengths.data(), parameters.formats.data(),
                                          kBinaryFormat));
}

// The server's idle timeouts run only after a sync, so every statement has one.
absl::Status PostgresSession::EndStatement(int sent) {
  if (sent != 1 || PQpipelineSync(connection_) != 1) return Break();
  ++unanswered_;
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Sql::Rows>> PostgresSession::Receive() {
  const absl::Time deadline = absl::Now() + patience_;
  PostgresResult last(nullptr, PQclear);
  while (unanswered_ > 0) {
    RETURN_IF_ERROR(WaitForAnswer(deadline));
    PostgresResult result(PQgetResult(connection_), PQclear);
    if (result == nullptr) continue;  // It only parts a statement from its sync.
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind == PGRES_PIPELINE_SYNC) {
      --unanswered_;
    } else if (kind == PGRES_TUPLES_OK || kind == PGRES_COMMAND_OK) {
      last = std::move(result);
    } else {
      Close();
      return ErrorOf(result.get());
    }
  }
  return std::make_unique<PostgresRows>(std::move(last));
}

absl::StatusOr<int64_t> PostgresSession::Ask(const std::string& sql, Sql::Values values) {
  RETURN_IF_ERROR(Send(sql, values));
  ASSIGN_OR_RETURN(const std::unique_ptr<Sql::Rows> rows, Receive());
  return rows->Next() ? rows->Integer(0) : 0;
}

absl::Status PostgresSession::WaitForAnswer(absl::Time deadline) {
  while (PQisBusy(connection_) == 1) {
    const int unsent = PQflush(connection_);
    if (unsent < 0) return Break();
    if (PQisBusy(connection_) == 0) break;  // Flushing reads too.
    pollfd wanted{.fd = socket(),
                  .events = static_cast<int16_t>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
    const int64_t left = std::max<int64_t>(absl::ToInt64Milliseconds(deadline - absl::Now()), 0);
    if (poll(&wanted, 1, static_cast<int>(left)) == 0) {
      Close();
      return absl::UnavailableError(
          absl::StrCat("PostgreSQL: no answer within ", absl::FormatDuration(patience_)));
    }
    if (PQconsumeInput(connection_) != 1) return Break();
  }
  return PQstatus(connection_) == CONNECTION_OK ? absl::OkStatus() : Break();
}

bool PostgresSession::TakeNotifications(const std::string& own) {
  bool any = false;
  while (PGnotify* const notification = PQnotifies(connection_)) {
    any = any || own != notification->extra;
    PQfreemem(notification);
  }
  return any;
}

int PostgresSession::socket() const { return PQsocket(connection_); }

absl::Status PostgresSession::Break() {
  absl::Status status = absl::UnavailableError(PostgresWords(PQerrorMessage(connection_)));
  Close();
  return status;
}

}  // namespace slipway::experiment
