"""Print every measurement as a Markdown table, or those whose names are given."""

import sys

from benchmarks import (
    advice,
    applications,
    commands,
    effects,
    exact,
    informative,
    recovery,
    replicates,
    sampling,
    scale,
    trust,
    verbs,
)

if __name__ == "__main__":
    print("| Work | Peer | Peer's | Ours | Result | Target | Met |\n|---|---|---|---|---|---|---|")
    for module in (
        sampling,
        exact,
        effects,
        informative,
        applications,
        commands,
        scale,
        trust,
        recovery,
        advice,
        replicates,
        verbs,
    ):
        for benchmark in module.BENCHMARKS:
            if not sys.argv[1:] or benchmark.__name__ in sys.argv[1:]:
                for row in benchmark():
                    print(row, flush=True)
