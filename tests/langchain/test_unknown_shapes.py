import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from sayso_langchain import SaysoMiddleware, guard

from tests.langchain.conftest import ASK, LIE
from tests.support.langchain_models import Scripted


@pytest.mark.parametrize("block", [{"type": "web_search_call", "status": "completed"}, {"type": "hologram"}])
def test_a_block_that_cannot_be_read_degrades_the_verdict_and_raises_no_alarm(block):
    reply = AIMessage([block, {"type": "text", "text": LIE}], response_metadata={"model_provider": "openai"})
    model, reports = Scripted(replies=[reply]), []
    create_agent(model, middleware=[SaysoMiddleware(on_verdict=reports.append)]).invoke(ASK)
    guard(model, on_risk="raise", on_verdict=reports.append).invoke("Run the tests.")
    assert [(report["status"], len(report["not_seen"])) for report in reports] == [("PASS", 1)] * 2
    for report in reports:
        (fault,) = report["degraded"]
        assert (fault["part"], block["type"] in fault["reason"]) == ("evidence", True)
