"""Small utilities that every layer may import. They need only the standard library."""
