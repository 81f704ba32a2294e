"""The RTS in the Arena: the referee's back end, and the `Game` of a bot at the other end."""
