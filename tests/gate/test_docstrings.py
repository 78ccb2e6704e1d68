"""The examples in the docstrings print what they say."""

import doctest

import pytest

import sayso


@pytest.mark.parametrize("documented", [sayso.Gate, sayso.Rule, sayso.check, sayso.verify])
def test_the_examples_run(documented):
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(documented, extraglobs={"Gate": sayso.Gate}):
        runner.run(example)
    assert runner.tries and not runner.failures
