"""What draws a snake."""

from dataclasses import dataclass

from fastsnake._inputs import real_number


@dataclass(frozen=True, kw_only=True)
class Forces:
    """A mix of forces for `refine`. Each is scaled to the image, so a weight of 1 is a usual strength.

    Parameters
    ----------
    edge : float
        Towards steep changes of brightness or colour.
    dark_line, bright_line : float
        Towards the bottom of a dark line, or the crest of a bright one.
    termination : float
        Towards corners and the ends of lines.
    region : float
        Outwards over pixels that look like the inside, and inwards over those that look like the outside.
    gvf : float
        If not 0, the forces above, but for `region`, are spread by gradient vector flow with this smoothness μ.
    """

    edge: float = 0.0
    dark_line: float = 0.0
    bright_line: float = 0.0
    termination: float = 0.0
    region: float = 0.0
    gvf: float = 0.0

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if real_number(weight, name, 0, 1000):
                real_number(weight, f"{name}, unless it is 0,", 1e-3, 1000)
        if not (self.edge or self.dark_line or self.bright_line or self.termination or self.region):
            raise ValueError("no force has any weight; give one, as in Forces(edge=1)")
        if self.dark_line and self.bright_line:
            raise ValueError("dark_line and bright_line cancel each other; give one of them")
        if self.gvf and self.region:
            raise ValueError("gradient vector flow cannot spread the region force; leave out one of them")


GVF_SMOOTHNESS = 0.005
FORCES = {
    "auto": Forces(edge=1, region=1),
    "edge": Forces(edge=1),
    "dark-line": Forces(dark_line=1),
    "bright-line": Forces(bright_line=1),
    "termination": Forces(termination=1),
    "region": Forces(region=1),
    "gvf": Forces(edge=1, gvf=GVF_SMOOTHNESS),
}
