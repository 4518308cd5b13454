"""Files for tests to read."""

from pathlib import Path

import numpy as np
import pydicom
import pytest

SAMPLES = Path(__file__).parents[2] / "shared/data/formats"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"there is no {SAMPLES}")

PERSON = {
    "PatientName": "Zyx^Wvu",
    "PatientID": "QQ7654321",
    "InstitutionName": "Nowhereville",
    "PatientBirthDate": "19010203",
}


def dicom_of(pixels, kind="MONOCHROME2", **tags):
    header = pydicom.Dataset()
    header.update(PERSON | {"SOPClassUID": pydicom.uid.CTImageStorage})
    header.set_pixel_data(np.ascontiguousarray(pixels), kind, 8 * pixels.itemsize)
    header.update(tags)
    return header


def write_dicom(path, pixels, kind="MONOCHROME2", **tags):
    dicom_of(pixels, kind, **tags).save_as(path, enforce_file_format=True)
