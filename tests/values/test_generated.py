"""Seeded values and chains, checked against the oracle on every database."""

from datetime import datetime, timedelta
from random import Random

import pytest

from tests.values import oracle
from tests.values.support import chain, mismatches
from winze_engine.diagnostics import Invalid
from winze_engine.sql.selfcheck.cases.case import Case

ROWS = 120
ZONES = ["Europe/Paris", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]
CLOCK_CHANGES = ["2024-03-31", "2024-10-27", "2024-03-10", "2024-11-03", "2024-04-07", "2024-10-06"]


def generated(type, transform, texts):
    return Case(type, transform, [(text, oracle.expected(type, transform, text)) for text in texts])


def digits(random, most):
    return "".join(
        random.choices(random.choice(["0123456789", "09", "495"]), k=random.randint(0, most))
    )


def number(random, whole, fraction, exponents=True):
    text = random.choice(["", "", "-", "+"]) + digits(random, whole)
    if random.random() < 0.7:
        text += "." + digits(random, fraction)
    if exponents and random.random() < 0.3:
        text += f"{random.choice('eE')}{random.randint(-25, 25)}"
    return text if random.random() < 0.9 else random.choice([f" {text}\t", f"{text}x", f"1,{text}"])


@pytest.mark.seldom_on("trino")
def test_casts_of_numbers(database, seed=1):
    random = Random(seed)
    cases = [generated("int", ["to_int"], [number(random, 20, 2, False) for _ in range(ROWS)])]
    for p, s in [(1, 0), (4, 4), (4, 2), (9, 3), (18, 6), (19, 0), (30, 12), (38, 0), (38, 30)]:
        texts = [number(random, p - s + 1, s + 3) for _ in range(ROWS)]
        cases.append(generated(f"decimal({p},{s})", [{"to_decimal": [p, s]}], texts))
    texts = [f"0.{'0' * random.randint(0, 50)}9{digits(random, 9)}e{n % 60}" for n in range(ROWS)]
    cases.append(generated("decimal(38,18)", [{"to_decimal": [38, 18]}], texts))
    assert mismatches(database, cases) == []


@pytest.mark.seldom_on("trino")
def test_arithmetic(database, seed=2):
    random, cases = Random(seed), []
    factors = ["100", "3", "-7", "0.01", "1.5", "0.333", "1024", "12345.6789"]
    while len(cases) < 20:
        p, s = random.choice([(4, 2), (9, 0), (12, 4), (18, 9), (28, 10), (38, 18)])
        steps = [
            random.choice([{"multiply": f}, {"divide": f}, {"round": random.randint(0, 8)}, "abs"])
            for f in random.choices(factors, k=random.randint(1, 3))
        ]
        type = random.choice(["decimal(10,2)", "decimal(18,6)", "decimal(38,12)"])
        transform = [{"to_decimal": [p, s]}, *steps]
        try:
            chain(type, transform)
        except Invalid:
            transform.append({"to_decimal": type[8:-1].split(",")})
        texts = [number(random, min(p - s, 7), s, False) for _ in range(ROWS)]
        cases.append(generated(type, transform, texts))
    assert mismatches(database, cases) == []


def test_times(database, seed=3):
    random = Random(seed)

    def moment():
        if random.random() < 0.6:
            change = datetime.fromisoformat(random.choice(CLOCK_CHANGES))
            return change + timedelta(minutes=15 * random.randint(-8, 20))
        return datetime(1975, 1, 1) + timedelta(microseconds=random.randrange(2 * 10**15))

    def iso():
        precision = random.choice(["minutes", "seconds", "milliseconds", "microseconds"])
        offset = random.choice(["", "", "", "Z", "+05:45", "-0330", "-11"])
        return moment().isoformat(random.choice("T "), precision) + offset

    chains = [[{"parse_ts": "ISO8601"}, {"to_utc": zone}] for zone in ZONES]
    cases = [generated("timestamp", steps, [iso() for _ in range(ROWS)]) for steps in chains]
    cases.append(generated("date", [{"parse_date": "ISO8601"}], [iso() for _ in range(ROWS)]))
    for format in ["%Y%m%d%H%M%S", "%m/%d/%y %I:%M:%S %p", "%d %B %Y (%H.%M.%S.%f)"]:
        texts = [moment().strftime(format) for _ in range(ROWS)]
        cases.append(generated("timestamp", [{"parse_ts": format}], texts))
    assert mismatches(database, cases) == []


@pytest.mark.seldom_on("trino")
def test_text(database, seed=4):
    random = Random(seed)
    patterns = [r"(.*)-(\d+)", r"(\w+)\s(\S+)$", r"^(ab|1|-b)(.?)", r"([ab]{1,2})([^a]*)(a|-)$"]
    steps = ["trim", {"strip_prefix": "a"}, {"strip_suffix": "é"}, {"concat": "-1"}]
    steps += [{"split_part": [separator, n]} for separator in ("-", "aa") for n in (1, 2, -1, -2)]
    steps += [{"regex_extract": [pattern, group]} for pattern in patterns for group in (0, 2)]
    cases = []
    for step in steps:
        texts = [
            "".join(random.choices("aaab1--é😀 \n\r", k=random.randint(0, 8))) for _ in range(ROWS)
        ]
        cases.append(generated("string", [step, random.choice(steps[:4])], texts))
    assert mismatches(database, cases) == []
