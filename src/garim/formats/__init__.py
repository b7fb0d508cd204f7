"""Where text lives in each format. A format locates text and takes replacements back."""
