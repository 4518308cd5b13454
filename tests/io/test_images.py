import io
import os
import struct
import tracemalloc
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps
from pydicom import uid

import fastsnake as fs
from fastsnake.io.images import Contents
from tests.files import SAMPLES, dicom_of, needs_samples, write_dicom

RNG = np.random.default_rng(0)
DEEP = RNG.integers(0, 4096, (4, 3, 2, 20, 30), np.uint16)
GREY, COLOUR = DEEP[0, 0, 0], np.dstack(DEEP[0, :, 0])
BYTES = (COLOUR >> 4).astype(np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_reads(path, expected, **choice):
    for source in path, Contents.of(path):
        np.testing.assert_array_equal(fs.read_image(source, **choice), expected, strict=True)


@pytest.mark.parametrize("dtype", ["i1", "u2", ">u2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("options", [{}, {"compression": "lzw", "tile": (16, 16)}, {"bigtiff": True}])
def test_tiff_keeps_every_type(dtype, options):
    values = (GREY - 900.5).clip(-100 * ("u" not in dtype), 100).astype(dtype)
    tifffile.imwrite("a.tif", values, **options)
    assert_reads("a.tif", values.astype(values.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    "content",
    [
        imagecodecs.png_encode(COLOUR),
        imagecodecs.jpeg2k_encode(COLOUR),
        b"P6 30 20 4095\n" + COLOUR.astype(">u2").tobytes(),
    ],
    ids=["PNG", "JPEG 2000", "PPM"],
)
def test_16_bit_colour_keeps_its_depth(content):
    Path("a").write_bytes(content)
    assert_reads("a", COLOUR)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_orientation(orientation, name):
    picture = Image.fromarray(BYTES)
    picture.getexif()[0x0112] = orientation
    picture.save(name, exif=picture.getexif(), dpi=(25400, 12700))
    assert_reads(name, np.asarray(ImageOps.exif_transpose(picture)))
    size = fs.read_plane(name).pixel_size
    assert (size.height, size.width) == pytest.approx((1, 2) if orientation > 4 else (2, 1))


@pytest.mark.parametrize("mode", ["1", "P", "CMYK", "RGBA"])
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_tiff_looks_as_in_pillow(mode, compression):
    picture = Image.fromarray(BYTES).convert(mode)
    picture.save("a.tif", compression=compression)
    assert_reads("a.tif", np.asarray(picture.convert("L" if mode == "1" else "RGB")))


def test_negatives():
    tifffile.imwrite("white.tif", 255 - BYTES[..., 0], photometric="miniswhite")
    assert_reads("white.tif", BYTES[..., 0])
    write_dicom("a.dcm", GREY, "MONOCHROME1")
    plane = fs.read_plane("a.dcm")
    np.testing.assert_array_equal([plane.values, plane.pixels], [GREY, GREY.max() + GREY.min() - GREY])


def test_four_deep_channels_are_not_colours_and_alpha():
    np.save("a.npy", four := np.dstack([COLOUR, GREY]))
    tifffile.imwrite("a.tif", four, photometric="rgb")
    for name in "a.npy", "a.tif":
        with pytest.raises(ValueError, match="4 channels"):
            fs.read_image(name)
        assert_reads(name, GREY, channel=3)


@pytest.mark.parametrize("imagej", [True, False])
def test_a_lookup_table_does_not_change_the_values(imagej):
    green = np.outer([0, 256, 0], np.arange(256)).astype(np.uint16)
    tifffile.imwrite("a.tif", BYTES[..., 0], imagej=imagej, colormap=green)
    assert_reads("a.tif", BYTES[..., 0])


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True, "compression": "zlib"}, {}]
)
def test_hyperstacks(options):
    tifffile.imwrite("a.tif", DEEP, photometric="minisblack", metadata={"axes": "TZCYX"}, **options)
    assert_reads("a.tif", DEEP[3, 1, 1], frame={"T": 3, "z": 1}, channel=1)
    assert_reads("a.tif", np.dstack(DEEP[2, 0]), frame="Z=0, T=2", channel="all")
    for frame, expected in ("T=1", DEEP[1, :, 0]), ("Z=2", DEEP[:, 2, 0]), ("T=2,Z=1", DEEP[2:, 1, 0]):
        np.testing.assert_array_equal(
            [plane.pixels for plane in fs.read_frames("a.tif", frame=frame, channel=0)], expected
        )
    for choice in (
        {},
        {"frame": 1, "channel": 0},
        {"frame": "T=1,Z=1"},
        {"frame": "T=4,Z=0", "channel": 0},
        {"frame": "T=0,Z=0", "channel": 2},
    ):
        with pytest.raises(ValueError, match=r"4 time points \(T\), 3 slices \(Z\), 2 channels \(C\) of 20 x 30"):
            fs.read_image("a.tif", **choice)


THREE = DEEP[0, :, 0]
STACKS = {
    "pages.tif": lambda name: tifffile.imwrite(name, THREE, photometric="minisblack", metadata=None),
    "bare.tif": lambda name: tifffile.imwrite(name, THREE, photometric="rgb", planarconfig="separate"),
    "samples.tif": lambda name: tifffile.imwrite(name, COLOUR, photometric="minisblack", planarconfig="contig"),
    "appended.tif": lambda name: [tifffile.imwrite(name, each, append=True) for each in THREE],
    "a.npy": lambda name: np.save(name, THREE),
    "fortran.npy": lambda name: np.save(name, np.asfortranarray(THREE)),
    "a.dcm": lambda name: write_dicom(name, THREE),
}


@pytest.mark.parametrize("name", STACKS)
def test_three_frames_are_not_a_colour_picture(name):
    STACKS[name](name)
    with pytest.raises(ValueError, match=r"it has 3 (frames|channels)"):
        fs.read_image(name)
    assert_reads(name, THREE[2], channel=2)
    assert_reads(name, COLOUR, channel="all")


def test_colours_are_not_a_stack():
    tifffile.imwrite("planar.tif", BYTES.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    np.save("a.npy", BYTES)
    for name in "planar.tif", "a.npy":
        assert_reads(name, BYTES)
        assert_reads(name, BYTES[..., 1], channel=1)


def test_pages_of_several_sizes_keep_their_order_and_a_thumbnail_is_none():
    with tifffile.TiffWriter("a.tif") as tiff:
        for page, kind in (GREY, 0), (GREY[:5, :5], 1), (GREY[:9], 0), (GREY + 1, 0):
            tiff.write(page, metadata=None, subfiletype=kind)
    assert [(len(plane.pixels), plane.pixels[0, 0] - GREY[0, 0]) for plane in fs.read_frames("a.tif")] == [
        (20, 0),
        (9, 0),
        (20, 1),
    ]


def test_one_file_of_an_ome_set_stands_for_itself():
    planes = "".join(f'<TiffData FirstT="{t}"><UUID FileName="{t}.tif">urn:uuid:{t}</UUID></TiffData>' for t in (0, 1))
    sizes = 'SizeX="30" SizeY="20" SizeZ="1" SizeC="1" SizeT="2" DimensionOrder="XYCZT" Type="uint16"'
    for time in 0, 1:
        xml = f'<OME UUID="urn:uuid:{time}"><Image><Pixels {sizes}>{planes}</Pixels></Image></OME>'
        tifffile.imwrite(f"{time}.tif", THREE[time], description=xml, metadata=None)
    assert_reads("1.tif", THREE[1])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "\\u00B5m"}}, (0.5, 0.25, "um")),
        (
            {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 500, "PhysicalSizeYUnit": "nm"}},
            (0.5, 0.25, "um"),
        ),
        ({"resolution": (40000, 20000), "resolutionunit": "centimeter"}, (0.5, 0.25, "um")),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, (1, 1, "px")),
        ({"resolution": (72 / 2.54, 72 / 2.54), "resolutionunit": "centimeter"}, (1, 1, "px")),
        ({"resolution": (200, 100), "resolutionunit": "inch"}, (2, 1, "px")),
        ({"resolution": (20, 20), "resolutionunit": "centimeter"}, (0.5, 0.5, "mm")),
        ({"resolution": (4, 2), "resolutionunit": "millimeter"}, (0.5, 0.25, "mm")),
        ({"resolution": (4, 2), "resolutionunit": "micrometer"}, (0.5, 0.25, "um")),
        ({"imagej": True, "resolution": (50, 50), "metadata": {"unit": "inch"}}, (0.02, 0.02, "inch")),
        ({"imagej": True, "resolution": (4, 0.002), "metadata": {"unit": "um", "yunit": "nm"}}, (0.5, 0.25, "um")),
        ({"imagej": True, "resolution": (1, 1), "metadata": {"unit": "pixel"}}, (1, 1, "px")),
        (
            {"description": "Aperio Image Library v12\n30x20|AppMag = 20|MPP = 0.4990", "metadata": None},
            (0.499, 0.499, "um"),
        ),
        (
            {
                "ome": True,
                "metadata": {
                    "PhysicalSizeX": 2,
                    "PhysicalSizeXUnit": "nm",
                    "PhysicalSizeY": 30,
                    "PhysicalSizeYUnit": "Å",
                },
            },
            (3, 2, "nm"),
        ),
    ],
)
def test_tiff_pixel_size(options, expected):
    tifffile.imwrite("a.tif", GREY, **options)
    assert fs.read_plane("a.tif").pixel_size == fs.PixelSize(*expected)


def test_dicom_rescale_and_spacing_of_each_frame():
    groups = [pydicom.Dataset() for _ in THREE]
    for index, group in enumerate(groups, 1):
        group.PixelMeasuresSequence, group.PixelValueTransformationSequence = [pydicom.Dataset()], [pydicom.Dataset()]
        group.PixelMeasuresSequence[0].PixelSpacing = [index, 0.5]
        group.PixelValueTransformationSequence[0].update({"RescaleSlope": index, "RescaleIntercept": -7})
    write_dicom("a", THREE, PerFrameFunctionalGroupsSequence=groups)
    assert_reads("a", 3.0 * THREE[2] - 7, frame=2)
    assert [plane.pixel_size for plane in fs.read_frames("a")] == [
        fs.PixelSize(index, 0.5, "mm") for index in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEGLosslessSV1, lambda frame: imagecodecs.jpeg8_encode(frame, lossless=True, bitspersample=16)),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (uid.JPEG2000Lossless, lambda frame: imagecodecs.jpeg2k_encode(frame, codecformat="j2k")),
    ],
)
def test_compressed_dicom(syntax, encode):
    header = dicom_of(THREE)
    header.PixelData = pydicom.encaps.encapsulate([bytes(encode(frame)) for frame in THREE])
    header["PixelData"].VR, header.file_meta.TransferSyntaxUID = "OB", syntax
    header.save_as("a.dcm", enforce_file_format=True)
    np.testing.assert_array_equal([plane.pixels for plane in fs.read_frames("a.dcm")], THREE)


WHOLE = STACKS | {
    "imagej.tif": lambda name: tifffile.imwrite(name, THREE, imagej=True, metadata={"axes": "TYX"}),
    "deflated.tif": lambda name: tifffile.imwrite(
        name, THREE, photometric="minisblack", compression="zlib", metadata=None
    ),
    **dict.fromkeys(
        ["a.png", "a.jpg", "a.bmp", "a.gif", "a.ppm", "a.webp"], lambda name: Image.fromarray(BYTES).save(name)
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WHOLE)
def test_a_file_cut_anywhere_is_refused_or_still_right(name):
    WHOLE[name](name)
    choice, content, refusals = {"channel": 2} if name == "samples.tif" else {}, Path(name).read_bytes(), 0
    expected = [plane.pixels for plane in fs.read_frames(name, **choice)]
    for length in np.linspace(0, len(content) - 1, 150).astype(int):
        try:
            frames = [plane.pixels for plane in fs.read_frames(Contents(name, content[:length]), **choice)]
        except ValueError:
            refusals += 1
        else:
            np.testing.assert_array_equal(frames, expected)
    assert refusals > 130


def png_header(height, width):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), b"IDAT", b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [33_000, 60_000])
def test_a_huge_image_is_refused_by_its_header(side):
    Path("a.png").write_bytes(png_header(side, side))
    write_dicom("a.dcm", GREY, Rows=side, Columns=side)
    tifffile.imwrite("a.tif", GREY, metadata=None, compression="zlib")
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        for tag in "ImageWidth", "ImageLength":
            tiff.pages[0].tags[tag].overwrite(side)
    np.lib.format.write_array_header_1_0(
        file := io.BytesIO(), {"descr": "u1", "fortran_order": False, "shape": (side, side)}
    )
    Path("a.npy").write_bytes(file.getvalue())
    limit = Image.MAX_IMAGE_PIXELS
    for name in "a.png", "a.dcm", "a.tif", "a.npy":
        with pytest.raises(ValueError, match="1,073,741,824"):
            fs.read_image(name)
    assert limit == Image.MAX_IMAGE_PIXELS


def test_pillows_own_limit_does_not_apply(monkeypatch):
    Image.fromarray(BYTES).save("a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert_reads("a.png", BYTES)


def test_other_things_than_images():
    np.save("objects.npy", np.array([[None] * 9] * 9))
    np.save("row.npy", np.ones(9))
    causes = {
        "objects.npy": "not real numbers",
        "row.npy": "rows and columns",
        ".": "a folder",
        os.devnull: "not an ordinary file",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            fs.read_image(name)


@pytest.mark.parametrize("name", ["a.tif", "a.npy", "a.dcm"])
def test_stacks_stream(name):
    stack = np.zeros((100, 300, 300), np.uint16)
    {"a.tif": tifffile.imwrite, "a.npy": np.save, "a.dcm": write_dicom}[name](name, stack)
    fs.read_image(name, frame=0)
    tracemalloc.start()
    count, peak = sum(1 for _ in fs.read_frames(name)), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < stack.nbytes / 10) == (100, True)


@needs_samples
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("[!dr]*/*")), ids=lambda path: path.name)
def test_samples_agree_with_pillow(path):
    choice = {"made_imagej_hyperstack.tif": {"frame": "Z=0", "channel": 0}, "multi-channel.ome.tif": {"channel": 0}}
    ours = np.atleast_3d(next(fs.read_frames(path, **choice.get(path.name, {}))).values)
    with Image.open(path) as picture:
        upright = ImageOps.exif_transpose(picture)
        theirs = np.atleast_3d(upright if upright.mode[0] in "IFL" else upright.convert("RGBA"))
    if ours.dtype == np.int8:  # which Pillow takes for unsigned
        ours = ours.view(np.uint8)
    elif theirs.dtype == np.uint8:  # or has brought to 8 bits
        ours = ours >> 8 if ours.itemsize == 2 else ours * 17 if "4bit" in path.name else ours
    count, is_seen = ours.shape[2], ~np.ma.getmaskarray(ours)[..., 0]
    assert is_seen.all() or (theirs[..., -1][~is_seen] == 0).all()
    np.testing.assert_array_equal(ours[is_seen][..., :count], theirs[is_seen][..., :count])


@needs_samples
@pytest.mark.parametrize(
    ("name", "low", "high", "height"),
    [
        ("cr_monochrome1_j2k", 0, 1023, 1),
        ("ct_enhanced_2frame", -1024, 172, 0.388672),
        ("ct_small", -896, 1167, 0.661468),
        ("made_monochrome1_anisotropic", 127, 2145, 0.5),
        ("mr_multiframe", 0, 425, 1),
        ("mr_rescale_slope_j2k", 0, 600 * 3.774114, 0.195313),
        *[(f"mr_small{kind}", 127, 2145, 0.3125) for kind in ("", "_implicit", "_rle")],
        ("us_cine_ybr_jpeg", 0, 220, 1),
        ("us_palette", 0, 255, 0.2622879),
        ("us_rgb", 0, 255, 1),
    ],
)
def test_dicom_samples(name, low, high, height):
    plane = fs.read_plane(SAMPLES / f"dicom/{name}.dcm", frame=0)
    assert (plane.pixels.min(), plane.pixels.max(), plane.pixel_size.height) == pytest.approx(
        (low, high, height), abs=1e-3
    )
    assert plane.pixels.ndim == 2 + name.startswith("us")
    if name.startswith("made"):
        np.testing.assert_array_equal(plane.pixels, fs.read_image(SAMPLES / "dicom/mr_small.dcm"))
