"""Written by `python -m bench.fit`. docs/segment.md says what each term measures."""

WEIGHTS = {
    "any": {
        "slack": -6.09,
        "depth": 3.38,
        "size": 0.57,
        "support": 9.66,
        "lining": 7.19,
        "own_colours": -0.76,
        "broad_step": -0.86,
        "framed": -2.8,
        "walls": -1.31,
    },
    "rim": {
        "bias": 4.58,
        "off_centre": -4.91,
        "crossings": -128.62,
        "roughness": -0.59,
        "even_ridge": 5.44,
    },
    "region": {
        "off_centre": -11.38,
        "bias": -4.03,
        "contrast": 8.46,
        "own_colours": 2.15,
        "variety": 2.36,
    },
    "crisp": {
        "bias": -0.55,
        "even_step": 2.11,
        "edge_share": 15.15,
        "inner_slope": 1.76,
        "dents": -1.42,
    },
}
CONFIDENCE = {
    "bias": -3.91,
    "agreement": 1.65,
    "support": 3.38,
    "boxed": 1.96,
    "inner_slope": 2.38,
}
