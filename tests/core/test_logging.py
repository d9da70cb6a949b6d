import json
import logging

from tagaura.core.logging import JsonFormatter


def test_json_formatter_omits_message_arguments_and_exception_text():
    error = ValueError("No listener is called 'hush'")
    failure = (ValueError, error, None)
    record = logging.LogRecord("other", logging.ERROR, "", 0, "Bad URL %s", ("/?t=hush",), failure)
    line = JsonFormatter().format(record)
    assert "hush" not in line
    assert (json.loads(line)["event"], json.loads(line)["error"]) == ("Bad URL %s", "ValueError")
