"""The FastAPI application."""

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from edgecount.version import __version__
from edgecount_service.http.problems import answer_with_problems, documented
from edgecount_service.routes import datasets, exports, jobs, kinds, monitors, start_page, status
from edgecount_service.routes.openapi import complete_document
from edgecount_service.routes.parameters import refuse_unknown_parameters

DESCRIPTION = """\
Do two multivariate samples come from the same distribution? Tests on geometric graphs, their
predicted power, and simulations.

Every POST makes a job and waits a while for it. A job that has ended is a 200, and one that has
not is a 202 whose `Location` says where to read it. Each job's `report_url` opens its
report in a browser. To compare files without writing a request, use [the start page](./).
"""


def create_app() -> FastAPI:
    """The routes alone. `server.serve` gives them a service to work with."""
    app = FastAPIOffline(
        title="edgecount",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        generate_unique_id_function=lambda route: route.name,
    )
    for module in (kinds, datasets, monitors, jobs, exports):
        app.include_router(
            module.router,
            dependencies=[Depends(refuse_unknown_parameters)],
            responses=documented(401, 403, 404, 422, 429, 503),
        )
    app.include_router(status.router)
    app.include_router(start_page.router)
    answer_with_problems(app)
    derive = app.openapi
    app.openapi = lambda: app.openapi_schema or complete_document(derive())  # type: ignore[method-assign]
    return app
