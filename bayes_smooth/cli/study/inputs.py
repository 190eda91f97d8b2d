"""Turn a study's options into counts and priors, and run everything that a report needs."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bayes_smooth import priors as prior_types
from bayes_smooth.cli.study import priors, values
from bayes_smooth.cli.study.options import Study
from bayes_smooth.data.containers import labelled_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.reading.adjusting import adjusted
from bayes_smooth.data.reading.read import read_with
from bayes_smooth.priors import Prior
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import protect

if TYPE_CHECKING:
    from bayes_smooth.analysis.analyse import Analysis


@dataclass(frozen=True)
class Inputs:
    """What a study names, read on first use."""

    study: Study

    @cached_property
    def counts(self) -> Counts:
        if self.study.data is not None:
            return read_with(self.study.data, self.study)
        counts = labelled_counts(self.study.counts)
        # In TOML, a key typed below [counts] belongs to it.
        strays = [key for key in ("seed", "draws", "folds", "categories") if key in counts.named]
        notes = tuple(
            f"took {key!r} as a category; as an option it goes above [counts]" for key in strays
        )
        return adjusted(replace(counts, notes=notes), self.study)

    def protect_files(self) -> None:
        """Mark the files that are read later on, so that no output can be aimed at them."""
        study = self.study
        for given in (study.heldout, study.claimed, study.trace, study.truth, study.null):
            if isinstance(given, str):
                protect(given)
        _ = self.priors  # reading them marks their files

    @property
    def heldout(self) -> Counts | None:
        path = self.study.heldout
        return (
            None
            if path is None
            else read_with(path, replace(self.study, categories=None, groups=None, impossible=None))
        )

    def values(self, key: str, given: Any) -> Any:
        return values.values(key, given, self.study.encoding)

    def rates(self, key: str, given: Any) -> Any:
        return values.rates(key, given, self.study.encoding)

    def _built(self, description: Any) -> Prior:
        return priors.build(description, self.study.encoding, self.study.seed)

    @cached_property
    def base(self) -> Any:
        return self.rates("base", self.study.base)

    @cached_property
    def priors(self) -> list[Prior]:
        """The primary one first."""
        first = [] if self.primary is None else [self.primary]
        return first + [prior for prior in self._listed if prior is not self.primary]

    @cached_property
    def _listed(self) -> list[Prior]:
        """The listed priors, then those that `group_priors`, `base` and `strength` describe."""
        study = self.study
        listed = [*map(self._built, study.priors or []), *self._by_group]
        if self.base is None:
            if study.strength is not None:
                raise InputError("--strength needs the expected rates that it applies to (--base)")
            return listed
        if isinstance(self.base, str):
            return [*listed, prior_types.pooled()]
        if study.strength is None:
            return [
                *listed,
                prior_types.hierarchical(base=self.base, name="informative, strength learned"),
            ]
        return [*listed, prior_types.informative(self.base, study.strength)]

    @property
    def sides(self) -> tuple[Any, Any] | None:
        """The two sides of a contrast, if the study names them or has two conditions."""
        from bayes_smooth.analysis.contrast import only_two_groups

        first, second = self.study.first, self.study.second
        if (first is None) != (second is None):
            raise InputError("a contrast has two sides", options=["first", "second"])
        if first is not None:
            return first, second
        has_two = self.study.conditions and self.counts.n_groups == 2
        return only_two_groups(self.counts) if has_two else None

    @property
    def alphas(self) -> tuple[float, float]:
        given = self.study.alphas
        try:
            low, high = map(float, re.split("[:,]", given) if isinstance(given, str) else given)
        except ValueError:
            message = f"give the least and the greatest pseudocount, as in 0.1:1, not {given!r}"
            raise InputError(message, options=["alphas"]) from None
        return low, high

    @property
    def _by_group(self) -> list[Prior]:
        given = self.study.group_priors
        if isinstance(given, list):
            if not all("=" in each for each in given):
                raise InputError("write a group's prior as GROUP=PRIOR", options=["group_prior"])
            parts = [each.partition("=") for each in given]
            given = {group.strip(): own for group, _, own in parts}
            if len(given) < len(parts):
                raise InputError("a group is given two priors", options=["group_prior"])
        return [self._built({"kind": "by-group", "priors": given})] if given else []

    @cached_property
    def primary(self) -> Prior | None:
        """One of the listed priors by its name, or a description of its own."""
        given = self.study.primary
        named = [prior for prior in self._listed if prior.name == given]
        return None if given is None else named[0] if named else self._built(given)

    def analyse(self, command: str, **beside: Any) -> "Analysis":
        """`beside` are the `executor` and `meanwhile` of `analyse`."""
        from bayes_smooth.analysis.analyse import AnalysisOptions, analyse

        options: dict[str, Any] = {
            "base": None if isinstance(self.base, str) else self.base,
            "truth": self.rates("truth", self.study.truth),
            "heldout": self.heldout,
            "command": command,
            "primary": self.primary,
            "contrast": self.sides,
        }
        for name in AnalysisOptions.__annotations__.keys() - options.keys():
            options[name] = getattr(self.study, name)
        others = [prior for prior in self.priors if prior is not self.primary]
        return analyse(self.counts, others, **options, **beside)
