"""The `ngram` verb."""

from typing import Annotated, Any

from typer import Argument, Option

from bayes_smooth.cli.progress import note, progress
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import (
    as_text,
    decoding_notes,
    protect,
    reading,
    require_distinct,
    require_writable,
)

_SMOOTHERS = "add-one, add-alpha, dirichlet, katz, witten-bell, kneser-ney or pitman-yor"


def ngram(
    train: Annotated[str, Argument(help="Text with one sentence a line, or a saved model (.npz).")],
    test: Annotated[str | None, Option(help="Text to score.")] = None,
    order: Annotated[int, Option(help="The n of the n-grams, from 1 to 6.")] = 3,
    smoother: Annotated[
        list[str] | None,
        Option(
            help=f"{_SMOOTHERS}. May be repeated; by default all, or kneser-ney where "
            "one is needed."
        ),
    ] = None,
    characters: Annotated[
        bool, Option("--characters", help="Model characters, not words.")
    ] = False,
    min_count: Annotated[int, Option(help="Rarer training tokens become <unk>.")] = 1,
    vocabulary: Annotated[
        str | None, Option(help="A file of every token, with white space between them.")
    ] = None,
    alpha: Annotated[
        float | None, Option(help="The α of add-alpha; by default it is tuned.")
    ] = None,
    sentences: Annotated[
        bool, Option("--sentences", help="Score each line of the test text.")
    ] = False,
    arpa: Annotated[str | None, Option(help="Export the model to this ARPA file.")] = None,
    save: Annotated[str | None, Option(help="Save the model to this .npz file.")] = None,
    encoding: Annotated[str | None, Option(help="The text's encoding, such as cp1250.")] = None,
    format: Annotated[str, Option(help="table, csv or json.")] = "table",
) -> None:
    """Train n-gram language models, and compare their perplexity on a test text."""
    import numpy as np

    from bayes_smooth.cli import output
    from bayes_smooth.ngram.model import SMOOTHERS, NgramModel

    output.require_format(format)
    just_one = bool(arpa or save or sentences)
    if test is None and (sentences or not just_one):
        raise InputError(
            "give a text to score (--test), or a file for the model (--save or --arpa)"
        )
    if just_one and len(smoother or []) > 1:
        raise InputError("--arpa, --save and --sentences take one smoother")

    def read(path: str) -> str:
        with reading(path) as stream, as_text(stream, encoding) as text:
            for remark in decoding_notes(text):
                note(f"Read {path}, {remark}.")
            return text.read()

    lines = [] if test is None else read(test).removesuffix("\n").split("\n")
    tokens = None if vocabulary is None else read(vocabulary).split()
    protect(train)
    require_distinct(arpa, save)
    for path, suffixes in ((arpa, ()), (save, (".npz",))):
        if path:
            require_writable(path, *suffixes)

    rows: list[dict[str, Any]] = []
    with progress():
        if train.lower().endswith(".npz"):
            if smoother or characters or alpha or vocabulary or (order, min_count) != (3, 1):
                raise InputError("a saved model is used as it is, and takes no training options")
            models = iter([NgramModel.load(train)])
        else:
            names = smoother or (
                ["kneser-ney" if alpha is None else "add-alpha"] if just_one else SMOOTHERS
            )
            models = NgramModel.train_each(
                read(train),
                order,
                names,
                characters=characters,
                min_count=min_count,
                vocabulary=tokens,
                alpha=alpha,
            )
        for model in models:
            if sentences:
                scores = model.score_each(lines).tolist()
                rows += [
                    {"sentence": line, "log_probability": score}
                    for line, score in zip(lines, scores, strict=True)
                ]
            elif test is not None:
                rows.append(model.evaluate(lines))
        for path, write in ((arpa, model.to_arpa), (save, model.save)):
            if path:
                write(path)
                note(f"Wrote {path}.")
    note(
        f"Order {model.order}, with a vocabulary of {len(model.vocabulary.words) - 1:,} (</s> and "
        "<unk> included)."
    )
    if rows and format == "json":
        output.print_json({"order": model.order, "table": rows})
    elif rows:
        columns = {
            name: np.array([row[name] for row in rows], object if isinstance(value, str) else None)
            for name, value in rows[0].items()
        }
        (output.print_csv if format == "csv" else output.print_table)(columns)
