from collections import Counter

import kenlm
import numpy as np
import pytest
from conftest import ROOT
from pytest import approx

import bayes_smooth as bs
from bayes_smooth.ngram import NgramModel, compare_smoothers
from bayes_smooth.ngram.model import SMOOTHERS

SPEECH = (
    (ROOT / "models/data/lincoln_1865.txt")
    .read_text()
    .lower()
    .replace(".", "\n")
    .replace(",", "\n")
)
CORPORA = {
    "one word": ("a", {}),
    "no singletons": ("a b a\nb b\n" * 12, {}),
    "speech": (SPEECH, {}),
    "rare words merged": (SPEECH, {"min_count": 2}),
    "characters": (SPEECH, {"characters": True}),
    "marked unknowns": (SPEECH.replace(" war ", " <UNK> "), {}),
    "fixed vocabulary": (SPEECH, {"vocabulary": ["zebra", "unheard", *SPEECH.split()[:300]]}),
}


@pytest.mark.parametrize("order", [1, 2, 3, 6])
@pytest.mark.parametrize("corpus", CORPORA)
def test_distributions_sum_to_one_and_kenlm_agrees(corpus, order, tmp_path):
    text, options = CORPORA[corpus]
    for model in NgramModel.train_each(text, order, **options):
        for beginning in ("", "a", "a b a b b", "with malice toward", "zebra of the"):
            chances = model.distribution(beginning)
            assert sum(chances.values()) == approx(1, abs=1e-9)
            assert min(chances.values()) > 0
        model.to_arpa(tmp_path / "model.arpa")
        loaded = kenlm.Model(str(tmp_path / "model.arpa"))
        for sentence in ("a b a", "with malice toward none", "the war zebra came", "the <UNK>", ""):
            tokens = " ".join(sentence.replace(" ", "▁")) if "characters" in options else sentence
            assert loaded.score(tokens) * np.log(10) == approx(
                model.score(sentence), rel=1e-5, abs=1e-5
            )


def reference_kneser_ney(sentences, order):
    """Chen and Goodman's recursion, on dictionaries."""
    padded = [("<s>", *s, "</s>") for s in sentences]
    raw = [
        Counter(s[i : i + n] for s in padded for i in range(len(s) - n + 1))
        for n in range(order + 1)
    ]
    vocabulary, counts = len(raw[1]), {order: raw[order]}  # <unk> takes the place of <s>
    for n in range(1, order):
        before = Counter(gram[1:] for gram in raw[n + 1])
        counts[n] = {
            g: c if g[0] == "<s>" else before[g] for g, c in raw[n].items() if g != ("<s>",)
        }

    def probability(gram):
        if not gram:
            return 1 / vocabulary
        n = Counter(counts[len(gram)].values())
        discount = [0] + [
            k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)
        ]
        siblings = [c for g, c in counts[len(gram)].items() if g[:-1] == gram[:-1]]
        if not siblings:
            return probability(gram[1:])
        own, freed = counts[len(gram)].get(gram, 0), sum(discount[min(c, 3)] for c in siblings)
        return (own - discount[min(own, 3)] + freed * probability(gram[1:])) / sum(siblings)

    return probability


def markov_text(sentences, seed):
    """Sentences whose next word follows a power law that depends on the word before."""
    rng, lines = np.random.default_rng(seed), []
    for _ in range(sentences):
        words = [0]
        for step, tied in zip(rng.zipf(1.4, 10), rng.random(10) < 0.5, strict=True):
            words.append(int(step + tied * 7 * words[-1]) % 3000)
        lines.append([f"w{word}" for word in words[1:]])
    return lines


def test_kneser_ney_matches_a_direct_implementation():
    train, (test,) = markov_text(400, 0), markov_text(1, 1)
    model, probability = NgramModel.train(train, 3), reference_kneser_ney(train, 3)
    padded = ("<s>", *test, "</s>")
    wanted = sum(np.log(probability(padded[max(i - 2, 0) : i + 1])) for i in range(1, len(padded)))
    assert model.tables.note == ""
    assert model.score(test) == approx(wanted)


def test_a_third_discount_of_three_is_kept_as_kenlm_keeps_it():
    # No token is seen four times: n1 = 4 with </s>, n2 = 2 and n3 = 1, so D = 0.5, 1.25 and 3.
    model = NgramModel.train("a b c d d e e f f f", 1)
    assert model.tables.note == ""
    freed = 4 * 0.5 + 2 * 1.25 + 3
    assert model.distribution()["f"] == approx(freed / 11 / 8)


def test_a_fixed_vocabulary_is_the_same_for_any_text():
    vocabulary = ["a", "b", "c", "<unk>", "a"]
    first, second = (
        NgramModel.train(text, 1, "add-one", vocabulary=vocabulary) for text in ("a a z", "b")
    )
    assert first.distribution() == approx(
        {"<unk>": 2 / 9, "</s>": 2 / 9, "a": 3 / 9, "b": 1 / 9, "c": 1 / 9}
    )
    assert first.evaluate("c y")["unknown_rate"] == second.evaluate("c y")["unknown_rate"] == 1 / 3
    for bad in ({"vocabulary": []}, {"vocabulary": "abc"}, {"vocabulary": ["a"], "min_count": 2}):
        with pytest.raises(bs.InputError, match="vocabulary"):
            NgramModel.train("a", **bad)


def test_small_examples_by_formula():
    text = "a b\na c\na b"
    assert NgramModel.train(text, 2, "add-one").distribution("a")["b"] == approx(3 / 8)
    assert NgramModel.train(text, 3, "add-alpha", alpha=0.5).distribution("")["a"] == approx(
        3.5 / 5.5
    )
    unigram = (2 + 4 / 5) / (9 + 4)
    assert NgramModel.train(text, 2, "witten-bell").distribution("a")["b"] == approx(
        (2 + 2 * unigram) / 5
    )
    assert NgramModel.train([[1, 2], [1, 3]], 2).evaluate([[1, 2]])["unknown_rate"] == 0
    marked = NgramModel.train("<s> a b </s>\n\n<s> a c </s>\n<s> a b </s>", 2)
    assert marked.perplexity("a b") == NgramModel.train(text, 2).perplexity("a b")


def test_better_smoothers_score_better():
    perplexity = compare_smoothers(markov_text(3000, 0), markov_text(300, 1), 2)["perplexity"]
    assert list(perplexity.index) == list(SMOOTHERS)
    assert (
        perplexity["pitman-yor"]
        < perplexity["kneser-ney"]
        < perplexity["add-alpha"]
        < perplexity["add-one"]
    )
    assert perplexity["pitman-yor"] < perplexity["dirichlet"] < perplexity["add-alpha"]


def test_saving_and_loading(tmp_path, write):
    model = NgramModel.train(SPEECH, 4, "katz", characters=True)
    model.save(tmp_path / "model.npz")
    assert NgramModel.load(tmp_path / "model.npz").evaluate("with charity!") == model.evaluate(
        "with charity!"
    )
    with pytest.raises(bs.InputError, match="not a saved"):
        NgramModel.load(write("text", "other.npz"))
    with pytest.raises(bs.InputError, match="empty"):
        NgramModel.train("\n \n")


def test_format_version_1_still_opens():
    model = NgramModel.load(ROOT / "tests/data/ngram_format_1.npz")
    assert model.distribution("a")["b"] == approx(3 / 8)
