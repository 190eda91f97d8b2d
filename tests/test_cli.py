import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from conftest import command, start_command
from pytest import approx
from typer.testing import CliRunner

from bayes_smooth.cli.verbs import app

COUNTS = "word,count\na,9\nb,2\nc,4\n"


def table(result):
    assert result.returncode == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)


def test_fit_from_standard_input():
    result = command("fit", "-", "--prior", "jeffreys", "--format", "csv", stdin=COUNTS)
    assert result.stdout.startswith("category,count,mean,sd,lower,upper\n")
    assert table(result)["mean"].tolist() == approx([9.5 / 16.5, 2.5 / 16.5, 4.5 / 16.5])
    assert "Read 1 group, 3 categories, N = 15" in result.stderr


@pytest.mark.parametrize(
    "verb",
    [
        *["fit", "compare", "tune", "sensitivity", "check"],
        *["contrast", "bayes-factor --null same", "effect --effect a[g]/c[g] --prior 1"],
    ],
)
def test_every_format(write, verb):
    path = write("site,a,b,c\ng,9,2,0\nh,1,7,3\n")

    def printed(*options):
        line = [*verb.split(), str(path), *options]
        return CliRunner().invoke(app, line, catch_exceptions=False).stdout

    data = json.loads(printed("--format", "json"))
    assert len(pd.read_csv(io.StringIO(printed("--format", "csv")))) == len(data["table"])
    assert data["summary"] in printed()


def test_informative_priors_from_a_file_or_inline(write):
    path, rates = write(COUNTS), write("word,rate\nc,0.5\na,0.25\nb,0.25\n", "rates.csv")
    for base in (rates, "1:1:2"):
        means = table(command("fit", path, "--base", base, "--strength", 4, "--format", "csv"))[
            "mean"
        ]
        assert means.tolist() == approx([10 / 19, 3 / 19, 6 / 19])


def test_claims(write):
    result = command("sensitivity", write(COUNTS), "--claim", "a > b", "--format", "json")
    assert json.loads(result.stdout)["tipping_alphas"] == approx([4.194583])


def test_paths_and_learned_vectors(write):
    path = write("site,a,b,c\ng,9,2,0\nh,1,7,3\n")
    along = table(command("sensitivity", path, "--path", "b[h]", "--format", "csv"))
    assert along["mean"].values == approx((7 + along["alpha"]) / (11 + along["strength"]))
    assert "Largest pseudocounts" in command("tune", path, "--base", "learned").stdout


@pytest.mark.slow
def test_exit_status_of_verify(write):
    path = write("word,count\n=a,9\nb,2\nc,4\n")
    own = write(command("fit", path, "--format", "csv").stdout, "own.csv")
    assert command("verify", path, "--claimed", own).returncode == 0
    wrong = command("verify", path, "--claimed", write("b;0,133\nc;0,267\n", "raw.csv"))
    assert wrong.returncode == 1
    assert "mode" in wrong.stdout
    assert command("verify", path, "--draws", 20).returncode == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "missing.csv"], "cannot read missing.csv"),
        (["fit", "counts.csv", "--prior", "-1"], "negative"),
        (["fit", "counts.csv", "--format", "xml"], "--format"),
        (["fit", "counts.csv", "--level", "95"], "between"),
        (["fit", "counts.csv", "--categories", "1000000000000", "--format", "csv"], "limit"),
        (["fit", "counts.csv", "--base", "1:2", "--strength", "3"], "2 values for 3"),
        (["verify", "counts.csv", "--draws", "1000000000"], "draws"),
        (["report", "counts.csv", "-o", "counts.csv"], "is an input"),
        (["report", "counts.csv", "-o", "no/report.html"], "no folder"),
        (["ngram", "counts.csv", "--arpa", "counts.csv"], "is an input"),
        (["ngram", "counts.csv", "--arpa", "m.npz", "--save", "m.npz"], "two outputs"),
        (["report", "counts.csv", "-o", "/proc/report.html"], "cannot write"),
        (["ngram", "counts.csv", "--test", "counts.csv", "--order", "7"], "order"),
    ],
)
def test_bad_input_gets_one_line(write, arguments, cause):
    path = write(COUNTS)
    result = command(*arguments, cwd=path.parent)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith(("Read", "Note"))]
    assert cause in line
    assert path.read_text() == COUNTS


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        ("IndexError('lost')", 70),
        ("EOFError()", 70),
        ("SystemExit('a library gave up')", 70),
        ("ImportError('no such module')", 70),
        ("BaseException('panic')", 70),
        ("PermissionError(13, 'Permission denied')", 2),
        ("MemoryError()", 2),
        ("KeyboardInterrupt()", 130),
    ],
)
def test_a_crash_is_never_taken_for_a_disagreement(write, failure, status):
    setup_code = (
        "import bayes_smooth as bs\n"
        f"def crash(*arguments, **options): raise {failure}\n"
        "bs.verify = crash"
    )
    process = start_command(setup_code, "verify", write(COUNTS))
    _, errors = process.communicate()
    assert process.returncode == status
    assert "Traceback" not in errors


def run_with_closed_pipe(stream_name, *arguments):
    """Run the command with one stream on a pipe whose reader has gone, as after `| head`."""
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "w") as closed_pipe:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream_name: closed_pipe}
        return subprocess.run(
            [sys.executable, "-m", "bayes_smooth", *arguments],
            encoding="utf-8",
            **streams,
        )


# The write fails at the final flush, within the verb, and within Typer.
@pytest.mark.parametrize("options", [[], ["--categories", "5000", "--format", "csv"], ["--help"]])
def test_a_closed_standard_output_ends_the_command_quietly(write, options):
    result = run_with_closed_pipe("stdout", "fit", write(COUNTS), *options)
    assert result.returncode == 141
    assert "error" not in result.stderr.lower()


@pytest.mark.parametrize(("file_name", "status"), [("counts.csv", 141), ("missing.csv", 2)])
def test_a_closed_standard_error_keeps_the_documented_status(write, file_name, status):
    result = run_with_closed_pipe("stderr", "fit", write(COUNTS).with_name(file_name))
    assert (result.returncode, result.stdout) == (status, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_on_standard_output(write):
    line = [sys.executable, "-m", "bayes_smooth", "fit", write(COUNTS)]
    with open("/dev/full", "w") as full:
        result = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, encoding="utf-8")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].endswith("No space left on device")


def test_labels_stay_text_in_a_spreadsheet(write):
    path = write('word,count\n=1+1,1\n@x,1\n-1,1\n"a,""b",1\nNA,1\n')
    labels = table(command("fit", path, "--format", "csv"))["category"]
    assert labels.tolist() == ["'=1+1", "'@x", "-1", 'a,"b', "NA"]


def test_a_study_says_what_the_command_line_does(write):
    write("u;v\ng;a\ng;a\nh;b\n", "raw.csv")
    options = (
        'data = "raw.csv"\nshape = "observations"\ngroup = "u"\ncategory = "v"\ncategories = 3\n'
    )
    study = write(options + 'format = "csv"\nlevel = 0.5\npriors = [{ alpha = 2 }]\n', "study.toml")
    flags = ["--shape", "observations", "--group", "u", "--category", "v", "--categories", 3]
    direct = command(
        "fit", study.with_name("raw.csv"), *flags, "--format", "csv", "--level", 0.5, "--prior", 2
    )
    assert table(command("fit", study)).equals(table(direct))
    assert table(command("fit", study, "--prior", 1))["mean"][0] == approx(3 / 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("counts = [1, 2]\nsed = 1", "unknown key 'sed'; did you mean 'seed'"),
        (
            "counts = [1, 2]\n[[priors]]\nbase = [1, 1]\nstrenght = 2",
            "'strenght'; did you mean 'strength'",
        ),
        ("counts = [1, 2]\nseed = 'x'", "seed = 'x'"),
        ("seed = 1", "data"),
        ("counts = [1, 2", "TOML"),
    ],
)
def test_mistakes_in_a_study(write, text, cause):
    result = command("fit", write(text, "study.toml"))
    assert result.returncode == 2
    assert cause in result.stderr


def test_ngram(write, tmp_path):
    train, test = write("a b c\na b\nb c a\n", "train.txt"), write("a b z\n", "test.txt")
    everything = table(command("ngram", train, "--test", test, "--format", "csv")).set_index(
        "smoother"
    )
    assert (everything["unknown_rate"] == 0.25).all()
    assert command("ngram", train, "--save", tmp_path / "m.npz").returncode == 0
    loaded = table(command("ngram", tmp_path / "m.npz", "--test", test, "--format", "csv"))
    assert loaded["perplexity"].item() == everything["perplexity"]["kneser-ney"]


def as_json(*arguments):
    line = [*map(str, arguments), "--format", "json"]
    return json.loads(CliRunner().invoke(app, line, catch_exceptions=False).stdout)


def test_rates_with_labels_serve_raw_observations(write):
    path = write("answer\nno\nyes\nyes\nno\nno\n")
    refused = command("fit", path, "--base", "5:3", "--strength", 8)
    assert (refused.returncode, "no=…,yes=…" in refused.stderr) == (2, True)
    rows = as_json("fit", path, "--base", "yes=5, no=3", "--strength", 8)["table"]
    assert {row["category"]: row["mean"] for row in rows} == approx({"no": 6 / 13, "yes": 7 / 13})
    (row,) = as_json("bayes-factor", path, "--null", "yes=1,no=1", "--prior", 1)["table"]
    assert row["bayes_factor"] == approx(32 / 60)


def test_a_study_can_ask_for_effects_and_a_contrast(write):
    write("sample,a,b,c\ns1,9,2,0\ns2,8,4,1\ns3,1,7,3\ns4,2,9,5\n")
    write("s1,x\ns2,x\ns3,y\ns4,y\n", "labels.csv")
    study = write(
        'data = "counts.csv"\nconditions = "labels.csv"\nfirst = "y"\nsecond = "x"\n'
        'scale = "clr"\nalphas = [0.01, 2]\neffects = ["a[x] - a[y]"]\npriors = [1]\n'
        'null = "same"\n',
        "study.toml",
    )
    contrast = as_json("contrast", study)
    assert [contrast[key] for key in ("first", "n_samples", "alphas")] == [["y"], [2, 2], [0.01, 2]]
    assert as_json("effect", study)["table"][0]["mean"] == approx(18 / 27 - 4 / 30)
    assert as_json("bayes-factor", study)["null"] == "same"
