"""From what a user gives to a log, a table or a dataset."""
