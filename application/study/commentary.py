"""Have a model comment on a study's balance."""

import attrs

from ...domain.llm.exchange import Message
from ...domain.study.commentary import (
    LANGUAGES,
    Commentary,
    commentary_prompt,
    invented_figures,
    metrics_text,
    names_in,
    prose_of,
)
from ...domain.study.summary import Summary
from ...domain.text import shorten
from ...ports.llm import LLMClient
from ..sources import BlockingSource, Request

TRIES = 2


def comment(
    summary: Summary, llm: LLMClient, model: str, language: str, timeout: float
) -> Commentary:
    """A rejected commentary goes back once, with the reason. Never raises for the model."""
    language = LANGUAGES.get(language.lower(), language).capitalize()
    metrics = metrics_text(summary)
    prompt, problem = commentary_prompt(metrics, language), ""
    for _ in range(TRIES):
        reply = BlockingSource(llm).ask(Request(prompt, timeout))
        if reply.completion is None:
            problem = problem or f"the request failed: {reply.failure}"
            break
        text = prose_of(reply.completion.text, reply.completion.truncated)
        invented = invented_figures(text, metrics, names_in(summary))
        if text and not invented:
            return Commentary(model=model, language=language, text=text)
        listed = shorten(", ".join(invented), 120)
        problem = (
            f"it gave figures that are not in the metrics: {listed}" if text else "it was empty"
        )
        again = f"Rejected: {problem}. Write it again in {language}, with no figures at all."
        said = (Message("assistant", text or "(nothing)"), Message("user", again))
        prompt = attrs.evolve(prompt, messages=(*prompt.messages, *said))
    return Commentary(model=model, language=language, rejected=problem)
