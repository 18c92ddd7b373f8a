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
from wassa_tf.schema import CONTEXT_CHARACTERS

LONG_TEXT = ("head", "tail", "middle", "sliding", "parts")
_CHARACTERS_OF_A_TURN_ALONE = 240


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
    strip_markdown: bool = False
    plain_punctuation: bool = False  # curly quotes and the like are read as a keyboard's
    with_message: bool = False  # each window starts with the message that the text answers

    @property
    def context_characters(self) -> int:
        """How much of the end of an earlier turn is read. Older models encode each turn alone."""
        return CONTEXT_CHARACTERS if self.with_message else _CHARACTERS_OF_A_TURN_ALONE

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
