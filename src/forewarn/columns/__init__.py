"""What a column holds: identifiers, numbers, times, classes, and its role in a table."""
