"""The words that name choices. Nothing here loads Numba, so the command line's help can list them."""

from typing import Literal, get_args

Feature = Literal["auto", "edges", "ridges", "regions", "lines"]
MethodName = Literal["gaussian", "euler-lagrange", "gvf", "dynamic", "numerical", "alignment"]
ForceName = Literal["auto", "edge", "dark-line", "bright-line", "termination", "region", "gvf"]
Ends = Literal["fixed", "free", "fixed-free", "free-fixed"]
StudyName = Literal["polygons", "initialisation", "kernels", "peers", "compare"]
STUDIES = get_args(StudyName)
PARTS = "segment", "refine", "methods", "track", "many", "align", "compat", "native"  # of `warmup`
FORMAT_NAMES = "csv", "json", "geojson", "roi", "zip", "svg", "gif", "overlay", "mask", "labels", "table"
