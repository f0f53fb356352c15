"""A grammar expanded for the engine, with phases, pauses, background and deviations."""
