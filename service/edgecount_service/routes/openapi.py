"""The parts of the OpenAPI document that FastAPI cannot derive from the routes."""

from functools import reduce
from operator import or_
from typing import Any

from pydantic import BaseModel, create_model
from pydantic.json_schema import models_json_schema

from edgecount_schemas.jobs import JobFields, JobSummary, JobWithResult
from edgecount_schemas.monitors import BatchRequest, MonitorRequest
from edgecount_schemas.status import Problem
from edgecount_worker.kinds import KINDS

_AnyResult = reduce(or_, (kind.result for kind in KINDS.values()))
AnyJob = create_model("Job", __base__=JobWithResult[_AnyResult])  # type: ignore[valid-type]
"""The reply about a job of any kind."""


def complete_document(document: dict[str, Any]) -> dict[str, Any]:
    """Add the bodies that routes read themselves, problems, the names of the kinds, and keys."""
    posted: list[type[BaseModel]] = [
        *(kind.request for kind in KINDS.values() if kind.route),
        BatchRequest,
    ]
    unseen: list[type[BaseModel]] = [*posted, MonitorRequest, Problem]
    _, extra = models_json_schema(
        [(model, "validation") for model in unseen],
        ref_template="#/components/schemas/{model}",
    )
    components = document["components"]
    components["schemas"] = dict(sorted((extra["$defs"] | components["schemas"]).items()))
    _name_kinds(components["schemas"])
    for model in posted:
        fields = components["schemas"][model.__name__]["properties"]
        fields |= JobFields.model_json_schema()["properties"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if path.startswith("/v1/"):
                operation["security"] = [{}, {"key": []}]
            for parameter in operation.get("parameters", ()):
                if parameter["name"] == "wait":  # /docs sends it, so an example gives its result.
                    parameter["example"] = 60
    return document


def _name_kinds(schemas: dict[str, Any]) -> None:
    replies: list[type[BaseModel]] = [JobSummary, AnyJob, *(kind.reply for kind in KINDS.values())]
    for model in replies:
        if schema := schemas.get(model.__name__):
            schema["properties"]["kind"] |= {"enum": list(KINDS)}
