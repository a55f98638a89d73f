"""What is known of the groups' losses: every value, histograms, or only the means."""
