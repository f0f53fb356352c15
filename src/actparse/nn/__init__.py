"""Train a PyTorch network through a grammar, and use it as a detector. Needs the extra `torch`."""

import lazy_loader

# Names load on first use, so that this package can be listed where PyTorch is absent.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
