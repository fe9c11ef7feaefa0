#include "services/experiment/scheduler/policy/reservations.h"

#include <algorithm>

namespace slipway::experiment {
namespace {

constexpr size_t kMostReservations = 16;

bool HasNode(const NodeSet& nodes, int node) { return node < std::ssize(nodes) && nodes[node]; }

}  // namespace

bool Reservations::Blocks(const Reservation& reservation, const Need& need) {
  return std::ranges::any_of(need.parts, [&](const Need::Part& part) {
    return part.each.HasAnyOf(reservation.lacking) &&
           std::ranges::any_of(part.nodes,
                               [&](int node) { return HasNode(reservation.nodes, node); });
  });
}

bool Reservations::Cover(const Need& need, const Amounts& lacking) const {
  if (all_.size() == kMostReservations) return true;
  for (const Amounts::Entry& short_of : lacking) {
    const std::string& name = short_of.first;
    const auto is_kept = [&](int node) {
      return std::ranges::any_of(all_, [&](const Reservation& one) {
        return HasNode(one.nodes, node) && one.lacking.Names(name);
      });
    };
    for (const Need::Part& part : need.parts) {
      if (part.each.Names(name) && !std::ranges::all_of(part.nodes, is_kept)) return false;
    }
  }
  return true;
}

void Reservations::Add(const Need& need, Amounts lacking, Room soon) {
  Need short_parts = need;
  std::erase_if(short_parts.parts,
                [&](const Need::Part& part) { return !part.each.HasAnyOf(lacking); });
  all_.push_back({&need, std::move(lacking), NodesOf(short_parts), std::move(soon)});
}

NodeSet Reservations::ClosedTo(const Need& need) const {
  NodeSet closed;
  for (const Reservation& reservation : all_) {
    if (!Blocks(reservation, need)) continue;
    closed.resize(std::max(closed.size(), reservation.nodes.size()));
    for (size_t node = 0; node < reservation.nodes.size(); ++node) {
      if (reservation.nodes[node]) closed[node] = true;
    }
  }
  return closed;
}

Amounts Reservations::Contested(const Need& need) const {
  Amounts contested;
  for (const auto& [name, amount] : need.total) {
    const auto keeps = [&, &resource = name](const Reservation& one) {
      return one.lacking.Names(resource) && Blocks(one, need);
    };
    if (std::ranges::any_of(all_, keeps)) contested.Add(name, amount);
  }
  return contested;
}

// A job that none blocks is kept out by what is set aside for them of other resources.
std::vector<Reservations::Reservation*> Reservations::InTheWayOf(const Need& need) {
  const bool is_blocked = !Contested(need).empty();
  std::vector<Reservation*> found;
  for (Reservation& reservation : all_) {
    if (!is_blocked || Blocks(reservation, need)) found.push_back(&reservation);
  }
  return found;
}

absl::Time Reservations::EarliestStart(const Need& need) {
  absl::Time earliest = absl::InfiniteFuture();
  for (Reservation* reservation : InTheWayOf(need)) {
    if (!reservation->start) reservation->start = PromisedStart(*reservation);
    const absl::Time start = reservation->start.value_or(absl::InfiniteFuture());
    if (start == absl::InfiniteFuture()) return start;
    earliest = std::min(earliest, start);
  }
  return earliest;
}

bool Reservations::IsAboutToStart(const Need& need) {
  return std::ranges::any_of(InTheWayOf(need), [](const Reservation* reservation) {
    return reservation->soon.Fit(*reservation->need).has_value();
  });
}

absl::Time Reservations::PromisedStart(const Reservation& reservation) const {
  std::vector<std::pair<absl::Time, const Layout*>> ends;
  for (const Holder& holder : holders_) {
    const Job& job = *holder.job;
    // A deadline counts from the first start.
    const absl::Time end = job.backfilled ? now_ : std::min(job.due, now_ + job.shape->run_limit());
    if (!holder.is_stopping && end != absl::InfiniteFuture())
      ends.emplace_back(end, &holder.layout);
  }
  std::ranges::sort(ends, {}, [](const auto& end) { return end.first; });
  const auto is_too_few = [&](size_t ended) {
    Room room = reservation.soon;
    for (size_t index = 0; index < ended; ++index) room.Give(*ends[index].second);
    return !room.Fit(*reservation.need);
  };
  size_t too_few = 0;
  size_t enough = ends.size();
  if (is_too_few(enough)) return absl::InfiniteFuture();
  if (!is_too_few(0)) return now_;
  while (enough - too_few > 1) {
    const size_t middle = (too_few + enough) / 2;
    (is_too_few(middle) ? too_few : enough) = middle;
  }
  return ends[enough - 1].first;
}

}  // namespace slipway::experiment
