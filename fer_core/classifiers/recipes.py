"""A recipe specifies which features feed which classifier."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

type Feature = Literal[
    "coordinates", "distances", "eccentricities", "lbp", "gradients", "embedding"
]
type Classifier = Literal[
    "network",
    "adaboost-mm",
    "adaboost-samme",
    "knn",
    "svm",
    "forest",
    "logistic",
    "kernel-logistic",
]
GEOMETRIC_FEATURES: tuple[Feature, ...] = ("coordinates", "distances", "eccentricities")

_STORED_KEYS = {
    "name": "name",
    "detector": "detector",
    "point_set": "points",
    "features": "features",
    "correct_pose": "pose_correction",
    "use_differences": "differences",
    "use_embedding_root": "embedding_root",
    "selected_column_count": "keep",
    "selected_sample_count": "surest",
    "add_mirrored": "mirrored",
    "project_columns": "projection",
    "classifier": "classifier",
    "hidden_unit_count": "hidden",
    "estimator_count": "rounds",
    "max_depth": "depth",
    "learning_rate": "learning_rate",
    "neighbor_count": "neighbours",
    "inverse_regularization": "c",
    "tune_regularization": "tune",
    "seed": "seed",
}
"""Each field's key in ``.mien`` files and reports."""


class Recipe(BaseModel):
    """The settings of one experiment. The defaults are those of a format 1 model file."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=_STORED_KEYS.__getitem__,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    name: str = "my recipe"
    detector: Literal["mesh", "haar"] = "mesh"
    """The face detector for the training images."""
    point_set: Literal["19", "20", "24", "26", "30", "39", "Table 1"] = "26"
    features: tuple[Feature, ...] = Field(default=("coordinates",), min_length=1)
    correct_pose: bool = True
    """Compute the geometry on the frontalized shape."""
    use_differences: bool = False
    """Subtract the geometry of the person's neutral face."""
    use_embedding_root: bool = False
    """Take the square root of the embedding, whose activations are heavy-tailed."""
    selected_column_count: int = Field(default=0, ge=0)
    """Keep this many columns, those with the highest ANOVA F; 0 keeps all."""
    selected_sample_count: int = Field(default=0, ge=0)
    """Train on this many samples, those that the pose network scores highest; 0 uses all."""
    add_mirrored: bool = False
    """Also train on mirror images, unless a class is user-defined and so may have a side."""
    project_columns: bool = False
    """Whiten the within-class covariance. Trees then split along discriminant axes."""
    classifier: Classifier = "logistic"
    hidden_unit_count: int = Field(default=10, ge=1, le=256)
    estimator_count: int = Field(default=50, ge=1, le=500)
    """Boosting rounds, or trees in a forest."""
    max_depth: int = Field(default=3, ge=1, le=24)
    learning_rate: float = Field(default=1.0, gt=0, le=1)
    """Shrinks each boosting round's vote. Below 1, AdaBoost.MM also randomizes its thresholds."""
    neighbor_count: int = Field(default=2, ge=1, le=50)
    inverse_regularization: float = Field(default=1.0, gt=0)
    """C of the network, the SVM and logistic regression."""
    tune_regularization: bool = False
    """Choose C around `inverse_regularization` on people held out of the training rows."""
    seed: int = Field(default=0, ge=0, lt=2**32)

    @property
    def geometric(self) -> bool:
        """Whether all features are computed from the shape alone."""
        return set(self.features) <= set(GEOMETRIC_FEATURES)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            name="best",
            point_set="39",
            features=("coordinates", "eccentricities", "gradients", "embedding"),
            use_embedding_root=True,
            add_mirrored=True,
            project_columns=True,
            classifier="kernel-logistic",
            inverse_regularization=0.3,
            tune_regularization=True,
        ),
        Recipe(
            name="pose-network",
            point_set="39",
            correct_pose=False,
            add_mirrored=True,
            project_columns=True,
            classifier="network",
            inverse_regularization=0.1,
            tune_regularization=True,
        ),
        Recipe(
            name="pose-adaboost",
            features=("distances",),
            use_differences=True,
            add_mirrored=True,
            project_columns=True,
            classifier="adaboost-mm",
            estimator_count=100,
            max_depth=4,
            learning_rate=0.2,
        ),
        Recipe(
            name="levels-knn",
            point_set="Table 1",
            features=("distances", "eccentricities", "lbp"),
            selected_column_count=40,
            classifier="knn",
        ),
        Recipe(
            name="pose-adaboost-literal",
            features=("distances",),
            use_differences=True,
            selected_sample_count=50,
            classifier="adaboost-mm",
            estimator_count=3,
        ),
        Recipe(
            name="haar-displacements",
            detector="haar",
            use_differences=True,
            add_mirrored=True,
            project_columns=True,
            inverse_regularization=0.1,
        ),
    )
}
MAIN_RECIPE_NAMES = ("best", "pose-network", "pose-adaboost", "levels-knn")
