"""The steps from the rows of a source to events, which memory, parts and Spark all take."""
