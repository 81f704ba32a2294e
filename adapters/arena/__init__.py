"""The Arena on a real machine: WebSocket, bot processes, the sandbox and hosting."""
