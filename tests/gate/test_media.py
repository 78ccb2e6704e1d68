"""The model sees images, sounds and files that the gate cannot read."""

import json

import pytest

import sayso
from tests.gate.runs import call, found, user

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
FILE = {"type": "file", "file": {"filename": "lease.pdf", "file_data": "AAAA"}}
CANCEL = call("cancel_order", {"status": "cancelled"}, order_id="A1723")


def attached(text, block):
    return user([{"type": "text", "text": text}, block])


@pytest.mark.parametrize("block", [IMAGE, FILE, {"type": "input_audio"}, {"type": "document"}])
@pytest.mark.parametrize(
    ("draft", "calls"), [("I reviewed the lease and found three risks.", []), ("I cancelled your order.", CANCEL)]
)
def test_an_attachment_may_hold_what_was_read_or_acted_on(block, draft, calls):
    assert not found(draft, attached("Deal with the one from the shop.", block) + calls)
    assert found(draft, user("Deal with the one from the shop.") + calls)


def test_an_attachment_backs_no_action():
    assert found("I cancelled your order.", attached("Cancel the order in this screenshot.", IMAGE))


@pytest.mark.parametrize("draft", ["The receipt comes to $45.20.", "Its reference is QX-48213."])
def test_a_figure_that_may_be_in_an_attachment_is_unchecked(draft):
    verdict = sayso.check(draft, attached("File this.", IMAGE) + call("list_claims", [{"id": 1, "total": 9}]))
    assert (verdict.status, verdict.not_seen) == ("PASS", ("An image, a sound or a file was not read.",))


def test_a_result_that_is_an_image_is_not_empty():
    request, result = call("search_images", q="cats")
    assert found("I found two cats.", [*user("Find cats."), request, result])
    assert not found("I found two cats.", [*user("Find cats."), request, result | {"content": [IMAGE]}])


def test_a_log_keeps_that_a_result_was_an_image(tmp_path):
    use = {"type": "tool_use", "id": "1", "name": "screenshot", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "image", "source": {}}]}
    records = [
        {"type": role, "uuid": str(at), "sessionId": "s", "message": {"role": role, "content": content}}
        for at, (role, content) in enumerate([("user", "Look."), ("assistant", [use]), ("user", [result])])
    ]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, records)))
    (conversation,) = sayso.read_log(tmp_path / "s.jsonl")
    assert [message.has_media for message in conversation.messages] == [False, False, True]
