"""The works that a methods paragraph can cite, and the encoders and corpora that they describe."""

from wassa_tf.corpora.releases import RESEARCH_TERMS, each_of

# By the words that cite each in the paragraph.
_REFERENCES = {
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Duchi, J. C., & Zrnic, T. (2023). PPI++: "
    "Efficient prediction-powered inference. arXiv:2311.01453.",
    "Bell & McCaffrey, 2002": "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard "
    "errors for linear regression with multi-stage samples. Survey Methodology, 28(2), 169–181.",
    "Buechel et al., 2018": "Buechel, S., Buffone, A., Slaff, B., Ungar, L., & Sedoc, J. (2018). "
    "Modeling empathy and distress in reaction to news stories. Proceedings of EMNLP 2018.",
    "Demszky et al., 2020": "Demszky, D., Movshovitz-Attias, D., Ko, J., Cowen, A., Nemade, G., & "
    "Ravi, S. (2020). GoEmotions: A dataset of fine-grained emotions. Proceedings of ACL 2020.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Kleinberg et al., 2020": "Kleinberg, B., van der Vegt, I., & Mozes, M. (2020). Measuring "
    "emotions in the COVID-19 Real World Worry Dataset. Proceedings of the 1st Workshop on NLP for "
    "COVID-19 at ACL 2020.",
    "Liu et al., 2019": "Liu, Y., Ott, M., Goyal, N., et al. (2019). RoBERTa: A robustly optimized "
    "BERT pretraining approach. arXiv:1907.11692.",
    "Mundlak, 1978": "Mundlak, Y. (1978). On the pooling of time series and cross section data. "
    "Econometrica, 46(1), 69–85.",
    "Omitaomu et al., 2022": "Omitaomu, D., Tafreshi, S., Liu, T., et al. (2022). Empathic "
    "Conversations: A multi-level dataset of contextualized conversations. arXiv:2205.12698.",
    "Rashkin et al., 2019": "Rashkin, H., Smith, E. M., Li, M., & Boureau, Y.-L. (2019). Towards "
    "empathetic open-domain conversation models: A new benchmark and dataset. Proceedings of ACL "
    "2019.",
    "Reimers & Gurevych, 2019": "Reimers, N., & Gurevych, I. (2019). Sentence-BERT: Sentence "
    "embeddings using Siamese BERT-networks. Proceedings of EMNLP-IJCNLP 2019.",
    "Reimers & Gurevych, 2020": "Reimers, N., & Gurevych, I. (2020). Making monolingual sentence "
    "embeddings multilingual using knowledge distillation. Proceedings of EMNLP 2020.",
    "Sanh et al., 2019": "Sanh, V., Debut, L., Chaumond, J., & Wolf, T. (2019). DistilBERT, a "
    "distilled version of BERT: Smaller, faster, cheaper and lighter. arXiv:1910.01108.",
    "Satterthwaite, 1946": "Satterthwaite, F. E. (1946). An approximate distribution of estimates "
    "of variance components. Biometrics Bulletin, 2(6), 110–114.",
    "Sharma et al., 2020": "Sharma, A., Miner, A. S., Atkins, D. C., & Althoff, T. (2020). A "
    "computational approach to understanding empathy expressed in text-based mental health "
    "support. Proceedings of EMNLP 2020.",
    "Wang et al., 2020": "Wang, W., Wei, F., Dong, L., Bao, H., Yang, N., & Zhou, M. (2020). "
    "MiniLM: Deep self-attention distillation for task-agnostic compression of pre-trained "
    "transformers. arXiv:2002.10957.",
    "Welch, 1947": "Welch, B. L. (1947). The generalization of “Student's” problem when several "
    "different population variances are involved. Biometrika, 34(1–2), 28–35.",
}
_ENCODERS = {
    "roberta-base": "RoBERTa-base (Liu et al., 2019)",
    "roberta-large": "RoBERTa-large (Liu et al., 2019)",
    "distilroberta-base": "DistilRoBERTa (Liu et al., 2019; Sanh et al., 2019)",
    "paraphrase-multilingual-mpnet-base-v2": "paraphrase-multilingual-mpnet-base-v2 "
    "(Reimers & Gurevych, 2020)",
    "all-MiniLM-L6-v2": "all-MiniLM-L6-v2 (Reimers & Gurevych, 2019; Wang et al., 2020)",
}
_ESSAYS = "the essays of the WASSA shared tasks (after Buechel et al., 2018)"
# By words that occur in a corpus's terms. The shared tasks' first essays have bare terms.
_CORPORA = {
    "Buechel": "essays on news stories (Buechel et al., 2018)",
    "Omitaomu": "the essays of Empathic Conversations (Omitaomu et al., 2022)",
    "WASSA 2024 turns": "the turns of Empathic Conversations (Omitaomu et al., 2022)",
    "Kleinberg": "the Real World Worry Dataset (Kleinberg et al., 2020)",
    "SemEval": "the diaries of a SemEval shared task",
    "Demszky": "GoEmotions (Demszky et al., 2020)",
    "Rashkin": "EmpatheticDialogues (Rashkin et al., 2019)",
    "EPITOME": "EPITOME (Sharma et al., 2020)",
    "model-labelled": "texts that a language model labelled",
}


def cited_in(text: str) -> list[str]:
    """The reference of each work that `text` cites, in alphabetical order."""
    return [reference for citation, reference in _REFERENCES.items() if citation in text]


def encoder_cited(encoder: str) -> str:
    """An encoder's name on the hub, or its folder, as a paper would give it."""
    name = encoder.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return _ENCODERS.get(name, f"{name} [cite it]")


def corpora_cited(terms: str) -> list[str]:
    """The published corpora behind a model's `terms`, as a paper would name them."""
    parts = each_of(terms)
    known = (name for words, name in _CORPORA.items() if any(words in part for part in parts))
    return [_ESSAYS, *known] if RESEARCH_TERMS in parts else list(known)
