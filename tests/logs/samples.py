"""Small logs in the shapes that the hosts write."""

import json

from sayso.logs import read_file

TIME = "2026-03-01T10:00:00.000Z"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(jsonl(records), encoding="utf-8")
    return path


def read(tmp_path, records, **options):
    (conversation,) = read_file(write(tmp_path / "log.jsonl", records), **options)
    return conversation


def said(conversation, role="user"):
    return [message.content for message in conversation.messages if message.role == role]


def outline(conversation):
    return [(m.kind or m.role, m.content, *(call.name for call in m.tool_calls)) for m in conversation.messages]


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def assistant(block, reply="r", **fields):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    return {"type": "assistant", "message": {"id": reply, "role": "assistant", "content": [block]}, **fields}


def use(id, name="Bash", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def result(id, content, **fields):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content, **fields}])


def queue(operation, content=None, **fields):
    return {"type": "queue-operation", "operation": operation, "content": content, **fields}


def claude(*records, session="s"):
    """Give each record what Claude Code would: an id, a session and a time."""
    return [
        {"uuid": f"{session}-{index}", "sessionId": session, "timestamp": TIME, **record}
        for index, record in enumerate(records)
    ]


def envelope(kind, time=TIME, **payload):
    return {"timestamp": time, "type": kind, "payload": payload}


def meta(id="t1", **payload):
    return envelope("session_meta", id=id, **{"source": "cli", **payload})


def item(role, *texts, **payload):
    kind = "output_text" if role == "assistant" else "input_text"
    content = [{"type": kind, "text": text} for text in texts]
    return envelope("response_item", type="message", role=role, content=content, **payload)


def event(kind, **payload):
    return envelope("event_msg", type=kind, **payload)


def prompt(text):
    return [item("user", text), event("user_message", message=text)]


def reply(text, phase="final_answer"):
    return [event("agent_message", message=text, phase=phase), item("assistant", text, phase=phase)]


def command(id, cmd, output):
    arguments = json.dumps({"cmd": cmd})
    return [
        envelope("response_item", type="function_call", name="exec_command", call_id=id, arguments=arguments),
        envelope("response_item", type="function_call_output", call_id=id, output=output),
    ]


def node(id, parent, role, *parts, content=None, **message):
    content = content or {"content_type": "text", "parts": list(parts)}
    return {id: {"parent": parent, "message": {"id": id, "author": {"role": role}, "content": content, **message}}}


ASK, ANSWER = "Répare le café ☕ 中文", "C'est fait."
CALL = {"id": "c1", "type": "function", "function": {"name": "run", "arguments": '{"cmd": "make"}'}}
ONE_OF_EACH = {
    "claude-code": claude(user(ASK), assistant(use("c1")), result("c1", "ok"), assistant(ANSWER, "r2")),
    "codex": [meta(), *prompt(ASK), *command("c1", "make", "ok"), *reply(ANSWER)],
    "openai": [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "ok"},
        {"role": "assistant", "content": ANSWER},
    ],
    "chatgpt": [{"current_node": "b", "mapping": node("a", None, "user", ASK) | node("b", "a", "assistant", ANSWER)}],
    "claude-ai": [{"chat_messages": [{"sender": "human", "text": ASK}, {"sender": "assistant", "text": ANSWER}]}],
    "gemini-cli": [
        {"sessionId": "g", "projectHash": "p"},
        {"id": "1", "type": "user", "content": [{"text": ASK}]},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": [{"id": "c", "name": "ls", "result": []}]},
        {"id": "3", "type": "gemini", "content": ANSWER},
    ],
    "langchain": [{"type": "human", "data": {"content": ASK}}, {"type": "ai", "data": {"content": ANSWER}}],
    "llamaindex": [
        {"role": role, "blocks": [{"block_type": "text", "text": text}]}
        for role, text in (("user", ASK), ("assistant", ANSWER))
    ],
}
