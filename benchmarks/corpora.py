"""Counts from NLTK's corpora: `python -m nltk.downloader brown reuters gutenberg`."""

from collections import Counter
from functools import cache

import numpy as np
from scipy import sparse

TWELVE = [18, 11, 7, 5, 3, 2, 1, 1, 0, 0, 0, 0]


@cache
def brown_table():
    """500 documents × 42,396 words."""
    from nltk.corpus import brown
    from sklearn.feature_extraction.text import CountVectorizer

    return sparse.csr_array(
        CountVectorizer().fit_transform(" ".join(brown.words(name)) for name in brown.fileids())
    )


def commonest(words):
    table = brown_table()
    return table[:, np.argsort(-table.sum(axis=0), kind="stable")[:words]].toarray()


def zipf(d, n, seed=0):
    weights = 1 / np.arange(1, d + 1)
    return np.random.default_rng(seed).multinomial(n, weights / weights.sum())


def split_sentences(sentences):
    """Lower-cased; every tenth for testing; words seen under twice in training become _rare_."""
    lower = [[word.lower() for word in sentence] for sentence in sentences if sentence]
    train = [sentence for i, sentence in enumerate(lower) if i % 10]
    seen = Counter(word for sentence in train for word in sentence)
    return [
        [[w if seen[w] > 1 else "_rare_" for w in s] for s in part] for part in (train, lower[::10])
    ]


def reuters_topics():
    """Training and test documents with one topic, for topics that have at least 20."""
    from nltk.corpus import reuters
    from sklearn.feature_extraction.text import CountVectorizer

    topic = {
        name: topics[0]
        for name in reuters.fileids()
        if len(topics := reuters.categories(name)) == 1
    }
    sizes, words, parts = Counter(topic.values()), CountVectorizer(), []
    for prefix, encode in (("training", words.fit_transform), ("test", words.transform)):
        names = [name for name in topic if name.startswith(prefix) and sizes[topic[name]] >= 20]
        parts += [encode(map(reuters.raw, names)), np.array([topic[name] for name in names])]
    return parts
