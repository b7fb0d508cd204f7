"""The console's conversations: kept with tokens, and shown by each reader's own rights."""

from garim.gate.conversations.assistants import Offer, offers
from garim.gate.conversations.dialogue import Dialogue
from garim.gate.conversations.reading import NoSuchConversation, Reading, Shown, listed
from garim.gate.conversations.turns import Turn

__all__ = [
    "Dialogue",
    "NoSuchConversation",
    "Offer",
    "Reading",
    "Shown",
    "Turn",
    "listed",
    "offers",
]
