"""Test results as version 0.1 stored them, given the members that they lack."""

from typing import Any

import msgspec


def upgrade_test_result(stored: bytes) -> bytes:
    """Today's results begin with their verdict, and pass through unparsed."""
    if stored.startswith(b'{"verdict"'):
        return stored
    result = msgspec.json.decode(stored)
    too_few = next((w for w in result["warnings"] if w["code"] == "too_few_rows"), None)
    for part in (result, *(result["pairwise"] or ())):
        part |= _verdict(part["reject"], too_few)
        if effect := part["effect"]:
            effect["graph_separation"] = effect["separation"]
    return msgspec.json.encode({"verdict": result["verdict"]} | result)


def _verdict(reject: bool, too_few: dict[str, str] | None) -> dict[str, Any]:
    if reject or too_few is None:
        return {"verdict": "different" if reject else "no_difference_found", "inconclusive": None}
    why = {"reason": too_few["code"], "message": too_few["message"]}
    return {"verdict": "inconclusive", "inconclusive": why}
