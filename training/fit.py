"""Fits the sieve and the judge, and rounds their weights to whole numbers."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from garim.detect.names.clues import CUTS, JUDGE, SIEVE, Clue
from garim.detect.names.lookup import Lookup

WIDTH, HIDDEN = 48, 32
SIEVE_RECALL = 0.995

_BATCH = 2048
# Log-odds. Words that pass by less are a third of the judge's work, and it refuses nearly all.
_SIEVE_MARGIN = 0.75
_ROW_STEP = 1 / 64
_DENSE_STEP = 1 / 256


class Rows(nn.Module):
    """Sums a row for each clue. Under a shared vocabulary, a row is a sum over traits."""

    def __init__(self, clues: Sequence[Clue], traits: NDArray, width: int) -> None:
        super().__init__()
        self.traits = torch.tensor(traits, dtype=torch.float32)
        self.shared = [clue.vocabulary < 0 for clue in clues]
        self.sizes = [traits.shape[1] if c.vocabulary < 0 else c.vocabulary + 1 for c in clues]
        self.unknown = torch.tensor(Lookup(clues, len(traits) - 1).blocks[1:] - 1)
        self.weight = nn.Parameter(torch.randn(sum(self.sizes), width) * 0.02)

    def forward(self, rows: Tensor, forget: Tensor | None = None) -> Tensor:
        """`forget` is each clue's chance of being taken as unknown, as it may be in new text."""
        if forget is not None:
            rows = torch.where(torch.rand(rows.shape) < forget, self.unknown, rows)
        blocks = zip(self.weight.split(self.sizes), self.shared, strict=True)
        table = torch.cat([self.traits @ block if shared else block for block, shared in blocks])
        return functional.embedding_bag(rows.long(), table, mode="sum")


def _descend(
    parameters: list[nn.Parameter],
    loss: Callable[[Tensor], Tensor],
    examples: int,
    epochs: int,
    rate: float,
    decay: float,
    batch: int = _BATCH,
) -> None:
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=decay, eps=1e-6, fused=True)
    steps = epochs * -(-examples // batch)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for _ in range(epochs):
        for chosen in torch.randperm(examples).split(batch):
            optimiser.zero_grad()
            loss(chosen).backward()
            optimiser.step()
            schedule.step()


def _forgetting(clues: Sequence[Clue], learned: float, shared: float) -> Tensor:
    return torch.tensor([learned if clue.vocabulary > 0 else shared for clue in clues])


def _whole(weight: Tensor, step: float, dtype: type) -> NDArray:
    limit = np.iinfo(dtype).max
    return (weight.detach() / step).round().clamp(-limit, limit).numpy().astype(dtype)


def fit_sieve(rows: NDArray, named: NDArray, traits: NDArray) -> tuple[NDArray, NDArray]:
    """Return the sieve's weights, and by what log-odds each word clears `SIEVE_RECALL`."""
    model, inputs, truth = Rows(SIEVE, traits, 1), torch.tensor(rows), torch.tensor(named).float()
    forget = _forgetting(SIEVE, 0.1, 0.01)

    def loss(chosen: Tensor) -> Tensor:
        scores = model(inputs[chosen], forget)[:, 0]
        weight = torch.tensor(8.0)
        return functional.binary_cross_entropy_with_logits(scores, truth[chosen], pos_weight=weight)

    _descend([model.weight], loss, len(rows), epochs=2, rate=0.05, decay=0.02, batch=4 * _BATCH)
    with torch.no_grad():
        scores = model(inputs)[:, 0].numpy()
        threshold = float(np.quantile(scores[named], 1 - SIEVE_RECALL))
        # Every word has exactly one row of the second clue, so that block can carry the threshold.
        model.weight.split(model.sizes)[1].sub_(threshold + _SIEVE_MARGIN)
    return _whole(model.weight, _ROW_STEP, np.int16), scores - threshold


def fit_judge(
    rows: NDArray, cuts: NDArray, joins: NDArray, traits: NDArray, epochs: int
) -> dict[str, NDArray]:
    """Return the judge's weights. Its outputs are: in a name, continues a name, and each cut."""
    model = Rows(JUDGE, traits, WIDTH)
    hidden, output = nn.Linear(WIDTH, HIDDEN, False), nn.Linear(HIDDEN, 2 + len(CUTS), False)
    inputs, joined = torch.tensor(rows), torch.tensor(joins).float()
    right_cuts = (torch.tensor(cuts)[:, None] >> torch.arange(len(CUTS)) & 1).bool()
    forget = _forgetting(JUDGE, 0.15, 0.01)
    entropy = functional.binary_cross_entropy_with_logits

    def loss(chosen: Tensor) -> Tensor:
        layer = functional.dropout(model(inputs[chosen], forget).relu(), 0.1)
        scores = output(hidden(layer).relu())
        named = right_cuts[chosen].any(1)
        chances = scores[named, 2:].log_softmax(1).masked_fill(~right_cuts[chosen][named], -1e4)
        joining = entropy(scores[named, 1], joined[chosen][named], reduction="sum")
        shaping = (joining - chances.logsumexp(1).sum()) / len(chosen)
        return entropy(scores[:, 0], named.float()) + 0.5 * shaping

    _descend([model.weight, hidden.weight, output.weight], loss, len(rows), epochs, 0.01, 0.2)
    return {
        "judge": _whole(model.weight, _ROW_STEP, np.int8),
        "hidden": _whole(hidden.weight.T, _DENSE_STEP, np.int16),
        "output": _whole(output.weight.T, _DENSE_STEP, np.int16),
        "unit": np.array(1 / (_ROW_STEP * _DENSE_STEP**2)),
    }
