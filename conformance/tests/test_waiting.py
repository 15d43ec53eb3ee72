from types import SimpleNamespace

import pytest

from dsh_conformance.contract.expect import Violation, expect
from dsh_conformance.drivers import waiting
from dsh_conformance.drivers.calls import CallLedger


@pytest.mark.parametrize(("is_waived", "remark"), [(False, waiting.LATE), (True, None)])
def test_a_late_answer_fails_and_is_called_late_unless_that_is_waived(is_waived, remark):
    answers = iter([[], [], ["past"], ["past"]])
    deadline = waiting.Deadline(CallLedger(), waiting.Grace(60, is_waived=is_waived))
    with pytest.raises(Violation) as failure:
        deadline.eventually(lambda: expect(next(answers), "the hits").equals(["past"]))
    assert failure.value.remark == remark


def test_a_stall_after_a_look_does_not_end_the_wait_on_that_look(monkeypatch):
    looks = []

    def has_come():
        looks.append(len(looks) > 0)
        return looks[-1]

    monkeypatch.setattr(waiting, "time", SimpleNamespace(monotonic=lambda: 100 * len(looks), sleep=lambda _: None))
    assert waiting.poll(has_come, 1)
