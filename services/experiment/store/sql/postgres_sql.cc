#include "services/experiment/store/sql/postgres_sql.h"

#include <exception>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "common/base/status_macros.h"
#include "services/experiment/store/sql/postgres_locks.h"
#include "services/experiment/store/sql/postgres_session.h"
#include "services/experiment/store/sql/schema.h"

namespace slipway::experiment {
namespace {

// A little more than the server allows a statement.
constexpr absl::Duration kPatience = absl::Seconds(11);

// Under one lock, the order of commits is that of their sequences. Each later statement takes a
// snapshot of its own, and so sees what the lock's last holder wrote.
absl::Status BeginWrite(PostgresSession& session) {
  RETURN_IF_ERROR(session.Send("BEGIN ISOLATION LEVEL READ COMMITTED"));
  RETURN_IF_ERROR(session.Send(absl::StrCat("SET LOCAL idle_in_transaction_session_timeout = ",
                                            absl::ToInt64Milliseconds(postgres::kLease))));
  return session.Send("SELECT pg_advisory_xact_lock(?)", {postgres::kWriteLock});
}

// It ends the session if the format is later than this program's.
absl::StatusOr<int64_t> ReadKnownFormat(PostgresSession& session) {
  ASSIGN_OR_RETURN(const int64_t version, session.Ask("SELECT version FROM slipway.format"));
  if (version <= LatestFormat()) return version;
  session.Close();
  return absl::FailedPreconditionError(absl::StrCat(
      "the PostgreSQL store has format version ", version, ", and this program reads up to ",
      LatestFormat(), "; run the release that wrote it, or a later one"));
}

// An administrator may have made the schema, for a role that could not.
constexpr char kCreateFormat[] = R"sql(DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'slipway') THEN
    CREATE SCHEMA slipway;
  END IF;
  IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'slipway' AND tablename = 'format') THEN
    CREATE TABLE slipway.format (version BIGINT NOT NULL);
    INSERT INTO slipway.format VALUES (0);
  END IF;
END $$)sql";

class PostgresSql : public Sql {
 public:
  PostgresSql(const std::string& url, std::string name)
      : name_(std::move(name)), session_(url, kPatience) {}

  absl::Status Read(absl::FunctionRef<void()> body) override {
    if (!session_.IsOpen()) RETURN_IF_ERROR(session_.Open());
    RETURN_IF_ERROR(session_.Send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
    RETURN_IF_ERROR(RunBody(body));
    return session_.Send("COMMIT");  // Nothing depends on its answer.
  }

  absl::Status Write(absl::FunctionRef<void()> body) override {
    if (!session_.IsOpen()) RETURN_IF_ERROR(session_.Open());
    RETURN_IF_ERROR(BeginWrite(session_));
    RETURN_IF_ERROR(ReadKnownFormat(session_).status());
    RETURN_IF_ERROR(RunBody(body));
    RETURN_IF_ERROR(session_.Send(postgres::kNotify, {absl::string_view(name_)}));
    return session_.Ask("COMMIT").status();
  }

  std::string Hint(const char* /*words*/) const override { return ""; }

  std::unique_ptr<Rows> RunQuery(const std::string& sql, Values values) override {
    RunStatement(sql, values);
    absl::StatusOr<std::unique_ptr<Rows>> rows = session_.Receive();
    if (!rows.ok()) throw Failure(rows.status());
    return *std::move(rows);
  }

  void RunStatement(const std::string& sql, Values values) override {
    if (absl::Status sent = session_.Send(sql, values); !sent.ok()) throw Failure(std::move(sent));
  }

 private:
  // The session has ended, and its transaction with it.
  struct Failure : std::exception {
    explicit Failure(absl::Status cause) : status(std::move(cause)) {}
    absl::Status status;
  };

  static absl::Status RunBody(absl::FunctionRef<void()> body) {
    try {
      body();
      return absl::OkStatus();
    } catch (const Failure& failure) {
      return failure.status;
    }
  }

  const std::string name_;
  PostgresSession session_;
};

}  // namespace

absl::Status MigratePostgres(const std::string& url) {
  PostgresSession session(url, kPatience);
  RETURN_IF_ERROR(session.Open());
  RETURN_IF_ERROR(BeginWrite(session));
  RETURN_IF_ERROR(session.Send(kCreateFormat));
  ASSIGN_OR_RETURN(int64_t version, ReadKnownFormat(session));
  // A leader of the older release could still read, and would give orders from records that it
  // misreads. A new epoch deposes it, and it cannot write to be elected again.
  if (version > 0 && version < LatestFormat()) {
    RETURN_IF_ERROR(session.Send("UPDATE slipway.leader SET epoch = epoch + 1"));
  }
  const std::vector<std::string> migrations = Migrations(Dialect::kPostgres);
  for (const std::string& migration : absl::MakeSpan(migrations).subspan(version)) {
    RETURN_IF_ERROR(session.Send(absl::StrCat("DO $$ BEGIN ", migration, " END $$")));
    RETURN_IF_ERROR(session.Send("UPDATE slipway.format SET version = ?", {++version}));
  }
  return session.Ask("COMMIT").status();
}

std::unique_ptr<Sql> MakePostgresSql(const std::string& url, const std::string& name) {
  return std::make_unique<PostgresSql>(url, name);
}

}  // namespace slipway::experiment
