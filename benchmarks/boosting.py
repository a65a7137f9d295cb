"""The gradient-boosting peers. Each takes a raw data frame, as the automatic learner does."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import KFold, train_test_split

# The most levels that scikit-learn's boosting takes as categories.
MOST_LEVELS = 250


class Peer:
    """Turns columns of text into categories with the levels that training had."""

    def __init__(self, classifies: bool, seed: int) -> None:
        self.classifies, self.seed = classifies, seed

    def fit(self, X: pd.DataFrame, y: Any) -> "Peer":
        text = X.select_dtypes(exclude=["number", "bool"])
        self.levels = {name: X[name].value_counts().index[:MOST_LEVELS] for name in text}
        if self.classifies:
            self.classes_, y = np.unique(y, return_inverse=True)
        self.models = self._fit(self._encoded(X), np.asarray(y))
        return self

    def predict_proba(self, X: pd.DataFrame) -> Any:
        rows = self._encoded(X)
        total = np.zeros((len(X), len(self.classes_)))
        for model in self.models:
            total[:, model.classes_] += model.predict_proba(rows)
        return total / len(self.models)

    def predict(self, X: pd.DataFrame) -> Any:
        if self.classifies:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return np.mean([model.predict(self._encoded(X)) for model in self.models], axis=0)

    def _encoded(self, X: pd.DataFrame) -> pd.DataFrame:
        encoded = X.copy()
        for name, levels in self.levels.items():
            encoded[name] = pd.Categorical(X[name].where(X[name].isin(levels)), levels)
        return encoded.set_axis([f"c{place}" for place in range(X.shape[1])], axis=1)

    def _fit(self, X: pd.DataFrame, y: Any) -> list[Any]:
        raise NotImplementedError


class Histogram(Peer):
    """scikit-learn's, with its defaults."""

    def _fit(self, X: pd.DataFrame, y: Any) -> list[Any]:
        kind = HistGradientBoostingClassifier if self.classifies else HistGradientBoostingRegressor
        return [kind(random_state=self.seed).fit(X, y)]


class CatBoost(Peer):
    """With its defaults."""

    def _encoded(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].fillna("missing").astype(str) for name in self.levels})

    def _fit(self, X: pd.DataFrame, y: Any) -> list[Any]:
        import catboost

        kind = catboost.CatBoostClassifier if self.classifies else catboost.CatBoostRegressor
        model = kind(random_seed=self.seed, verbose=False, allow_writing_files=False)
        return [model.fit(X, y, cat_features=list(self.levels))]


class LightGbm(Peer):
    """255 leaves at a rate of 0.05, stopped early on a tenth of the rows."""

    def _fit(self, X: pd.DataFrame, y: Any) -> list[Any]:
        split = train_test_split(np.arange(len(X)), test_size=0.1, random_state=self.seed)
        return [self._stopped_early(X, y, split, {"num_leaves": 255, "learning_rate": 0.05})]

    def _stopped_early(self, X: pd.DataFrame, y: Any, split: Any, setting: dict[str, Any]) -> Any:
        import lightgbm

        kind = lightgbm.LGBMClassifier if self.classifies else lightgbm.LGBMRegressor
        model = kind(n_estimators=5000, random_state=self.seed, verbose=-1, **setting)
        # A held-out row of a class that the others lack cannot be scored.
        train, held = split[0], split[1][np.isin(y[split[1]], y[split[0]]) | (not self.classifies)]
        stop = lightgbm.early_stopping(50, verbose=False)
        return model.fit(
            X.iloc[train], y[train], eval_set=[(X.iloc[held], y[held])], callbacks=[stop]
        )


class TunedLightGbm(LightGbm):
    """The best of 12 random settings, each stopped early, then bagged over five folds."""

    def _fit(self, X: pd.DataFrame, y: Any) -> list[Any]:
        random = np.random.default_rng(self.seed)
        folds = list(KFold(5, shuffle=True, random_state=self.seed).split(X))
        settings = [
            {
                "learning_rate": 0.05,
                "num_leaves": int(2 ** random.uniform(2, 7)),
                "min_child_samples": int(2 ** random.uniform(1, 6)),
                "colsample_bytree": random.uniform(0.4, 1),
                "subsample": random.uniform(0.6, 1),
                "subsample_freq": 1,
                "reg_lambda": 10 ** random.uniform(-3, 1),
            }
            for _ in range(12)
        ]

        def held_out_loss(setting: dict[str, Any]) -> float:
            (loss,) = self._stopped_early(X, y, folds[0], setting).best_score_["valid_0"].values()
            return float(loss)

        best = min(settings, key=held_out_loss)
        return [self._stopped_early(X, y, fold, best) for fold in folds]
