"""Write n-gram models as ARPA text, and save and load them as NumPy archives."""

import json
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bayes_smooth.ngram.smoothers import BackOff
from bayes_smooth.ngram.text import ALSO_UNKNOWN, END, START, Vocabulary
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import PathLike, reading, writing

FORMAT_VERSION = 1
_ARPA_ZERO = 1e-99


class Stored(NamedTuple):
    """The fields of a model."""

    smoother: str
    vocabulary: Vocabulary
    keys: list[Array]
    tables: BackOff


def write_arpa(path: PathLike, vocabulary: Vocabulary, keys: list[Array], tables: BackOff) -> None:
    words = np.array(vocabulary.words, dtype=object)
    if odd := [word for word in words if word.split() != [word]]:
        raise InputError(f"ARPA files cannot hold a token with white space, such as {odd[0]!r}")
    if ALSO_UNKNOWN in vocabulary.words:
        raise InputError(
            f"KenLM would take the word {ALSO_UNKNOWN} for <unk>; train the model again"
        )
    order = len(keys)
    # KenLM wants two orders at least.
    keys = keys if order > 1 else [*keys, np.array([START * len(words) + END])]
    seen = tables.probability if order > 1 else [*tables.probability, tables.probability[0][[END]]]
    weights = tables.weight[1:] if order > 1 else [np.ones(len(words))]
    with writing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(
            "\\data\\\n" + "".join(f"ngram {k}={len(key)}\n" for k, key in enumerate(keys, 1))
        )
        names = words
        for k, key in enumerate(keys):
            names = names[key // len(words)] + " " + words[key % len(words)] if k else words
            columns = [_log10(np.minimum(seen[k], 1)), names, *map(_log10, weights[k : k + 1])]
            file.write(f"\n\\{k + 1}-grams:\n")
            file.writelines("\t".join(row) + "\n" for row in zip(*columns, strict=True))
        file.write("\n\\end\\\n")


def _log10(values: Array) -> Iterator[str]:
    return map("{:.8g}".format, np.log10(np.maximum(values, _ARPA_ZERO)).tolist())


def save(path: PathLike, model: Stored) -> None:
    smoother, vocabulary, keys, tables = model
    facts = {
        "format_version": FORMAT_VERSION,
        "order": len(keys),
        "smoother": smoother,
        "note": tables.note,
    }
    facts |= {"words": vocabulary.words, "characters": vocabulary.characters}
    arrays: dict[str, Any] = {"facts": np.frombuffer(json.dumps(facts).encode(), dtype=np.uint8)}
    for name, values in (
        ("keys", keys),
        ("probability", tables.probability),
        ("weight", tables.weight),
    ):
        arrays |= {f"{name}_{k}": array for k, array in enumerate(values, 1)}
    with writing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def load(path: PathLike) -> Stored:
    with reading(path) as stream:
        try:
            archive = np.load(stream, allow_pickle=False)
            facts = json.loads(archive["facts"].tobytes())
            newer = facts["format_version"] > FORMAT_VERSION
            orders = range(1, 1 if newer else facts["order"] + 1)
            keys, seen, weight = (
                [archive[f"{name}_{k}"] for k in orders]
                for name in ("keys", "probability", "weight")
            )
        except (ValueError, KeyError, IndexError, zipfile.BadZipFile):
            raise InputError("this is damaged, or is not a saved n-gram model") from None
        if newer:
            raise InputError(f"format version {facts['format_version']} needs a newer bayes-smooth")
    vocabulary = Vocabulary(tuple(facts["words"]), facts["characters"])
    return Stored(facts["smoother"], vocabulary, keys, BackOff(seen, weight, facts["note"]))
