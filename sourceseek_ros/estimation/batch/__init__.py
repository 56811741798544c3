"""The estimator behind `locate`: a sum of components, selected by their evidence."""
