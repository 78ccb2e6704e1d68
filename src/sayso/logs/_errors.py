"""The error of the log readers."""

from sayso.errors import InputError


class LogError(InputError):
    """A log cannot be found or read. The message names the file and the cause.

    Attributes:
        path: The file, folder or pattern.
        cause: What is wrong, without the path.
    """

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}."
