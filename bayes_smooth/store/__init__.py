"""Save any result to one NetCDF file, and load it back whole. A file cannot run code."""

import xarray as xr

from bayes_smooth.analysis.analyse import Analysis, library_versions
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result
from bayes_smooth.mcmc.diagnostics import CHAINS
from bayes_smooth.store import effects, format_1, format_2, format_3, format_4, schema
from bayes_smooth.store.layout import SCHEMAS
from bayes_smooth.store.node import Node
from bayes_smooth.store.subject import MAX_LISTED_CELLS, Subject
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import PathLike, require_writable, writing

__all__ = ["FORMAT_VERSION", "effects", "load", "save", "schema"]  # the layouts register on import

FORMAT_VERSION = 5

_FOR_ARVIZ = (
    "posterior",
    "posterior_predictive",
    "prior",
    "prior_predictive",
    "log_likelihood",
    "log_prior",
    "observed_data",
)
_MOST_DRAWS, _DRAWN_VALUES = 1000, 500_000
_MOST_OBSERVATIONS, _POINTWISE_VALUES = 5000, 4_000_000


def save(result: Result, path: PathLike) -> None:
    """Write a result, with its counts, priors and tables, to a file that xarray can also open.

    Parameters
    ----------
    result
        What any verb returned.
    path
        It must end in .nc. The file appears whole or not at all.

    Examples
    --------
    >>> bs.save(bs.compare([9, 2, 4]), "comparison.nc")
    >>> import xarray as xr
    >>> xr.load_datatree("comparison.nc")["compare/table"]["elpd_loo"].dims
    ('prior',)
    """
    layouts = [each for each in SCHEMAS.values() if isinstance(result, each.result_type)]
    if not layouts:
        raise InputError(f"save takes the result of a verb, not a {type(result).__name__}")
    require_writable(path, ".nc")
    layout = layouts[0]
    subject = layout.subject(result)
    root = subject.node()
    root.children[layout.kind] = layout.write(result)
    versions = result.versions if isinstance(result, Analysis) else library_versions()
    root.facts.update(format_version=FORMAT_VERSION, result=layout.kind, versions=versions)
    for_arviz = {}
    if subject.fits:
        shown = result.chosen if isinstance(result, Analysis) else next(iter(subject.fits))
        root.facts.update(posterior_prior=shown, seed=subject.fits[shown].seed)
        for_arviz = _arviz_groups(subject.fits[shown])
    # In memory first, since HDF5 crashes the process when it meets a full disk.
    content = xr.DataTree.from_dict(root.datasets() | for_arviz).to_netcdf(engine="h5netcdf")
    with writing(path) as scratch:
        scratch.write_bytes(content)


def _arviz_groups(posterior: Posterior) -> dict[str, xr.Dataset]:
    """Draws and the counts of a small table; of a large one, only its filled cells."""
    counts = posterior.counts
    n_cells = counts.n_groups * counts.d
    if n_cells > MAX_LISTED_CELLS:
        table = counts.matrix.tocoo()
        filled = {"counts": table.data, "row": table.row, "column": table.col}
        node = Node(variables={name: (("cell",), values) for name, values in filled.items()})
        return node.datasets("/observed_data")
    draws = min(_MOST_DRAWS, _DRAWN_VALUES // (CHAINS * n_cells))
    is_pointwise = 0 < counts.total <= _MOST_OBSERVATIONS
    if is_pointwise:
        draws = min(draws, _POINTWISE_VALUES // (CHAINS * counts.total))
    tree = posterior.to_datatree(draws, posterior.seed, log_likelihood=is_pointwise)
    groups: dict[str, xr.Dataset] = {}
    for name, group in tree.children.items():  # as nodes, so that any label can be written
        (data,) = Node.read(group).datasets().values()
        groups[f"/{name}"] = data.set_coords(list(group.coords))
    return groups


def load(path: PathLike) -> Result:
    """Read what `save` wrote, in this version or any earlier one.

    Parameters
    ----------
    path
        The .nc file.

    Returns
    -------
    Result
        Of the kind that was saved.

    Examples
    --------
    >>> bs.save(bs.fit([3, 0]), "fit.nc")
    >>> bs.load("fit.nc").mean.values
    array([0.8, 0.2])
    """
    try:
        root = _read_root(path)
        kind = root.facts["result"]
        result: Result = SCHEMAS[kind].read(root.children[kind], Subject.read(root))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"cannot read {path}: no such file") from None
    except (OSError, KeyError, ValueError, TypeError, IndexError):
        raise InputError(f"{path} is damaged, or was not saved by bayes-smooth") from None
    return result


def _read_root(path: PathLike) -> Node:
    with xr.open_datatree(path, engine="h5netcdf", decode_cf=False) as tree:
        version = tree.attrs["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(f"it has format version {version}; upgrade bayes-smooth to open it")
        if version == 1:
            root = format_1.migrate(Node.read(tree.children["bayes_smooth"]))
        else:
            root = Node.read(tree.drop_nodes(_FOR_ARVIZ, errors="ignore"))
    if version <= 2:
        root = format_2.migrate(root)
    if version <= 3:
        root = format_3.migrate(root)
    return format_4.migrate(root) if version <= 4 else root
