"""Files for tests to read."""

import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pydicom
import pytest
from typer.testing import CliRunner

from fastsnake.cli import app

SAMPLES = Path(__file__).parents[2] / "shared/data/formats"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"there is no {SAMPLES}")

IMAGEJ = Path("/usr/share/java/ij.jar")
PERSON = {
    "PatientName": "Zyx^Wvu",
    "PatientID": "QQ7654321",
    "InstitutionName": "Nowhereville",
    "PatientBirthDate": "19010203",
}


def names_in(folder):
    """Without the hidden records."""
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in names_in(folder)}


def table(path="measurements.csv"):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def run(*arguments):
    """A command; one string is split at its spaces. A crash is raised, and is not an exit code."""
    words = arguments[0].split() if len(arguments) == 1 else [*map(str, arguments)]
    return CliRunner().invoke(app, words, env={"COLUMNS": "100"}, catch_exceptions=False)


def imagej(program, *arguments):
    """What ImageJ itself prints for these statements."""
    if not (IMAGEJ.exists() and shutil.which("javac")):
        pytest.skip("ImageJ (Debian's libij-java) or Java is absent")
    packages = "".join(f"import ij{each}.*;" for each in ("", ".gui", ".io", ".measure", ".process"))
    Path("Check.java").write_text(
        f"{packages} class Check {{ public static void main(String[] names) {{ {program} }} }}"
    )
    command = ["java", "-Djava.awt.headless=true", "-cp", IMAGEJ, "Check.java", *arguments]
    return subprocess.check_output(command, text=True).splitlines()


def dicom_of(pixels, kind="MONOCHROME2", **tags):
    header = pydicom.Dataset()
    header.update(PERSON | {"SOPClassUID": pydicom.uid.CTImageStorage})
    header.set_pixel_data(np.ascontiguousarray(pixels), kind, 8 * pixels.itemsize)
    header.update(tags)
    return header


def write_dicom(path, pixels, kind="MONOCHROME2", **tags):
    dicom_of(pixels, kind, **tags).save_as(path, enforce_file_format=True)
