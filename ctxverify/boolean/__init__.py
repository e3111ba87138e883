"""Boolean functions of a few bits: packed truth tables and their Fourier features."""
