"""Whether the advice is good, where the truth is known or text is held out."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.special import rel_entr

import bayes_smooth as bs
from bayes_smooth.analysis.compare import compare_solutions, solve_all, usual_priors
from bayes_smooth.families import as_priors
from benchmarks.measure import row
from benchmarks.truths import SETTINGS

FEWEST_SEEDS, MOST_SEEDS, RATES_WANTED = 20, 400, 2000
FEWEST_RUNS = 5  # a mean over fewer says little


def estimates_by_prior(table):
    """The advice, each prior's estimates, and the intervals of the one that is shown."""
    counts = bs.as_counts(table if len(table) > 1 else table[0])
    solutions = solve_all(counts, as_priors(usual_priors(counts)), 0)
    comparison = compare_solutions(solutions, "observation")
    fits = {
        name: bs.Posterior(each) if each.prior.fits_each_group else bs.fit(table.sum(axis=0), 0.5)
        for name, each in solutions.items()
    }
    means = {name: np.asarray(fit.mean) for name, fit in fits.items()}
    return comparison, means, np.asarray(fits[comparison.advice.prior].interval())


def runs_of(setting):
    """Small tables get more seeds, so that coverage is known to about a percentage point."""
    n_seeds = np.clip(RATES_WANTED // (setting.groups * (setting.d - 1)), FEWEST_SEEDS, MOST_SEEDS)
    runs = []
    for seed in range(n_seeds):
        truth, table = setting.draw(seed)
        comparison, means, bounds = estimates_by_prior(table)
        advice = comparison.advice
        losses = {name: rel_entr(truth, mean).sum(axis=-1).mean() for name, mean in means.items()}
        is_covered = (bounds[..., 0] <= truth) & (truth <= bounds[..., 1])
        facts = {"setting": str(setting), "advice": advice.reason or advice.status}
        facts |= {"cover": is_covered.mean(), "has_outlier": bool(advice.outliers)}
        facts["cover_from_zero"] = (is_covered | (table == 0) & (truth < bounds[..., 0])).mean()
        runs.append(facts | {"shown": losses[advice.prior]} | losses)
    return pd.DataFrame(runs)


def _by_setting(runs):
    """Mean KL against that of the prior that is best on the same runs, and coverage."""
    means = runs.drop(columns="advice").groupby("setting").mean()
    means = means[runs.groupby("setting").size() >= FEWEST_RUNS]
    best = means.loc[:, "shown":].drop(columns="shown").min(axis=1)
    return means["shown"] / best, means["cover"]


def advice():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        runs = pd.concat(pool.map(runs_of, SETTINGS))
    shares = ", ".join(f"{n} {name}" for name, n in runs["advice"].value_counts().items())
    yield row(f"Advice in {len(SETTINGS)} settings, {len(runs)} runs", "", "", shares, "", "", True)
    kinds = {
        "where advice is given": runs["advice"].isin(["recommended", "one distribution"]),
        "where one is recommended": runs["advice"] == "recommended",
        "where one distribution serves": runs["advice"] == "one distribution",
        "where the data cannot choose": runs["advice"] == "any",
        "over all runs": runs["advice"].notna(),
    }
    for kind, is_of_kind in kinds.items():
        excess, cover = _by_setting(runs[is_of_kind])
        work = f"The prior shown, {kind}, in the worst of {len(cover)} settings"
        if kind.startswith(("where advice", "where one")):
            most = excess.max()
            result = f"{most:.2f}×", "1.1×", most <= 1.1
            yield row(f"{work}: KL", "the best on offer", "", excess.idxmax(), *result)
        least, short = cover.min(), f"{(cover < 0.9).sum()} fall short"
        yield row(
            f"{work}: coverage", "", short, cover.idxmin(), f"{least:.1%}", "90%", least >= 0.9
        )
    least = runs.groupby("setting")["cover_from_zero"].mean().min()
    work = "The same, with the lower bound of a zero count read as 0"
    yield row(work, "", "", "", f"{least:.1%}", "90%", least >= 0.9)
    false_alarms = runs["has_outlier"][runs["pooled"].notna()].mean()
    work = "Tables of groups in which one is called unlike the rest"
    yield row(work, "", "", "", f"{false_alarms:.1%}", "5% at most", false_alarms <= 0.05)


def own_vocabulary():
    """Two of Brown's genres, over the words seen in half of their sentences."""
    from nltk.corpus import brown

    for genres in (["news", "romance"], ["humor", "science_fiction"], ["learned", "government"]):
        halves = [
            pd.DataFrame(
                {genre: _word_counts(brown.sents(categories=genre), half) for genre in genres}
            )
            for half in (0, 1)
        ]
        training = halves[0].fillna(0).T
        held_out = halves[1].reindex(training.columns).fillna(0).T.to_numpy()
        comparison, means, _ = estimates_by_prior(training.to_numpy(dtype=int))
        scores = pd.Series({name: (held_out * np.log(mean)).sum() for name, mean in means.items()})
        shown, best = comparison.advice.prior, scores.idxmax()
        same_order = scores.rank().corr(comparison.table["elpd_loo"].rank())
        work = f"Advice for {' and '.join(genres)}, over their own vocabulary"
        ours = f"{shown}, {scores[best] - scores[shown]:.0f} nats behind"
        yield row(
            work,
            "held-out text",
            best,
            ours,
            f"rank correlation {same_order:.2f}",
            "the same",
            shown == best,
        )


def _word_counts(sentences, half):
    words = [word.lower() for sentence in list(sentences)[half::2] for word in sentence]
    return pd.Series(words).value_counts()


BENCHMARKS = [advice, own_vocabulary]
