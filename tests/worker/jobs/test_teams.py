"""Several workers on one test. Here they are threads, each with its own handle on the store."""

import json
import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from edgecount import two_sample_test
from edgecount.base.errors import Cancelled
from edgecount.explain import explain
from edgecount.graphs.search.index import Index, QueryRun
from edgecount.team import member_of
from edgecount.work import Work
from edgecount_service.intake.submission import submit_body
from edgecount_worker.jobs.loops import Loop
from edgecount_worker.jobs.state import OUT_OF_MEMORY, Claim, Failure
from edgecount_worker.kinds import KINDS
from edgecount_worker.runtime import team
from edgecount_worker.runtime.consumer import Consumer
from edgecount_worker.runtime.runner import PieceRunner
from edgecount_worker.runtime.shared_status import SharedStatus
from edgecount_worker.runtime.team import TeamMember
from edgecount_worker.runtime.workers import WORKERS
from edgecount_worker.stores.base import Batch, Entry
from edgecount_worker.stores.quota import CACHED
from tests.support.bodies import as_json, numbers, samples
from tests.support.deployment import eventually

CUT = Loop(items=10, size=2)


@pytest.fixture
def backend(make_backend, monkeypatch):
    """Three workers are listed, and every loop is worth sharing."""
    monkeypatch.setattr(team, "MOST_BYTES_PER_SECOND", 1e15)
    backend = make_backend(piece_seconds=1e-9)
    backend.store.commit(Batch(index=[Entry(WORKERS, name, 1e18, 1) for name in "abc"]))
    return backend


def post(backend, body):
    return submit_body(backend, "ann", KINDS["test"], json.dumps(body).encode(), None)[0].job.id


def seat(backend, job_id, worker):
    job = backend.leases.claim(job_id, worker=worker)
    return job and Claim(job_id, job.attempts)


def take(backend, claim, done=None):
    job = backend.leases.take_piece(claim, "loop", CUT, done, workers=3)
    return job and job.loops["loop"].piece_of(claim.attempt)


@pytest.fixture
def pair(backend):
    job_id = post(backend, samples(1))
    first = seat(backend, job_id, "a")
    assert seat(backend, job_id, "b") is None  # Nobody is invited before there is a loop.
    assert take(backend, first) == 0
    second = seat(backend, job_id, "b")
    assert take(backend, second) == 1
    return first, second


@pytest.mark.parametrize("cut", [CUT, Loop(23, 8, 5, 2), Loop(9, 4, 9, 1), Loop(3, 7, 1, 2)])
def test_the_pieces_hold_every_item_once(cut):
    assert [item for piece in range(cut.pieces) for item in cut.span(piece)] == [*range(cut.items)]


def test_a_worker_takes_one_seat_and_passes_on_to_the_next_job(backend, pair):
    job_id, later = pair[0].job_id, post(backend, samples(2))
    assert backend.leases.claim_next("quick", "ann", "a").id == later
    assert backend.leases.claim_next("quick", "ann", "b") is None
    assert backend.leases.claim_next("quick", "ann", "c").id == job_id
    assert not backend.repository.read(job_id).waiting


def test_a_lost_workers_piece_is_the_only_one_done_again(backend, pair):
    first, second = pair
    assert take(backend, second, done=1) == take(backend, second, done=1) == 2
    backend.leases.release(second, lost=True)
    assert take(backend, second, done=2) is None
    assert [take(backend, first, done) for done in (0, 2, 3, 4)] == [2, 3, 4, None]
    job = backend.repository.read(first.job_id)
    assert (job.status, job.retries, job.loops["loop"].finished) == ("running", 1, 5)


def test_a_job_that_kills_every_worker_that_joins_comes_to_an_end(backend, pair):
    seats, job_id = list(pair), pair[0].job_id
    for number in range(20):
        backend.leases.release(seats.pop(0), lost=True)
        if seats:
            take(backend, seats[0])
        seats += filter(None, [seat(backend, job_id, f"new{number}")])
        if not seats:
            break
    assert backend.repository.read(job_id).failure.code == "worker_lost"


def test_only_the_last_member_or_the_time_limit_fails_the_job(backend, pair):
    first, second = pair
    backend.leases.fail(second, OUT_OF_MEMORY)
    assert take(backend, first, done=0) == 1 and seat(backend, first.job_id, "b") is None
    assert not backend.leases.leave(first)
    backend.leases.fail(first, OUT_OF_MEMORY)
    assert backend.repository.read(first.job_id).failure == OUT_OF_MEMORY


def test_the_time_limit_ends_the_whole_team(backend, pair):
    backend.leases.fail(pair[0], Failure("time_limit", ""))
    assert not backend.leases.renew(pair[1], 0)


def test_progress_is_the_teams_and_not_a_sum(backend, pair):
    for claim, progress in zip(pair, (0.4, 0.3), strict=True):
        backend.leases.renew(claim, progress)
    assert backend.repository.read(pair[0].job_id).progress == 0.4


def test_a_seat_that_is_given_up_goes_behind_the_job_that_waited(backend, pair):
    later = post(backend, samples(2))
    assert backend.leases.leave(pair[1])
    assert backend.leases.claim_next("quick", "ann", "b").id == later


def test_a_member_makes_way_for_a_job_that_has_no_worker(backend, pair):
    job = backend.repository.read(pair[0].job_id)
    consumer = Consumer(backend, "b", "quick", [SharedStatus()], 0)
    one = TeamMember(backend, job, lambda: consumer._keeps_one_waiting(job))
    backend.skip(2)
    one.map(Work(), recording([]), range(3), tuple)
    assert not consumer._keeps_one_waiting(job)  # The team's own empty seat does not count.
    post(backend, samples(2))
    backend.skip(2)
    with pytest.raises(Cancelled):
        eventually(lambda: not one.map(Work(), recording([]), range(1), tuple))
    left = backend.repository.read(job.id)
    assert (list(left.leases), left.retries) == ([pair[0].attempt], 0)


@pytest.mark.parametrize(("engine", "seats"), [("exact", 3), ("auto", 0)])
def test_an_exact_search_invites_others_before_it_begins(backend, engine, seats):
    def look_and_stop(_):
        seen.append(backend.repository.read(job.id).seats)
        raise Cancelled

    job, seen = backend.leases.claim(post(backend, samples(1, graph={"engine": engine}))), []
    with member_of(TeamMember(backend, job, lambda: False)):
        PieceRunner(backend, job, Work(1, look_and_stop)).run()
    assert seen == [seats]


@pytest.mark.parametrize("leads", [True, False])
def test_only_the_first_member_studies_the_columns_before_the_search(backend, monkeypatch, leads):
    def noted(owner, name):
        step = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: (steps.append(name), step(*a, **k))[1])

    steps, job = [], backend.leases.claim(post(backend, samples(1, graph={"engine": "exact"})))
    if not leads:
        backend.leases.invite(Claim(job.id, job.attempts), 2, 3)
        job = backend.leases.claim(job.id, worker="b")
    noted(Index, "search")
    noted(explain, "rank_columns")
    with member_of(TeamMember(backend, job, lambda: False)):
        PieceRunner(backend, job, Work()).run()
    assert steps == (["rank_columns", "search"] if leads else ["search", "rank_columns"])


def together(backend, job_id, *runs):
    """Each runs as a member, as soon as it has a seat. None goes on before all have a piece."""
    all_there = Barrier(len(runs), timeout=60)

    class Patient(TeamMember):
        def _publish(self, *arguments):
            if not self._entries:
                all_there.wait()
            super()._publish(*arguments)

    def member(number):
        job = eventually(lambda: backend.leases.claim(job_id, worker=str(number)), 60, 0.001)
        return runs[number](job, Patient(backend, job, lambda: False))

    with ThreadPoolExecutor(len(runs)) as pool:
        return list(pool.map(member, range(len(runs))))


def recording(made, offset=0):
    def function(item):
        made.append(item)
        return [np.full((2, item), item + offset), np.array([item / 2])]

    return function


@pytest.mark.parametrize(("identities", "offsets"), [("xy", (0, 0)), ("xx", (0, 1))])
def test_members_that_disagree_share_nothing(backend, identities, offsets):
    def run(number):
        function = recording(made, offsets[number])
        return lambda _, one: one.map(Work(), function, range(1, 30), lambda: [identities[number]])

    made = []
    found = together(backend, post(backend, samples(1)), run(0), run(1))
    assert [[one[0][0, 0] for one in own] for own in found] == [
        [item + offset for item in range(1, 30)] for offset in offsets
    ]
    assert len(made) == 2 * 29


@pytest.mark.parametrize("kept", [True, False])
def test_each_item_is_done_once_unless_the_cache_loses_it(backend, monkeypatch, kept):
    if not kept:
        monkeypatch.setattr(backend.quota, "make_room", lambda _: False)
    made = []

    def run(_, one):
        return one.map(Work(), recording(made), range(40), tuple)

    for found in together(backend, post(backend, samples(1)), run, run):
        np.testing.assert_equal(found, [[np.full((2, n), n), [n / 2]] for n in range(40)])
    assert Counter(made) == {item: 1 if kept and item else 2 for item in range(40)}


def test_the_successor_of_the_only_worker_goes_on_from_its_pieces(backend):
    job_id, made = post(backend, samples(1)), []

    def die_at_five(item):
        if item == 5:
            raise SystemExit
        return recording([])(item)

    job = backend.leases.claim(job_id)
    with pytest.raises(SystemExit):
        TeamMember(backend, job, lambda: False).map(Work(), die_at_five, range(8), tuple)
    backend.leases.release(Claim(job_id, job.attempts), lost=True)
    successor = TeamMember(backend, backend.leases.claim(job_id), lambda: False)
    found = successor.map(Work(), recording(made), range(8), tuple)
    assert ([one[1][0] for one in found], made) == ([n / 2 for n in range(8)], [0, 5, 6, 7])


def test_a_member_stops_when_the_job_is_cancelled_and_its_outcomes_go(backend):
    job_id = post(backend, samples(1))
    one = TeamMember(backend, backend.leases.claim(job_id), lambda: False)

    def function(item):
        if item == 5:
            assert backend.store.total(CACHED)
            backend.jobs.cancel("ann", job_id)
        return [np.array([item])]

    with pytest.raises(Cancelled):
        one.map(Work(), function, range(9), tuple)
    one.clear_up()
    assert backend.store.total(CACHED) == 0


@pytest.mark.parametrize("mode", ["embedded"], indirect=True, scope="session")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"graph": {"engine": "exact"}},
        {"graph": {"kind": "mst", "k": 2}},
        {"graph": {"engine": "hnsw", "k": 5}},
    ],
)
def test_a_team_gives_the_librarys_result(backend, monkeypatch, caplog, options):
    """On whole numbers, which tie. Short runs of queries make many pieces of few rows."""

    def short_runs(index, queries, *_):
        return [QueryRun(at, min(at + 64, queries), index.roots) for at in range(0, queries, 64)]

    x, y = np.random.default_rng(3).integers(6, size=(2, 700, 6)).tolist()
    body = {"x": x, "y": y, "permutations": 3000, **options}
    expected = numbers(as_json(two_sample_test(**body)))
    monkeypatch.setattr(Index, "_tasks", short_runs)
    caplog.set_level(logging.DEBUG, team.__name__)

    def run(job, one):
        with member_of(one):
            PieceRunner(backend, job, Work()).run()

    job_id = post(backend, body)
    together(backend, job_id, run, run)
    assert numbers(json.loads(backend.jobs.find("ann", job_id).result)) == expected
    pieces = [one for one in caplog.records if one.name == team.__name__]
    assert len({one.loop for one in pieces}) >= 2 and len({one.thread for one in pieces}) == 2
