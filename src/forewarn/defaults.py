"""The defaults of fitting in `train`, each with its reason. The estimators have theirs as parameters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Defaults:
    folds: int = 4
    """Each trains on three quarters of the rows, and two cores run an even number side by side."""
    folds_of_small_table: int = 8
    small_table_rows: int = 2_000
    """Under this many rows, more folds cost nothing, and each keeps more of the little that there is."""
    validation_outcomes: int = 500
    """Folds are validated until they hold about this many of the rarer outcome. More changed little."""

    unsampled_rows: int = 10_000
    """Fewer rows are fitted so quickly that a sample would only lose accuracy."""
    common_row_factor: float = 2.0
    """Rows are kept this many times as often as their importance says. At 1, the trees lost 0.001 of AUC."""
    common_row_factor_of_stumps: float = 3.0
    """Stumps are cheap, and find weak effects that need every row, so only outcomes under 10% are thinned."""
    quick_rows: int = 12_000
    quick_share: float = 0.15
    """The larger of these is the sample on which features are chosen, which takes fewer rows than a fit."""
    log_rows: int = 20_000
    log_share: float = 0.2
    """The larger is a log's sample. Its snapshots repeat each other, so twice as many gained nothing."""

    shortlist_columns: int = 80
    """A log's features that the models see. At 48, the result depended on which were picked."""
    shortlist_trees: int = 120
    shortlist_shrinkage: float = 0.2
    """The stumps that rank them stop here, about where they begin to fit noise."""
    trial_shrinkage: float = 0.4
    trial_patience: int = 30
    """A trial of derived columns needs only a comparison, so its stumps take large steps and stop soon."""

    penalty: float = 0.001
    """The ridge penalty of the published stepwise method, which keeps collinear windows solvable."""
    stepwise_features_of_log: int = 12
    stepwise_features_of_table: int = 30
    """A log's features overlap, so a few say nearly everything. A table's columns each say their own."""
    stump_patience: int = 50
    """The folds' pooled curve is smooth enough for this many trees with no gain to mark its lowest point."""
    stump_bins_of_log: int = 64
    """Finer steps in counts and totals cost time and fit noise. A table keeps all 255 bins."""

    log_column_share: float = 0.15
    """The part of a log's features that each tree sees. They overlap, so a larger part gained nothing."""
    log_tree_models: int = 2
    """The fewest LightGBM models that a log's ensemble averages. Four were no more accurate."""
    table_tree_growth: float = 1.3
    """A table's refit has more rows, and averages more models, so it bears this many times the trees."""
    smooth_tree_rows: int = 10_000
    """Under this many rows, random thresholds smooth the ensemble more than they blur narrow effects."""
    fewest_trials: int = 4
    """Where the data's size affords fewer tuning trials, none is run, since so few would find nothing."""
    search_share_of_budget: float = 0.67
    """The rest of `--budget` is left for the refit and the report."""

    least_blend_share: float = 0.05
    """A model with a smaller share would add more to scoring and to SQL than to accuracy."""
    calibration_slopes: tuple[float, float] = (0.05, 1.5)
    """A model with no signal has a slope of noise, which these bounds keep from reversing or inflating it."""
    prior_power: float = 0.7
    """The prior is raised to this power. In full, it ranked customers worse than the models could undo."""
    least_prior: float = 0.05
    """This part of their mean is added to prior estimates, as no factor can correct one of zero."""


DEFAULTS = Defaults()
