"""Tiny encoders with random weights, over each kind of tokenizer."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from neighbor_tagger.sample_text_neighbor_tagger import SAMPLE_TEXT

SPECIAL = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
ARCHITECTURES = {
    "bert": ("wordpiece", SIZES),
    "roberta": ("bpe", SIZES),
    "xlm-roberta": ("unigram", SIZES),
    "distilbert": ("wordpiece", {"dim": 32, "n_layers": 3, "n_heads": 2, "hidden_dim": 48}),
    "modernbert": ("bpe", {**SIZES, "bos_token_id": 0, "eos_token_id": 2, "cls_token_id": 0, "sep_token_id": 2}),
}


def _vocabulary():
    """Letters and the sample text's words. Trainers break ties at random, and tests must not."""
    return sorted(set(string.printable.strip()) | {word for word in SAMPLE_TEXT.split() if word.isalpha()})


def tiny_tokenizer(kind):
    special = list(SPECIAL.values())
    if kind == "wordpiece":
        pieces = [*special, *_vocabulary(), *(f"##{c}" for c in string.ascii_letters + string.digits)]
        tokenizer = Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    elif kind == "unigram":
        pieces = ["▁", *(f"▁{word}" for word in _vocabulary()), *string.printable.strip()]
        tokenizer = Tokenizer(models.Unigram([*((s, 0.0) for s in special), *((p, -5.0) for p in pieces)], unk_id=3))
        tokenizer.normalizer = normalizers.NFKC()
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=600, special_tokens=special, initial_alphabet=alphabet)
        tokenizer.train_from_iterator(SAMPLE_TEXT.splitlines(), trainer)
    tokenizer.add_special_tokens(special)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL)


def save_tiny_encoder(architecture, folder, seed=0, **settings):
    kind, sizes = ARCHITECTURES[architecture]
    tokenizer = tiny_tokenizer(kind)
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), max_position_embeddings=66, pad_token_id=1, **sizes, **settings
    )
    torch.manual_seed(seed)
    encoder = transformers.AutoModel.from_config(config)
    for name, weights in encoder.named_parameters():
        if "position" in name:  # so that a word is most like itself, wherever it stands
            weights.data /= 10
    encoder.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
