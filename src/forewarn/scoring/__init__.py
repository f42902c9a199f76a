"""Apply a fitted model to new data: scores, reasons, campaigns and warnings."""
