"""Tell a model's answer from its reasoning, and from the turns that it wrote after its own."""

import re
from collections.abc import Iterator

import attrs

from .syntax import Array, Object, parse, unescape

MAX_REPLY_CHARS = 262_144

_THOUGHT = r"(?:seed:)?(?:think|thinking|thought|thoughts|reasoning|analysis|scratchpad)"
_marker = re.compile(
    rf"""
    (?P<open> <{_THOUGHT}> | \[think\] | \u25c1think\u25b7 | <\|begin_of_thought\|>
      | <\|channel\|>(?:analysis|commentary) | <\|channel>thought | <\|start_thinking\|> )
    | (?P<close> </{_THOUGHT}> | \[/think\] | \u25c1/think\u25b7 | <\|end_of_thought\|>
      | <\|channel\|>final(?:[^{{]{{0,40}}<\|message\|>)? | assistantfinal
      | <channel\|> | <\|end_thinking\|> )
    | (?P<turn> <\|(?:im_end|im_start|eot_id|endoftext|end_of_text|return|user)\|>
      | </s> | <(?:end|start)_of_turn> | \[inst\] | <\|start\|>user )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_next_speaker = re.compile(r"\n[ #*]{0,6}(?:user|human)\**+(?::|\r?\n)", re.IGNORECASE).search
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_string_value = re.compile(rf"[:\[,]\s*+({_STRING})(?=\s*+[,}}\]])")
_only_a_string = re.compile(rf"[\s\ufeff]*+({_STRING})\s*+").fullmatch
_empty_object = re.compile(r"^[ \t\ufeff`]*+(?:json *+)?\{\s*+\}[ \t\r`]*+$", re.MULTILINE).search
_not_prose = re.compile(r"```[a-z0-9]*+|\Aassistant\b|[\W_]", re.IGNORECASE)


@attrs.frozen
class Answer:
    """The JSON values that a reply offers. If there are none, *problem* says why.

    *is_empty_object* means that it offers `{}`, on a line of its own.
    """

    values: tuple[Object | Array, ...] = ()
    problem: str = ""
    is_empty_object: bool = False


def find_values(text: str, truncated: bool = False) -> Answer:
    if len(text) > MAX_REPLY_CHARS:
        return Answer(problem=f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    speech = speech_in(text)
    if quoted := _only_a_string(speech.text):
        speech.text = unescape(quoted[1][1:-1])
    parsed = parse(speech.text)
    cut = (truncated and not speech.turn_ended) or parsed.ended_midway
    if not parsed.values:
        if speech.thinking:
            return Answer(
                problem="the model was still reasoning when it stopped; turn thinking off"
            )
        if not text.strip():
            return Answer(problem="the reply is empty")
        if cut:
            return Answer(problem="the reply was cut off")
        empty = speech.text.count("{") == 1 and _empty_object(speech.text) is not None
        return Answer(problem="the reply holds no JSON", is_empty_object=empty)
    # Some templates open the reasoning in the prompt, so a cut leaves it with no tag at all.
    if cut and not speech.thought_ended and _not_prose.sub("", parsed.between.strip()):
        return Answer(problem="the reply was cut off after prose, so its JSON may be a draft")
    return Answer(tuple(parsed.values))


@attrs.define
class Speech:
    """What a model said aloud in its own turn.

    *has_thought* means that there was reasoning beside it, and *thinking* that it never ended.
    """

    text: str = ""
    has_thought: bool = False
    thinking: bool = False
    thought_ended: bool = False
    turn_ended: bool = False


def opens_reasoning(text: str) -> bool:
    marker = _marker.match(text.lstrip())
    return marker is not None and marker.lastgroup == "open"


def speech_in(text: str) -> Speech:
    """
    >>> speech = speech_in("<think>Hmm.</think>Hold.")
    >>> speech.text, speech.has_thought, speech_in("<think> </think>Hold.").has_thought
    ('Hold.', True, False)
    """
    speech = Speech()
    said: list[str] = []
    at = 0
    for marker in _markers(text):
        passage, at = text[at : marker.start()], marker.end()
        if speech.thinking:
            speech.has_thought |= bool(passage.strip())
        elif passage.strip():
            said.append(passage)
        if marker.lastgroup == "open":
            speech.thinking = True
        elif marker.lastgroup == "close":
            if not speech.thinking:
                speech.has_thought |= bool(said)
                said.clear()
            speech.thinking, speech.thought_ended = False, True
        elif said or speech.thinking:
            speech.turn_ended = True
            break
    else:
        if not speech.thinking:
            said.append(text[at:])
    speech.text = "\n".join(said)
    speech.has_thought |= speech.thinking
    if (speaker := _next_speaker(speech.text)) and "{" in speech.text[: speaker.start()]:
        speech.text = speech.text[: speaker.start()]
    return speech


def _markers(text: str) -> Iterator[re.Match[str]]:
    """The control markers of *text*, less those that a well-formed JSON string merely quotes."""
    strings = (match.span(1) for match in _string_value.finditer(text))
    start = end = 0
    for marker in _marker.finditer(text):
        while end <= marker.start():
            start, end = next(strings, (len(text), len(text)))
        if marker.start() < start:
            yield marker
