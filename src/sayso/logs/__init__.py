"""Read the logs of chat applications and coding agents as neutral conversations."""

from sayso.logs._errors import LogError
from sayso.logs._find import find_logs
from sayso.logs._formats import FORMATS
from sayso.logs._read import LogReader, group_logs, read_file, read_log
from sayso.logs._seen import Seen

__all__ = ["FORMATS", "LogError", "LogReader", "Seen", "find_logs", "group_logs", "read_file", "read_log"]
