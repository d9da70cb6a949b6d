"""Structured logging: one JSON object per line on stderr.

Client input is never logged: no path, query string, header or body, and no exception message, which
often quotes them. A request is identified by its route.
"""

from __future__ import annotations

import logging
import traceback
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

import msgspec

logger = logging.getLogger("tagaura")

#: For `logging.config.dictConfig`, in each of the server's processes.
LOGGING_CONFIG: dict[str, Any] = {
    "formatters": {"json": {"()": f"{__name__}.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {logger.name: {"level": "INFO"}},
}


class JsonFormatter(logging.Formatter):
    """Pass `extra={"fields": {...}}` to add members to the line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "process": record.process,
            "event": str(record.msg),  # without its arguments, which in other libraries hold URLs
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = type(error).__qualname__
            line["stack"] = [
                f"{'/'.join(PurePath(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return msgspec.json.encode(line).decode()
