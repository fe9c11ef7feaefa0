#include "services/experiment/store/sql/candidates.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "services/experiment/store/sql/index_tables.h"

namespace slipway::experiment::tables {
namespace {

// A rank is an ordinal, negated where the list descends. So ranks always rise.
constexpr int64_t kNoRank = std::numeric_limits<int64_t>::max();

const char* ColumnOf(Filter::Field field) {
  switch (field) {
    case Filter::Field::kName:
      return "name";
    case Filter::Field::kNamespace:
      return "namespace";
    case Filter::Field::kOwner:
      return "owner";
    case Filter::Field::kPhase:
      return "phase";
    default:
      return "id";
  }
}

// In the order of creation. Each equality reads its own index, and an AND lets each operand skip to
// where another has got. So the cost goes with the rarest operand, and no statistics are needed.
class ByCreation : public Candidates {
 public:
  ByCreation(Sql& database, const ListQuery& query)
      : database_(database),
        sign_(query.descending ? -1 : 1),
        root_(ScanOf(IndexedPart(query.filter).value_or(Filter()))) {
    const OrdinalRange range =
        OrdinalsCreatedIn(database, RangeOf(query.filter, Filter::Field::kCreateTime));
    next_ = query.descending ? -range.last : range.first;
    last_ = query.descending ? -range.first : range.last;
    if (query.cursor) next_ = std::max(next_, sign_ * query.cursor->ordinal + 1);
  }

  Batch Next(int count) override {
    constexpr int kMostQueries = 64;
    Batch batch;
    queries_ = 0;
    while (next_ <= last_ && std::ssize(batch.places) < count && queries_ < kMostQueries) {
      if (const int64_t rank = Seek(root_, next_); rank == next_) {
        batch.places.push_back({sign_ * next_++});
      } else {
        next_ = rank;
      }
    }
    if (next_ <= last_) batch.reached = {sign_ * (next_ - 1)};
    batch.queries = queries_;
    return batch;
  }

 private:
  struct Scan {
    // With no operands it reads one index: that of its equality, or if it is none, the table's own.
    Filter filter;
    std::vector<Scan> operands;
    std::deque<int64_t> read;
    bool is_drained = false;
  };

  static Scan ScanOf(Filter filter) {
    Scan scan{std::move(filter)};
    for (Filter& operand : std::exchange(scan.filter.operands, {})) {
      scan.operands.push_back(ScanOf(std::move(operand)));
    }
    return scan;
  }

  // Returns `from` if that rank is a candidate. Otherwise none lies between it and the result.
  int64_t Seek(Scan& scan, int64_t from) {
    if (scan.operands.empty()) {
      while (!scan.read.empty() && scan.read.front() < from) scan.read.pop_front();
      if (scan.read.empty() && !scan.is_drained) Read(scan, from);
      return scan.read.empty() ? kNoRank : scan.read.front();
    }
    const bool needs_all = scan.filter.kind == Filter::Kind::kAnd;
    int64_t rank = needs_all ? from : kNoRank;
    for (Scan& operand : scan.operands) {
      rank = needs_all ? Seek(operand, rank) : std::min(rank, Seek(operand, from));
      if (needs_all && rank > last_) break;
    }
    return rank;
  }

  void Read(Scan& scan, int64_t from) {
    constexpr int64_t kRows = 64;
    const Filter& test = scan.filter;
    const std::string term = TermOf(test);
    std::string sql = "SELECT ordinal FROM ";
    std::vector<Sql::Value> values;
    if (test.kind != Filter::Kind::kTest) {
      sql += "experiments WHERE ";
    } else if (!term.empty()) {
      sql += "terms WHERE term = ? AND ";
      values.emplace_back(term);
    } else {
      absl::StrAppend(&sql, "experiments WHERE ", ColumnOf(test.field), " = ? AND ");
      const bool is_number = test.field == Filter::Field::kPhase;
      values.push_back(is_number ? Sql::Value(int64_t{test.number}) : Sql::Value(test.text));
    }
    absl::StrAppend(&sql, sign_ < 0 ? "ordinal <= ? ORDER BY 1 DESC" : "ordinal >= ? ORDER BY 1",
                    " LIMIT ", kRows);
    values.emplace_back(sign_ * from);
    ++queries_;
    for (const auto row = database_.RunQuery(sql, values); row->Next();) {
      scan.read.push_back(sign_ * row->Integer(0));
    }
    scan.is_drained = std::ssize(scan.read) < kRows;
  }

  Sql& database_;
  const int64_t sign_;
  Scan root_;
  // The ranks that are left.
  int64_t next_ = 0;
  int64_t last_ = 0;
  int queries_ = 0;
};

// In the order of a column's own index, within the range that the filter gives that column.
class ByColumn : public Candidates {
 public:
  ByColumn(Sql& database, const ListQuery& query)
      : database_(database), by_name_(query.order == ListOrder::kName) {
    std::string low = NamePrefixOf(query.filter);
    // No UTF-8 has this byte.
    std::string high = low + "\xFF";
    if (!by_name_) {
      const TimeRange range = RangeOf(query.filter, Filter::Field::kEndTime);
      low = absl::StrCat(absl::ToUnixMicros(range.first));
      high = absl::StrCat(absl::ToUnixMicros(range.last));
    }
    reached_ =
        query.cursor.value_or(query.descending ? ListCursor{kNoRank, high} : ListCursor{0, low});
    end_ = query.descending ? low : high;
    const char* column = by_name_ ? "name" : "end_time";
    const char* direction = query.descending ? " DESC" : "";
    sql_ = absl::StrCat("SELECT ordinal, ", column, " FROM experiments WHERE (", column,
                        ", ordinal) ", query.descending ? "<" : ">", " (?, ?) AND ", column,
                        query.descending ? " >= ?" : " <= ?", by_name_ ? "" : " AND end_time > 0",
                        " ORDER BY 2", direction, ", 1", direction, " LIMIT ?");
  }

  Batch Next(int count) override {
    Batch batch{.queries = 1};
    const auto row = database_.RunQuery(
        sql_, {ValueOf(reached_.key), reached_.ordinal, ValueOf(end_), int64_t{count}});
    while (row->Next()) {
      batch.places.push_back(
          {row->Integer(0), by_name_ ? std::string(row->Bytes(1)) : absl::StrCat(row->Integer(1))});
    }
    if (std::ssize(batch.places) == count) batch.reached = reached_ = batch.places.back();
    return batch;
  }

 private:
  Sql::Value ValueOf(const std::string& key) const {
    if (by_name_) return key;
    int64_t micros = 0;
    return absl::SimpleAtoi(key, &micros) ? micros : 0;
  }

  Sql& database_;
  const bool by_name_;
  std::string sql_;
  ListCursor reached_;
  // The last key that is wanted.
  std::string end_;
};

}  // namespace

std::unique_ptr<Candidates> Candidates::Of(Sql& database, const ListQuery& query) {
  if (query.order == ListOrder::kCreation) return std::make_unique<ByCreation>(database, query);
  return std::make_unique<ByColumn>(database, query);
}

}  // namespace slipway::experiment::tables
