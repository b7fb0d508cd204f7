"""Showing masked text with its tokens picked out."""

from markupsafe import Markup

from garim.tokens.syntax import TokenSyntax


def marked(syntax: TokenSyntax, text: str) -> Markup:
    """Escape `text`, and wrap each token in it."""
    pieces, end = [], 0
    for mention in syntax.find(text):
        token = Markup('<span class="token">{}</span>').format(text[mention.start : mention.end])
        pieces += [text[end : mention.start], token]
        end = mention.end
    return Markup().join([*pieces, text[end:]])
