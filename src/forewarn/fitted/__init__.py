"""What fitting leaves, as plain records that predict, explain and serialise."""
