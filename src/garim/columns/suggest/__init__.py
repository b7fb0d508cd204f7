"""What a column holds, judged by its name and, in `rules`, by its type and sampled values."""

from garim.columns.suggest.headings import is_heading_word, kind_in_parts, suggest_kind

__all__ = ["is_heading_word", "kind_in_parts", "suggest_kind"]
