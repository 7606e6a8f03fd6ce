"""Keep every hand-in and every mark, and derive what counts."""
