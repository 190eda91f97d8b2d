"""Train n-gram models, and score text with them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

import numpy as np

from bayes_smooth.ngram import files, smoothers
from bayes_smooth.ngram.smoothers import BackOff
from bayes_smooth.ngram.text import (
    START,
    UNKNOWN,
    Sentence,
    Vocabulary,
    fixed_vocabulary,
    learn_vocabulary,
)
from bayes_smooth.ngram.trie import Trie, count_ngrams, locate
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError, require_choice, require_number, require_whole
from bayes_smooth.support.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

SMOOTHERS = ("add-one", "add-alpha", "dirichlet", "katz", "witten-bell", "kneser-ney", "pitman-yor")
MAX_ORDER = 6


class TrainingOptions(TypedDict, total=False):
    characters: bool
    min_count: int
    vocabulary: Iterable[str] | None
    alpha: float | None


def _smoothed(name: str, trie: Trie, text: Array, alpha: float | None) -> BackOff:
    match name:
        case "add-one":
            return smoothers.add_alpha(trie, 1.0)
        case "add-alpha":
            return (
                smoothers.tuned_add_alpha(trie)
                if alpha is None
                else smoothers.add_alpha(trie, alpha)
            )
        case "katz":
            return smoothers.katz(trie)
        case "witten-bell":
            return smoothers.witten_bell(trie)
        case "kneser-ney":
            return smoothers.kneser_ney(trie)
    from bayes_smooth.ngram import hierarchical  # deferred: only these two need SciPy

    return (
        hierarchical.dirichlet(trie, text)
        if name == "dirichlet"
        else hierarchical.pitman_yor(trie, text)
    )


@dataclass(frozen=True, eq=False, repr=False)
class NgramModel:
    """A language model in back-off form. Make one with `train` or `load`.

    A sentence is a string, split at white space, or a sequence of tokens. A token outside the
    vocabulary becomes `<unk>`, which is smoothed like any word: unseen, unless `min_count` put
    rare training words there.
    """

    smoother: str
    vocabulary: Vocabulary
    keys: list[Array]
    tables: BackOff

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sentence],
        order: int = 3,
        smoother: str = "kneser-ney",
        **options: Unpack[TrainingOptions],
    ) -> Self:
        """Count the n-grams of a text, and smooth them.

        Parameters
        ----------
        sentences
            The text, as one string with a sentence a line, or sentence by sentence.
        order
            The n of the n-grams, from 1 to 6.
        smoother
            One of `SMOOTHERS`.
        options
            `characters`, `min_count`, `vocabulary` and `alpha`, as in `train_each`.

        Returns
        -------
        NgramModel

        Examples
        --------
        >>> bs.NgramModel.train(["the cat sat", "the dog sat"], order=2)
        NgramModel(kneser-ney, order 2, 6 tokens in the vocabulary)
        """
        return next(cls.train_each(sentences, order, [smoother], **options))

    @classmethod
    def train_each(
        cls,
        sentences: Iterable[Sentence],
        order: int = 3,
        names: Sequence[str] = SMOOTHERS,
        *,
        characters: bool = False,
        min_count: int = 1,
        vocabulary: Iterable[str] | None = None,
        alpha: float | None = None,
    ) -> Iterator[Self]:
        """One model for each smoother, from one pass of counting.

        Parameters
        ----------
        sentences, order
            As in `train`.
        names
            The smoothers.
        characters
            Model characters, not words.
        min_count
            Rarer training tokens become `<unk>`.
        vocabulary
            Every token, seen in training or not. Perplexities compare only under one vocabulary.
        alpha
            The α of "add-alpha"; by default it is tuned.

        Returns
        -------
        iterator of NgramModel

        Examples
        --------
        >>> models = bs.NgramModel.train_each(["a b", "a a"], 2, ["add-one", "witten-bell"])
        >>> [model.smoother for model in models]
        ['add-one', 'witten-bell']
        """
        order = require_whole(order, "the order", 1, MAX_ORDER)
        for name in names:
            require_choice(name, "the smoother", SMOOTHERS)
        if alpha is not None:
            alpha = require_number(alpha, "α", 1e-30, 1e30)
            if "add-alpha" not in names:
                raise InputError("α is for the smoother add-alpha")
        if vocabulary is None:
            min_count = require_whole(min_count, "min_count", 1)
            known, text = learn_vocabulary(sentences, characters, min_count)
        elif min_count != 1:
            raise InputError("a fixed vocabulary takes no least count", options=["min_count"])
        else:
            known = fixed_vocabulary(vocabulary, characters)
            text = known.encode(sentences)
        if not len(text):
            raise InputError("the training text is empty")
        trie = count_ngrams(text, len(known.words), order)
        for name in names:
            log.info("Smoothing with %s", name)
            yield cls(
                name,
                known,
                [level.key for level in trie.levels],
                _smoothed(name, trie, text, alpha),
            )

    @property
    def order(self) -> int:
        return len(self.keys)

    def _probabilities(self, text: Array) -> Array:
        """Of every token but <s>."""
        chance = np.ones(1)
        found = locate(self.keys, text)
        for (context, ngram), seen, weight in zip(
            found, self.tables.probability, self.tables.weight, strict=True
        ):
            chance = chance * np.append(weight, 1)[context]  # position -1 takes the appended 1
            chance[ngram >= 0] = seen[ngram[ngram >= 0]]
        return chance

    def score_each(self, sentences: Iterable[Sentence]) -> Array:
        """The natural log probability of each sentence, its end included.

        Parameters
        ----------
        sentences
            The text to score.

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        >>> model = bs.NgramModel.train(["a b", "a a"], order=1, smoother="add-one")
        >>> model.score_each(["a", "b"]).round(2)
        array([-2.12, -2.81])
        """
        text = self.vocabulary.encode(sentences, keep_empty=True)
        return np.bincount(
            np.cumsum(text == START)[text != START] - 1, np.log(self._probabilities(text))
        )

    def score(self, sentence: Sentence) -> float:
        """The natural log probability of a sentence, its end included.

        Parameters
        ----------
        sentence
            A string or its tokens.

        Returns
        -------
        float

        Examples
        --------
        >>> model = bs.NgramModel.train(["a b", "a a"], order=1, smoother="add-one")
        >>> round(model.score("a"), 2)
        -2.12
        """
        return float(self.score_each([sentence])[0])

    def evaluate(self, sentences: Iterable[Sentence]) -> dict[str, Any]:
        """Perplexity over all tokens and sentence ends, and with the unknown tokens left out.

        Parameters
        ----------
        sentences
            The text to score.

        Returns
        -------
        dict
            `smoother`, `perplexity`, `perplexity_known`, `tokens`, `unknown_rate` and `note`.

        Examples
        --------
        >>> model = bs.NgramModel.train(["a b", "a a"], order=1, smoother="add-one")
        >>> model.evaluate(["a b z"])["unknown_rate"]
        0.25
        """
        text = self.vocabulary.encode(sentences)
        if not len(text):
            raise InputError("the test text is empty")
        logs, unknown = np.log(self._probabilities(text)), text[text != START] == UNKNOWN
        return {
            "smoother": self.smoother,
            "perplexity": float(np.exp(-logs.mean())),
            "perplexity_known": float(np.exp(-logs[~unknown].mean())),
            "tokens": len(logs),
            "unknown_rate": float(unknown.mean()),
            "note": self.tables.note,
        }

    def perplexity(self, sentences: Iterable[Sentence]) -> float:
        """The perplexity over all tokens and sentence ends.

        Parameters
        ----------
        sentences
            The text to score.

        Returns
        -------
        float

        Examples
        --------
        >>> model = bs.NgramModel.train(["a b", "a a"], order=1, smoother="add-one")
        >>> round(model.perplexity(["a"]), 2)
        2.89
        """
        return float(self.evaluate(sentences)["perplexity"])

    def distribution(self, beginning: Sentence = "") -> dict[str, float]:
        """The probability of every next token after the beginning of a sentence.

        Parameters
        ----------
        beginning
            The tokens so far.

        Returns
        -------
        dict

        Examples
        --------
        >>> model = bs.NgramModel.train(["a b", "a a"], order=1, smoother="add-one")
        >>> round(model.distribution("b")["a"], 2)
        0.4
        """
        size = len(self.vocabulary.words)
        chance = np.ones(size)
        contexts = locate(self.keys, self.vocabulary.encode([beginning], keep_empty=True))
        for (context, _), keys, seen, weight in zip(
            contexts, self.keys, self.tables.probability, self.tables.weight, strict=True
        ):
            if (at := context[-1]) >= 0:
                following = slice(*np.searchsorted(keys, [at * size, (at + 1) * size]))
                chance *= weight[at]
                chance[keys[following] % size] = seen[following]
        return {
            word: p
            for i, (word, p) in enumerate(zip(self.vocabulary.words, chance.tolist(), strict=True))
            if i != START
        }

    def to_arpa(self, path: PathLike) -> None:
        """Write the ARPA format that KenLM and SRILM read.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> model = bs.NgramModel.train(["a b", "a a"], order=1, smoother="add-one")
        >>> model.to_arpa("model.arpa")
        """
        files.write_arpa(path, self.vocabulary, self.keys, self.tables)

    def save(self, path: PathLike) -> None:
        """Write a NumPy .npz archive, with no pickle in it.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> model = bs.NgramModel.train(["a b", "a a"], order=1, smoother="add-one")
        >>> model.save("model.npz")
        """
        files.save(path, files.Stored(self.smoother, self.vocabulary, self.keys, self.tables))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote.

        Parameters
        ----------
        path
            The .npz file.

        Returns
        -------
        NgramModel

        Examples
        --------
        >>> bs.NgramModel.train(["a b"], order=2).save("model.npz")
        >>> bs.NgramModel.load("model.npz").order
        2
        """
        return cls(*files.load(path))

    def __repr__(self) -> str:
        return (
            f"NgramModel({self.smoother}, order {self.order}, {len(self.vocabulary.words) - 1:,} "
            "tokens in the vocabulary)"
        )


def compare_smoothers(
    train: Iterable[Sentence],
    test: Iterable[Sentence],
    order: int = 3,
    **options: Unpack[TrainingOptions],
) -> "pd.DataFrame":
    """Every smoother's perplexity on the same text.

    Parameters
    ----------
    train, test
        The texts to learn from and to score.
    order, options
        As in `NgramModel.train`.

    Returns
    -------
    pandas.DataFrame
        One row a smoother, as `NgramModel.evaluate` gives it.

    Examples
    --------
    >>> from bayes_smooth.ngram import compare_smoothers
    >>> compare_smoothers(["a b", "a a"], ["a b"], order=2)["tokens"]["katz"].item()
    3
    """
    import pandas as pd

    test = test if isinstance(test, str) else list(test)
    rows = [
        model.evaluate(test) for model in NgramModel.train_each(train, order, SMOOTHERS, **options)
    ]
    return pd.DataFrame(rows).set_index("smoother")
