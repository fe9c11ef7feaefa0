#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/spec/amounts.h"

// Packs replicas onto nodes, on paper: the cluster still chooses where they go. Nodes are numbered,
// and a pool is one node.
namespace slipway::experiment {

// What a job asks of one target.
struct Need {
  struct Part {
    // In lower case.
    std::string role;
    Amounts each;
    int count = 0;
    // Those that such a replica may use, and would fit if they were empty.
    std::vector<int> nodes;
  };

  // The hardest to place first.
  std::vector<Part> parts;
  Amounts total;
};

// What a job has, or would have, on which node.
struct Portion {
  int node = 0;
  Amounts amounts;
};
using Layout = std::vector<Portion>;

// By node. Nodes past its end are not in it.
using NodeSet = std::vector<bool>;
NodeSet NodesOf(const Need& need);

// How many times `each` fits into `free`, up to `most`.
int CountFitting(const Amounts& each, const Amounts& free, int most);

// What is free on each node. That is below zero where more has been promised than there is.
class Room {
 public:
  void AddNode(Amounts free) { free_.push_back(std::move(free)); }
  void Take(const Layout& layout);
  void Give(const Layout& layout);

  // Nothing unless every replica fits, on nodes that are not `closed`.
  std::optional<Layout> Fit(const Need& need, const NodeSet& closed = {}) const;
  // The same, but replicas that do not fit are spread over the nodes that they may use.
  Layout Force(const Need& need) const;

  // The job's totals of the resources that keep it from fitting. Empty if it fits.
  Amounts Lacking(const Need& need) const;
  // What is free on all the nodes that the job may use.
  Amounts FreeFor(const Need& need) const;

 private:
  // Returns how many replicas of `part` are left over.
  int Pack(const Need::Part& part, const NodeSet& closed, Layout& layout) const;

  std::vector<Amounts> free_;
};

}  // namespace slipway::experiment
