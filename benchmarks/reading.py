"""Reading time against a reply's length, for the texts most likely to make a parser backtrack."""

import time

from gates import require

import warcoach
from warcoach.domain.reading import MAX_REPLY_CHARS

CONTRACT = warcoach.load_contract("warcraft")
NOW = warcoach.Observation(options={"priority": ["hpea", "hfoo"]}, totals={"workers": 16})
PLAN = '{"workers": {"gold": 9, "lumber": 4}, "priority": ["hpea"], "posture": "hold"}'
OPENINGS = ["", '{"diagnosis": "', '{"diagnosis": "x"', '{"priority": [', '{"a": 1']
LOOPS = [
    *"{[\"' \n\\,:9a<|",
    *['{"', '{"a":', '{"a":1}', '", ', '" "', ': "', '{"a": "', "{a:", "{\u201c", "[{", "[]"],
    *["/*", "{/*", "/*{/* */", "//\n", '" //', "<think>", "</think>", "a|", '\\"', '"a",', PLAN],
    *[", \u201c", '"\n', '"hpea",', ',"a":1', ',"plan":"{a:1}"', "<|channel|>final", "\n#"],
]


def seconds(opening: str, loop: str, length: int) -> float:
    text = (opening + loop * (length // len(loop)))[:length]
    started = time.process_time()
    warcoach.read_plan(text, CONTRACT, NOW)
    return time.process_time() - started


def main() -> None:
    lengths = (MAX_REPLY_CHARS, MAX_REPLY_CHARS // 8)
    rows = [
        (*(seconds(opening, loop, length) for length in lengths), opening, loop)
        for opening in OPENINGS
        for loop in LOOPS
    ]
    print(f"{len(rows)} kinds of reply, at {MAX_REPLY_CHARS:,} characters and an eighth of that")
    for full, eighth, opening, loop in sorted(rows, reverse=True)[:5]:
        print(f"{full:6.3f} s, {full / eighth:4.1f} times the eighth: {opening + loop[:20]!r}...")
    ratios = [full / eighth for full, eighth, *_ in rows if full > 0.05]
    print(f"steepest growth for 8 times the length: {max(ratios):.1f} times")
    started = time.process_time()
    for _ in range(2000):
        warcoach.read_plan(PLAN, CONTRACT, NOW)
    print(f"an ordinary reply: {(time.process_time() - started) / 2:.3f} ms")
    # Linear growth gives 8, and quadratic 64.
    require({"reading takes linear time": max(ratios) < 20})


if __name__ == "__main__":
    main()
