"""New documents, written from tables and text. Whatever is given as text is stored as text."""
