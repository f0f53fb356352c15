"""Training trees and networks. `docs/benchmarks.md` says why these are not scikit-learn's."""
