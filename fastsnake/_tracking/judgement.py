"""Whether an outline is still on the object, going by how well it usually fits."""

from fastsnake._tracking.follower import EVEN, Fit

_PLAIN = 0.8  # an evenness


class Judge:
    """`first` is the start's fit to its own frame, which noise does not spoil as it will the others."""

    def __init__(self, first: Fit) -> None:
        self.match = self._likeness = 0.8
        self._contrast = first.contrast
        self._evenness, self._radius, self._in_frame = first.evenness, first.radius, first.in_frame

    @property
    def rim_weight(self) -> float:
        """The more alike the boundary is all round, the less the outline need lean on its past, which makes it lag."""
        return 1 + 20 * max(self._evenness - 0.9, 0)

    def is_lost(self, fit: Fit) -> bool:
        is_unlike = fit.match < max(0.6 * self.match, 0.3) or fit.likeness < max(0.55 * self._likeness, 0.3)
        is_less_like = fit.match < 0.9 * self.match or fit.likeness < 0.9 * self._likeness
        has_faded = fit.contrast < 0.35 * self._contrast and is_less_like
        has_no_rim = self._evenness > EVEN and fit.evenness < 0.55 * self._evenness
        is_gone = fit.in_frame < 0.15 or fit.radius**2 * fit.in_frame < 1
        return is_unlike or has_faded or has_no_rim or is_gone

    def is_slipping(self, fit: Fit) -> bool:
        """Whether part of the outline seems to have left a boundary that was plain to see."""
        is_sudden = fit.match < 0.85 * self.match or not fit.is_at_rest
        is_unlike = self._merit(fit) < 0.9 * (self._evenness + self._likeness)
        return self._evenness > _PLAIN and (is_sudden or is_unlike or fit.evenness < 0.88 * self._evenness)

    def prefers(self, other: Fit, fit: Fit, most_growth: float) -> bool:
        is_adrift = fit.contrast < 0.6 * other.contrast  # and so has no size to keep to
        is_modest = 0.6 * fit.radius < other.radius < most_growth * max(fit.radius, self._radius)
        return (is_modest or is_adrift) and self.is_same_rim(other, 4.0) and self._merit(other) > self._merit(fit)

    def is_whole(self, fit: Fit) -> bool:
        """Whether this is a look to search for, should the object be lost."""
        is_typical = fit.likeness > 0.9 * self._likeness and fit.evenness > self._evenness - 0.1
        return is_typical and fit.radius > 0.96 * self._radius and fit.in_frame > 0.95 * self._in_frame

    def is_same_look(self, fit: Fit) -> bool:
        return (
            fit.match > 0.8 * self.match
            and fit.likeness > 0.8 * self._likeness
            and self._is_as_bold(fit)
            and not self.is_lost(fit)
        )

    def is_same_rim(self, fit: Fit, growth: float = 1.8) -> bool:
        """Holds also if the object has turned, changed its shape, or grown or shrunk by up to `growth` times."""
        is_sized = 1 / growth < fit.radius / self._radius < growth and fit.radius > 1.5 and fit.in_frame > 0.5
        return is_sized and self._evenness > EVEN and fit.evenness > 0.93 * self._evenness and self._is_as_bold(fit)

    def _merit(self, fit: Fit) -> float:
        ratio = fit.contrast / self._contrast
        return (fit.evenness + fit.likeness) * min(ratio, 1 / ratio) ** 0.3

    def _is_as_bold(self, fit: Fit) -> bool:
        return 0.45 < fit.contrast / self._contrast < 2.5

    def resize(self, fit: Fit) -> None:
        self._radius = fit.radius

    def learn(self, fit: Fit) -> None:
        self.match += 0.2 * (fit.match - self.match)
        self._likeness += 0.1 * (fit.likeness - self._likeness)
        self._contrast += 0.1 * (fit.contrast - self._contrast)
        self._evenness += 0.02 * (fit.evenness - self._evenness)
        self._radius += 0.1 * (fit.radius - self._radius)
        self._in_frame += 0.03 * (fit.in_frame - self._in_frame)
