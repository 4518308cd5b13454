"""Written by `python -m bench.fit`. docs/segment.md says what each term measures."""

WEIGHTS = {
    "any": {
        "slack": -6.06,
        "depth": 3.22,
        "size": 0.58,
        "support": 9.83,
        "lining": 7.5,
        "own_colours": -0.77,
        "broad_step": -0.84,
        "framed": -2.81,
        "walls": -1.35,
    },
    "rim": {
        "bias": 4.42,
        "off_centre": -8.16,
        "crossings": -127.15,
        "roughness": -0.63,
        "even_ridge": 5.06,
    },
    "region": {
        "off_centre": -8.02,
        "bias": -3.89,
        "contrast": 8.19,
        "own_colours": 2.26,
        "variety": 2.48,
    },
    "crisp": {
        "bias": -0.53,
        "even_step": 2.22,
        "edge_share": 13.91,
        "inner_slope": 0.92,
        "dents": -1.3,
    },
}
CONFIDENCE = {
    "bias": -2.88,
    "agreement": 2.08,
    "boxed": 1.22,
    "inner_slope": 1.42,
}
