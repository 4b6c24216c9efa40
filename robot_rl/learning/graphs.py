"""Replays an update as a CUDA graph: on networks this small, launching the kernels costs more than running them."""

import logging
from collections import Counter
from collections.abc import Callable

import torch

from robot_rl.learning.agents.sac import Step, Tensors

_EAGER_UPDATES = 3  # they make the optimiser's state and the libraries' workspaces, which a capture cannot
_log = logging.getLogger(__name__)


class GraphedUpdate:
    """One graph for each kind of `Step`. The update must keep its shapes, and never wait for the device."""

    def __init__(self, update: Callable[[Tensors, Step], Tensors]) -> None:
        self._update, self._stream = update, torch.cuda.Stream()
        self._graphs: dict[Step, tuple[torch.cuda.CUDAGraph, Tensors, Tensors]] = {}
        self._eager: Counter[Step] = Counter()
        self._can_capture = True

    def __call__(self, batch: Tensors, step: Step) -> Tensors:
        if step not in self._graphs and self._can_capture and self._eager[step] >= _EAGER_UPDATES:
            self._capture(batch, step)
        if step not in self._graphs:
            self._eager[step] += 1
            return self._on_side_stream(batch, step)
        graph, inputs, outputs = self._graphs[step]
        for name, value in batch.items():
            inputs[name].copy_(value)
        graph.replay()
        return outputs

    def _on_side_stream(self, batch: Tensors, step: Step) -> Tensors:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            outputs = self._update(batch, step)
        torch.cuda.current_stream().wait_stream(self._stream)
        return outputs

    def _capture(self, batch: Tensors, step: Step) -> None:
        """Records the kernels without running them."""
        graph, inputs = torch.cuda.CUDAGraph(), {name: value.clone() for name, value in batch.items()}
        try:
            # The outer context restores the current stream even if the capture's own exit fails.
            with torch.cuda.stream(self._stream), torch.cuda.graph(graph, stream=self._stream):
                outputs = self._update(inputs, step)
        except RuntimeError as error:
            self._can_capture = False
            self._graphs.clear()  # the failed graph may take a workspace with it that the others use
            _log.warning("The update cannot be captured as a CUDA graph, and runs without: %s", error)
        else:
            self._graphs[step] = (graph, inputs, outputs)
