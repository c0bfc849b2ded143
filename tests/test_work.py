import threading
from contextvars import ContextVar

import pytest

from edgecount.base.errors import Cancelled
from edgecount.work import Work


@pytest.mark.parametrize("threads", [1, 3])
def test_outcomes_keep_their_order_and_the_caller_reports(threads):
    reports = []
    work = Work(threads, lambda done: reports.append((threading.get_ident(), done)))
    assert work.map(lambda n: n * n, range(200)) == [n * n for n in range(200)]
    reporters, fractions = zip(*reports, strict=True)
    assert set(reporters) == {threading.get_ident()}
    assert list(fractions) == sorted(fractions) and fractions[-1] == 1


def test_the_first_items_error_is_raised_although_a_later_one_came_sooner():
    later_has_failed = threading.Event()

    def fail(item):
        if item == 0:
            assert later_has_failed.wait(30)
        later_has_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        Work(2).map(fail, range(50))


def test_cancelling_leaves_the_other_items_undone_and_no_thread_behind():
    cancelled, begun, before = threading.Event(), [], threading.active_count()

    def cancel(_):
        cancelled.set()
        raise Cancelled

    def run(item):
        begun.append(item)
        if threading.current_thread() is not caller:
            cancelled.wait(30)
            threading.Event().wait(0.01)

    caller = threading.current_thread()
    with pytest.raises(Cancelled):
        Work(2, cancel).map(run, range(1000))
    assert len(begun) < 1000 and threading.active_count() <= before


def test_no_threaded_item_sees_the_callers_context():
    variable = ContextVar("variable", default="unset")
    variable.set("set")
    assert set(Work(2).map(lambda _: variable.get(), range(100))) == {"unset"}
