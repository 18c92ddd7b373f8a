"""PVG (Kulkarni et al., WASSA 2021): small dense branches on frozen RoBERTa."""
