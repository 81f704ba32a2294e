"""Ask a model to comment on balance, and check that it invents no figure."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

import attrs

from ...domain.llm.exchange import Message, Prompt
from ...domain.reading.answer import speech_in
from ...domain.study import formatting
from ...domain.study.summary import Summary
from ...domain.text import one_line, shorten
from ...ports.llm import LLMClient
from ..sources import BlockingSource, Request

_TRIES = 2
MAX_CELLS_SHOWN = 12
_MAX_FINDINGS_SHOWN = 8

LANGUAGES = {"en": "English", "fr": "French", "français": "French", "francais": "French"}

_TASK = (
    "You comment on the balance of a game, from measured results. Write one short paragraph in "
    "{language}: what is too strong, what is too weak, and what is still uncertain. Quote only "
    "figures that are in the results, in digits. Do not calculate or estimate any others."
)
# A small model follows the language of the request more readily than a request for a language.
_ASKS = {
    "French": "Commente l'équilibre de ce jeu en français, en un court paragraphe, "
    "sans autre chiffre que ceux ci-dessus.",
}

_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[, ]\d{3})+(?!\d)")
_FIGURE = re.compile(r"(\d+(?:[.,]\d+)?|(?<!\w)\.\d+)(\s?(?:%|per ?cent|pour ?cent|points?\b))?")
_SMALL_WORDS = {
    word: value
    for words in (
        "three four five six seven eight nine ten",
        "trois quatre cinq six sept huit neuf dix",
    )
    for value, word in enumerate(words.split(), 3)
}
_WORDS = re.compile(
    rf"\b({'|'.join(_SMALL_WORDS)}|(?:one|two|un|deux)(?= per ?cent| pour ?cent))\b"
)
# These cannot be told from a calculation, or run to several words, so they never pass.
_UNCHECKABLE = re.compile(
    r"\b(eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|"
    r"eigh|nine)ty|hundreds?|thousands?|millions?|dozens?|twice|thirds|onze|douze|treize|"
    r"quatorze|quinze|vingts?|trente|quarante|cinquante|soixante|(?<!per )(?<!pour )cents?|mille|"
    r"deux fois|dix-\w+)\b|\d+\s?[/\u2044]\s?\d+"
)


@attrs.frozen(kw_only=True)
class Commentary:
    """Either *text*, which *model* wrote, or the reason why there is none."""

    model: str
    language: str
    text: str | None = None
    rejected: str | None = None


def comment(
    summary: Summary, llm: LLMClient, model: str, language: str, timeout: float
) -> Commentary:
    """A rejected commentary goes back once, with the reason. Never raises for the model."""
    language = LANGUAGES.get(language.lower(), language).capitalize()
    metrics = metrics_text(summary)
    prompt, problem = commentary_prompt(metrics, language), ""
    for _ in range(_TRIES):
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


def metrics_text(summary: Summary) -> str:
    """All that the model is shown. Of many cells, it sees the best and the worst."""
    labels = [", ".join(row) for row in formatting.cell_labels(summary)[1:]]
    cells = sorted(zip(labels, summary.cells, strict=True), key=lambda c: -(c[1].win_rate or 0))
    if len(cells) > MAX_CELLS_SHOWN:
        cells = cells[: MAX_CELLS_SHOWN // 2] + cells[-MAX_CELLS_SHOWN // 2 :]
    lines = [f"Game: {summary.game}. {summary.games} games.", formatting.headline(summary)]
    lines += [
        f"{'Proven' if finding.stands_out else 'Could be chance'}: "
        + formatting.finding_sentence(finding)
        for finding in summary.balance[:_MAX_FINDINGS_SHOWN]
    ]
    lines += [
        f"{label}: won {cell.wins} of {cell.games}, {formatting.percent(cell.win_rate)}."
        for label, cell in cells
        if cell.games
    ]
    return "\n".join(map(one_line, lines))


def names_in(summary: Summary) -> set[str]:
    named = (
        (cell.advisor, cell.strategy, cell.map, cell.deployment, cell.opponent)
        for cell in summary.cells
    )
    return {summary.game, *(name for names in named for name in names if name)}


def commentary_prompt(metrics: str, language: str) -> Prompt:
    ask = _ASKS.get(language, f"Comment on the balance in {language}.")
    messages = (
        Message("system", _TASK.format(language=language)),
        Message("user", f"{metrics}\n\n{ask}"),
    )
    return Prompt(messages=messages, version="commentary/1", max_tokens=300)


def prose_of(reply: str, truncated: bool) -> str:
    """The reply without its reasoning, and without a last sentence that was cut off."""
    text = speech_in(reply).text
    if truncated:
        text = text[: max((end.end() for end in re.finditer(r"[.!?](?=\s)", text)), default=0)]
    return "\n".join(one_line(line).strip() for line in text.strip().splitlines())


def invented_figures(text: str, metrics: str, names: Iterable[str] = ()) -> list[str]:
    """The figures in *text* that are not in *metrics*, even rounded.

    A share must match a share, so "40 games" does not excuse "40%". The digits in a name are
    not a figure.

    >>> invented_figures("Il gagne 62,5 % de 1 200 parties, soit 40 %.", "62.5% of 1200; 40 games")
    ['40 %']
    """
    with_digits = [name for name in names if re.search(r"\d", name) and re.search(r"[^\W\d]", name)]
    text, metrics = (_normalised(one, with_digits) for one in (text, metrics))
    known = list(_figures(metrics))
    # The ends of an interval are in points too, though the word follows neither.
    shares = [value for _, value, share in known if share or value.as_tuple().exponent]
    invented = [found.group() for found in _UNCHECKABLE.finditer(text)]
    text = _WORDS.sub(lambda word: str(_SMALL_WORDS.get(word.group(), word.group())), text)
    invented += [found.group() for found in _WORDS.finditer(text)]
    for written, value, share in _figures(re.sub(r"(?m)^\d[.)] ", "", text)):
        rounding = Decimal("0.5").scaleb(int(value.as_tuple().exponent))
        candidates = shares if share else [value for _, value, _ in known]
        if not any(abs(value - candidate) <= rounding for candidate in candidates):
            invented.append(written)
    return list(dict.fromkeys(invented))


def _normalised(text: str, names: Iterable[str]) -> str:
    text = text.lower()
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(name.lower(), "name")
    text = unicodedata.normalize("NFKC", text)
    return _THOUSANDS.sub(lambda number: re.sub("[, ]", "", number.group()), text)


def _figures(text: str) -> Iterator[tuple[str, Decimal, bool]]:
    for found in _FIGURE.finditer(text):
        yield found.group(), Decimal(found.group(1).replace(",", ".")), bool(found.group(2))
