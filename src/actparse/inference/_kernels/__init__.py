"""The Numba kernels, and the plain arrays that they take."""
