"""The driver's stages around the descent. Each can be run again if it must wait for patches or memory.

BEGIN, a GLANCE, SEARCH a few times, SURVEY and ROUND lead to DESCEND. After it, REVIEW goes back for another round, or
on to the VERDICT.
"""

import math

from fastsnake.kernels.compiler import Record, kernel, section
from fastsnake.kernels.curves import measure
from fastsnake.kernels.snake import model, search
from fastsnake.kernels.snake.curve import untangle
from fastsnake.kernels.snake.looks import glance, search_pass, search_step, survey, verdict
from fastsnake.kernels.snake.model import Memory, Settings, snake_in
from fastsnake.kernels.snake.patches import Scene, fill_patches, is_pending
from fastsnake.kernels.snake.rounds import begin_round, review, tidy

_WORK_PER_POINT = 1000


@section
def _begin(settings: Settings, memory: Memory, state: Record) -> None:
    spacing = search.SPACING * search_step(state.reach) if settings.reach else settings.spacing
    if tidy(settings, memory, state, spacing):
        state.anchor, state.gamma = settings.anchor, settings.gamma
        curve = snake_in(memory.rows, state).curve
        state.winding = math.copysign(1.0, measure(curve)[1])
        if settings.spacing and not settings.closed:
            state.keeps_loops = untangle(curve, settings.closed, state.winding, memory.scratch) > 0
        if not settings.reach:
            state.phase = model.SURVEY
        else:
            state.phase = model.GLANCE if settings.passes > 1 else model.SEARCH


@kernel
def prepare(scene: Scene, settings: Settings, memory: Memory, state: Record, budget: int) -> None:
    """Go on until the run is ready to descend, is done, needs something, or has spent `budget`."""
    while budget >= 0 and state.need == model.NOTHING:
        if is_pending(state):
            budget = fill_patches(scene, state, budget)
            continue
        if state.phase == model.BEGIN:
            _begin(settings, memory, state)
        elif state.phase == model.GLANCE:
            glance(scene, settings, memory, state)
        elif state.phase == model.SEARCH:
            search_pass(scene, settings, memory, state)
        elif state.phase == model.SURVEY:
            survey(scene, settings, memory, state)
        elif state.phase == model.ROUND:
            begin_round(settings, memory, state)
        elif state.phase == model.REVIEW:
            review(settings, memory, state)
        elif state.phase == model.VERDICT:
            verdict(scene, settings, memory, state)
        else:
            return
        budget -= _WORK_PER_POINT * state.count
