"""Takes what one render declares through compile, check and emit."""
