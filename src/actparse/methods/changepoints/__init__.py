"""What FOSAPT and its changepoint baseline share: the classifier, the task network, the search."""
