"""Naive Bayes and n-gram models."""

import tempfile
from pathlib import Path

import numpy as np

import bayes_smooth as bs
from benchmarks import corpora
from benchmarks.measure import COMMAND, best, process, ratio, row

KENLM_BROWN = {2: 234.556, 3: 206.153, 5: 202.237}  # from lmplz and query on the same split


def naive_bayes():
    from sklearn.model_selection import GridSearchCV
    from sklearn.naive_bayes import MultinomialNB as Theirs

    from bayes_smooth.naive_bayes import MultinomialNB

    x, y, test_x, test_y = corpora.reuters_topics()
    alphas = np.logspace(-3, 1, 30)
    searches = [GridSearchCV(Theirs(), {"alpha": alphas}, cv=5, n_jobs=jobs) for jobs in (1, 2)]
    model = MultinomialNB(alphas=alphas)
    theirs = min(best(lambda search=search: search.fit(x, y), 2) for search in searches)
    yield ratio(
        "Naive Bayes, 30 values of α, Reuters",
        "five-fold `GridSearchCV`",
        theirs,
        best(lambda: model.fit(x, y)),
        10,
    )
    wanted, ours = searches[0].score(test_x, test_y), model.score(test_x, test_y)
    yield row(
        "Its test accuracy",
        "the same",
        f"{wanted:.2%}",
        f"{ours:.2%}",
        "",
        "as good",
        ours >= wanted - 0.0005,
    )


def ngram():
    from nltk.corpus import brown, gutenberg
    from nltk.lm import KneserNeyInterpolated
    from nltk.lm.preprocessing import padded_everygram_pipeline

    train, test = corpora.split_sentences(brown.sents())
    theirs = best(lambda: KneserNeyInterpolated(3).fit(*padded_everygram_pipeline(3, train)), 2)
    with tempfile.TemporaryDirectory() as folder:
        for name, sentences in (("train", train), ("test", test)):
            Path(folder, name).write_text("".join(" ".join(s) + "\n" for s in sentences))
        ours = best(
            process(
                COMMAND, "ngram", "train", "--test", "test", "--smoother", "kneser-ney", cwd=folder
            )
        )
    yield ratio(
        "Trigram `kneser-ney` command, Brown", "`nltk.lm`, training alone", theirs, ours, 20
    )
    for order, wanted in KENLM_BROWN.items():
        ours = bs.NgramModel.train(train, order).perplexity(test)
        gap = abs(ours / wanted - 1)
        yield row(
            f"Its perplexity at order {order}",
            "KenLM (recorded)",
            wanted,
            f"{ours:.3f}",
            f"{gap:.4%}",
            "0.01%",
            gap < 1e-4,
        )

    books = [
        line.split() for name in gutenberg.fileids() for line in gutenberg.raw(name).splitlines()
    ]
    for name, split, target in (
        ("Brown", (train, test), 0.01),
        ("Gutenberg", corpora.split_sentences(books), 0),
    ):
        models = bs.NgramModel.train_each(split[0], 3, ["kneser-ney", "pitman-yor"])
        theirs, ours = (model.perplexity(split[1]) for model in models)
        gain = 1 - ours / theirs
        work = f"`pitman-yor` trigram perplexity, {name}"
        yield row(
            work,
            "`kneser-ney`",
            f"{theirs:.2f}",
            f"{ours:.2f}",
            f"{gain:.2%} lower",
            f"{target:.0%}",
            gain > target,
        )


BENCHMARKS = [naive_bayes, ngram]
