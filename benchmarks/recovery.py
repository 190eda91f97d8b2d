"""How well `heavy-tailed` and `pooled` recover a known truth, over 20 seeds."""

import numpy as np
from scipy.special import rel_entr

import bayes_smooth as bs
from benchmarks import corpora
from benchmarks.measure import row

SEEDS = range(20)
COUNT_CLASSES = {"0": (0, 0), "1": (1, 1), "2–4": (2, 4), "5–19": (5, 19), "20+": (20, np.inf)}


def zipf(d, exponent):
    weights = np.arange(1.0, d + 1) ** -exponent
    return weights / weights.sum()


class Runs:
    """Fits to counts drawn from a truth, which is one row a group."""

    def __init__(self, draw_truth, n, prior):
        self.truths, self.tables, self.fits = [], [], []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            self.truths.append(np.atleast_2d(draw_truth(rng)))
            self.tables.append(rng.multinomial(n, self.truths[-1]))
            self.fits.append(bs.fit(self.tables[-1], prior))
        self.truths, self.tables = np.array(self.truths), np.array(self.tables)

    def divergence(self, estimates):
        return rel_entr(self.truths, np.array(estimates)).sum(axis=-1).mean()

    def own_divergence(self):
        return self.divergence([fit.mean for fit in self.fits])

    def oracle_divergence(self):
        """The oracle knows the truth, but must give equal counts equal estimates."""
        estimates = []
        for (truth,), (x,) in zip(self.truths, self.tables, strict=True):
            estimates.append([(np.bincount(x, truth) / np.maximum(np.bincount(x), 1))[x]])
        return self.divergence(estimates)

    def coverage_row(self):
        bounds = np.array([fit.interval() for fit in self.fits])
        covered = (bounds[..., 0] <= self.truths) & (self.truths <= bounds[..., 1])
        in_class = {
            name: (low <= self.tables) & (self.tables <= high)
            for name, (low, high) in COUNT_CLASSES.items()
        }
        shares = {name: covered[cells].mean() for name, cells in in_class.items() if cells.any()}
        found = ", ".join(f"{name}: {share:.0%}" for name, share in shares.items())
        least = min(shares.values())
        return row("Its coverage, by count", "", "", found, f"{least:.1%}", "90%", least >= 0.9)

    def unseen_row(self):
        """Of the first group that has an empty cell; an interval for nothing is no test."""
        held = []
        for fit, truth, table in zip(self.fits, self.truths, self.tables, strict=True):
            group = (table == 0).any(axis=1).argmax()
            lower, upper = fit.unseen_interval().to_numpy()[group]
            if (table[group] == 0).any():
                held.append(lower <= truth[group][table[group] == 0].sum() <= upper)
        return _held_row("Its interval holds the unseen mass", held)

    def strength_row(self, strength):
        bounds = [fit.strength_interval() for fit in self.fits]
        return _held_row("Its interval holds the strength", [a <= strength <= b for a, b in bounds])


def _held_row(work, held):
    return row(work, "", "", f"{sum(held)} of {len(held)}", "", "17 of 20", np.mean(held) >= 0.85)


def heavy_tailed():
    words = corpora.brown_table().sum(axis=0)
    truths = [
        ("Z(10⁴, 1)", lambda rng: zipf(10**4, 1), 5000),
        ("Z(10⁴, 1.5)", lambda rng: zipf(10**4, 1.5), 5000),
        ("Brown's word rates", lambda rng: words / words.sum(), 20_000),
        ("Dirichlet(1), d = 10⁴", lambda rng: rng.dirichlet(np.ones(10**4)), 20_000),
        ("Uniform, d = 10⁴", lambda rng: zipf(10**4, 0), 20_000),
    ]
    for position, (name, truth, n) in enumerate(truths):
        runs = Runs(truth, n, "heavy-tailed")
        ours, oracle = runs.own_divergence(), max(runs.oracle_divergence(), 0)
        limit = max(1.05 * oracle, oracle + 0.003)
        work, figures = f"`heavy-tailed`, {name}, N = {n:,}: KL", (f"{oracle:.4f}", f"{ours:.4f}")
        yield row(work, "oracle", *figures, "", f"{limit:.4f}", ours <= limit)
        if position < 3:
            hits = sum(bs.compare(table).advice.prior == "heavy-tailed" for table in runs.tables)
            yield row("It is recommended", "", "", f"{hits} of 20", "", "20 of 20", hits == 20)
        if position < 4:
            yield runs.coverage_row()
            yield runs.unseen_row()


def _groups(base, strength, n_groups):
    if np.isinf(strength):
        return lambda rng: np.tile(base, (n_groups, 1))
    return lambda rng: rng.dirichlet(strength * base, n_groups)


def pooling():
    settings = [
        ("Z(1000, 1), identical", zipf(1000, 1), np.inf, 5, 20_000, 0.0047),
        ("Z(1000, 1), strength 20,000", zipf(1000, 1), 20_000, 20, 200, 0.088),
        ("Z(300, 1.5), strength 3,000", zipf(300, 1.5), 3000, 5, 100, 0.155),
        ("Z(300, 2), strength 100", zipf(300, 2), 100, 10, 100, 0.120),
    ]
    moves = []
    for name, base, strength, n_groups, n, limit in settings:
        runs = Runs(_groups(base, strength, n_groups), n, "pooled")
        ours, work = runs.own_divergence(), f"`pooled`, {name}, {n_groups} × {n:,}: KL"
        yield row(work, "", "", f"{ours:.4f}", "", limit, ours <= limit)
        yield runs.coverage_row()
        yield runs.unseen_row() if np.isinf(strength) else runs.strength_row(strength)
        for fit in runs.fits:
            wider = bs.fit(bs.as_counts(fit.counts, fit.d + 1), "pooled")
            moves.append(abs(wider.strength / fit.strength - 1))
    work, found = (
        "An empty category moves the strength",
        f"{max(moves):.1%} at most, of {len(moves)}",
    )
    yield row(work, "", "", found, "", "5%", max(moves) < 0.05)


def check_on_own_model():
    """Tables from the prior itself, and from the Zipf bases above."""
    sparse_groups = _groups(zipf(300, 1.5), 3000, 5), _groups(zipf(300, 2), 100, 10)
    for prior, shape, n in (
        (bs.priors.heavy_tailed(), (1, 2000), 2000),
        (bs.priors.pooled(), (8, 300), 100),
    ):
        rejected = 0
        for seed in range(100):
            rng = np.random.default_rng(seed)
            template = bs.as_counts(rng.multinomial(n, zipf(shape[1], 0), shape[0]))
            (alpha,) = prior.draw_alpha(template, rng, 1)
            truth = rng.dirichlet(alpha, shape[0])
            if seed % 2:
                truth = zipf(2000, 1.2) if shape[0] == 1 else sparse_groups[seed // 2 % 2](rng)
            rejected += bs.check(rng.multinomial(n, truth), prior, seed=seed).flagged
        work = f"`check` rejects tables from the {prior.name} model"
        yield row(work, "", "", f"{rejected} of 100", "", "5% at most", rejected <= 5)


BENCHMARKS = [heavy_tailed, pooling, check_on_own_model]
