"""The console's conversations: kept with tokens, and shown by each reader's own rights."""
