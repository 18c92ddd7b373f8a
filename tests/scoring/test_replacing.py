"""Which files a command may replace, and what a killed one leaves behind."""

import os
import stat
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.files import atomic_file, draft_folder
from wassa_tf.tables.reading import open_table
from wassa_tf.tables.writing import WRITERS, write_table

ESSAYS = ["=So sad, for them.", 'They said "no"\nand left.', "é\0 and so on", ""]
# As release 0.2.0 wrote them.
SCORES = {"pred_empathy": 4.5, "pred_distress": 2.0, "pred_note": ""}
OLD_REPORT = (
    '<!doctype html>\n<html lang="en">\n<head></head><body><main>\n'
    "<footer>\nMade by wassa_tf. The scores estimate.\n</footer>\n</main>\n</body>\n</html>"
)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")


def survey(name="in.csv", essays=ESSAYS, **columns):
    ids = [f"{n:03}" for n in range(len(essays))]
    pd.DataFrame({"id": ids, "essay": essays, **columns}).to_json(
        name, orient="records", lines=True
    )
    return open_table(name)


def write(table, out, force=False, same_essays=(), scores=SCORES):
    destination = Destinations([table], force).table(out, table, same_essays=same_essays)
    destination.write_table([table.frame().assign(**scores)])


def write_report(path, force=False, inputs=()):
    with Destinations(inputs, force).report(path).writing() as draft:
        draft.write_text("<!doctype html>\n<p>Results</p>", encoding="utf-8")


def assert_kept(path, writing, reason="--force"):
    before = Path(path).read_bytes()
    with pytest.raises(InputError, match=reason):
        writing()
    assert Path(path).read_bytes() == before


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("suffix", WRITERS)
def test_an_earlier_output_is_replaced_whatever_its_input(suffix):
    out = f"out{suffix}"
    write(survey(), out)
    write(survey(), out, same_essays=["essay"] if suffix == ".csv" else ())
    write(survey(essays=["Another study."], age=30), out)
    write(survey(essays=["One", "and two"]), out)
    assert open_table(out).rows == 2
    assert sorted(os.listdir()) == ["in.csv", out]  # noqa: PTH208


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("place", [0, 2, 3, 5])
def test_an_output_with_a_column_added_anywhere_is_kept(suffix, place):
    out, table = f"out{suffix}", survey()
    frame = table.frame().assign(**SCORES)
    frame.insert(place, "my_coding", "x")
    write_table([frame], out)
    assert_kept(out, lambda: write(table, out))
    grown = survey(essays=[*ESSAYS, "A late answer."])
    assert_kept(out, lambda: write(grown, out))
    write(grown, out, force=True)
    assert "my_coding" not in open_table(out).columns


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00PK",
        b"name,pred_empathy\na,3\n",
        b"id,essay,pred_empathy,pred_note,pred_mine\n1,a,3,,4\n",
        b"id,essay,pred_empathy,pred_note\n1,a,3,,a remark in the margin\n",
    ],
)
def test_any_other_file_is_kept(suffix, content):
    out = Path(f"own{suffix}")
    out.write_bytes(content)
    assert_kept(out, lambda: write(survey(), out))


def test_an_output_with_a_row_added_is_kept():
    write(survey(), "out.csv", scores=SCORES | {"pred_model": "base@0"})
    with Path("out.csv").open("a", encoding="utf-8") as file:
        file.write("mean,,4.5,2,,\n")
    assert_kept("out.csv", lambda: write(survey(), "out.csv"))


def test_a_workbook_with_a_sheet_added_is_kept():
    write(survey(), "out.xlsx")
    workbook = openpyxl.load_workbook("out.xlsx")
    workbook.create_sheet("Analysis")["A1"] = "mine"
    workbook.save("out.xlsx")
    assert_kept("out.xlsx", lambda: write(survey(), "out.xlsx"))


@pytest.mark.parametrize(
    "scores",
    [
        {"llm_empathy": 3, "llm_empathy_moved": 3, "llm_note": ""},
        {"Q4_pred_worry": 3, "Q4_pred_note": "", "Q7_pred_note": "", "pred_model": "m"},
        SCORES | {"pred_explanation": "[]"},
    ],
)
def test_every_kind_of_output_is_known(scores):
    write(survey(), "out.csv", scores=scores)
    write(survey(), "out.csv")
    assert open_table("out.csv").columns == ["id", "essay", *SCORES]


@pytest.mark.parametrize("essays", [ESSAYS[:3], [*ESSAYS, "More."], [*ESSAYS[:3], "Other."]])
def test_a_default_name_is_kept_from_other_essays(essays):
    write(survey(), "out.csv")
    wave_2 = survey(essays=essays)
    assert_kept("out.csv", lambda: write(wave_2, "out.csv", same_essays=["essay"]), "other essays")


def test_reports_are_known_until_they_are_edited():
    report = Path("report.html")
    report.write_text(OLD_REPORT, encoding="utf-8")
    write_report(report)
    write_report(report)
    edited = report.read_text(encoding="utf-8").replace("Results", "My results")
    for page in (edited, "<p>Made by wassa_tf. And by me.</p>"):
        report.write_text(page, encoding="utf-8")
        assert_kept(report, lambda: write_report(report))
    write_report(report, force=True)


def test_submissions_are_known_until_they_are_edited():
    def zipped(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("predictions_EMP.tsv", "1\t2\n", zipfile.ZIP_DEFLATED)

    def submit():
        with Destinations([]).submission("task.zip").writing() as draft:
            zipped(draft)

    zipped("task.zip")  # as 0.2.0 did
    submit()
    submit()
    Path("predictions_EMO.tsv").write_text("joy\n", encoding="utf-8")
    for mode in "aw":
        with zipfile.ZipFile("task.zip", mode, zipfile.ZIP_DEFLATED) as archive:
            archive.write("predictions_EMO.tsv")
        assert_kept("task.zip", submit)


@posix
def test_modes_are_kept_and_a_private_input_stays_private():
    write(survey(), "out.csv")
    for mode in (0o600, 0o664):
        Path("out.csv").chmod(mode)
        write(survey(), "out.csv")
        assert mode_of("out.csv") == mode
    Path("out.csv").chmod(0o444)
    assert_kept("out.csv", lambda: write(survey(), "out.csv"), "read-only")
    write(survey(), "out.csv", force=True)
    assert mode_of("out.csv") == 0o444

    Path("in.csv").chmod(0o600)
    write(survey(), "new.csv")
    write_report("new.html", inputs=["in.csv"])
    assert mode_of("new.csv") == mode_of("new.html") == 0o600


@posix
def test_links_are_followed_and_no_way_leads_to_an_input(monkeypatch):
    table = survey()
    Path("link.csv").symlink_to("elsewhere/real.csv")
    write(table, "link.csv")
    assert Path("link.csv").is_symlink()
    assert open_table("elsewhere/real.csv").rows == len(ESSAYS)

    Path("link.html").symlink_to("link.csv")
    destinations = Destinations([table], force=True)
    destinations.table("link.csv", table)
    with pytest.raises(InputError, match="-o and --report"):
        destinations.report("link.html")

    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    with Path("in.csv").open(encoding="utf-8") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        for source in (table, open_table("-")):
            for out in ("in.csv", "soft.csv", "hard.csv"):
                with pytest.raises(InputError, match="is an input"):
                    write(source, out, force=True)


@posix
def test_what_cannot_be_written_is_refused_at_once():
    table = survey()
    os.mkfifo("pipe.csv")
    Path("loop.csv").symlink_to("loop.csv")
    for out, message in {
        "pipe.csv": "not a plain file",
        "loop.csv": "cannot be written",
        "in.csv/a.csv": "cannot be written",
        ".": "is a folder",
        "a.doc": r"Use \.csv",
    }.items():
        with pytest.raises(InputError, match=message):
            Destinations([table], force=True).table(out, table)


def test_a_file_that_appears_during_the_run_is_kept():
    table = survey()
    destination = Destinations([table]).table("out.csv", table)
    Path("out.csv").write_text("mine", encoding="utf-8")
    assert_kept("out.csv", lambda: destination.write_table([table.frame()]))


def test_dead_drafts_are_cleared_and_live_ones_stay(tmp_path):
    with draft_folder(tmp_path) as live:
        dead = [tmp_path / name for name in (f".{'a' * 32}.partial", f".{'b' * 32}.partial")]
        (dead[0] / "weights").mkdir(parents=True)
        dead[0].with_suffix(".lock").touch()
        dead[1].touch()
        (tmp_path / ".mine.partial").touch()
        with draft_folder(tmp_path), atomic_file(tmp_path / "new") as draft:
            draft.touch()
        assert live.is_dir()
    assert sorted(path.name for path in tmp_path.iterdir()) == [".mine.partial", "new"]
