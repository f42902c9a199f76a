"""The defaults of fitting, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Defaults:
    folds: int = 4
    folds_of_small_table: int = 8
    small_table_rows: int = 2_000
    validation_outcomes: int = 500
    fewest_sampled_rows: int = 10_000
    shortlist_columns: int = 48
    shortlist_rows: int = 15_000
    shortlist_trees: int = 80
    shortlist_shrinkage: float = 0.3
    shortlist_rescan: int = 5
    shortlist_bins: int = 32
    trial_rows: int = 8_000
    trial_shrinkage: float = 0.4
    trial_patience: int = 30
    penalty: float = 0.001
    stepwise_rows: int = 12_000
    stepwise_final_rows: int = 50_000
    stepwise_features_of_log: int = 12
    stepwise_features_of_table: int = 30
    stump_rows: int = 30_000
    stump_scale: float = 1000
    stump_patience: int = 50
    stump_bins: int = 255
    tree_rows: int = 60_000
    members: int = 2
    fill: str = "order"
    forced: bool = True
    log_trees: tuple = ()
    table_trees: tuple = ()
    common: float = 2.0
    quick_rows: int = 12_000
    quick_share: float = 0.15
    log_rows: int = 40_000
    log_share: float = 0.33
    more_trees: float = 1.0


DEFAULTS = Defaults()
