"""Written by `python -m bench.fit`. docs/segment.md says what each term measures."""

WEIGHTS = {
    "any": {
        "slack": -6.07,
        "depth": 2.69,
        "size": 0.56,
        "support": 9.6,
        "lining": 7.09,
        "own_colours": -0.74,
        "broad_step": -0.9,
        "framed": -2.65,
        "walls": -1.31,
    },
    "rim": {
        "bias": 4.64,
        "off_centre": -5.34,
        "crossings": -129.79,
        "roughness": -0.58,
        "even_ridge": 5.37,
    },
    "region": {
        "off_centre": -11.63,
        "bias": -4.06,
        "contrast": 8.47,
        "own_colours": 2.14,
        "variety": 2.32,
    },
    "crisp": {
        "bias": -0.58,
        "even_step": 2.08,
        "edge_share": 15.02,
        "inner_slope": 2.12,
        "dents": -1.42,
    },
}
CONFIDENCE = {
    "bias": -3.85,
    "agreement": 1.61,
    "support": 3.5,
    "boxed": 1.94,
    "inner_slope": 2.44,
}
