"""Which files a command may replace, and what a killed one leaves behind."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pandas as pd
import pytest

from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.files import atomic_file, draft_folder
from wassa_tf.tables.reading import open_table
from wassa_tf.tables.writing import WRITERS, write_table

ESSAYS = ["=So sad, for them.", 'They said "no"\nand left.', "é\0 and so on", ""]
SCORES = {"pred_empathy": 4.5, "pred_distress": 2.0, "pred_note": ""}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")


def survey(name="in.csv", essays=ESSAYS, **columns):
    ids = [f"{n:03}" for n in range(len(essays))]
    pd.DataFrame({"id": ids, "essay": essays, **columns}).to_json(
        name, orient="records", lines=True
    )
    return open_table(name)


def write(table, out, force=False, chosen=True):
    destination = Destinations([table], force).table(out, table, ["essay"], chosen=chosen)
    destination.write_table([table.frame().assign(**SCORES)])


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
    write(survey(), out, chosen=False)
    write(survey(essays=["Another study."], age=30), out)
    write(survey(essays=["One", "and two"]), out)
    assert open_table(out).rows == 2
    assert sorted(os.listdir()) == [f".{out}.wassa", "in.csv", out]  # noqa: PTH208


EDITS = {
    "a rating typed in": lambda frame: frame.assign(rating="4"),
    "rows of another wave": lambda frame: pd.concat([frame, frame]),
    "a column like ours": lambda frame: frame.assign(pred_empathy_z=0.5),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_output_is_kept(suffix, edit):
    out, table = f"out{suffix}", survey(rating="")
    write(table, out)
    write_table([EDITS[edit](table.frame().assign(**SCORES))], out)
    assert_kept(out, lambda: write(table, out), "edited.*--force")
    write(table, out, force=True)
    write(table, out)


@pytest.mark.parametrize("record", [None, "", "[1]"])
def test_a_file_with_no_record_is_kept_however_like_ours_it_is(record):
    write(survey(), "out.csv")
    shutil.copy("out.csv", "old.csv")
    if record is not None:
        Path(".old.csv.wassa").write_text(record, encoding="utf-8")
    assert_kept("old.csv", lambda: write(survey(), "old.csv"), "no record.*--force")


def test_the_record_goes_with_its_folder():
    write(survey(), "study/out.csv")
    shutil.copytree("study", "copy")
    write(survey(essays=["New."]), "copy/out.csv")
    assert open_table("copy/out.csv").rows == 1


@pytest.mark.parametrize("essays", [ESSAYS[:3], [*ESSAYS, "More."], [*ESSAYS[:3], "Other."]])
def test_a_default_name_is_kept_from_other_essays(essays):
    write(survey(), "out.csv")
    wave_2 = survey(essays=essays)
    assert_kept("out.csv", lambda: write(wave_2, "out.csv", chosen=False), "other essays")


@pytest.mark.parametrize(("kind", "name"), [("report", "a.html"), ("submission", "a.zip")])
def test_reports_and_submissions_are_replaced_until_they_are_edited(kind, name):
    def run(content):
        with getattr(Destinations([]), kind)(name).writing() as draft:
            draft.write_bytes(content)

    run(b"first")
    run(b"second")
    Path(name).write_bytes(b"first")
    assert_kept(name, lambda: run(b"third"), "edited")


@pytest.mark.parametrize("force", [False, True])
def test_an_output_that_is_open_in_excel_is_refused_at_once(monkeypatch, force):
    table, opener = survey(), Path.open
    write(table, "out.xlsx")

    def as_on_windows(path, mode="r", *options, **keywords):
        if path.name == "out.xlsx" and "+" in mode:
            raise PermissionError(13, "Permission denied")
        return opener(path, mode, *options, **keywords)

    monkeypatch.setattr(Path, "open", as_on_windows)
    with pytest.raises(InputError, match=r"open in another program\. Close it"):
        Destinations([table], force).table("out.xlsx", table)


@posix
@pytest.mark.parametrize(("private", "mode"), [("wave/b.txt", 0o600), ("wave", 0o700)])
def test_a_folder_with_a_private_essay_gives_private_outputs(private, mode):
    Path("texts/wave").mkdir(parents=True)
    for name in ("a.txt", "wave/b.txt"):
        Path("texts", name).write_text("So sad.", encoding="utf-8")
    Path("texts", private).chmod(mode)
    write(open_table("texts"), "out.csv")
    write_report("out.html", inputs=["texts"])
    assert mode_of("out.csv") == mode_of("out.html") == mode_of(".out.csv.wassa") == 0o600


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
