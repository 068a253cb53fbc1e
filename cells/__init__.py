"""The cells that ship with nodecell."""
