#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace slipway::experiment {

// One connection to SQLite or PostgreSQL, for the SQL that both understand. Not thread-safe.
class Sql {
 public:
  // Strings are bound as text; this is for bytes.
  struct Blob {
    absl::string_view bytes;
  };
  using Value = std::variant<int64_t, absl::string_view, Blob>;
  using Values = absl::Span<const Value>;

  // Valid until its transaction ends, or the same SQL is run again. PostgreSQL sends all rows at
  // once, so a query needs a LIMIT unless all of them are wanted in memory.
  class Rows {
   public:
    virtual ~Rows() = default;
    // Moves to the first row, and then to each next one.
    virtual bool Next() = 0;
    // NULL is zero, or empty.
    virtual int64_t Integer(int column) const = 0;
    virtual absl::string_view Bytes(int column) const = 0;
  };

  virtual ~Sql() = default;

  // Run `body` in one transaction. A statement that fails leaves `body` by an exception, which
  // becomes the result: RESOURCE_EXHAUSTED for a full disk, else mostly UNAVAILABLE. A read sees
  // one snapshot. Writes take turns, across all connections, and return once they are synced.
  virtual absl::Status Read(absl::FunctionRef<void()> body) = 0;
  virtual absl::Status Write(absl::FunctionRef<void()> body) = 0;

  // For the body of a transaction. `values` are bound to `?` in order, or to `?1`, `?2` and so on.
  template <typename... Types>
  std::unique_ptr<Rows> Query(const std::string& sql, const Types&... values) {
    return RunQuery(sql, {ToValue(values)...});
  }
  template <typename... Types>
  void Execute(const std::string& sql, const Types&... values) {
    RunStatement(sql, {ToValue(values)...});
  }

  // The first column of the first row, or zero.
  template <typename... Types>
  int64_t QueryInteger(const std::string& sql, const Types&... values) {
    const std::unique_ptr<Rows> rows = Query(sql, values...);
    return rows->Next() ? rows->Integer(0) : 0;
  }

  // `words` that steer SQLite's planner. Empty for PostgreSQL, whose planner has statistics.
  virtual std::string Hint(const char* words) const = 0;

  // As Query and Execute, for a number of values that varies.
  virtual std::unique_ptr<Rows> RunQuery(const std::string& sql, Values values) = 0;
  // Its failure may show only at a later statement, or at the commit.
  virtual void RunStatement(const std::string& sql, Values values) = 0;

 private:
  static Value ToValue(std::integral auto number) { return static_cast<int64_t>(number); }
  static Value ToValue(absl::string_view text) { return text; }
  static Value ToValue(Blob blob) { return blob; }
};

}  // namespace slipway::experiment
