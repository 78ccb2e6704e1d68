"""What a function's own errors become, whichever client it calls."""

import urllib.error

import httpx
import pytest
from langchain_core.exceptions import ContextOverflowError

from sayso.models import CallableModel, ModelError, ModelTimeoutError, ModelUnavailableError, PromptTooLongError


def answered(status, message="Refused."):
    return httpx.HTTPStatusError(message, request=None, response=httpx.Response(status))


def wrapping(cause):
    error = RuntimeError("The call failed.")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (urllib.error.URLError(ConnectionRefusedError()), ModelUnavailableError),
        (wrapping(urllib.error.URLError(ConnectionRefusedError())), ModelUnavailableError),
        (urllib.error.URLError(TimeoutError()), ModelTimeoutError),
        (answered(401), ModelUnavailableError),
        (answered(400, "This model's maximum context length is 8192 tokens."), PromptTooLongError),
        (answered(413), PromptTooLongError),
        (ContextOverflowError("Too many tokens."), PromptTooLongError),
        (answered(400), ModelError),
        (answered(500), ModelError),
        (ValueError("That took too long."), ModelError),
    ],
    ids=repr,
)
def test_an_error_is_sorted_by_its_class_cause_and_status(ask, error, kind):
    def judge(prompt):
        raise error

    with pytest.raises(ModelError) as caught:
        ask(CallableModel(judge))
    assert type(caught.value) is kind
