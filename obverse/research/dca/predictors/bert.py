"""A pretrained transformer, such as BERT-base or BERT-large, as a predictor."""

from collections.abc import Sequence

from torch import Tensor, nn

from obverse.encoding.catalogue import short_name
from obverse.encoding.pretrained import load_pretrained
from obverse.errors import ObverseError
from obverse.research.dca.predictors.predictor import Predictor
from obverse.research.dca.vocabulary import Sentence
from obverse.research.settings.diffusion import BertSettings
from obverse.torch_training import seeded, warm_then_cool


class BertPredictor(Predictor):
    """Fine-tunes a pretrained transformer. Frozen lower layers save their backward pass.

    Args:
        model: The transformer's name or folder.
        classes: The number of classes.
        settings: The training schedule, and how many layers to freeze.
        seed: Seeds the new classification head and the training.
        device: Where it runs.
    """

    def __init__(
        self, model: str, classes: int, settings: BertSettings, seed: int, device: str = "cpu"
    ) -> None:
        super().__init__(classes, settings, seed, device)
        self.title, self._decay = f"Training {short_name(model)}", settings.decay
        with seeded(seed):
            self.tokenizer, self._model = load_pretrained(
                "AutoModelForSequenceClassification", model, device, num_labels=classes
            )
        self.network = self._model
        base = self._model.base_model
        self._max_tokens = min(self.tokenizer.model_max_length, base.config.max_position_embeddings)
        layers = next(part for part in base.modules() if isinstance(part, nn.ModuleList))
        if settings.frozen_layers > len(layers):
            raise ObverseError(f"bert.frozen_layers exceeds the {len(layers)} layers of {model}.")
        if settings.frozen_layers:
            for part in (base.embeddings, *layers[: settings.frozen_layers]):
                part.requires_grad_(False)
                for dropout in part.modules():
                    if isinstance(dropout, nn.Dropout):
                        dropout.p = 0.0

    def embed(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        tokens = self.tokenizer(
            [" ".join(sentence) for sentence in sentences],
            padding=True,
            truncation=True,
            max_length=self._max_tokens,
            return_tensors="pt",
        ).to(self.device)
        return self._model.get_input_embeddings()(tokens.input_ids), tokens.attention_mask.bool()

    def classify(self, embedded: Tensor, real: Tensor) -> Tensor:
        return self._model(inputs_embeds=embedded, attention_mask=real).logits.float()

    def pace(self, done: float) -> float:
        return warm_then_cool(done) if self._decay else 1.0
