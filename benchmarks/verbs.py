"""Every verb, from Python and from the shell, on a small and a large input."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_smooth as bs
from bayes_smooth.ngram import compare_smoothers
from benchmarks.measure import COMMAND, best, process, seconds

CLAIM, EFFECT = "w0[g0] > w0[g1]", "w0[g0] / w0[g1]"
# Each verb's call, and the same as arguments of the command.
VERBS = {
    "fit": (lambda counts: bs.fit(counts).to_frame(), ["--format", "csv"]),
    "tune": (bs.tune, []),
    "compare": (bs.compare, []),
    "sensitivity": (lambda counts: bs.sensitivity(counts, CLAIM), ["--claim", CLAIM]),
    "effect": (lambda counts: bs.effect(counts, EFFECT), ["--effect", EFFECT]),
    "contrast": (lambda counts: bs.contrast(counts, "g0", "g1"), ["--first=g0", "--second=g1"]),
    "bayes-factor": (lambda counts: bs.bayes_factor(counts, "same"), ["--null", "same"]),
    "check": (bs.check, []),
    "verify": (bs.verify, []),
    "report": (
        lambda counts: bs.report(counts, Path(counts.source).with_suffix(".html"), sample=False),
        ["--no-sample"],
    ),
}
SIZES = {"small": (4, 9, 70), "large": (45, 11_000, 30_000)}  # groups, categories, N of each
ARMS, SENTENCES = {"small": 35, "large": 1500}, {"small": 300, "large": 60_000}


def _power_law(d):
    rates = (np.arange(d) + 3.0) ** -1.15
    return rates / rates.sum()


def write_table(path, n_groups, d, n):
    rng = np.random.default_rng(d)
    table = pd.DataFrame(rng.multinomial(n, rng.dirichlet(2 * d * _power_law(d), n_groups)))
    table.add_prefix("w").add_prefix("g", axis=0).rename_axis("group").to_csv(path)


def write_text(path, n_sentences):
    words = np.random.default_rng(n_sentences).choice(
        20_000, (n_sentences, 15), p=_power_law(20_000)
    )
    path.write_text("".join(" ".join(f"w{word}" for word in line) + "\n" for line in words))


def cases(folder, size):
    """Each verb, with its call in Python and its arguments in the shell. Both read the file."""
    table, trial, text, test = (folder / name for name in ("x.csv", "y.csv", "x.txt", "y.txt"))
    write_table(table, *SIZES[size])
    for verb, (call, options) in VERBS.items():
        yield verb, lambda call=call: call(bs.read_counts(table)), [table, *options]

    trial.write_text(f"arm,w0,w1\ng0,0,{ARMS[size]}\ng1,0,{ARMS[size]}\n")
    yield (
        "operating-characteristics",
        lambda: bs.operating_characteristics(bs.read_counts(trial), CLAIM),
        [trial, "--claim", CLAIM],
    )

    write_text(text, SENTENCES[size])
    write_text(test, SENTENCES[size] // 10)
    yield (
        "ngram",
        lambda: compare_smoothers(text.read_text().splitlines(), test.read_text().splitlines()),
        [text, "--test", test],
    )


def verbs():
    yield "\n| Verb | Small, Python | Small, shell | Large, Python | Large, shell |"
    yield "|---|---|---|---|---|"
    times = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for verb, call, arguments in cases(Path(folder), size):
                in_python = best(lambda call=call: repr(call()), 2)
                in_shell = best(process(COMMAND, verb, *arguments, cwd=folder), 2)
                times.setdefault(verb, []).extend([in_python, in_shell])
    for verb, each in times.items():
        yield f"| `{verb}` | {' | '.join(map(seconds, each))} |"


BENCHMARKS = [verbs]
