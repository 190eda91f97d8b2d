"""Every public function documents its arguments, its result and an example that runs."""

import doctest
import inspect
import re

import pytest

import bayes_smooth as bs
from bayes_smooth import families, naive_bayes, ngram, quantities


def public_callables():
    exported = [getattr(bs, name) for name in bs.__all__]
    exported += [getattr(bs.priors, name) for name in bs.priors.__all__]
    found = [item for item in exported if inspect.isfunction(item)]
    found += [ngram.compare_smoothers, families.register, quantities.register]
    found += [getattr(naive_bayes, name) for name in naive_bayes.__all__]
    for item in exported:
        if inspect.isclass(item) and issubclass(item, bs.Result | bs.NgramModel):
            for name, member in vars(item).items():
                inherits_its_text = item is not bs.Result and hasattr(bs.Result, name)
                is_method = inspect.isfunction(member) or isinstance(member, classmethod)
                if is_method and name[0] != "_" and (member.__doc__ or not inherits_its_text):
                    found.append(getattr(item, name))
    return {f"{item.__module__}.{item.__qualname__}": item for item in found}


PUBLIC = public_callables()


@pytest.mark.parametrize("item", PUBLIC.values(), ids=PUBLIC)
def test_the_docstring_is_complete_and_its_example_runs(item, tmp_path, monkeypatch):
    text, signature = inspect.getdoc(item), inspect.signature(item)
    described = re.search(r"^Parameters\n-+\n(.*?)(\n\n|\Z)", text, re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^\w.*", described[1] if described else "", re.MULTILINE)
    arguments = signature.parameters.keys() - {"self"}
    assert {name for heading in headings for name in heading.split(", ")} == arguments
    if not inspect.isclass(item) and signature.return_annotation is not None:
        assert "\nReturns\n" in text
    annotations = [signature.parameters[name].annotation for name in arguments]
    assert "typing.Any" not in map(str, [*annotations, signature.return_annotation])

    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {"bs": bs}, item.__name__, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert outcome.attempted
    assert not outcome.failed
