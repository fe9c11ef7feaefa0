"""One round of the fault campaign on each store."""

import dataclasses
import os

import pytest

from support.api import pb
from support.campaign import Campaign
from support.campaign_site import campaign_site
from support.checker import check


@pytest.mark.skipif(os.geteuid() != 0, reason="filling and hanging disks needs root")
@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_round_of_every_fault_breaks_no_promise_and_the_checker_would_notice(
    tmp_path, show_logs_of, store
):
    with campaign_site(tmp_path, store, experiments=100) as site:
        show_logs_of(site)
        history = Campaign(site, seed=1, longest_outage=1, calm=0.2).run(rounds=1, experiments=100)

    check(history)

    first, *others = history.subscribers
    swapped = [first[1], first[0], *first[2:]]
    assert any(each.status.reason == pb.REASON_LOST for each in history.experiments)
    for complaint, damage in {
        "acknowledged, and lost": {"experiments": history.experiments[1:]},
        "started twice": {"starts": [*history.starts, history.starts[0]]},
        "once each, in order": {"subscribers": [*others, swapped]},
        "two holders": {"clashes": ["x-a 0"]},
        "ended wrongly": {"excuses": []},
    }.items():
        with pytest.raises(AssertionError, match=complaint):
            check(dataclasses.replace(history, **damage))
