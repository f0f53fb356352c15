"""The detectors of ordinary signals, which classify statistics over windows."""
