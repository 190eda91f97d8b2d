"""A report renders for a table of any shape and sparsity."""

import json

import numpy as np
import pytest
from conftest import grouped_counts, undefined_figures, zipf_counts

import bayes_smooth as bs


def random_counts(seed):
    """From one group to 60, two categories to 3,000, and empty groups to millions of counts."""
    rng = np.random.default_rng(seed)
    n_groups = int(rng.choice([1, 2, 5, 30, 60]))
    d = int(rng.choice([2, 3, 13, 40, 400, 3000]))
    digits = rng.choice([1, 3, 6 if n_groups * d < 20_000 else 4])  # large and dense is slow
    totals = rng.poisson(10 ** rng.uniform(-0.3, digits), n_groups)
    totals[0] += 1
    base = np.arange(1, d + 1) ** -rng.uniform(0, 2)
    theta = rng.dirichlet(10 ** rng.uniform(0, 4) * base / base.sum() + 1e-3, n_groups)
    table = rng.multinomial(totals, theta)
    declared = d * int(rng.choice([1, 1, 20]))
    return bs.as_counts(table[0] if n_groups == 1 else table, declared)


def document_terms():
    return np.array([zipf_counts(500, 200, seed) for seed in range(30)])


@pytest.mark.parametrize("seed", range(5, 19))
def test_every_sentence_and_table_is_defined(seed, tmp_path):
    bs.report(random_counts(seed), tmp_path / "r.json", sample=False)
    data = json.loads((tmp_path / "r.json").read_text())
    assert len(data["answers"]) == 4
    assert not undefined_figures(json.dumps([data["answers"], data["sections"]]))


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: [1, 0], id="one observation"),
        pytest.param(lambda: bs.as_counts(zipf_counts(10**4, 10**5), 10**6), id="a million"),
        pytest.param(lambda: grouped_counts(2000, 3, 20, 8), id="many groups"),
        pytest.param(lambda: [[0, 0, 0], [4, 1, 0]], id="an empty group"),
        pytest.param(document_terms, id="documents and terms"),
        *(pytest.param(lambda s=s: random_counts(s), id=f"seed {s}") for s in range(24, 28)),
    ],
)
@pytest.mark.slow
def test_every_figure_is_drawn(make, tmp_path):
    bs.report(make(), tmp_path / "r.html", sample=False)
    text = (tmp_path / "r.html").read_text()
    assert "this report is unverified" in text
    assert not undefined_figures(text)
    assert len(text.encode()) < 3_000_000


@pytest.mark.parametrize("text", ["<td>nan</td>", "α is nan.", "(nan%)", '["NaN"]', "--mean:nan%"])
def test_an_undefined_figure_would_be_found(text):
    assert undefined_figures(text)


def test_unseen_masses_do_not_crowd_out_single_cells():
    moving = bs.sensitivity(document_terms()).to_frame()["category"]
    assert 0 < (moving == "(all unseen)").sum() < len(moving) / 2
