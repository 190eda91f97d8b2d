"""Contrasts of random halves of real samples, as they are and with a change planted.

Set BCI_TREES to a CSV file of the Barro Colorado plots (R's vegan package has them as BCI).
"""

import os

import numpy as np
from scipy import stats

import bayes_smooth as bs
from benchmarks import corpora
from benchmarks.measure import row

COMMON = 50  # observations in all
PLANTED_SHARE = 0.05


def _ours(first, second):
    both = np.vstack([first, second])
    return bs.contrast(both, range(len(first)), range(len(first), len(both))).table


def _welch(first, second, columns):
    logs = (np.log(side + 0.5) for side in (first, second))
    centred = [side[:, columns] - side.mean(axis=1, keepdims=True) for side in logs]
    return stats.ttest_ind(*centred, equal_var=False).pvalue < 0.05


def _trials(name, table, side, splits):
    rng, common = np.random.default_rng(0), np.flatnonzero(table.sum(axis=0) >= COMMON)
    called, with_discoveries, found = [], 0, {"×4": [], "÷4": []}
    for _ in range(splits):
        first, second = np.split(table[rng.permutation(len(table))[: 2 * side]], 2)
        unchanged = _ours(first, second)
        called.append((unchanged["call"][common] != "unclear").mean())
        with_discoveries += unchanged["discovery"].any()
        planted = rng.choice(common, round(PLANTED_SHARE * len(common)), replace=False)
        counts = {"×4": 4 * first[:, planted], "÷4": rng.binomial(first[:, planted], 0.25)}
        for (change, changed), call in zip(counts.items(), ["higher", "lower"], strict=True):
            spoilt = first.copy()
            spoilt[:, planted] = changed
            ours = _ours(spoilt, second)["call"][planted] == call
            found[change].append([_welch(spoilt, second, planted).mean(), ours.mean()])
    work = f"{name}, {side} a side: common categories called"
    yield row(work, "", "", f"{np.mean(called):.1%}", "", "8% at most", np.mean(called) <= 0.08)
    share = f"{with_discoveries} of {splits}"
    yield row("Splits with a discovery", "", "", share, "", "5%", with_discoveries <= 0.05 * splits)
    for change, shares in found.items():
        theirs, ours = np.mean(shares, axis=0)
        figures = f"{theirs:.1%}", f"{ours:.1%}"
        yield row(f"A planted {change} is found", "Welch", *figures, "", "as often", ours >= theirs)


def halves():
    if path := os.environ.get("BCI_TREES"):
        trees = bs.read_counts(path).dense()
        yield from _trials("BCI plots", trees, 25, 400)
        yield from _trials("BCI plots", trees, 4, 400)
    else:
        yield row("BCI plots", "needs BCI_TREES", "", "", "not run", "", False)
    yield from _trials("Brown documents", corpora.brown_table().toarray(), 250, 20)


BENCHMARKS = [halves]
