"""The real CitationQueryEngine behind the guard, and LlamaIndex's own prompts as a log would hold them."""

import re

import pytest
from llama_index.core import Document, SummaryIndex
from llama_index.core.chat_engine import condense_plus_context, context
from llama_index.core.indices.struct_store.sql_query import DEFAULT_RESPONSE_SYNTHESIS_PROMPT_V2
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.prompts import chat_prompts, default_prompts
from llama_index.core.query_engine import CitationQueryEngine, citation_query_engine
from sayso_llamaindex import GuardedQueryEngine

import sayso
from tests.support.llamaindex_models import Scripted

TOLL, FERRY, QUESTION = "The toll is $9.", "The ferry costs $14.", "What is the toll?"
RIGHT, WRONG = "The toll is $9 [2].", "The toll is $9 [1]."


def engine(*replies, documents=None, **options):
    documents = documents or [
        Document(text=FERRY, metadata={"file_name": "ferry.pdf", "source": 2}),
        Document(text=TOLL, metadata={"file_name": "toll.pdf", "source": 1}),
    ]
    return CitationQueryEngine.from_args(SummaryIndex(documents), llm=Scripted(replies=list(replies)), **options)


def findings(response):
    return [(finding["rule_id"], finding["support"]) for finding in response.metadata["sayso"]["findings"]]


@pytest.mark.parametrize(
    ("reply", "support"), [(RIGHT, None), (WRONG, "contradicted"), ("The toll is $9 [3].", "unsupported")]
)
def test_a_citation_is_weighed_against_the_engines_numbers(reply, support):
    response = GuardedQueryEngine(engine(reply)).query(QUESTION)
    assert findings(response) == ([("unsupported_citation", support)] if support else [])


def test_each_chunk_of_a_document_is_a_source():
    document = Document(text=f"{FERRY} It leaves from the old pier every day. {TOLL} It is paid when going south.")
    # The default way to find sentences needs NLTK's data, which older releases download.
    sentences = re.compile(r"[^.]+\.\s*").findall
    options = {
        "documents": [document],
        "text_splitter": SentenceSplitter(chunk_size=18, chunk_overlap=0, chunking_tokenizer_fn=sentences),
    }
    assert findings(GuardedQueryEngine(engine(RIGHT, **options)).query(QUESTION)) == []
    assert findings(GuardedQueryEngine(engine(WRONG, **options)).query(QUESTION))


async def test_a_wrong_citation_is_repaired():
    response = await GuardedQueryEngine(engine(WRONG, RIGHT), on_risk="repair").aquery(QUESTION)
    assert (str(response), findings(response)) == (RIGHT, [])


def test_a_stream_stops_at_a_wrong_marker_after_the_full_stop():
    guard = GuardedQueryEngine(engine("The toll is $9. [1] Bye.", streaming=True), on_risk="block", stream="sentences")
    response = guard.query(QUESTION)
    text = "".join(response.response_gen)
    assert text.startswith("The toll is $9. ") and "Bye" not in text
    assert findings(response) == [("unsupported_citation", "contradicted")]


def as_messages(template, text):
    values = dict.fromkeys(("context_str", "context_msg"), text)
    values |= {"query_str": QUESTION, "existing_answer": "Unknown.", "sql_query": "select toll"}
    if isinstance(template, str):
        return [{"role": "system", "content": template.format(**values)}, {"role": "user", "content": QUESTION}]
    return [{"role": one.role.value, "content": one.content} for one in template.format_messages(**values)]


TEMPLATES = {
    "qa": default_prompts.DEFAULT_TEXT_QA_PROMPT,
    "refine": default_prompts.DEFAULT_REFINE_PROMPT,
    "tree": default_prompts.DEFAULT_TREE_SUMMARIZE_PROMPT,
    "chat qa": chat_prompts.CHAT_TEXT_QA_PROMPT,
    "chat refine": chat_prompts.CHAT_REFINE_PROMPT,
    "chat tree": chat_prompts.CHAT_TREE_SUMMARIZE_PROMPT,
    "citation": citation_query_engine.CITATION_QA_TEMPLATE,
    "citation refine": citation_query_engine.CITATION_REFINE_TEMPLATE,
    "sql": DEFAULT_RESPONSE_SYNTHESIS_PROMPT_V2,
    "context": context.DEFAULT_CONTEXT_TEMPLATE,
    "context refine": context.DEFAULT_REFINE_TEMPLATE,
    "condense": condense_plus_context.DEFAULT_CONTEXT_PROMPT_TEMPLATE,
    "condense refine": condense_plus_context.DEFAULT_CONTEXT_REFINE_PROMPT_TEMPLATE,
}


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_the_context_of_each_default_prompt_is_recognised(template):
    messages = as_messages(template, f"file_name: toll.pdf\n\n{TOLL}")
    assert [sayso.check(f"It is {price}.", messages).status for price in ("$9", "$47")] == ["PASS", "RISK"]
    assert sayso.check("It is $47.", as_messages(template, "")).claims == ()


@pytest.mark.parametrize("name", ["citation", "citation refine"])
def test_the_worked_example_in_the_citation_prompt_is_no_source(name):
    messages = as_messages(TEMPLATES[name], f"Source 1:\n{FERRY}\n\nSource 2:\n{TOLL}\n")
    assert [sayso.check(draft, messages).status for draft in (RIGHT, WRONG)] == ["PASS", "RISK"]
