"""Response codes and row statistics."""
