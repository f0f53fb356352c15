"""Online inference: the forward filter, one frame at a time, and the steps and events it gives."""
