"""How a system reads an essay, as plain settings. Importing this does not import TensorFlow."""

from dataclasses import dataclass, replace

from wassa_tf.encoder.checkpoint import (
    REVISIONS,
    ROBERTA_BASE,
    Checkpoint,
    StoredCheckpoint,
    find_checkpoint,
)
from wassa_tf.encoder.tuning import Tuning

LONG_TEXT = ("head", "tail", "middle", "sliding", "parts")


@dataclass(frozen=True)
class PreprocessorConfig:
    """From an essay to windows of token ids."""

    encoder: str = ROBERTA_BASE
    revision: str | None = None
    clean: bool = False
    blind: bool = False  # to letter case, repeats, and people's race, religion and gender
    max_tokens: int = 512
    long_text: str = "head"  # one of LONG_TEXT; the last two read everything
    cloze: str = ""  # appended to each window; <mask> in it is the mask token
    english_only: bool = True  # text in another language gets no score
    non_answers: bool = True  # nor does "no comment" or "idk"
    writer_sentences: bool = False
    tuning: Tuning | None = None  # our own changes to the encoder's weights, or the whole encoder

    def checkpoint(self) -> Checkpoint:
        """The encoder that reads the windows. It is downloaded if it has to be."""
        if self.tuning is not None and self.tuning.is_whole:
            revision = self.revision or REVISIONS.get(self.encoder, self.tuning.sha256)
            return StoredCheckpoint(self.encoder, revision, self.tuning.path, self.tuning)
        return replace(find_checkpoint(self.encoder, self.revision), tuning=self.tuning)


@dataclass(frozen=True)
class Pooling:
    """From a frozen encoder's states to features. Each group of layers is averaged.

    Layer 0 is the embeddings, and -1 the last layer. Above the highest of `means`, only the masks
    go on through the layers.
    """

    means: tuple[tuple[int, ...], ...] = ((-1,),)  # read as the mean over the tokens
    masks: tuple[tuple[int, ...], ...] = ()  # read at each mask of the cloze
