"""Logs as JSON lines on standard error."""

import logging
import sys
import traceback
from datetime import UTC, datetime

import msgspec

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message", "data"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "pid": record.process,
        }
        for name, value in vars(record).items():
            if name not in _STANDARD_FIELDS and value is not None:
                line[name] = value
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text can quote the data, so only its type and place are logged.
            line["exception"] = type(error).__name__
            line["traceback"] = [
                f"{frame.f_code.co_filename}:{number} in {frame.f_code.co_name}"
                for frame, number in traceback.walk_tb(error.__traceback__)
            ]
        return msgspec.json.encode(line, enc_hook=str).decode()


def configure_logs(level: str) -> None:
    """Other packages log from warnings up, since their details may hold request data."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("edgecount_service", "edgecount_worker"):
        logging.getLogger(package).setLevel(level.upper())
