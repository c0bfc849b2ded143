"""A quick check of a 5% level that notices a doubling."""

import math

_ALARM, _QUIET = math.log(0.10 / 0.05), math.log(0.90 / 0.95)
_DOUBLED, _HELD = math.log(200), -math.log(20)


def holds_its_level(false_alarm):
    """Wald's sequential test on calls of `false_alarm(run)`, about 180 of them.

    A rate of 10% passes at most one time in 20, and one of 5% fails at most one time in 200.
    """
    evidence, run = 0.0, 0
    while _HELD < evidence < _DOUBLED:
        evidence, run = evidence + (_ALARM if false_alarm(run) else _QUIET), run + 1
    return evidence <= _HELD
