"""From signals to evidence about steps."""
