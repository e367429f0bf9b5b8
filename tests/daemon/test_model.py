"""A short run of the toy model. `scripts/stress model` is the long one."""

import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

from tests.toy_model import MACHINES, play, totals


@pytest.mark.parametrize("machine", MACHINES)
def test_any_history_gives_each_qualifying_run_one_whole_receipt(machine):
    before = totals["receipts"]

    run_state_machine_as_test(machine, settings=settings(max_examples=15, stateful_step_count=20))

    assert totals["receipts"] - before > 10


def test_the_first_histories_of_the_long_run():
    before = totals["receipts"]

    for seed in range(1, 61):
        play(seed)

    assert totals["receipts"] - before > 60
