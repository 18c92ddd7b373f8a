"""The marks that end a sentence in scripts that do not use the Latin ones."""

FULL_WIDTH_STOPS = "。！？｡"  # Chinese and Japanese, which put no space after them
SPACED_STOPS = "।॥؟۔։።။។"  # Indic scripts, Arabic, Urdu, Armenian, Ethiopic, Burmese and Khmer
