"""LightGBM and its tuning."""

from forewarn.errors import InputError

try:
    import lightgbm  # noqa: F401
except OSError as error:
    raise InputError(
        f"LightGBM cannot be loaded ({error}). It needs OpenMP: run `brew install libomp` on macOS or "
        "`apt-get install libgomp1` on Debian. --model stepwise and --model additive work without it."
    ) from None
