"""The plugin's buttons."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import napari
import numpy as np
from magicgui import widgets
from napari.qt.threading import FunctionWorker

import fastsnake as fs
from fastsnake.io.saving import EXTENSIONS
from fastsnake.napari import shapes
from fastsnake.napari.shapes import Shape
from fastsnake.napari.slices import carried

_CLICK = 5  # screen pixels, within which a drag is a click
_PROMPTS = "fastsnake: click or drag"


class Panel(widgets.Container):  # type: ignore[misc]
    """Work is done off the interface's thread, as the first use has to compile."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        self._viewer, self._workers = napari_viewer, set[Any]()
        self._image = widgets.create_widget(annotation=napari.layers.Image, label="Image", name="image")
        self._message = widgets.Label(name="message", label="")
        self._message.native.setWordWrap(True)
        self._message.native.setTextFormat(type(self._message.native.textFormat()).PlainText)
        actions = {
            "prompt": ("Click or box an object", self._begin_prompts),
            "refine": ("Refine the selected shapes", self._refine),
            "carry": ("Carry them through the stack", self._carry),
            "save": ("Save the outlines...", lambda: self._save(None, " ".join(f"*{each}" for each in EXTENSIONS))),
            "measure": ("Save their measurements...", lambda: self._save("table", "*.csv")),
        }
        buttons = [widgets.PushButton(name=name, text=text) for name, (text, _) in actions.items()]
        for button, (_, action) in zip(buttons, actions.values(), strict=True):
            button.clicked.connect(lambda _, action=action: self._guarded(action))
        super().__init__(widgets=[self._image, *buttons, self._message], labels=False)

    @property
    def is_busy(self) -> bool:
        return bool(self._workers)

    def _guarded(self, action: Callable[[], None]) -> None:
        try:
            if self._image.value is None:
                raise ValueError("open an image first")
            action()
        except (ValueError, TypeError, OSError) as error:
            self._say(error)

    def _say(self, text: object) -> None:
        self._message.value = re.sub(r"^[a-z](?=[a-z]*[ ,])", lambda first: first[0].upper(), str(text))

    def _begin_prompts(self) -> None:
        layers = self._viewer.layers
        if _PROMPTS not in layers:
            shapes.outlines_of(self._viewer, self._image.value)
            self._viewer.add_shapes(
                name=_PROMPTS,
                ndim=self._viewer.dims.ndim,
                face_color="transparent",
                edge_color="white",
                units=layers.units,
            )
        layer = layers.selection.active = layers[_PROMPTS]
        layer.mode = "add_rectangle"
        layer.current_edge_width = self._screen_pixel()
        if self._on_drag not in layer.mouse_drag_callbacks:
            layer.mouse_drag_callbacks.append(self._on_drag)
        self._run(lambda: fs.warmup("segment"), lambda _: self._say("Click on an object, or drag a box around it."))

    def _screen_pixel(self) -> float:
        return 1 / self._viewer.scene.camera.zoom

    def _on_drag(self, layer: Any, event: Any) -> Iterator[None]:
        first = event.position
        yield
        while event.type == "mouse_move":
            yield
        ends = np.array([first, event.position])
        is_click = np.linalg.norm(ends[1] - ends[0]) < _CLICK * self._screen_pixel()
        self._guarded(lambda: self._segment(ends, bool(is_click), layer))

    def _segment(self, ends: Any, is_click: bool, prompts: Any) -> None:
        where, points = shapes.in_pixels(self._viewer, self._image.value, ends)
        prompt: dict[str, Any] = (
            {"point": points[0]} if is_click else {"box": [*points.min(0) + 0.5, *points.max(0) + 0.5]}
        )
        worker = self._run(lambda: [Shape(where, fs.segment(where.plane(), **prompt), 0)], self._show)
        worker.finished.connect(lambda: prompts.remove(list(range(prompts.nshapes))))

    def _chosen(self) -> tuple[Any, list[int], list[Shape]]:
        """The selected shapes of the active layer, or else of the outlines; or that layer's latest."""
        viewer, image, layer = self._viewer, self._image.value, self._viewer.layers.selection.active
        if not isinstance(layer, napari.layers.Shapes) or layer.name == _PROMPTS:
            layer = shapes.outlines_of(viewer, image)
        if not (indices := sorted(layer.selected_data) or list(range(layer.nshapes))[-1:]):
            raise ValueError("draw or select a shape first")
        return layer, indices, [shapes.shape_at(viewer, image, layer, index) for index in indices]

    def _refine(self) -> None:
        layer, indices, starts = self._chosen()
        before = [layer.data[index] for index in indices]

        def replace(found: list[Shape]) -> None:
            # Shapes may have come and gone meanwhile.
            if layer is shapes.outlines_of(self._viewer, found[0].where.layer):
                layer.remove(
                    [index for index, now in enumerate(layer.data) if any(np.array_equal(now, each) for each in before)]
                )
            self._show(found)

        self._run(
            lambda: [each._replace(contour=fs.refine(each.where.plane(), each.contour)) for each in starts], replace
        )

    def _carry(self) -> None:
        layer, _, starts = self._chosen()
        home, dims = starts[0].where, self._viewer.dims
        if not home.place:
            raise ValueError(f"{home.layer.name} is not a stack")
        moved = dims.last_used - dims.ndim + home.layer.ndim
        axis = moved if moved in dict(home.place) else home.place[0][0]
        outlines = shapes.outlines_of(self._viewer, home.layer)
        latest = max(outlines.features["object"], default=0)
        starts = [each._replace(label=each.label or latest + number) for number, each in enumerate(starts, 1)]
        own = [] if layer is outlines else starts
        held = {(each.where, each.label) for each in self._all(home.layer)}

        def work() -> list[Shape]:
            found = (Shape(*pair, each.label) for each in starts for pair in carried(each.where, each.contour, axis))
            return own + [each for each in found if (each.where, each.label) not in held]

        self._run(work, self._show)

    def _all(self, image: Any) -> list[Shape]:
        layer = shapes.outlines_of(self._viewer, image)
        return [shapes.shape_at(self._viewer, image, layer, index) for index in range(layer.nshapes)]

    def _show(self, found: list[Shape]) -> None:
        if not (found := [each for each in found if len(each.contour.points) > 1]):
            return self._say("Nothing was found.")
        where, contour, _ = found[0]
        layer = shapes.outlines_of(self._viewer, where.layer)
        for some in [found] if all(each.label for each in found) else [[each] for each in found]:
            shapes.add(layer, some, 2 * self._screen_pixel() / abs(where.layer.scale[where.axes[1]]))
        if len(found) > 1:
            return self._say(f"Added {len(found)} outlines.")
        sizes = fs.measure(contour, pixel_size=where.pixel_size)
        size = (
            f"area {sizes.area:.5g} {sizes.unit}²" if contour.closed else f"length {sizes.perimeter:.5g} {sizes.unit}"
        )
        return self._say(
            f"{contour.status}, {size}"
            + ("" if contour.confidence is None else f", confidence {contour.confidence:.2f}")
        )

    def _save(self, form: str | None, patterns: str) -> None:
        if not (every := self._all(self._image.value)):
            raise ValueError("there are no outlines yet")
        if path := widgets.show_file_dialog("w", filter=patterns):
            self._run(lambda: shapes.write(Path(path), every, form), lambda _: self._say(f"Saved {Path(path).name}."))

    def _run(self, work: Callable[[], Any], then: Callable[[Any], None]) -> Any:
        self._say("Working; a first use compiles for up to 30 s...")
        worker = FunctionWorker(work)
        worker.returned.connect(then)
        worker.errored.connect(self._say)
        worker.finished.connect(lambda: self._workers.discard(worker))
        self._workers.add(worker)
        worker.start()
        return worker
