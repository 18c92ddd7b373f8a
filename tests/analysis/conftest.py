import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def study():
    """Two groups of 30 people with two essays each, as `predict` leaves them, and their ratings."""
    rng = np.random.default_rng(0)
    writer = np.arange(60).repeat(2)
    treated = writer >= 30
    rating = 4 + treated + rng.normal(size=60)[writer] + 0.5 * rng.normal(size=120)
    joy = rng.uniform(0.1, 0.5, 120) + 0.3 * treated
    return pd.DataFrame(
        {
            "participant": [f"p{it}" for it in writer],
            "condition": np.where(treated, "treated", "control"),
            "essay": ["I felt so very sorry" + " indeed" * it for it in rng.integers(0, 30, 120)],
            "rating": rating,
            "pred_empathy": 3 + 0.3 * rating + 0.15 * rng.normal(size=120),
            "pred_emotion": np.where(joy > 0.5, "joy", "fear"),
            "pred_emotion_fear": 1 - joy,
            "pred_emotion_joy": joy,
            "pred_empathy_low": 1.0,
            "pred_empathy_high": 7.0,
            "pred_note": "",
            "pred_note_codes": "",
            "pred_model": "mine@12345678",
        }
    )
