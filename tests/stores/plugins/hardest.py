# hardest.py
import torch
from lightning.pytorch import LightningModule


class Hardest(LightningModule):
    def __init__(self, network, share, learning_rate):
        super().__init__()
        self.network, self.share, self.learning_rate = network, share, learning_rate

    def forward(self, inputs):
        return self.network(inputs)

    def training_step(self, batch, index):
        inputs, targets, levels = batch
        scores = self(inputs)
        if scores.shape[-1] == 1:  # Numerals are one number, rounded.
            losses = (scores[..., 0] - targets).square() * (targets >= 0)
        else:
            losses = torch.nn.functional.cross_entropy(
                scores.movedim(-1, 1), targets, ignore_index=-1, reduction="none"
            )
        by_example = losses.reshape(len(inputs), -1).mean(dim=1)
        return by_example.topk(max(1, int(self.share * len(inputs)))).values.mean()

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=self.learning_rate)
