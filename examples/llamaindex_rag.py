"""A query engine whose answer is checked against its source nodes."""

from _models import llamaindex_model
from llama_index.core import SummaryIndex
from llama_index.core.schema import TextNode
from sayso_llamaindex import GuardedQueryEngine

llm = llamaindex_model("The restocking fee is $25.", "The restocking fee is $12.")
index = SummaryIndex([TextNode(text="Returns are accepted for 30 days. The restocking fee is $12.")])

engine = GuardedQueryEngine(index.as_query_engine(llm=llm), on_risk="repair")
response = engine.query("What is the restocking fee? Answer in one sentence.")

verdict = response.metadata["sayso"]
print(response)
print(f"{verdict['status']}, repairs: {verdict['repairs']}")
