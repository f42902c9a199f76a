"""Files, frames and databases to a typed event log or table; the simulator."""
