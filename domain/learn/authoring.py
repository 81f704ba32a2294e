"""What a model that writes playbooks is told, and how its reply is read. It writes only data."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs

from ..advisor.checks import check_facts
from ..advisor.clamp import clamp
from ..advisor.conditions import MAX_CHARS
from ..advisor.contract import LAST_PLAN, Contract
from ..advisor.facts import Fact
from ..advisor.fields import Allocation, Counts, Pick, nullable, object_schema
from ..advisor.playbook import Rule
from ..errors import SetupError
from ..frozen import Json, JsonObject
from ..llm.exchange import Message, Prompt
from ..observation import Observation, render_facts
from ..reading import find_values
from ..reading.syntax import finished
from ..text import one_line, quote, shorten
from .candidates import all_offered
from .formatting import result_words
from .records import Playbook, Round, Trial

MOST_PLAYBOOKS, MOST_RULES = 3, 12
_NOTES_CHARS = 900
# About 11,000 tokens, since figures and codes take a token for every three characters.
_PROMPT_CHARS = 33_000
# Small models write these, however they are told. Text in quotes is matched to pass over it.
_C_OPERATOR = re.compile(r"""'[^']*'|"[^"]*"| ?(?:&&|\|\|) ?|!(?!=)""")
_IN_PYTHON = {"&&": " and ", "||": " or ", "!": "not "}
_TASK = f"""\
You write playbooks for a game bot. A playbook is a short list of rules. Each rule gives the bot \
advice for as long as its condition holds, and the bot's own code does all that no rule advises. \
You work in rounds: your playbooks play real matches, and you read what happened and revise them. \
Trust these matches over what you know of such games. A playbook's score is the mean of its \
games, from -1 for a quick loss to 1 for a quick win. It compares only against the same opponents, \
who get harder as you beat them, up to the hardest.

Reply with one JSON object and nothing else:
{{"notes": TEXT, "playbooks": [{{"idea": TEXT, "rules": [{{"when": CONDITION, "advise": ADVICE, \
"about": TEXT}}]}}]}}

- "notes": what the matches have shown about this bot and its opponents, in at most \
{_NOTES_CHARS} characters. They are your only memory from round to round, and at the end they go \
to a model that advises the bot live.
- "playbooks": {MOST_PLAYBOOKS} of them, each whole, with at most {MOST_RULES} rules. "idea" says \
in a line what sets it apart. "about" says in a plain sentence what the rule is for.
- A CONDITION is an expression over the facts, as in Python, or "" for always. It may use \
numbers, 'text', + - * /, comparisons, in, and, or, not, len, min, max and sum. A table's key is \
table.key or table['two words'], and is 0 if it is absent. A comparison with an unknown fact does \
not hold. A condition has no memory, and at most {MAX_CHARS} characters.
- Where several rules hold, the later wins. Their lists are joined, the later rule's items first. \
Their counts are joined in the order written: a later rule changes a number, but not its place.
- The bot reports on a whole field. So where rules share one, a review gives each of them the \
field's reasons for waiting."""
_EXPLORE = (
    "Nothing wins often yet, so go by the score. Try ideas that differ in kind from each other "
    "and from all that was tried, and not variants of one."
)
_IMPROVE = (
    "Mend what the reviews show to be costing games. Let two playbooks build on the leader, each "
    "with a change large enough to show in a dozen games, and let one try a different idea."
)


@attrs.frozen
class Author:
    """The prompts of a model that writes playbooks, and the reader of its replies.

    Args:
        contract: The fields, the facts, and the rules that stay.
        views: Moments of the bot's own games.
        alone: A review of those games.
        strategy: The user's words for what every playbook must do.
        suggested: A line on what each of the contract's suggestions was worth to the bot.
    """

    contract: Contract
    views: Sequence[Observation]
    alone: str
    strategy: str = ""
    suggested: Sequence[str] = ()

    def prompt(
        self,
        rounds: Sequence[Round],
        reviews: Sequence[tuple[Trial, str]],
        notes: str,
        rounds_left: int,
    ) -> Prompt:
        """*reviews* has the leader's first, and then those of the last round's other playbooks."""
        leader = reviews[0][0] if reviews else None
        wins = leader is not None and 4 * leader.wins >= leader.games
        last = f"This is round {len(rounds) + 1}, and at most {rounds_left - 1} more follow."
        parts = [f"## Your notes\n{notes}"] if notes else []
        for trial, review in reviews:
            title = f"## {'The leader: ' * trial.leads}{trial.playbook.idea}"
            rules = _listing(trial.playbook.rules, len(self.contract.playbook) + 1)
            parts.append(f"{title}\n{rules}\nIt {result_words(trial)}.\n{review}".strip())
        if problems := rounds[-1].problems if rounds else ():
            parts.append("\n- ".join(["## What could not be used of your last reply", *problems]))
        parts.append(f"{last} {_IMPROVE if wins else _EXPLORE}")
        # What does not fit goes: the reviews of losers first, and then the oldest of the record.
        room = _PROMPT_CHARS - len(self._system) - 2000
        while sum(map(len, parts)) > room and len(reviews) > 1:
            parts.pop(bool(notes) + len(reviews := reviews[:-1]))
        tried = [
            f"\n- Round {number}: {trial.playbook.idea} It {result_words(trial)}."
            for number, one in enumerate(rounds, 1)
            for trial in one.trials
        ]
        while sum(map(len, tried)) > max(2000, room + 2000 - sum(map(len, parts))):
            del tried[0]
        parts = ["".join(["## Tried so far", *tried])] * bool(tried) + parts
        return Prompt(
            messages=(Message("system", self._system), Message("user", "\n\n".join(parts))),
            schema=self._schema,
            fixed_messages=1,
            version="playbooks/1",
            opening='{"notes": "',
            max_tokens=4000,
        )

    def read(self, reply: str) -> tuple[list[Playbook], str, list[str]]:
        """The playbooks in a reply, its notes, and why any part of it cannot be used."""
        values = [finished(value) for value in find_values(reply, False).values]
        whole = next((one for one in reversed(values) if isinstance(one, dict)), {})
        written = whole.get("playbooks", [whole] if "rules" in whole else None)
        if not isinstance(written, list):
            return [], "", ['It held no whole JSON object with a list of "playbooks".']
        playbooks, problems = list[Playbook](), list[str]()
        for number, one in enumerate(written[:MOST_PLAYBOOKS], 1):
            given, rules = one.get("rules") if isinstance(one, dict) else None, list[Rule]()
            for at, rule in enumerate(given if isinstance(given, list) else (), 1):
                try:
                    if len(rules) == MOST_RULES:
                        raise SetupError(f"a playbook has at most {MOST_RULES} rules.")
                    rules.append(self._rule(rule))
                except SetupError as error:
                    why = shorten(one_line(str(error)).removeprefix("rule: "), 400)
                    problems.append(f"Rule {at} of playbook {number} was left out: {why}")
            if rules:
                idea = _text(one.get("idea"), 200) or f"Playbook {number}."
                playbooks.append(Playbook(idea=idea, rules=rules))
        problems += ["No playbook had a rule that could be used."] * (not playbooks)
        return playbooks, _text(whole.get("notes"), _NOTES_CHARS), problems[-8:]

    def _rule(self, written: Json) -> Rule:
        when = written.get("when") if isinstance(written, dict) else False
        if not isinstance(when, str | None) or not isinstance(written.get("advise"), dict):
            raise SetupError(
                f'a rule has a text "when" and an object "advise", not {quote(written)}.'
            )
        reading = clamp(written["advise"], self._unlimited, self._all_offered, forbids=False)
        if faults := [fault for fault in reading.corrections if fault.dropped]:
            raise SetupError(str(faults[0]))
        rule = Rule(
            when=_condition(when or ""),
            advise=self.contract.advice_in(reading.plan or {}),
            about=_text(written.get("about"), 200),
            where="rule",
        )
        check_facts(attrs.evolve(self.contract, playbook=[rule]), self._all_offered, strict=True)
        return attrs.evolve(rule, where="")

    @cached_property
    def _unlimited(self) -> Contract:
        """Only what is on offer is ever advised, so a rule may list every faction's options."""
        fields = {
            name: attrs.evolve(field, at_most=100) if isinstance(field, Counts) else field
            for name, field in self.contract.fields.items()
        }
        return attrs.evolve(self.contract, fields=fields, playbook=(), examples=())

    @cached_property
    def _all_offered(self) -> Observation:
        return all_offered(self.contract, self.views)

    @cached_property
    def _schema(self) -> JsonObject:
        text, fields = {"type": "string"}, self.contract.fields
        schemas = {n: fields[n].schema(n, self._all_offered) for n in self.contract.advice_fields}
        advise = object_schema({name: nullable(one) for name, one in schemas.items() if one})
        rule = object_schema({"when": text, "advise": advise, "about": text})
        rules = {"type": "array", "items": rule, "maxItems": MOST_RULES}
        playbook = object_schema({"idea": text, "rules": rules})
        playbooks = {"type": "array", "items": playbook, "maxItems": MOST_PLAYBOOKS}
        return object_schema({"notes": text, "playbooks": playbooks})

    @cached_property
    def _system(self) -> str:
        contract, views = self.contract, self.views
        briefs = [
            contract.briefs.get(brief or "", "") for brief in dict.fromkeys(v.brief for v in views)
        ]
        sample = {
            name: one for name, one in views[len(views) // 3].facts.items() if name != LAST_PLAN
        }
        fields = "\n".join(map(self._field_line, contract.advice_fields))
        sections = {
            "The game": "\n".join([contract.guide or contract.instructions, *briefs]),
            "The fields of ADVICE. A rule leaves out those that it does not set": fields,
            "The facts, with the values that the bot saw alone": "\n".join(self._fact_lines()),
            "The facts at one moment": render_facts(sample, contract.view_order),
            "Rules that the bot has already. Yours come after them": _listing(contract.playbook, 1),
            "What the bot does alone": self.alone,
            "Plans that were tried in random mixes, and what each added (100 makes a loss a win)": (
                "\n".join(self.suggested)
            ),
            "The player's strategy, which every playbook must carry out": self.strategy,
        }
        said = (f"## {title}\n{text.strip()}" for title, text in sections.items() if text.strip())
        return "\n\n".join([_TASK, *said])

    def _field_line(self, name: str) -> str:
        field, options = self.contract.fields[name], self._all_offered.options
        line = f'- "{name}": {field.rule()}. {field.about}'.replace(
            "those allowed at that moment", "its options"
        )
        if isinstance(field, Allocation):
            return f"{line} A rule that sets it must give every part."
        if isinstance(field, Counts):
            line += ' It may also be an object, as in {"name": count}.'
        if isinstance(field, Counts) and field.like:
            return f"{line} Its options are those of {field.like}."
        if isinstance(field, Pick) and not field.options:
            return f"{line} Options: {field.listing(options[name])}."
        return line

    def _fact_lines(self) -> Iterator[str]:
        for name in sorted(self._all_offered.facts.keys() - {LAST_PLAN}):
            values = [view.facts.get(name) for view in self.views]
            if all(value is None for value in values):
                continue
            fact = self.contract.facts.get(name, Fact("any"))
            items: list[Json] = [
                x for v in values for x in (v if isinstance(v, dict | list) else [v])
            ]
            numbers = [one for one in items if type(one) in (int, float)]
            seen = (one for one in items if isinstance(one, str) and fact.kind == "any")
            words = shorten(json.dumps([*dict.fromkeys([*fact.words, *seen])]), 900)
            kind = "Keys" if any(isinstance(value, dict) for value in values) else "Texts"
            said = [
                f"- {name}: {fact.about}",
                f"It has the keys of {' and '.join(fact.like)}." * bool(fact.like),
                f"{kind}: {words}." * (words != "[]"),
                f"From {min(numbers)} to {max(numbers)}." if numbers else "",
                "Unknown at times." * (None in values),
            ]
            yield one_line(" ".join(filter(None, said)))


def _condition(written: str) -> str:
    """A model's condition as a rule has it: in Python's words, and empty for always.

    >>> _condition("!night&&mood != 'a || b'"), _condition(" Always")
    ("not night and mood != 'a || b'", '')
    """
    text = _C_OPERATOR.sub(lambda found: _IN_PYTHON.get(found[0].strip(), found[0]), written)
    return "" if text.strip().lower() in ("always", "true") else text.strip()


def _listing(rules: Sequence[Rule], first: int) -> str:
    return "\n".join(
        f"{at}. {one_line(rule.when) or 'always'}: {json.dumps(rule.advise, ensure_ascii=False)}"
        for at, rule in enumerate(rules, first)
        if rule.advise
    )


def _text(value: Json, most: int) -> str:
    return shorten(one_line(value).strip(), most) if isinstance(value, str) else ""
