"""Files, frames and databases to rows of cells, and rows back to files."""
