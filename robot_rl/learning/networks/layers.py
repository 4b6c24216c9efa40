"""Layers that several networks share."""

import math

import torch
from torch import Tensor, nn


def two_layers(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.LayerNorm(hidden), nn.ReLU(inplace=True),
        nn.Linear(hidden, hidden), nn.LayerNorm(hidden), nn.ReLU(inplace=True),
    )  # fmt: skip


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return two_layers(inputs, hidden).append(nn.Linear(hidden, outputs))


class EnsembleLinear(nn.Module):
    """E linear layers as one batched product: (E, B, inputs) to (E, B, outputs)."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = 1 / math.sqrt(inputs)
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        if self.weight.shape[2] == 1:  # BLAS is six times as quick with one row as with one column
            return torch.baddbmm(self.bias, self.weight.transpose(1, 2), inputs.transpose(1, 2)).transpose(1, 2)
        return torch.baddbmm(self.bias, inputs, self.weight)
