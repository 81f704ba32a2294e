"""The bot API. It knows a match only through one side's `Knowledge`, and never imports `sim`."""
