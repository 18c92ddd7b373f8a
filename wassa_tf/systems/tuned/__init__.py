"""IUCL and LLMPathy: fine-tuned RoBERTa."""
