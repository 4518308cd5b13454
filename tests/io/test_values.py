"""Values, sizes and order are those that the file's own program would report."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image

import fastsnake as fs
from fastsnake.io import series
from tests.files import dicom_of, imagej, run, table, write_dicom

pytestmark = pytest.mark.usefixtures("here")
RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)
DISK = np.hypot(*np.indices((64, 96)) - 30) < 15
BUNDLED = Path(pydicom.__file__).parent / "data/test_files"


def test_imagejs_calibrations_give_its_own_means():
    program = """
        for (int bits : new int[] {8, 16})
            for (int function : new int[] {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 21}) {
                if (bits == 16 && function == 21) continue;
                ImageProcessor pixels = bits == 8 ? new ByteProcessor(16, 8) : new ShortProcessor(16, 8);
                for (int index = 0; index < 128; index++) pixels.set(index, 60 + index);
                var image = new ImagePlus("", pixels);
                double[] all = function == 8 ? new double[] {70, 2, 3, 50} : new double[] {-50, 0.02, 30, 400, 1e-3};
                var some = java.util.Arrays.copyOf(all, function < 4 ? function + 2 : 4);
                image.getCalibration().setFunction(function, function == 21 ? null : some, "u");
                String name = bits + "_" + function + ".tif";
                new FileSaver(image).saveAsTiff(name);
                System.out.println(name + " " + new Opener().openImage(name).getStatistics().mean);
            }
        var scan = new ImagePlus("", new ShortProcessor(4, 4));
        scan.getProcessor().add(32649);
        scan.getCalibration().setSigned16BitCalibration();
        new FileSaver(scan).saveAsTiff("signed.tif");
        System.out.println("signed.tif " + new Opener().openImage("signed.tif").getStatistics().mean);"""
    means = {name: float(mean) for name, mean in map(str.split, imagej(program))}
    assert {name: fs.read_plane(name).values.mean(dtype=float) for name in means} == pytest.approx(means, rel=1e-5)
    assert (len(means), means["signed.tif"]) == (30, -119)


def test_a_calibration_that_falls_is_outlined_as_shown():
    tifffile.imwrite(
        "a.tif", RAMP, imagej=True, metadata={"cf": 0, "c0": 100, "c1": -1, "vunit": "u", "zeroclip": True}
    )
    plane = fs.read_plane("a.tif")
    np.testing.assert_array_equal([plane.values, plane.pixels], [np.maximum(100.0 - RAMP, 0), np.minimum(RAMP, 100)])


def test_any_lookup_table_of_imagejs_is_only_for_show():
    levels = np.arange(256)
    tifffile.imwrite(
        "a.tif", RAMP, imagej=True, colormap=np.uint16([levels & 0xE0, levels << 3 & 0xE0, levels << 6 & 0xC0]) * 256
    )
    np.testing.assert_array_equal(fs.read_image("a.tif"), RAMP)


def test_a_text_pgm_keeps_its_values():
    Path("a.pgm").write_text("P2 3 1 1000 0 7 1000")
    assert fs.read_image("a.pgm").tolist() == [[0, 7, 1000]]


def ome_set(sizes, blocks):
    """`blocks` has, for each image, its pixel size and its TiffData as (file, attributes)."""
    images = "".join(
        f'<Image ID="Image:{index}"><Pixels SizeX="16" SizeY="16" {sizes} Type="uint8" '
        + f'DimensionOrder="XYCZT" PhysicalSizeX="{size}">'
        + "".join(
            f'<TiffData {facts}><UUID FileName="{file}.tif">urn:uuid:{file}</UUID></TiffData>' for file, facts in some
        )
        + "</Pixels></Image>"
        for index, (size, some) in enumerate(blocks)
    )
    for file in 0, 1:
        xml = f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{file}">{images}</OME>'
        pages = np.uint8([0 * RAMP + 10 * file + page for page in range(6)])
        tifffile.imwrite(f"{file}.tif", pages, description=xml, metadata=None, photometric="minisblack")


def test_each_file_of_an_ome_set_has_its_own_axes_and_size():
    ome_set(
        'SizeT="3" SizeC="2" SizeZ="1"',
        [(size, [(file, 'IFD="0" PlaneCount="6"')]) for file, size in enumerate((0.65, 0.1))],
    )
    for file, size in enumerate((0.65, 0.1)):
        plane = fs.read_plane(f"{file}.tif", frame=2, channel=1)
        assert (plane.axes, plane.pixel_size, plane.values[0, 0]) == (
            {"T": 3, "C": 2},
            fs.PixelSize(size, size, "um"),
            10 * file + 5,
        )


def test_a_file_may_hold_one_channel_of_an_ome_image():
    planes = [(c, f'IFD="{3 * t + z}" FirstC="{c}" FirstT="{t}" FirstZ="{z}"') for c, t, z in np.ndindex(2, 2, 3)]
    ome_set('SizeT="2" SizeC="2" SizeZ="3"', [(0.2, planes)])
    plane = fs.read_plane("1.tif", frame="T=1,Z=1")
    assert (plane.axes, plane.pixel_size.width, plane.values[0, 0]) == ({"T": 2, "Z": 3}, 0.2, 14)


@pytest.mark.parametrize(
    ("tags", "value", "size"),
    [
        ({"DoseGridScaling": 1e-3}, 1.254, (1, 1, "px")),
        ({"RescaleSlope": None, "RescaleIntercept": -254}, 1000, (1, 1, "px")),
        ({"RescaleSlope": 2}, 2508, (1, 1, "px")),
        ({"PixelAspectRatio": [4, 3]}, 1254, (1.333333, 1, "px")),
        ({"NominalScannedPixelSpacing": [0.2, 0.1], "PixelSpacing": None}, 1254, (0.2, 0.1, "mm")),
        ({"ImagePlanePixelSpacing": [0.4, 0.3]}, 1254, (0.4, 0.3, "mm")),
        ({"PixelSpacing": [0, 0]}, 1254, (1, 1, "px")),
    ],
)
def test_dicom_values_and_sizes(tags, value, size):
    write_dicom("a.dcm", np.full((4, 4), 1254, np.uint16), **tags)
    plane = fs.read_plane("a.dcm")
    assert (plane.values[0, 0], plane.pixel_size) == (pytest.approx(value), fs.PixelSize(*size))


@pytest.mark.parametrize("has_meta", [True, False])
@pytest.mark.parametrize("is_implicit", [True, False])
def test_dicom_without_a_preamble(has_meta, is_implicit):
    header = dicom_of(RAMP)
    header.file_meta.TransferSyntaxUID = (
        pydicom.uid.ImplicitVRLittleEndian if is_implicit else pydicom.uid.ExplicitVRLittleEndian
    )
    if not has_meta:
        del header.file_meta
    header.save_as("IM1", implicit_vr=is_implicit, little_endian=True)
    np.testing.assert_array_equal(fs.read_image("IM1"), RAMP)
    assert series.images_in(Path()) == [Path("IM1")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "scale"), [("SC_rgb_jpeg", 1), ("rtdose_1frame", 1e-6), ("image_dfl", 1), ("MR_small_bigendian", 1)]
)
def test_files_that_pydicom_reads(name, scale):
    np.testing.assert_allclose(
        fs.read_image(BUNDLED / f"{name}.dcm"), pydicom.dcmread(BUNDLED / f"{name}.dcm").pixel_array * scale
    )


def test_a_batch_measures_as_a_plane_does():
    write_dicom("a.dcm", np.uint16(200 + 1000 * DISK), "MONOCHROME1", PixelSpacing=[0.5, 0.5])
    (outcome,) = fs.batch(["a.dcm"], lambda image: fs.measure(fs.segment(image), image))
    plane = fs.read_plane("a.dcm")
    assert outcome.value == fs.measure(fs.segment(plane), plane)
    assert (outcome.value.unit, outcome.value.mean_intensity) == ("mm", pytest.approx(1200, abs=20))


def tracked_means(*options):
    assert run("track", "scan", "--table", "t.csv", "--overwrite", *options).exit_code == 0
    return [round((float(row["mean_intensity"]) - 1000) / 100) for row in table("t.csv")]


def write_slices(places, **common):
    Path("scan").mkdir(exist_ok=True)
    for name, (level, depth, tags) in enumerate(places):
        tags = (
            {"ImagePositionPatient": [-depth, 0, 9 - depth], "ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}
            | tags
            | common
        )
        write_dicom(
            f"scan/{len(list(Path('scan').iterdir()))}x{name}", np.uint16(900 + 100 * level + 100 * DISK), **tags
        )


@pytest.mark.parametrize("numbers", [range(6), [None] * 6])
def test_slices_go_by_position(numbers):
    write_slices((z, z, {"InstanceNumber": number}) for z, number in zip((0, 2, 4, 1, 3, 5), numbers, strict=True))
    assert tracked_means() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("tag", ["EchoNumbers", "EchoTime", "ImageType"])
def test_echoes_are_kept_apart(tag):
    write_slices((10 * echo + z, z, {tag: str(echo + 1)}) for z, echo in np.ndindex(3, 2))
    assert "2 echoes" in run("track scan").stderr
    assert tracked_means("--channel", "1") == [10, 11, 12]


def test_a_localizer_is_named_and_a_slice_location_will_do():
    write_slices(((z, 0, {"SliceLocation": z}) for z in (2, 0, 1)), ImagePositionPatient=None)
    assert tracked_means() == [0, 1, 2]
    write_slices([(0, 0, {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]})])
    assert "3x0 lies across" in run("track scan").stderr


def test_a_fourth_band_and_a_pages_own_resolution():
    tifffile.imwrite("a.tif", bands := np.dstack([RAMP] * 4), photometric="rgb", extrasamples=[0], metadata=None)
    np.testing.assert_array_equal(fs.read_image("a.tif"), bands, strict=True)
    tifffile.imwrite("pages.tif", bands.T, photometric="rgb", planarconfig="separate")
    assert len(list(fs.read_frames("pages.tif"))) == 4
    with tifffile.TiffWriter("b.tif") as tiff:
        for dots in 20_000, 10_000:
            tiff.write(RAMP, resolution=(dots, dots), resolutionunit="centimeter", metadata=None)
    assert [plane.pixel_size.width for plane in fs.read_frames("b.tif")] == [0.5, 1]


def test_slices_that_repeat_in_time_need_a_choice():
    write_slices((10 * t + z, z, {"TriggerTime": 40 * t}) for z, t in np.ndindex(2, 3))
    assert "3 time points (T), 2 slices (Z)" in run("track scan").stderr
    assert (tracked_means("--frame", "Z=1"), tracked_means("--frame", "T=2")) == ([1, 11, 21], [20, 21])


def test_the_frames_of_one_file_go_by_position():
    groups = [pydicom.Dataset() for _ in range(4)]
    for group, depth in zip(groups, (0, 2, 1, 3), strict=True):
        group.PlanePositionSequence = [pydicom.Dataset()]
        group.PlanePositionSequence[0].ImagePositionPatient = [0, 0, depth]
    write_dicom("a", np.uint8([0 * RAMP + depth for depth in (0, 2, 1, 3)]), PerFrameFunctionalGroupsSequence=groups)
    assert [plane.values[0, 0] for plane in fs.read_frames("a")] == [0, 1, 2, 3]


def write_video(name, frame, aspect=None, matrix=None):
    with av.open(name, "w") as video:
        stream = video.add_stream("png" if name.endswith("mov") else "ffv1", 5)
        stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, frame.format.name
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        if matrix:
            if not hasattr(stream, "set_display_matrix"):
                pytest.skip("this PyAV cannot write a display matrix")
            a, b, c, d = (each << 16 for each in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        video.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize("form", ["gray10le", "gray12le", "gray16le", "gbrp10le", "gbrp12le"])
def test_video_keeps_its_depth(form):
    frame = av.VideoFrame(32, 16, form)
    for plane in frame.planes:
        plane.update(np.full(plane.buffer_size // 2, 1000, "<u2"))
    write_video("a.mkv", frame)
    assert np.unique(fs.read_image("a.mkv")).tolist() == [1000]


def test_the_aspect_of_a_video_and_of_a_picture():
    write_video("a.mov", av.VideoFrame.from_ndarray(RAMP, "gray"), Fraction(64, 45))
    assert fs.read_plane("a.mov").pixel_size == fs.PixelSize(1, 1.422222, "px")
    Image.fromarray(RAMP).save("a.jpg", dpi=(100, 50))
    assert fs.read_plane("a.jpg").pixel_size == fs.PixelSize(2, 1, "px")


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
@pytest.mark.parametrize("is_swapped", [False, True])
def test_a_display_matrix_turns_and_mirrors(signs, is_swapped):
    a, b, c, d = matrix = (0, *signs, 0) if is_swapped else (signs[0], 0, 0, signs[1])
    write_video("a.mov", av.VideoFrame.from_ndarray(stored := RAMP[:8].copy(), "gray"), matrix=matrix)
    y, x = np.indices(stored.shape)
    rows, columns = (each - each.min() for each in (b * x + d * y, a * x + c * y))
    np.testing.assert_array_equal(fs.read_image("a.mov")[rows, columns], stored)


def test_one_channel_is_outlined_and_all_are_measured():
    tifffile.imwrite(
        "a.tif",
        np.uint16([[DISK * 100, 0 * DISK + 7, *[0 * DISK + 9] * 3]] * 2),
        imagej=True,
        metadata={"axes": "TCYX"},
    )
    Image.fromarray(np.uint8(np.dstack([DISK * 100, 0 * DISK + 7, 0 * DISK + 9]))).save("b.png")
    run("segment a.tif b.png --frame 0 --channel 0")
    run("track a.tif --channel 0")
    for row in *table(), *table("a_channel0_track_measurements.csv"):
        means = [
            float(row[column]) for column in ("mean_intensity", "mean_channel_0", "mean_channel_1", "mean_channel_2")
        ]
        assert (means, row["mean_channel_4"]) == (
            pytest.approx([100, 100, 7, 9], abs=1),
            "9.0" * (row["file"] == "a.tif"),
        )
