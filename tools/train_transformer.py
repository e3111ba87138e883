"""Train a small transformer to learn `bp` tasks in context, grade it, and write the README's figure.

Run `python tools/train_transformer.py [IMAGE]` with PyTorch and matplotlib installed. It is seeded, and takes about two
minutes on one core. The figures can differ slightly between processors and PyTorch versions.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

import ctxverify as cv

SEED = 0
DIMENSION = 15
EPISODE_LENGTH = 50
TRAINING_EPISODE_COUNT = 30_000
TEST_EPISODE_COUNT = 1_000

WIDTH = 48
HEAD_COUNT = 2
LAYER_COUNT = 2
BATCH_SIZE = 32
STEP_COUNT = 5_000
MAX_LEARNING_RATE = 4e-3
LOG_INTERVAL_STEPS = 500

DEFAULT_IMAGE = Path(__file__).parents[1] / "docs" / "images" / "graded-transformer.png"


class Episodes(NamedTuple):
    """Inputs `x` of shape (episodes, points, dimensions), and 0/1 labels `y` of shape (episodes, points)."""

    x: torch.Tensor
    y: torch.Tensor


class InContextLearner(nn.Module):
    """A causal transformer. Token i holds input i, and input i-1 signed by its label, so output i never sees y[i]."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Linear(2 * DIMENSION, WIDTH)
        self.position_embedding = nn.Parameter(torch.zeros(EPISODE_LENGTH, WIDTH))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEAD_COUNT, 2 * WIDTH, dropout=0, batch_first=True, norm_first=True)
            for _ in range(LAYER_COUNT)
        )
        self.readout = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1))

    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        """Return the logit of label 1 at each position."""
        signed_inputs = x * (2 * y - 1).unsqueeze(-1)
        previous_examples = torch.cat([torch.zeros_like(x[:, :1]), signed_inputs[:, :-1]], dim=1)
        hidden = self.embedding(torch.cat([x, previous_examples], dim=-1)) + self.position_embedding
        mask = nn.Transformer.generate_square_subsequent_mask(EPISODE_LENGTH)
        for layer in self.layers:
            hidden = layer(hidden, src_mask=mask, is_causal=True)
        return self.readout(hidden).squeeze(-1)


def sample_episodes(indices: range) -> Episodes:
    contexts = [cv.sample_episode("bp", DIMENSION, EPISODE_LENGTH, seed=[SEED, index]).context for index in indices]
    x = np.array([context.x for context in contexts], dtype=np.float32)
    y = np.array([context.y for context in contexts], dtype=np.float32)
    return Episodes(torch.from_numpy(x), torch.from_numpy(y))


def train_model(episodes: Episodes) -> InContextLearner:
    model = InContextLearner()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, MAX_LEARNING_RATE, total_steps=STEP_COUNT)
    for step in range(1, STEP_COUNT + 1):
        batch = torch.randint(len(episodes.x), (BATCH_SIZE,))
        x, y = episodes.x[batch], episodes.y[batch]
        loss = nn.functional.binary_cross_entropy_with_logits(model(x, y), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % LOG_INTERVAL_STEPS == 0:
            print(f"step {step:,} of {STEP_COUNT:,}: loss {loss.item():.3f}", flush=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, default=DEFAULT_IMAGE)
    image = parser.parse_args().image
    torch.manual_seed(SEED)
    torch.set_num_threads(1)

    test = sample_episodes(range(TEST_EPISODE_COUNT))
    model = train_model(sample_episodes(range(TEST_EPISODE_COUNT, TEST_EPISODE_COUNT + TRAINING_EPISODE_COUNT)))
    with torch.no_grad():
        logits = model(test.x, test.y)

    result = cv.grade(cv.episodes(test.x, test.y, family="bp"), {"transformer": logits}, threshold=0)
    result.plot(image)
    print(result.summary())


if __name__ == "__main__":
    main()
